"""C–H dissociation in molecules larger than any that were labelled."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from ase import Atoms
from matplotlib.figure import Figure

import pyccreact
from dataset_builder.release.report.calculations import Calculations
from dataset_builder.release.report.models import Model
from dataset_builder.release.report.section import Record, Section, root_mean_square
from pyccreact.arrays import Floats
from pyccreact.structures.bonds import bond_graph

# By index: a random 11 of QM9's 40 molecules that have more than 16 atoms and at most 6 heavy ones.
MOLECULES = {
    133: "CCCCC", 304: "CN1CC1(C)C", 475: "CC1C(C)N1C", 277: "COCC(C)C", 392: "CCC(C)CO",
    466: "CC1CCCC1", 473: "CC1C(C)C1C", 546: "CCCOCC", 563: "CCC1CCC1", 588: "CCCC1CC1",
    391: "CCC(C)CC",
}  # fmt: skip
LENGTHS = np.linspace(0.8, 5.0, 43)  # Å
_APART = 100.0  # Å


def dissociation(models: Sequence[Model], calculations: Calculations) -> Section:
    figure = Figure(figsize=(11, 7), layout="constrained")
    rows: list[dict[str, float | None]] = []
    for place, (index, smiles) in enumerate(MOLECULES.items(), start=1):
        atoms, reference = _reference(index, calculations)
        axes = figure.add_subplot(3, 4, place, title=smiles)
        rows.append({"UCCSD(T)/QZ*": reference})
        for model in models:
            *curve, rows[-1][model.title] = _stretched(atoms, model).tolist()
            axes.plot(LENGTHS, curve, label=model.title)
        if reference is not None:
            axes.axhline(reference, color="black", linestyle=":", label="UCCSD(T)/QZ*")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc=(0.82, 0.15))
    figure.supxlabel("C–H distance, Å")
    figure.supylabel("Energy above the molecule, eV")
    table: list[Record] = [
        {"Molecule": smiles, **row} for smiles, row in zip(MOLECULES.values(), rows, strict=True)
    ]
    known = np.array([list(row.values()) for row in rows if None not in row.values()])
    if len(known):
        errors = map(root_mean_square, (known[:, 1:] - known[:, :1]).T)
        titles = {"Molecule": f"RMSE of {len(known)}", "UCCSD(T)/QZ*": None}
        table.append(titles | dict(zip((model.title for model in models), errors, strict=True)))
    return Section(
        name="dissociation",
        title="C–H dissociation (figure S13)",
        text="A hydrogen is pulled from a methyl group of 11 QM9 molecules of 17 to 20 atoms, "
        "with the other atoms fixed at a force-field geometry. The table gives the energy to "
        "remove it, in eV, which is above the relaxed bond energy. "
        f"{len(known)} of the {len(rows)} coupled-cluster references have been computed; "
        "`--compute dissociation` adds the rest.",
        rows=table,
        paper="Smooth curves, and an RMSE of 0.485 eV in the dissociation energy, for another 11 "
        "molecules. It also shows restricted DFT, which is not computed here.",
        figure=figure,
    )


def _leaving(atoms: Atoms) -> int:
    """Of the hydrogens on atom 0, a methyl carbon, the one with the clearest way out."""
    positions = atoms.positions
    hydrogens = np.flatnonzero(bond_graph(atoms.numbers, positions)[0] & (atoms.numbers == 1))
    ahead = positions[0] + 4 * (positions[hydrogens] - positions[0])
    others = np.delete(positions, [0, *hydrogens], axis=0)
    clearances = np.linalg.norm(ahead[:, None] - others, axis=2).min(axis=1)
    return int(hydrogens[clearances.round(2).argmax()])


def _stretched(atoms: Atoms, model: Model) -> Floats:
    """Energies above the molecule at `LENGTHS`, and then with the hydrogen far away."""
    hydrogen = _leaving(atoms)
    bond = atoms.positions[hydrogen] - atoms.positions[0]
    lengths = np.array([np.linalg.norm(bond), *LENGTHS, _APART])
    positions = np.repeat(atoms.positions[None], len(lengths), axis=0)
    positions[:, hydrogen] = atoms.positions[0] + np.outer(lengths / lengths[0], bond)
    energies = model.potential.evaluate(atoms.numbers, positions).energies
    return np.asarray(energies[1:] - energies[0])


def _reference(index: int, calculations: Calculations) -> tuple[Atoms, float | None]:
    """The geometry is the force field's, so that the references outlast any one model."""
    atoms = pyccreact.from_smiles(MOLECULES[index])
    energy = partial(calculations.single_point, "dissociation")
    whole = energy(f"qm9-{index}", atoms)
    atoms = whole.atoms if whole else atoms
    radical = energy(f"qm9-{index}-radical", atoms[np.arange(len(atoms)) != _leaving(atoms)])
    parts = [whole, radical, energy("H", Atoms("H"))]
    energies = [p.terms["training"].energy for p in parts if p and "training" in p.terms]
    return atoms, sum(energies[1:]) - energies[0] if len(energies) == len(parts) else None
