"""The two signs that a geometry lies far outside the training data."""

from dataclasses import dataclass

import numpy as np
from ase.data import chemical_symbols

from pyccreact.arrays import Bools, Floats, Ints

MIN_CLEARANCE = 0.6  # of the sum of two covalent radii: 0.91 Å for C-C, but 0.62 Å for H-H


class ExtrapolationWarning(UserWarning):
    """A result is unreliable, because its geometry is far outside the training data."""


@dataclass(frozen=True, eq=False)
class Doubts:
    """Per-atom evidence for a packed batch of A atoms."""

    clearances: Floats  # (A,), distance to the nearest atom over the sum of their covalent radii
    spreads: Floats  # (A,), eV/Å
    spread_limit: float

    @classmethod
    def gather(cls, clearances: Floats, forces_std: Floats, limit: float | None) -> "Doubts":
        return cls(clearances, np.sqrt((forces_std * forces_std).sum(axis=1)), limit or np.inf)

    def flags(self, offsets: Ints) -> Bools:
        """Which molecules extrapolate. A spread that is NaN counts as too large."""
        trusted = (self.clearances >= MIN_CLEARANCE) & (self.spreads <= self.spread_limit)
        flags: Bools = ~np.logical_and.reduceat(trusted, offsets[:-1])
        return flags

    def explain(self, numbers: Ints, atoms: slice) -> str:
        """The reason for a flag on the molecule that holds these atoms of the batch."""
        clearances, spreads = self.clearances[atoms], self.spreads[atoms]
        if clearances.min() < MIN_CLEARANCE:
            index = clearances.argmin()
            cause = "is much closer to another atom than a bond is long"
        else:
            index = spreads.argmax()
            cause = (
                f"feels a force on which the ensemble disagrees by {spreads[index]:.3g} eV/Å "
                f"(the limit is {self.spread_limit:.3g})"
            )
        return (
            "the geometry is far outside the training data, so the result is unreliable: "
            f"the atom at index {index} ({chemical_symbols[numbers[atoms][index]]}) {cause}"
        )
