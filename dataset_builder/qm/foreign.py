"""Labels from any ASE calculator."""

import numpy as np
from ase import Atoms
from ase.calculators.calculator import BaseCalculator, CalculationFailed

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.provenance import versions
from dataset_builder.qm.results import Label
from dataset_builder.qm.stopwatch import Stopwatch


def calculator_label(molecule: Molecule, calculator: BaseCalculator) -> Label:
    """Run a calculator on a fresh structure, whose initial moments add up to the spin state."""
    atoms = Atoms(numbers=molecule.numbers, positions=molecule.positions, calculator=calculator)
    if molecule.multiplicity > 1:
        atoms.set_initial_magnetic_moments([molecule.multiplicity - 1] + [0] * (len(atoms) - 1))
    stopwatch = Stopwatch()
    try:
        with stopwatch("calculator"):
            forces, energy = np.array(atoms.get_forces(), float), atoms.get_potential_energy()
    except CalculationFailed as error:
        raise LabelError(f"{calculator.name} failed: {error}") from error
    if not (np.isfinite(energy) and np.isfinite(forces).all()):
        raise LabelError(f"{calculator.name} gave a result that is not finite")
    return Label(
        energy=float(energy),
        forces=forces,
        level=calculator.name,
        multiplicity=molecule.multiplicity,
        settings=dict(calculator.parameters),
        versions=versions(),
        timings=stopwatch.seconds,
    )
