"""How much memory a label needs, worked out before anything is computed."""

import os
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.stages import STAGES, Stage

GIGABYTE = 1e9
_INTERPRETER = 0.3 * GIGABYTE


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
        elements = Counter(molecule.numbers.tolist())
        n, mean_field, correlation = (
            sum(count * _functions(name, number) for number, count in elements.items())
            for name in (stage.basis, stage.mean_field_fitting, stage.correlation_fitting)
        )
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
        return _INTERPRETER + held + working


def least_memory(molecule: Molecule, numerics: Numerics) -> float:
    """The bytes that suffice for the whole composite, whether or not spin symmetry breaks."""
    return max(Footprint.of(molecule, stage).least(numerics, spins=2) for stage in STAGES)


def default_budget() -> float:
    """16 GB, or three quarters of the machine's memory if that is less, in bytes."""
    return min(16 * GIGABYTE, 0.75 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))


def _functions(basis: str, number: int) -> int:
    return int(Molecule(np.array([number]), np.zeros((1, 3)), 1 + number % 2).in_basis(basis).nao)
