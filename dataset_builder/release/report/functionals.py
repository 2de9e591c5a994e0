"""The three functionals against coupled cluster, on the structures that have both."""

from dataset_builder.release.report.labels import Labels
from dataset_builder.release.report.section import Comparison, Record, Section, parity_figure
from dataset_builder.sampling.structure import Structure

_NAMES = {"b3lyp": "B3LYP", "pbe0": "PBE0", "wb97x": "ωB97X"}
_MINIMA, _SADDLES, _BANDS, _STRINGS, _REST = _GROUPS = (
    "Minima", "Saddles", "Dimer and NEB", "Growing string", "Other samplers"
)  # fmt: skip
_PAPER = {
    _BANDS: {"b3lyp": 0.470, "pbe0": 0.466, "wb97x": 0.498},
    _STRINGS: {"b3lyp": 0.746, "pbe0": 0.734, "wb97x": 0.812},
}


def functional_forces(labels: Labels) -> Section:
    accepted = labels.accepted()
    rows: list[Record] = []
    panels = {}
    for group in _GROUPS:
        keys = [
            key
            for key, label in accepted.items()
            if _group(labels.structures[key]) == group and len(label.forces) > 1
        ]
        for level, name in _NAMES.items():
            dft = labels.functionals[level]
            if pairs := [(dft[key].forces, accepted[key].forces) for key in keys if key in dft]:
                each = Comparison.of(pairs)
                rows.append(
                    {"Structures": group, "Functional": name, "Count": each.count}
                    | {"RMSE, eV/Å": each.rmse, "The paper's": _PAPER.get(group, {}).get(level)}
                )
                if group in (_MINIMA, _SADDLES):
                    panels[f"{name}: {group.lower()}"] = each
    return Section(
        name="functional-forces",
        title="DFT forces (figure 4)",
        text="Force components in 6-31G(d), restricted for singlets, against the accepted "
        "unrestricted composite. The other samplers include broken bonds, which restricted DFT "
        "cannot describe.",
        rows=rows,
        absent="No molecule has both a DFT and an accepted coupled-cluster label yet.",
        paper="Errors are higher at saddles than at minima, and higher still off the stationary "
        "points. Its stationary points are ωB97X-D3 singlets from RDB7. Ours are those of the "
        "sampling model, are smaller, and include radicals.",
        figure=parity_figure(panels, "UCCSD(T)/QZ*", "eV/Å"),
    )


def _group(structure: Structure) -> str:
    if structure.role:
        return _SADDLES if structure.role == "saddle" else _MINIMA
    return {"dimer": _BANDS, "neb": _BANDS, "string": _STRINGS}.get(structure.sampler, _REST)


def functional_barriers(labels: Labels) -> Section:
    reference = labels.barriers({key: label.energy for key, label in labels.accepted().items()})
    panels = {}
    for level, name in _NAMES.items():
        own = labels.barriers({key: dft.energy for key, dft in labels.functionals[level].items()})
        if pairs := [(own[key], reference[key]) for key in own if key in reference]:
            panels[name] = Comparison.of(pairs)
    return Section(
        name="functional-barriers",
        title="DFT barriers (figure 5)",
        text="Each saddle above the separate molecules on its lower side, against the accepted "
        "unrestricted composite at the same geometries. The line is fitted to DFT against it.",
        rows=[
            {"Functional": name, "Reactions": c.count, "RMSE, eV": c.rmse, "Mean error, eV": c.mean}
            | {"Slope": c.line[0], "Intercept, eV": c.line[1]}
            for name, c in panels.items()
        ],
        absent="No saddle and its reactants have both kinds of label yet.",
        paper="B3LYP and PBE0 overestimate barriers, PBE0 correlates best, and ωB97X "
        "underestimates them. Its text gives no numbers. Its reactions are all singlets.",
        figure=parity_figure(panels, "UCCSD(T)/QZ*", "eV"),
    )
