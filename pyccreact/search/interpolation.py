"""A first path between two geometries: the shortest one in the metric of the pair distances.

Short distances count most, so groups turn instead of shrinking, and atoms go around one another
(after Zhu, Thompson and Martínez, 2019).
"""

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.search.frame import FLOOR, STRETCH, STRETCH_DECAY, Frame, natural_lengths
from pyccreact.search.stepping import Memory
from pyccreact.search.surface import largest
from pyccreact.structures.alignment import aligned, best_rotation

_ITERATIONS = 120


def interpolate(
    numbers: Ints, first: Floats, last: Floats, n_images: int, *, seed: int = 0, bend: float = 0.1
) -> Floats:
    """Positions (n_images, N, 3) from `first` to `last`, which is aligned to it.

    The straight line that it starts from is bent at random by about `bend` Å per coordinate, so
    that no symmetry of the ends holds the path on a ridge.
    """
    noise, axes = np.random.default_rng(seed).normal(size=(2, *first.shape))
    noise = noise @ best_rotation(axes, first)  # turns with the molecule
    shares = np.linspace(0, 1, n_images)[:, None, None]
    path = (
        first + shares * (aligned(last, first) - first) + 4 * shares * (1 - shares) * bend * noise
    )
    return _shortened(natural_lengths(numbers), path)


def resampled(numbers: Ints, nodes: Floats, n_images: int) -> Floats:
    """Positions (n_images, N, 3) spread evenly along a path through `nodes` (nodes, N, 3)."""
    nodes = nodes.copy()
    for index in range(1, len(nodes)):
        nodes[index] = aligned(nodes[index], nodes[index - 1])
    gaps = np.linalg.norm(Frame(numbers, nodes[:-1]).step_to(nodes[1:]), axis=1) + 1e-9
    lengths = np.cumsum([0, *gaps])
    places = np.interp(np.linspace(0, lengths[-1], n_images), lengths, np.arange(len(nodes)))
    before = np.minimum(places.astype(int), len(nodes) - 2)
    shares = (places - before)[:, None, None]
    return np.asarray((1 - shares) * nodes[before] + shares * nodes[before + 1])


def _shortened(lengths: Floats, path: Floats) -> Floats:
    memory, reach = Memory(8), 0.2
    # The inverse of the chain's own Laplacian moves long stretches of the path together.
    size = len(path) - 2
    smoothing = np.linalg.inv(2 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1))
    root = np.linalg.cholesky(smoothing / STRETCH)
    cost, gradient = _cost(lengths, path)
    for _ in range(_ITERATIONS):
        step = memory.step(root.T @ gradient)
        step /= max(1.0, largest((root @ step).reshape(-1, 3)) / reach)
        trial = path.copy()
        trial[1:-1] += (root @ step).reshape(size, -1, 3)
        trial_cost, trial_gradient = _cost(lengths, trial)
        memory.learn(step, root.T @ (trial_gradient - gradient))
        if trial_cost > cost:
            reach /= 2
            continue
        gain = cost - trial_cost
        path, cost, gradient, reach = trial, trial_cost, trial_gradient, min(2 * reach, 0.2)
        if gain <= 2e-5 * cost:
            break
    return path


def _cost(lengths: Floats, path: Floats) -> tuple[float, Floats]:
    """Half the sum of the squared segments, and its gradient (images − 2, 3N).

    Midpoints are counted too, or atoms could jump through each other between two images.
    """
    nodes = np.repeat(path, 2, axis=0)
    nodes = (nodes[1:] + nodes[:-1]) / 2
    nodes -= path[0].mean(axis=0)
    products = nodes @ nodes.mT
    squares = np.einsum("kii->ki", products)
    spans = np.sqrt(np.maximum(squares[:, None] + squares[..., None] - 2 * products, 1e-6))
    decay = STRETCH_DECAY / (2 * lengths)
    weight = STRETCH**0.5 / decay * (1 - np.eye(len(lengths)))
    closeness = weight * np.exp(decay * (lengths - spans))
    jumps, moves = np.diff(closeness, axis=0), np.diff(nodes, axis=0)
    cost = np.vdot(jumps, jumps) / 4 + FLOOR * np.vdot(moves, moves) / 2
    tension = np.diff(jumps, axis=0) * (decay * closeness / spans)[1:-1]
    inner = nodes[1:-1]
    slope = (
        tension.sum(axis=2)[..., None] * inner - tension @ inner - FLOOR * np.diff(moves, axis=0)
    )
    gradient = slope[1::2] + (slope[:-1:2] + slope[2::2]) / 2
    return float(cost), gradient.reshape(len(gradient), -1)
