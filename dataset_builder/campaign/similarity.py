"""How alike two geometries of one formula are, whatever their placement and order of atoms."""

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.structures.bonds import bond_lengths, distances

NEAR_DUPLICATE = 0.02  # 2% of a bond's length, or more for atoms that are further apart


def fingerprint(numbers: Ints, positions: Floats) -> Floats:
    """Bond length over distance for each pair of atoms, sorted within each pair of elements."""
    i, j = np.triu_indices(len(numbers), 1)
    closeness = bond_lengths(numbers)[i, j] / distances(positions)[i, j]
    return np.asarray(closeness[np.lexsort((closeness, numbers[i] * numbers[j]))])


def unlikeness(first: Floats, second: Floats) -> Floats:
    """The largest difference between fingerprints, along their last axis."""
    return np.asarray(np.abs(first - second).max(axis=-1, initial=0.0))
