"""Dense points on diatomics' curves where the network would wrinkle, above all near 0.6 Å."""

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
CARBONS = np.array([6, 6])
STATE_CHANGE = (1.33, 1.55)  # Å; in between, C₂'s determinant changes and its labels jump 0.8 eV


def pair_lengths(frames: Frames, numbers: Ints | None = None) -> Floats:
    """The length of each diatomic, or of each of these sorted numbers; NaN for other frames."""
    ends = np.array([frames.offsets[:-1], frames.offsets[1:] - 1])
    wanted = frames.sizes == 2
    if numbers is not None:
        wanted &= (np.sort(frames.numbers[ends].T) == numbers).all(axis=1)
    return np.where(wanted, np.linalg.norm(np.subtract(*frames.positions[ends]), axis=1), np.nan)


def within_sight(frames: Frames) -> Frames:
    """Without the diatomics closer than SEEN: straining for those makes a cliff in the wall."""
    return frames.select(~(pair_lengths(frames) <= SEEN))


def with_smooth_dicarbon(frames: Frames, count: int) -> Frames:
    """With `count` points of a spline across C₂'s change of state, which is else a false well."""
    lengths, (low, high) = pair_lengths(frames, CARBONS), STATE_CHANGE
    inner = np.where(lengths <= low, lengths, 0).argmax()
    outer = np.where(lengths >= high, lengths, np.inf).argmin()
    spline = _spline(frames.select(np.array([inner, outer])))
    grid = np.linspace(lengths[inner], lengths[outer], count)
    kept = frames.select(~((low < lengths) & (lengths < high)))
    return Frames.join([kept, _curve(CARBONS, grid, spline(grid), spline(grid, 1))])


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
        fixed = repulsion.evaluate(numbers, _along_z(grid))
        t = np.minimum((grid - BLIND) / (SEEN - BLIND), 1)
        share, rise = t * t * (3 - 2 * t), 6 * t * (1 - t) / (SEEN - BLIND)
        learned = energies - fixed.energies
        slopes = share * slopes + (1 - share) * fixed.forces[:, 0, 2] + rise * learned
        walls.append(_curve(numbers, grid, fixed.energies + share * learned, slopes))
    return Frames.join(walls)


def _along_z(lengths: Floats) -> Floats:
    return np.asarray(np.multiply.outer(lengths, [[0, 0, 0], [0, 0, 1]]))


def _curve(numbers: Ints, lengths: Floats, energies: Floats, slopes: Floats) -> Frames:
    return replace(
        Frames.unlabelled((numbers, x) for x in _along_z(lengths)),
        energies=energies,
        forces=np.outer(np.outer(slopes, [1, -1]), [0, 0, 1]),
    )


def _spline(pairs: Frames) -> CubicHermiteSpline:
    """The energy by the length, through diatomics in rising order of length."""
    lengths, bonds = pair_lengths(pairs), pairs.positions[1::2] - pairs.positions[::2]
    slopes = (pairs.forces[::2] * bonds).sum(axis=1) / lengths
    return CubicHermiteSpline(lengths, pairs.energies, slopes)


def _anchored_curve(pairs: Frames, numbers: Ints) -> tuple[Floats, Floats, Floats]:
    """Distances, energies and slopes: a spline, continued inwards as an exponential."""
    spline = _spline(pairs.select(np.argsort(pair_lengths(pairs, numbers))[:N_KNOTS]))
    r, slope = spline.x, spline(spline.x, 1)
    decay = spline(r[0], 2) / -slope[0]
    grid = 1 / np.linspace(1 / BLIND, 1 / r[-1], N_POINTS)  # even, as the sensitivities are
    outer, growth = np.maximum(grid, r[0]), np.exp(decay * np.maximum(r[0] - grid, 0))
    return grid, spline(outer) - slope[0] * (growth - 1) / decay, spline(outer, 1) * growth
