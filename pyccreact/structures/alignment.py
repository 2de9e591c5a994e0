"""Rigid motions: superposing structures, and placing separate fragments ready to react."""

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.structures.bonds import bond_graph, bond_lengths, distances, fragments

APPROACH_GAP = 1.6  # Å by which a bond still to form is longer than a bond, once placed
_PLACEMENT_STEPS = 150


def best_rotation(moving: Floats, target: Floats, weights: Floats | None = None) -> Floats:
    """The proper rotation R (3, 3) for which `moving @ R` best fits `target`, both centred."""
    weights = np.ones(len(moving)) if weights is None else weights
    centred = moving - weights @ moving / weights.sum()
    return nearest_rotations((centred.T * weights) @ target)


def nearest_rotations(matrices: Floats) -> Floats:
    """The proper rotation closest to each of the matrices (..., 3, 3)."""
    left, _, right = np.linalg.svd(matrices)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def aligned(moving: Floats, target: Floats, weights: Floats | None = None) -> Floats:
    """Positions (N, 3) turned and shifted, never mirrored, to lie closest to `target`."""
    weights = np.ones(len(moving)) if weights is None else weights
    turned = moving @ best_rotation(moving, target, weights)
    return np.asarray(turned + weights @ (target - turned) / weights.sum())


def separation(first: Floats, second: Floats) -> float:
    """How far in Å the worst atom lies from its counterpart, once the two are aligned."""
    return float(np.linalg.norm(aligned(first, second) - second, axis=1).max())


def rigid_motions(positions: Floats) -> Floats:
    """Three translations and three rotations about the centroid, as (..., 3N, 6)."""
    motions = np.zeros((*positions.shape, 6))
    motions[..., :3] = np.eye(3)
    motions[..., 3:] = cross_matrices(positions - positions.mean(axis=-2, keepdims=True))
    return motions.reshape(*positions.shape[:-2], -1, 6)


def cross_matrices(vectors: Floats) -> Floats:
    """For each v of (..., 3), the matrix (..., 3, 3) that maps w to v × w."""
    matrices = np.zeros((*vectors.shape, 3))
    for axis in range(3):
        matrices[..., axis - 1, axis - 2] = vectors[..., axis]
        matrices[..., axis - 2, axis - 1] = -vectors[..., axis]
    return matrices


def spread_apart(positions: Floats, pieces: list[Ints], gap: float = 6.0) -> Floats:
    """The positions with each piece moved outwards, until it is `gap` Å from those before it."""
    positions, settled = positions.copy(), pieces[0]
    for piece in pieces[1:]:
        away = positions[piece].mean(axis=0) - positions[settled].mean(axis=0) + 1e-6
        while np.linalg.norm(positions[piece, None] - positions[settled], axis=2).min() < gap:
            positions[piece] += 0.25 * away / np.linalg.norm(away)
        settled = np.concatenate([settled, piece])
    return positions


def placed_ends(numbers: Ints, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Both ends of a reaction, with the fragments of each facing the atoms they will bond to.

    Fragments move as rigid bodies. An end in one piece stays as it is.
    """
    first_bonds, second_bonds = bond_graph(numbers, first), bond_graph(numbers, second)
    if len(fragments(first_bonds)) > len(fragments(second_bonds)):
        return placed_ends(numbers, second, first)[::-1]
    first = docked(numbers, first, first_bonds, second_bonds, start=first)
    start = second.copy()
    for piece in fragments(second_bonds):
        start[piece] = aligned(second[piece], first[piece])
    return first, docked(numbers, second, second_bonds, first_bonds, start=start)


def docked(numbers: Ints, shapes: Floats, bonds: Bools, future: Bools, start: Floats) -> Floats:
    """Move fragments rigidly from `start`: `future` bonds get one length, other contacts part."""
    pieces = fragments(bonds)
    if len(pieces) == 1:
        return shapes
    between = np.ones_like(bonds)
    for piece in pieces:
        between[np.ix_(piece, piece)] = False
    wanted = bond_lengths(numbers) + APPROACH_GAP
    nudge = 0.02 * np.random.default_rng(0).normal(size=start.shape)  # breaks a head-on approach
    positions = start + nudge @ best_rotation(nudge[::-1], start)
    for _ in range(_PLACEMENT_STEPS):
        lengths = distances(positions) + np.eye(len(numbers))
        excess = lengths - wanted
        tension = np.where(future, excess, np.minimum(excess, 0)) * between / lengths
        pull = tension @ positions - tension.sum(axis=1)[:, None] * positions
        pulled = positions + 0.3 * pull
        for piece in pieces:
            positions[piece] = aligned(shapes[piece], pulled[piece])
    return np.asarray(positions)
