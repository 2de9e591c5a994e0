"""Distances to the nearest atom, in time linear in the number of atoms and of molecules."""

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints

MIN_DISTANCE = 0.1  # Å; atoms that are closer overlap
ALL_PAIRS_LIMIT = 200  # atoms; a tree is faster above it
_PAIRS_PER_CHUNK = 1 << 15  # keeps the temporaries in cache


def has_overlap(positions: Floats) -> bool:
    """Whether two atoms of one molecule, (N, 3) and finite, overlap."""
    count = len(positions)
    if count > ALL_PAIRS_LIMIT:
        return bool(nearest_distances(positions).min() < MIN_DISTANCE)
    columns = positions.T.copy()
    squares = columns[:, :, None] - columns[:, None, :]
    squares *= squares
    return int(np.count_nonzero(np.add.reduce(squares) < MIN_DISTANCE**2)) > count


def overlapping_molecules(positions: Floats, offsets: Ints) -> Bools:
    """For each of B packed molecules, whether two of its atoms overlap."""
    sizes = np.diff(offsets)
    found = np.zeros(len(sizes), dtype=bool)
    columns = positions.T.copy()
    for size in set(sizes[sizes > 1].tolist()):
        members = np.flatnonzero(sizes == size)
        if size > ALL_PAIRS_LIMIT or len(members) < 4:
            found[members] = [has_overlap(positions[offsets[m] : offsets[m + 1]]) for m in members]
            continue
        first, second = np.triu_indices(size, 1)
        step = max(1, _PAIRS_PER_CHUNK // len(first))
        for start in range(0, len(members), step):
            chunk = members[start : start + step]
            block = columns.take(np.arange(size)[:, None] + offsets[chunk], axis=1)
            squares = block.take(first, axis=1) - block.take(second, axis=1)
            squares *= squares
            found[chunk] = squares.sum(axis=0).min(axis=0) < MIN_DISTANCE**2
    return found


def nearest_distances(positions: Floats) -> Floats:
    """Each atom's distance (N,) to the nearest other atom; infinite for a lone atom."""
    if len(positions) <= ALL_PAIRS_LIMIT:
        squares = np.square(positions[:, None] - positions).sum(axis=2)
        np.fill_diagonal(squares, np.inf)
        return np.asarray(np.sqrt(squares.min(axis=1)))
    from scipy.spatial import KDTree

    # A tree cannot split identical points, and would take quadratic time over them.
    order = np.lexsort(positions.T)
    repeated = np.zeros(len(positions), dtype=bool)
    repeated[order[1:]] = (positions[order[1:]] == positions[order[:-1]]).all(axis=1)
    distinct = positions[~repeated]
    distances = np.zeros(len(positions))
    distances[~repeated] = KDTree(distinct).query(distinct, k=2)[0][:, 1]
    distances[order[:-1][repeated[order[1:]]]] = 0
    return distances
