"""Transition states that the models find, checked by coupled cluster."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from ase import Atoms
from matplotlib.figure import Figure
from scipy.linalg import null_space

import pyccreact
from dataset_builder.qm.errors import LabelError
from dataset_builder.release.report.calculations import Calculations, Computed
from dataset_builder.release.report.models import Model
from dataset_builder.release.report.section import Record, Section, root_mean_square
from dataset_builder.release.splits import split_of
from pyccreact.search.results import TransitionState
from pyccreact.structures.alignment import rigid_motions

HCN = {
    "HCN": Atoms("HCN", [[0, 0, -1.067], [0, 0, 0], [0, 0, 1.156]]),
    "saddle": Atoms("HCN", [[0, 1.125, 0.374], [0, 0, 0], [0, 0, 1.187]]),
    "HNC": Atoms("HCN", [[0, 0, 2.168], [0, 0, 0], [0, 0, 1.172]]),
}
# The smallest reactions whose formulas are held out.
REACTIONS = {
    "hydroxylamine": "NO>>[NH3+][O-]",
    "vinyl": "C=[CH]>>C#C.[H]",
    "methyleneamino": "C=[N]>>[CH]=N",
    "methanol": "CO>>C=O.[H][H]",
}
STATIONARY = 0.01  # eV/Å
_NEWTON_STEPS, _LONGEST_STEP = 12, 0.1


def hcn_path(models: Sequence[Model], calculations: Calculations) -> Section:
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="H–C–N angle, degrees", ylabel="Energy above HCN, eV")
    rows: list[Record] = []
    points = [
        calculations.get("hcn", name, partial(_stationary, atoms, models[0], calculations))
        for name, atoms in HCN.items()
    ]
    if len(known := [point for point in points if point]) == len(points):
        energies = [p.terms["training"].energy - known[0].terms["training"].energy for p in known]
        rows.append(_hcn_row("UCCSD(T)/QZ*", energies[1], energies[2], known[1].atoms))
        angles = [point.atoms.get_angle(0, 1, 2) for point in known]
        axes.scatter(angles, energies, color="black", zorder=3, label="UCCSD(T)/QZ*")
    for model in models:
        found = pyccreact.find_ts(HCN["HCN"], HCN["HNC"], model=model.potential)
        if not (_verified(found) and found.path):
            rows.append(_hcn_row(f"{model.title}: no single saddle found", None, None, None))
            continue
        rows.append(_hcn_row(model.title, found.barrier, found.reaction_energy, found.atoms))
        angles = [image.get_angle(0, 1, 2) for image in found.path.images]
        axes.plot(angles, found.path.energies - found.path.energies[0], label=model.title)
    axes.set_xlim(185, -5)
    if drawn := axes.has_data():
        axes.legend()
    return Section(
        name="hcn",
        title="HCN → HNC (figures 8 and S16)",
        text="Each method at its own stationary points, with the saddle's distances. The formula "
        "is in the training split, so this is no test of transfer. The coupled-cluster points, "
        f"from `--compute hcn`, are converged to {STATIONARY} eV/Å on the training surface.",
        rows=rows,
        paper="Its model's barrier is 0.467 eV too high, and its HNC is off by 0.024 eV.",
        figure=figure if drawn else None,
    )


def _verified(found: TransitionState) -> bool:
    return found.converged and bool(found.connects)


def _hcn_row(name: str, barrier: float | None, change: float | None, top: Atoms | None) -> Record:
    pairs = {"C–H, Å": (0, 1), "N–H, Å": (0, 2), "C–N, Å": (1, 2)}
    lengths = {title: top and float(top.get_distance(*pair)) for title, pair in pairs.items()}
    return {"Method": name, "Barrier, eV": barrier, "HNC, eV": change, **lengths}


def _stationary(start: Atoms, model: Model, calculations: Calculations) -> Computed:
    """Newton steps on coupled-cluster forces. The model lends only its curvature."""
    atoms = start.copy()
    for _ in range(_NEWTON_STEPS):
        result = Computed.of(atoms, calculations.label(atoms))
        if "training" not in result.terms:
            raise LabelError("the filter rejects a geometry on the way")
        forces = result.terms["training"].forces
        if np.linalg.norm(forces, axis=1).max() < STATIONARY:
            return result
        internal = null_space(rigid_motions(atoms.positions).T, rcond=1e-3)
        curvature = model.potential.evaluate_hessian(atoms.numbers, atoms.positions)
        step = internal @ np.linalg.solve(
            internal.T @ curvature @ internal, forces.ravel() @ internal
        )
        atoms.positions += step.reshape(-1, 3) * min(1, _LONGEST_STEP / np.linalg.norm(step))
    raise LabelError(f"no stationary point within {_NEWTON_STEPS} steps")


def found_saddles(models: Sequence[Model], calculations: Calculations) -> Section:
    rows: list[Record] = []
    for name, smiles in REACTIONS.items():
        ends = pyccreact.from_reaction_smiles(smiles)
        row = {"Reaction": smiles.replace(">>", " → "), "Split": split_of(ends[0].numbers)}
        forces = {m.title: _force_at_saddle(name, ends, m, calculations) for m in models}
        rows.append({**row, **forces})
    return Section(
        name="saddles",
        title="Coupled-cluster forces at the models' saddles (figure S15)",
        text="The RMS force component on the training surface, in eV/Å, at the saddle that each "
        "model finds from the two ends. It would be zero at the true saddle. These belong to one "
        "set of weights; `--compute saddles` fills them in for new ones.",
        rows=rows,
        paper="The fine-tuned model's saddles are better than the pretrained model's, and DFT's "
        "are better than both. Its text gives no numbers. Its reactions are larger, and DFT "
        "saddles are not computed here.",
    )


def _force_at_saddle(
    name: str, ends: list[Atoms], model: Model, calculations: Calculations
) -> float | str | None:
    found = pyccreact.find_ts(*ends, model=model.potential)
    if not _verified(found):
        return "no single saddle found"
    atoms = Atoms(found.atoms.numbers, found.atoms.positions)
    result = calculations.single_point("saddles", f"{name}-{model.checksum}", atoms)
    if result is None:
        return None
    term = result.terms.get("training")
    return root_mean_square(term.forces) if term else "rejected by the filter"
