"""How much the basis-set correction does, and how close it comes to true quadruple zeta."""

from functools import partial

import numpy as np
from ase import Atoms
from ase.build import molecule

from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.results import Term
from dataset_builder.release.report.calculations import Calculations, Computed
from dataset_builder.release.report.labels import Labels
from dataset_builder.release.report.section import Comparison, Section, parity_figure
from pyccreact.structures import multiplicity

SMALLEST = ("OH", "H2O", "NH2", "N2", "CO", "NH3", "HCN")
DISPLACEMENT = 0.04  # Å, the standard deviation of each coordinate
_SAME_STATE = 1e-3  # eV, between two Hartree-Fock energies


def double_zeta(labels: Labels) -> Section:
    pairs = {
        key: (label.terms["ccsd_t_dz"].forces, label.forces)
        for key, label in labels.accepted().items()
        if len(label.forces) > 1
    }
    groups = {
        "Stationary points": [pair for key, pair in pairs.items() if labels.structures[key].role],
        "All": list(pairs.values()),
    }
    panels = {name: Comparison.of(group) for name, group in groups.items() if group}
    return Section(
        name="double-zeta",
        title="Double zeta against QZ* (figure 2)",
        text="UCCSD(T)/DZ force components against the composite's, over the accepted labels. "
        "A slope above 1 means that DZ forces are larger.",
        rows=[
            {"Structures": name, "Count": c.count, "RMSE, eV/Å": c.rmse, "Slope": c.line[0]}
            for name, c in panels.items()
        ],
        absent="There are no accepted labels of molecules yet.",
        paper="DZ forces deviate strongly from QZ* and are systematically larger. "
        "Its text gives no number.",
        figure=parity_figure({f"DZ: {n.lower()}": c for n, c in panels.items()}, "QZ*", "eV/Å"),
    )


def quadruple_zeta(calculations: Calculations) -> Section:
    found = {
        name: result.terms
        for name in SMALLEST
        if (result := calculations.get("basis", name, partial(_both, name, calculations)))
    }

    def rmse(method: str, names: list[str]) -> float:
        return Comparison.of([(found[n][method].forces, found[n]["qz"].forces) for n in names]).rmse

    groups = {name: [name] for name in found} | ({"All": list(found)} if found else {})
    return Section(
        name="quadruple-zeta",
        title="The composite against true UCCSD(T)/QZ",
        text="RMSE of force components against UCCSD(T)/cc-pVQZ, in eV/Å. Each molecule has one "
        f"geometry, displaced at random by {DISPLACEMENT} Å a coordinate.",
        rows=[
            {"Molecule": title, "QZ*": rmse("composite", names), "DZ": rmse("dz", names)}
            for title, names in groups.items()
        ],
        absent="Not computed yet: run the report with `--compute basis`.",
        paper="0.073 eV/Å for QZ*. Its main text does not say on which structures.",
    )


def _both(name: str, calculations: Calculations) -> Computed:
    from threadpoolctl import threadpool_limits

    from dataset_builder.qm.basis import Molecule
    from dataset_builder.qm.calculation import Calculation
    from dataset_builder.qm.memory import default_budget
    from dataset_builder.qm.numerics import Numerics
    from dataset_builder.qm.stages import Stage

    ideal = molecule(name)
    shifts = np.random.default_rng(0).normal(0, DISPLACEMENT, ideal.positions.shape)
    atoms = Atoms(ideal.numbers, ideal.positions + shifts)
    label = calculations.label(atoms)
    if not label.accepted:
        raise LabelError(f"the filter rejects the composite: {label.reason}")
    described = Molecule(atoms.numbers, atoms.positions, multiplicity(atoms.numbers))
    stage = Stage("qz", ("ccsd", "ccsd_t"))
    with threadpool_limits(1):
        true = Calculation(described, stage, Numerics(), default_budget(), {}).run([]).stable
    if abs(true.reference.energy - label.references["qz"].energy) > _SAME_STATE:
        raise LabelError("the two calculations are in different Hartree-Fock states")
    terms = {"dz": label.terms["ccsd_t_dz"], "qz": true.terms["ccsd_t_qz"]}
    return Computed(atoms, terms | {"composite": Term(label.energy, label.forces)})
