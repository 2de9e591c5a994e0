"""How much memory a label needs, worked out before anything is computed."""

import os
from collections import Counter
from dataclasses import dataclass

import numpy as np
from ase.symbols import Symbols

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.errors import MemoryBudgetError
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.stages import STAGES, Stage

GIGABYTE = 1e9
INTERPRETER = 0.3 * GIGABYTE


@dataclass(frozen=True)
class Footprint:
    """The sizes that set one basis's memory; `occupied` counts α electrons."""

    stage: Stage
    functions: int
    mean_field_fitting: int
    correlation_fitting: int
    occupied: int
    cores: int

    @classmethod
    def of(cls, molecule: Molecule, stage: Stage) -> "Footprint":
        names = stage.basis, stage.mean_field_fitting, stage.correlation_fitting
        n, mean_field, correlation = (count_functions(molecule, name) for name in names)
        return cls(stage, n, mean_field, correlation, molecule.electrons[0], molecule.cores)

    def least(self, numerics: Numerics, *, spins: int) -> float:
        """Peak bytes with no ladder integrals held, for a reference of one or two spins."""
        n, word = self.functions, np.dtype(numerics.dtype).itemsize
        active, factor = self.occupied - self.cores, self.correlation_fitting * n**2
        held = 8 * (self.mean_field_fitting * n**2 + factor)
        held += word * spins * (self.occupied * n) ** 2
        # The multiples count the arrays that are alive at once, as traced in real runs.
        halves = 8 * spins * self.correlation_fitting * self.occupied * n
        working = max(9 * halves, 4 * (self.occupied * n) ** 2 + 4 * halves)
        if "ccsd" in self.stage.methods:
            doubles = 16 + 2 * numerics.history if spins == 1 else 42 + 6 * numerics.history
            working = word * (doubles * (active * n) ** 2 + (8 + spins) * factor) + 3 * halves
        if "ccsd_t" in self.stage.methods:
            working += word * active * n**3 * (10 if spins == 1 else 24)
        return INTERPRETER + held + working


def least_memory(molecule: Molecule, numerics: Numerics) -> float:
    """The bytes that suffice for the whole composite, whether or not spin symmetry breaks."""
    return max(Footprint.of(molecule, stage).least(numerics, spins=2) for stage in STAGES)


def default_budget() -> float:
    """16 GB, or three quarters of the machine's memory if that is less, in bytes."""
    return min(16 * GIGABYTE, 0.75 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))


def require(needed: float, budget: float, molecule: Molecule) -> None:
    """Refuse a job that needs more bytes than its budget."""
    if needed > budget:
        raise MemoryBudgetError(
            f"labelling {Symbols(molecule.numbers).get_chemical_formula()} needs about "
            f"{needed / GIGABYTE:.2f} GB, but the memory budget is {budget / GIGABYTE:.2f} GB"
        )


def count_functions(molecule: Molecule, basis: str) -> int:
    """The size of a basis, counted by element so that a huge molecule is refused at once."""
    total = 0
    for number, count in Counter(molecule.numbers.tolist()).items():
        atom = Molecule(np.array([number]), np.zeros((1, 3)), 1 + number % 2)
        total += count * int(atom.in_basis(basis).nao)
    return total
