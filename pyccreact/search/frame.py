"""Local coordinates in which a molecule is about equally stiff in every direction.

A generic force field gives a metric G at each geometry. Steps are taken in z = G^½ x, whose unit
is eV^½, and are bent so that a turning group keeps its bond lengths. This does the work of
internal coordinates, but has no angles to go singular and no bonds to choose.
"""

from math import sqrt

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.search.surface import largest
from pyccreact.structures.alignment import cross_matrices, nearest_rotations, rigid_motions
from pyccreact.structures.bonds import bond_lengths

STRETCH, STRETCH_DECAY = 25.0, 3.4  # eV/Å² at a single bond's length; per such length
_BEND, _BEND_DECAY = 6.0, 5.0
FLOOR = 0.1  # eV/Å², the stiffness of the softest motion
_RIGID = 10.0  # eV/Å², given to translation and rotation, along which there is no force


def natural_lengths(numbers: Ints) -> Floats:
    """The distance (N, N) at which each pair has the stiffness of a bond."""
    return np.maximum(bond_lengths(numbers), 1.1)


class FlatFrame:
    """Scaled Cartesian coordinates, at a cost linear in N. Positions are (..., N, 3)."""

    def __init__(self, positions: Floats) -> None:
        self.positions = positions

    def gradient(self, forces: Floats) -> Floats:
        """The energy's gradient (..., 3N) in this frame."""
        return -_flat(forces) / sqrt(STRETCH)

    def displacement(self, step: Floats) -> Floats:
        """The Cartesian displacement (..., N, 3) of a step, to first order."""
        return step.reshape(self.positions.shape) / sqrt(STRETCH)

    def moved(self, step: Floats) -> Floats:
        """The positions that a step (..., 3N) leads to."""
        return self.positions + self.displacement(step)

    def limited(self, step: Floats, length: float, reach: float = 0.35) -> Floats:
        """The step, shortened if it is above `length` or moves an atom by over `reach` Å."""
        excess = max(1.0, largest(self.displacement(step)) / reach)
        return step / max(excess, float(np.linalg.norm(step, axis=-1).max()) / length)


class Frame(FlatFrame):
    """The frame of the metric at positions (..., N, 3). `fixed` (N,) atoms never move."""

    def __init__(self, numbers: Ints, positions: Floats, fixed: Bools | None = None) -> None:
        super().__init__(positions)
        vectors = _pair_vectors(positions)
        self._lengths = _pair_lengths(vectors)
        self._units = vectors / self._lengths[..., None]
        strain = np.maximum(self._lengths / natural_lengths(numbers) - 1, -0.25)
        others = 1 - np.eye(len(numbers))
        stretch = STRETCH * np.exp(-STRETCH_DECAY * strain) * others
        bend = _BEND * np.exp(-_BEND_DECAY * strain) * others
        self._stiffness, self._bend = stretch + bend, bend
        metric = _spring_matrix(self._units, stretch, bend) - _turning_relief(vectors, bend) / 2
        metric += FLOOR * np.eye(metric.shape[-1])
        self._internal = _internal_projector(positions) if fixed is None else _free(fixed)
        self._idle = _RIGID * (np.eye(metric.shape[-1]) - self._internal)
        self._factor = np.linalg.cholesky(self._internal @ metric @ self._internal + self._idle)
        self._inverse = np.linalg.inv(self._factor)
        self._basis = self._internal @ self._inverse.mT

    def gradient(self, forces: Floats) -> Floats:
        return -_apply(self._basis.mT, _flat(forces))

    def displacement(self, step: Floats) -> Floats:
        return _apply(self._basis, step).reshape(self.positions.shape)

    def forces(self, gradient: Floats) -> Floats:
        """The inverse of `gradient`."""
        return -_apply(self._factor, gradient).reshape(self.positions.shape)

    def step_along(self, displacement: Floats) -> Floats:
        """The step whose first-order displacement this is, without its rigid motion."""
        return _apply(self._factor.mT, _apply(self._internal, _flat(displacement)))

    def moved(self, step: Floats) -> Floats:
        straight = self.displacement(step)
        wanted = self._linear_lengths(straight)
        positions = self.positions + straight
        for _ in range(2):
            positions = positions - self.displacement(self._misfit(positions, wanted))
        return positions

    def step_to(self, positions: Floats) -> Floats:
        """The step that sets out towards `positions`, even if groups turn far on the way."""
        here, there = _pair_vectors(self.positions), _pair_vectors(positions)
        turns = nearest_rotations((self._bend[..., None] * there).mT @ here)
        bends = self._bend[..., None] * (there @ turns - here) / 2
        tension = (self._stiffness - self._bend) * (_pair_lengths(there) - self._lengths)
        pulls = np.einsum("...ij,...ijc->...ic", tension, self._units)
        pulls += np.einsum("...ijc->...ic", bends - bends.swapaxes(-2, -3))
        return self.gradient(pulls - FLOOR * (positions - self.positions))

    def curvature(self, hessian: Floats, forces: Floats) -> Floats:
        """A Cartesian Hessian (3N, 3N) in this frame, along its bent steps; 1 for idle motions."""
        strains = self._linear_lengths(self.displacement(self.gradient(forces))) - self._lengths
        tension = self._stiffness * strains / self._lengths
        bent = hessian - _spring_matrix(self._units, -tension, tension)
        idle = self._inverse @ self._idle @ self._inverse.T
        return np.asarray(self._basis.T @ bent @ self._basis + idle)

    def cartesian(self, curvature: Floats) -> Floats:
        """A curvature in this frame as a matrix (3N, 3N) in eV/Å², zero for idle motions."""
        factor = self._internal @ self._factor
        return np.asarray(factor @ curvature @ factor.T)

    def _linear_lengths(self, displacement: Floats) -> Floats:
        change = np.einsum("...c,...c->...", self._units, _pair_vectors(displacement))
        return np.asarray(self._lengths + change)

    def _misfit(self, positions: Floats, wanted: Floats) -> Floats:
        """The step that best accounts for the distances at `positions` less `wanted`."""
        tension = self._stiffness * (_pair_lengths(_pair_vectors(positions)) - wanted)
        return self.gradient(np.einsum("...ij,...ijc->...ic", tension, self._units))


