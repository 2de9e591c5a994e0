"""The potential-energy surfaces that a search can run on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol, TypeAlias, cast, runtime_checkable

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats, Ints
from pyccreact.errors import InputError
from pyccreact.structures import validate, validate_geometry

if TYPE_CHECKING:
    from ase.calculators.calculator import BaseCalculator

    from pyccreact.potential import Potential

Model: TypeAlias = "Potential | BaseCalculator | Surface | None"

_DIFFERENCE = 0.005  # Å, each way, for a Hessian from forces


@dataclass(frozen=True, eq=False)
class Point:
    """One evaluated geometry."""

    numbers: Ints  # (N,)
    positions: Floats  # (N, 3)
    energy: float
    forces: Floats  # (N, 3)
    member_energies: Floats  # (members,), widened about their mean by the model's calibration
    extrapolating: bool  # also true, with a NaN energy, where a calculator fails

    @property
    def max_force(self) -> float:
        return largest(self.forces)

    def uncertainty_above(self, other: "Point") -> float:
        """The uncertainty of this energy minus the other."""
        return float(np.std(self.member_energies - other.member_energies))


def largest(vectors: Floats) -> float:
    """The greatest length among vectors (..., 3)."""
    return float(np.sqrt(np.square(vectors).sum(axis=-1).max()))


@runtime_checkable
class Surface(Protocol):
    """Energies of isolated molecules. A `rough` answer may be cheaper and less accurate."""

    def validate(self, atoms: Atoms, name: str) -> int | None:
        """Refuse a structure that this surface cannot describe; give its multiplicity if known."""

    def points(
        self, numbers: Sequence[Ints], positions: Sequence[Floats], *, rough: bool
    ) -> list[Point]:
        """Evaluate a batch of geometries."""

    def hessian(self, numbers: Ints, positions: Floats, *, rough: bool) -> Floats:
        """Second derivatives (3N, 3N) in eV/Å²."""


class EnsembleSurface:
    """A Potential. Its first member gives the rough answers."""

    def __init__(self, potential: "Potential") -> None:
        self._models = {False: potential, True: potential.members([0])}

    def validate(self, atoms: Atoms, name: str) -> int:
        return validate(atoms, name=name)

    def points(
        self, numbers: Sequence[Ints], positions: Sequence[Floats], *, rough: bool
    ) -> list[Point]:
        offsets = np.cumsum([0, *map(len, numbers)])
        batch = self._models[rough].evaluate_packed(
            np.concatenate(numbers), np.concatenate(positions), offsets
        )
        mean, scale = batch.energies[:, None], self._models[rough].weights.spread_scales[0]
        widened = mean + scale * (batch.member_energies - mean)
        return [
            Point(
                numbers[index],
                positions[index],
                float(batch.energies[index]),
                batch.forces[start:stop],
                widened[index],
                bool(batch.extrapolating[index]),
            )
            for index, (start, stop) in enumerate(pairwise(offsets.tolist()))
        ]

    def hessian(self, numbers: Ints, positions: Floats, *, rough: bool) -> Floats:
        return self._models[rough].evaluate_hessian(numbers, positions)


class CalculatorSurface:
    """An ASE calculator on one molecule, whose charges and moments `template` carries."""

    def __init__(self, calculator: "BaseCalculator", template: Atoms) -> None:
        validate_geometry(template)
        self._atoms = template.copy()
        self._atoms.set_constraint()
        self._atoms.calc = calculator

    def validate(self, atoms: Atoms, name: str) -> None:
        validate_geometry(atoms, name=name)

    def points(
        self, numbers: Sequence[Ints], positions: Sequence[Floats], *, rough: bool
    ) -> list[Point]:
        return [self._point(geometry) for geometry in positions]

    def hessian(self, numbers: Ints, positions: Floats, *, rough: bool) -> Floats:
        shifts = _DIFFERENCE * np.eye(positions.size).reshape(-1, *positions.shape)
        rows = [
            self._point(positions - s).forces - self._point(positions + s).forces for s in shifts
        ]
        matrix = np.reshape(rows, (positions.size, -1))
        return np.asarray((matrix + matrix.T) / (4 * _DIFFERENCE))

    def _point(self, positions: Floats) -> Point:
        from ase.calculators.calculator import CalculationFailed

        self._atoms.positions = positions
        try:
            forces, energy = self._atoms.get_forces(), float(self._atoms.get_potential_energy())
        except CalculationFailed:
            forces, energy = positions, np.nan
        if failed := not np.isfinite(energy + forces.sum()):
            forces, energy = np.full_like(positions, np.nan), np.nan
        return Point(self._atoms.numbers, positions, energy, forces, np.array([energy]), failed)


def shared_surface(model: Model) -> Surface | None:
    """The surface for a `model=` argument, or None for a calculator, which needs one each."""
    if isinstance(model, Surface):
        return model
    from pyccreact.potential import Potential, default_model

    if model is None or isinstance(model, Potential):
        return EnsembleSurface(model or default_model())
    if isinstance(potential := getattr(model, "model", None), Potential):
        return EnsembleSurface(potential)  # our own calculator: keep its batches and its flags
    if hasattr(model, "get_forces") and not isinstance(model, Atoms):
        return None
    raise InputError(
        f"model must be a Potential (from pyccreact.load), an ASE calculator or None, not {model!r}"
    )


def as_surface(model: Model, template: Atoms) -> Surface:
    """The surface that a `model=` argument stands for, for this molecule."""
    return shared_surface(model) or CalculatorSurface(cast("BaseCalculator", model), template)
