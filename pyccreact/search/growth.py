"""The growth of a single-ended string (after Zimmerman, 2015).

Each new node is a step along the driving coordinates, weighted by how far each still has to go,
and is then relaxed across that direction. Bonds may therefore change one after another.
"""

from dataclasses import dataclass

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.search.changes import BondChange
from pyccreact.search.coordinates import Distances
from pyccreact.search.driver import Search, point_at, together
from pyccreact.search.frame import shaken
from pyccreact.search.holds import Level
from pyccreact.search.minimum import descend
from pyccreact.search.stepping import FAILED, OUTSIDE
from pyccreact.search.surface import Point
from pyccreact.structures.alignment import docked
from pyccreact.structures.bonds import bond_graph, bond_lengths, distances

MAX_RISE = 10.0  # eV above the reactant
_MAX_NODES = 40
_MAX_OUTSIDE = 5  # nodes in a row
_MADE, _BROKEN = 0.0, 1.3  # Å beyond a bond's length, where the driving aims
_NODE_STEPS, _NODE_FMAX = 8, 0.15
_TOO_FAR, _REACH = 2.4, 1.8  # Å beyond a bond's length, before and after folding
_FOLDS, _FOLDING_COST = 4, 0.6  # conformers tried; eV above the reactant


@dataclass(frozen=True)
class Growth:
    """The nodes of a string. `problem` is empty if every driven bond has changed."""

    nodes: list[Point]
    problem: str = ""


def grow(start: Point, change: BondChange, *, seed: int = 0) -> Search[Growth]:
    """Add nodes to a minimum until the bonds have changed. Each `seed` takes another way."""
    numbers, rng, nodes = start.numbers, np.random.default_rng(seed), [start]
    bonds = bond_graph(numbers, start.positions)
    positions = docked(numbers, start.positions, bonds, change.applied_to(bonds), start.positions)
    positions = shaken(numbers, positions, rng, 0.1 + 0.3 * min(seed, 2))
    pairs = np.array([*change.make, *change.cleave])
    if folded := (yield from _folded(start, positions, pairs[: len(change.make)], rng)):
        nodes.append(folded)
        positions = folded.positions
    while len(nodes) < _MAX_NODES:
        remaining = _remaining(numbers, positions, pairs, len(change.make))
        if len(nodes) > 1 and _has_arrived(remaining, nodes[-1].energy < nodes[-2].energy):
            return Growth(nodes)
        size = float(np.linalg.norm(remaining)) + 1e-9
        drive = Distances(pairs, remaining / size)
        level = Level(drive, drive.value(positions) + min(size, np.clip(size / 6, 0.2, 0.5)))
        nodes.append((yield from _node(numbers, shaken(numbers, positions, rng, 0.05), level)))
        positions = nodes[-1].positions
        if np.isnan(nodes[-1].energy):
            return Growth(nodes[:-1], FAILED)
        if all(node.extrapolating for node in nodes[-_MAX_OUTSIDE:]):
            return Growth(nodes, OUTSIDE)
        if nodes[-1].energy > start.energy + MAX_RISE:
            return Growth(nodes, f"stopped {MAX_RISE:.0f} eV above the reactant")
    return Growth(nodes, f"the bonds had not changed within the limit of {_MAX_NODES} nodes")


def _folded(
    start: Point, positions: Floats, pairs: Ints, rng: np.random.Generator
) -> Search[Point | None]:
    """The best of several conformers that bring distant pairs within reach, if one is low.

    Pulled straight, an extended chain would bend its angles instead of turning its groups.
    """
    numbers = start.numbers
    excess = -_remaining(numbers, positions, pairs, len(pairs))
    if not (far := excess > _TOO_FAR).any():
        return None
    drive = Distances(pairs[far], np.ones(far.sum()))
    level = Level(drive, drive.value(positions) - (excess[far] - _REACH).sum())
    trials = []
    for _ in range(_FOLDS):
        twisted = positions
        for _ in range(4):
            twisted = shaken(numbers, twisted, rng, 0.5)
        trials.append(_node(numbers, twisted, level, 3 * _NODE_STEPS))
    low = [p for p in (yield from together(trials)) if p.energy < start.energy + _FOLDING_COST]
    return min(low, key=lambda point: point.energy, default=None)


def _remaining(numbers: Ints, positions: Floats, pairs: Ints, n_made: int) -> Floats:
    """The change in Å that each driven distance still needs; the pairs to be made come first."""
    excess = (distances(positions) - bond_lengths(numbers))[pairs[:, 0], pairs[:, 1]]
    to_make, to_break = _MADE - excess[:n_made], _BROKEN - excess[n_made:]
    return np.concatenate([np.minimum(to_make, 0), np.maximum(to_break, 0)])


def _has_arrived(remaining: Floats, falling: bool) -> bool:
    """Whether the bonds have changed. Less will do where the energy is falling."""
    to_make, to_break = (0.3, 0.7) if falling else (0.1, 0.3)
    return bool(remaining.min() > -to_make and remaining.max() < to_break)


def _node(
    numbers: Ints, positions: Floats, level: Level, max_steps: int = _NODE_STEPS
) -> Search[Point]:
    """Relax roughly on a level, and evaluate the result in full."""
    point = yield from point_at(numbers, level.reached_from(numbers, positions), rough=True)
    outcome = yield from descend(
        point, fmax=_NODE_FMAX, max_steps=max_steps, hold=level, rough=True
    )
    return (yield from point_at(numbers, outcome.point.positions))
