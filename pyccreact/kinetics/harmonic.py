"""Harmonic vibrations."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats
from pyccreact.errors import StructureError
from pyccreact.search.driver import point_at, run
from pyccreact.search.modes import is_linear, normal_modes
from pyccreact.search.molecule import checked
from pyccreact.search.saddle import NOISE_FREQUENCY
from pyccreact.search.surface import Model, Point

STATIONARY_FORCE = 0.05  # eV/Å
MAX_ATOMS = 1000


@dataclass(frozen=True, kw_only=True)
class Vibrations:
    """The M = 3N − 6 normal modes of a structure; 3N − 5 if it is linear."""

    frequencies: Floats  # (M,), cm⁻¹, ascending, imaginary as negative
    modes: Floats  # (M, N, 3), Cartesian displacements of unit length
    n_imaginary: int
    linear: bool
    energy: float  # eV
    max_force: float  # eV/Å
    extrapolating: bool
    multiplicity: int | None
    message: str

    @property
    def stationary(self) -> bool:
        """Whether the forces are small enough for the frequencies to mean something."""
        return self.max_force < STATIONARY_FORCE

    @property
    def is_minimum(self) -> bool:
        return self.stationary and not self.n_imaginary and not self.extrapolating


def vibrations(atoms: Atoms, *, model: Model = None) -> Vibrations:
    """The normal modes at this geometry, with the masses that `atoms` carries."""
    molecule = checked(atoms, model, limit=MAX_ATOMS)
    point = run(point_at(atoms.numbers, atoms.positions), molecule.surface)
    hessian = molecule.surface.hessian(atoms.numbers, atoms.positions, rough=False)
    if not np.isfinite(hessian).all():
        raise StructureError("the calculator fails at this geometry, or next to it")
    frequencies, modes = normal_modes(hessian, point.positions, molecule.masses)
    n_imaginary = int((frequencies < -NOISE_FREQUENCY).sum())
    return Vibrations(
        frequencies=frequencies,
        modes=modes,
        n_imaginary=n_imaginary,
        linear=len(atoms) > 1 and is_linear(point.positions),
        energy=point.energy,
        max_force=point.max_force,
        extrapolating=point.extrapolating,
        multiplicity=molecule.multiplicity,
        message="; ".join(
            filter(None, [_verdict(point, n_imaginary), molecule.spin_problem(point)])
        ),
    )


def _verdict(point: Point, n_imaginary: int) -> str:
    if point.extrapolating:
        return "the geometry is outside the training data, so the frequencies cannot be trusted"
    if point.max_force >= STATIONARY_FORCE:
        return (
            f"not a stationary point (largest force {point.max_force:.3g} eV/Å), so these are not "
            "the frequencies of a molecule; optimise it first"
        )
    return {
        0: "a minimum: no mode is imaginary",
        1: "a first-order saddle, not a minimum: one mode is imaginary",
    }.get(n_imaginary, f"a higher-order saddle, not a minimum: {n_imaginary} modes are imaginary")
