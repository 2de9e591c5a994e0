"""Dense points on the inner walls of diatomics, without which the network wrinkles near 0.6 Å."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from pyccreact.arrays import Floats, Ints
from pyccreact.potential import Potential
from pyccreact.potential.config import ELEMENTS, NetworkConfig
from pyccreact.training.frames import Frames
from pyccreact.training.initial import fit_atomic_energies, random_weights

BLIND, SEEN = 0.52, 0.62  # Å; between these the sensitivities fade, and the repulsion takes over
N_KNOTS, N_POINTS = 3, 60


def within_sight(frames: Frames) -> Frames:
    """Without the diatomics closer than SEEN: straining for those makes a cliff in the wall."""
    first = frames.offsets[:-1][frames.sizes == 2]
    kept = frames.sizes != 2
    kept[~kept] = (
        np.linalg.norm(frames.positions[first + 1] - frames.positions[first], axis=1) > SEEN
    )
    return frames.select(kept)


def bare_repulsion(atomic_energies: tuple[float, ...] = (0.0,) * len(ELEMENTS)) -> Potential:
    """A network with no weights."""
    blank = random_weights(NetworkConfig(), 1, 0)
    tensors = {name: 0 * tensor for name, tensor in blank.tensors.items()}
    return Potential(replace(blank, tensors=tensors, atomic_energies=atomic_energies))


def diatomic_walls(anchors: Frames) -> Frames:
    """Each pair's curve through its innermost anchors, merging inwards into the fixed repulsion."""
    repulsion = bare_repulsion(fit_atomic_energies(anchors.select(anchors.sizes == 1), None))
    pairs, walls = within_sight(anchors.select(anchors.sizes == 2)), []
    for numbers in map(np.array, combinations_with_replacement(ELEMENTS, 2)):
        grid, energies, slopes = _anchored_curve(pairs, numbers)
        positions = grid[:, None, None] * np.array([[0, 0, 0], [0, 0, 1]])
        fixed = repulsion.evaluate(numbers, positions)
        t = np.minimum((grid - BLIND) / (SEEN - BLIND), 1)
        share, rise = t * t * (3 - 2 * t), 6 * t * (1 - t) / (SEEN - BLIND)
        learned = energies - fixed.energies
        slopes = share * slopes + (1 - share) * fixed.forces[:, 0, 2] + rise * learned
        walls.append(
            replace(
                Frames.unlabelled((numbers, x) for x in positions),
                energies=fixed.energies + share * learned,
                forces=np.outer(np.outer(slopes, [1, -1]), [0, 0, 1]),
            )
        )
    return Frames.join(walls)


def _anchored_curve(pairs: Frames, numbers: Ints) -> tuple[Floats, Floats, Floats]:
    """Distances, energies and slopes: a spline, continued inwards as an exponential."""
    pairs = pairs.select((np.sort(pairs.numbers.reshape(-1, 2)) == numbers).all(axis=1))
    bonds = pairs.positions[1::2] - pairs.positions[::2]
    lengths = np.linalg.norm(bonds, axis=1)
    knots = np.argsort(lengths)[:N_KNOTS]
    r, slope = lengths[knots], ((pairs.forces[::2] * bonds).sum(axis=1) / lengths)[knots]
    spline = CubicHermiteSpline(r, pairs.energies[knots], slope)
    decay = spline(r[0], 2) / -slope[0]
    grid = 1 / np.linspace(1 / BLIND, 1 / r[-1], N_POINTS)  # even, as the sensitivities are
    outer, growth = np.maximum(grid, r[0]), np.exp(decay * np.maximum(r[0] - grid, 0))
    return grid, spline(outer) - slope[0] * (growth - 1) / decay, spline(outer, 1) * growth
