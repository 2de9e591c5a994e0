"""Dense points on the inner walls of diatomics, without which the network wrinkles near 0.6 Å."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from pyccreact.potential.config import ELEMENTS
from pyccreact.training.frames import Frames

INNERMOST = 0.54  # Å; here the sensitivities have faded, and the fixed repulsion has taken over
N_KNOTS, N_POINTS = 3, 50


def diatomic_walls(anchors: Frames) -> Frames:
    """Each pair's curve through its innermost anchors, continued inwards as an exponential.

    H-H is left out: its anchors reach further in than the network sees.
    """
    pairs = anchors.select(anchors.sizes == 2)
    bonds = pairs.positions[1::2] - pairs.positions[::2]
    lengths = np.linalg.norm(bonds, axis=1)
    pushes = (pairs.forces[1::2] * bonds).sum(axis=1) / lengths
    walls = []
    for numbers in map(np.array, list(combinations_with_replacement(ELEMENTS, 2))[1:]):
        same = (np.sort(pairs.numbers.reshape(-1, 2)) == numbers).all(axis=1)
        usable = np.flatnonzero(same & (lengths > INNERMOST))
        knots = usable[np.argsort(lengths[usable])][:N_KNOTS]
        r, energy, push = lengths[knots], pairs.energies[knots], pushes[knots]
        spline = CubicHermiteSpline(r, energy, -push)
        decay = np.log(push[0] / push[1]) / (r[1] - r[0])
        grid = 1 / np.linspace(1 / INNERMOST, 1 / r[-1], N_POINTS)  # even, as the sensitivities are
        outer, growth = np.maximum(grid, r[0]), np.exp(decay * np.maximum(r[0] - grid, 0))
        frames = Frames.unlabelled((numbers, np.outer([0, x], [0, 0, 1])) for x in grid)
        forces = np.outer(np.outer(spline(outer, 1) * growth, [1, -1]), [0, 0, 1])
        energies = spline(outer) + push[0] * (growth - 1) / decay
        walls.append(replace(frames, energies=energies, forces=forces))
    return Frames.join(walls)
