"""Branch and bound for the pairings of two molecules' heavy atoms that change fewest bonds."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.structures.nuclides import elements

MAX_NODES = 20_000  # of the search tree; past it the best pairing found so far is used
MAX_PAIRINGS = 96  # equally good ones, most of them related by symmetry


class SkeletonMatcher:
    """Pairs the heavy atoms of two bond graphs over the same list of kinds of atom.

    A pairing costs one for each bond between heavy atoms that it changes, and one for each
    hydrogen that an atom gains or loses.
    """

    def __init__(self, kinds: Ints, first: Bools, second: Bools) -> None:
        heavy = elements(kinds) != 1
        self._first, self._second = first[heavy][:, heavy], second[heavy][:, heavy]
        isotopes = (kinds[:, None] == np.unique(kinds[~heavy])).astype(int)
        gained = np.abs((first[heavy] @ isotopes)[:, None] - second[heavy] @ isotopes).sum(axis=2)
        self._costs = np.where(kinds[heavy, None] == kinds[heavy], gained, np.inf)
        self._nodes = 0

    def best(self) -> list[Ints]:
        """The cheapest pairings: heavy atom i of the first graph is pairing[i] of the second."""
        for budget in count():
            if found := list(islice(self.within(budget), MAX_PAIRINGS)):
                return found
            if self._nodes > MAX_NODES:
                break
        self._nodes = 0
        return [next(self.within(np.inf))]

    def within(self, budget: float) -> Iterator[Ints]:
        """The pairings that cost at most `budget`."""
        return self._extend(np.full(len(self._costs), -1), self._costs, budget)

    def _extend(self, pairing: Ints, costs: Floats, budget: float) -> Iterator[Ints]:
        """`costs[i, j]` is what pairing i with j adds, given the atoms paired so far."""
        self._nodes += 1
        rows = np.flatnonzero(pairing < 0)
        if not rows.size:
            yield pairing
            return
        free = np.ones(len(pairing), dtype=bool)
        free[pairing[pairing >= 0]] = False
        # A bond between two unpaired atoms is shared by both, so each answers for half of it.
        open_bonds = self._first[rows][:, rows].sum(axis=1), self._second[free][:, free].sum(axis=1)
        bounds = costs[rows][:, free] + np.abs(open_bonds[0][:, None] - open_bonds[1]) / 2
        least = bounds.min(axis=1, keepdims=True)
        excess = bounds - least
        slack = budget - least.sum()
        if slack < excess.min(axis=0).sum() or self._nodes > MAX_NODES:
            return
        allowed = (excess <= slack) & np.isfinite(excess)
        anchors = self._first[rows][:, pairing >= 0].any(axis=1)
        row = int(np.lexsort((allowed.sum(axis=1), (excess < 1).sum(axis=1), ~anchors))[0])
        atom, columns = rows[row], np.flatnonzero(free)
        for column in np.argsort(excess[row], kind="stable")[: allowed[row].sum()]:
            partner = columns[column]
            extended = pairing.copy()
            extended[atom] = partner
            changed = self._first[atom][:, None] != self._second[partner]
            yield from self._extend(extended, costs + changed, budget - costs[atom, partner])
