"""Single coordinates of a molecule, which a scan or a growing string moves and holds."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pyccreact.arrays import Floats, Ints


class Coordinate(Protocol):
    """A function of the positions (N, 3) that rigid motion leaves unchanged."""

    def value(self, positions: Floats) -> float:
        """In Å or radians."""

    def gradient(self, positions: Floats) -> Floats:
        """The derivatives (N, 3) of the value."""

    def shortfall(self, positions: Floats, target: float) -> float:
        """The change that would bring the value to `target`."""
        return target - self.value(positions)


@dataclass(frozen=True)
class Distances(Coordinate):
    """A weighted sum of the distances within `pairs` (K, 2)."""

    pairs: Ints
    weights: Floats

    def value(self, positions: Floats) -> float:
        return float(self.weights @ np.linalg.norm(self._vectors(positions), axis=1))

    def gradient(self, positions: Floats) -> Floats:
        vectors, gradient = self._vectors(positions), np.zeros_like(positions)
        pulls = vectors * (self.weights / np.linalg.norm(vectors, axis=1))[:, None]
        np.add.at(gradient, self.pairs[:, 1], pulls)
        np.subtract.at(gradient, self.pairs[:, 0], pulls)
        return gradient

    def _vectors(self, positions: Floats) -> Floats:
        return np.asarray(positions[self.pairs[:, 1]] - positions[self.pairs[:, 0]])


@dataclass(frozen=True)
class Angle(Coordinate):
    """The angle at the middle one of three `atoms`."""

    atoms: Ints

    def value(self, positions: Floats) -> float:
        first, second = positions[self.atoms[::2]] - positions[self.atoms[1]]
        return float(np.arctan2(np.linalg.norm(np.cross(first, second)), first @ second))

    def gradient(self, positions: Floats) -> Floats:
        arms = positions[self.atoms[::2]] - positions[self.atoms[1]]
        normal = np.cross(*arms)
        normal /= np.linalg.norm(normal) + 1e-12
        ends = np.cross(arms, [normal, -normal]) / np.square(arms).sum(axis=1, keepdims=True)
        gradient = np.zeros_like(positions)
        gradient[self.atoms] = ends[0], -ends.sum(axis=0), ends[1]
        return gradient


@dataclass(frozen=True)
class Dihedral(Coordinate):
    """The torsion about the middle two of four `atoms`, with the sign of IUPAC and ASE."""

    atoms: Ints

    def value(self, positions: Floats) -> float:
        bonds = np.diff(positions[self.atoms], axis=0)
        near, far = np.cross(bonds[:2], bonds[1:])
        return float(np.arctan2(np.linalg.norm(bonds[1]) * bonds[0] @ far, near @ far))

    def gradient(self, positions: Floats) -> Floats:
        bonds = np.diff(positions[self.atoms], axis=0)
        near, far = np.cross(bonds[:2], bonds[1:])
        axis = bonds[1] @ bonds[1]
        first, last = (axis**0.5 * n / (n @ n + 1e-12) for n in (-near, far))
        lever = (bonds[2] @ bonds[1] * last - bonds[0] @ bonds[1] * first) / axis
        gradient = np.zeros_like(positions)
        gradient[self.atoms] = first, lever - first, -lever - last, last
        return gradient

    def shortfall(self, positions: Floats, target: float) -> float:
        return float((target - self.value(positions) + np.pi) % (2 * np.pi) - np.pi)