def shaken(numbers: Ints, positions: Floats, rng: np.random.Generator, size: float) -> Floats:
    """Positions (N, 3) after a random step of this length, which breaks any symmetry."""
    frame = Frame(numbers, positions)
    step = rng.normal(size=positions.size)
    return frame.moved(size * step / np.linalg.norm(step))


def _flat(vectors: Floats) -> Floats:
    return vectors.reshape(*vectors.shape[:-2], -1)


def _apply(matrix: Floats, vector: Floats) -> Floats:
    return np.asarray(matrix @ vector[..., None])[..., 0]


def _pair_vectors(positions: Floats) -> Floats:
    return positions[..., None, :, :] - positions[..., :, None, :]


def _pair_lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", vectors, vectors) + 1e-12))


def _assemble(blocks: Floats) -> Floats:
    """The (..., 3N, 3N) matrix that couples i to j by blocks[i, j] and ignores translation."""
    count = blocks.shape[-3]
    atoms = np.arange(count)
    blocks[..., atoms, atoms, :, :] -= np.einsum("...ijab->...iab", blocks)
    return blocks.swapaxes(-2, -3).reshape(*blocks.shape[:-4], 3 * count, 3 * count)


def _spring_matrix(units: Floats, along: Floats, isotropic: Floats) -> Floats:
    blocks = np.einsum("...a,...b->...ab", along[..., None] * units, units)
    for axis in range(3):
        blocks[..., axis, axis] += isotropic
    return -_assemble(blocks)


def _turning_relief(vectors: Floats, weights: Floats) -> Floats:
    """What isotropic springs to its neighbours lose when each atom may turn them as one body."""
    weighted = weights[..., None] * vectors
    torques = _assemble(cross_matrices(weighted))
    moments = weighted.mT @ vectors
    traces = np.einsum("...aa->...", moments)[..., None, None]
    inertia = (1.001 * traces + 1e-9) * np.eye(3) - moments
    turns = np.linalg.inv(inertia) @ torques.reshape(*inertia.shape[:-1], -1)
    return np.asarray(torques.mT @ turns.reshape(torques.shape))


def _internal_projector(positions: Floats) -> Floats:
    """Removes rigid motion. Turning about the axis of a linear molecule is smoothly not one."""
    motions = rigid_motions(positions)
    sizes, axes = np.linalg.eigh(motions.mT @ motions)
    motions = motions @ axes
    rigid = (motions * (sizes / (sizes**2 + 1e-8))[..., None, :]) @ motions.mT
    return np.asarray(np.eye(rigid.shape[-1]) - rigid)


def _free(fixed: Bools) -> Floats:
    return np.diag(np.repeat(~fixed, 3).astype(float))
