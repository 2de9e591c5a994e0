"""A stationary point with everything that its partition function needs."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms, units

from pyccreact.arrays import Floats
from pyccreact.errors import StructureError
from pyccreact.kinetics.harmonic import Vibrations, vibrations
from pyccreact.kinetics.symmetry import symmetry_number
from pyccreact.search import optimize
from pyccreact.search.saddle import FLAT_FREQUENCY
from pyccreact.search.surface import Model
from pyccreact.structures import multiplicity
from pyccreact.structures.bonds import bond_graph, distances, fragments

RELAXED_FORCE = 0.002  # eV/Å, tight enough for soft modes and symmetry
UNBOUND = 5.0  # Å from any other atom
_SOFTEST = 1.0  # cm⁻¹; softer modes count as this, since the entropy diverges at zero


@dataclass(frozen=True)
class Species:
    """A minimum or a first-order saddle."""

    atoms: Atoms
    modes: Vibrations
    symmetry_number: int

    @classmethod
    def at(cls, atoms: Atoms, modes: Vibrations, *, symmetry: int | None = None) -> "Species":
        """Refuses a geometry that has no partition function."""
        if problem := problem_with(atoms, modes):
            raise StructureError(problem)
        return cls(atoms, modes, symmetry or symmetry_number(atoms))

    @classmethod
    def near(cls, atoms: Atoms, model: Model, *, symmetry: int | None = None) -> "Species":
        """The same, but a geometry on the side of a basin is first relaxed to its minimum."""
        modes = vibrations(atoms, model=model)
        if modes.stationary or _n_unstable(modes) or _is_scattered(atoms):
            return cls.at(atoms.copy(), modes, symmetry=symmetry)
        return cls.relaxed(atoms, model, symmetry=symmetry)

    @classmethod
    def relaxed(cls, atoms: Atoms, model: Model, *, symmetry: int | None = None) -> "Species":
        """The minimum below this geometry, provided that it is the same molecule."""
        minimum = optimize(atoms, model=model, fmax=RELAXED_FORCE)
        before, after = (bond_graph(atoms.numbers, x.positions) for x in (atoms, minimum.atoms))
        if not (minimum.converged and np.array_equal(before, after)):
            raise StructureError(
                f"{atoms.get_chemical_formula()} has no minimum near this geometry: "
                f"{minimum.message}"
            )
        return cls.at(minimum.atoms, vibrations(minimum.atoms, model=model), symmetry=symmetry)

    @property
    def is_saddle(self) -> bool:
        return _n_unstable(self.modes) == 1

    @property
    def frequencies(self) -> Floats:
        """The bound modes in cm⁻¹. An imaginary one too flat to be a saddle's counts as real."""
        return np.maximum(np.abs(self.modes.frequencies[int(self.is_saddle) :]), _SOFTEST)

    @property
    def zpe(self) -> float:
        return float(self.frequencies.sum() * units.invcm / 2)

    @property
    def multiplicity(self) -> int:
        """The model's; for another calculator, the declared one or else the usual one."""
        info = self.atoms.info
        if known := self.modes.multiplicity or info.get("multiplicity"):
            return int(known)
        if charge := round(info.get("charge", self.atoms.get_initial_charges().sum())):
            return int(1 + (self.atoms.numbers.sum() - charge) % 2)
        return multiplicity(self.atoms.numbers)


def problem_with(atoms: Atoms, modes: Vibrations) -> str:
    """Why a geometry has no thermochemistry, if there is a reason."""
    if _is_scattered(atoms):
        return f"this is several molecules over {UNBOUND:g} Å apart; give each on its own"
    if not modes.stationary:
        return (
            f"this is not a stationary point (largest force {modes.max_force:.3g} eV/Å); relax it "
            "to a minimum or refine it to a saddle first"
        )
    if (count := _n_unstable(modes)) > 1:
        return f"this is neither a minimum nor a transition state: {count} modes are imaginary"
    return ""


def _n_unstable(modes: Vibrations) -> int:
    return int((modes.frequencies < -FLAT_FREQUENCY).sum())


def _is_scattered(atoms: Atoms) -> bool:
    return len(fragments(distances(atoms.positions) < UNBOUND)) > 1
