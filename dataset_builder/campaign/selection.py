"""Which candidates get a label: those with the most to teach for what they cost."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_builder.campaign.recipe import Selection
from dataset_builder.campaign.similarity import NEAR_DUPLICATE, fingerprint, unlikeness
from dataset_builder.sampling.structure import Structure

_NOVEL = 0.15  # the unlikeness to its nearest neighbour that halves a structure's worth
_CROWD = 30  # the number of labels of its formula that does the same
_SAME_MINIMUM = 0.05  # the unlikeness within which two models have found one stationary point
_RANKS = {"saddle": 0, "minimum": 1, None: 2}
_OUTLIER = 3.0  # spreads count up to this multiple of their median; the largest are wrecks


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A structure, or a saddle after its ends. Spreads are NaN if there was no model."""

    group: tuple[Structure, ...]
    energy_spread: float  # eV per atom
    force_spread: float  # eV/Å
    seconds: float


class Known:
    """The structures chosen so far. Those of a formula are fetched when first needed."""

    def __init__(self, fetch: Callable[[str], list[Structure]]) -> None:
        self._fetch = fetch
        self._structures: dict[str, list[Structure]] = {}
        self._prints: dict[str, np.ndarray] = {}

    def add(self, structure: Structure) -> None:
        self._of(structure.formula).append(structure)
        self._extend(structure.formula, [structure])

    def count(self, formula: str) -> int:
        return len(self._of(formula))

    def nearest(self, structure: Structure) -> tuple[float, Structure | None]:
        """The unlikeness to the nearest one, and the one that can stand in for this structure."""
        if not (others := self._of(structure.formula)):
            return math.inf, None
        own = fingerprint(structure.numbers, structure.positions)
        gaps = unlikeness(self._prints[structure.formula], own)
        for index in sorted(np.flatnonzero(gaps < _SAME_MINIMUM), key=gaps.__getitem__):
            if structure.role and others[index].role == structure.role:
                return float(gaps.min()), others[index]
        return float(gaps.min()), others[gaps.argmin()] if gaps.min() < NEAR_DUPLICATE else None

    def _of(self, formula: str) -> list[Structure]:
        if formula not in self._structures:
            self._structures[formula] = self._fetch(formula)
            self._extend(formula, self._structures[formula])
        return self._structures[formula]

    def _extend(self, formula: str, structures: list[Structure]) -> None:
        if rows := [fingerprint(s.numbers, s.positions) for s in structures]:
            before = [self._prints[formula]] if formula in self._prints else []
            self._prints[formula] = np.vstack([*before, *rows])


def select(
    offers: Sequence[Sequence[Candidate]],
    counts: Sequence[int],
    known: Known,
    how: Selection,
    *,
    seconds: float = math.inf,
) -> list[Structure]:
    """`counts[k]` structures from `offers[k]`, or fewer, within a budget of CPU seconds.

    Saddles and minima go first, so that no near-duplicate takes their place. Each choice lowers
    the worth of those like it, so a worth is checked again before it is used.
    """
    queue = [
        (_RANKS[offer[place].group[-1].role], -math.inf, quota, place, spread)
        for quota, offer in enumerate(offers)
        for place, spread in _spreads(offer, how).items()
    ]
    left, chosen = list(counts), []
    while queue:
        rank, _, quota, place, spread = heapq.heappop(queue)
        candidate = offers[quota][place]
        if left[quota] <= 0 or candidate.seconds > seconds:
            continue
        gap, twin = known.nearest(main := candidate.group[-1])
        if twin:
            continue
        worth = spread / (1 + _NOVEL / gap) / (1 + known.count(main.formula) / _CROWD)
        worth /= candidate.seconds**how.cost_exponent
        if queue and (rank, -worth) > queue[0][:2]:
            heapq.heappush(queue, (rank, -worth, quota, place, spread))
            continue
        chosen += (new := _take(candidate.group, known))
        left[quota] -= len(new)
        seconds -= candidate.seconds
    return chosen


def _spreads(offer: Sequence[Candidate], how: Selection) -> dict[int, float]:
    """By place, for those that pass the threshold. It does not apply to the systematic samplers."""
    spreads = np.array(
        [c.energy_spread if how.spread == "energy" else c.force_spread for c in offer]
    )
    if np.isnan(spreads).all():
        return dict.fromkeys(range(len(offer)), 1.0)
    systematic = offer[0].group[-1].sampler in ("pairs", "stationary")
    passed = np.flatnonzero(spreads >= (0 if systematic else how.threshold))
    capped = np.minimum(spreads, _OUTLIER * np.nanmedian(spreads))
    return {place: float(capped[place]) for place in passed.tolist()}


def _take(group: tuple[Structure, ...], known: Known) -> list[Structure]:
    """The group's new structures. A saddle is made to name the ends that are there already."""
    *ends, main = group
    new, keys = [], {}
    for end in ends:
        twin = known.nearest(end)[1]
        keys[end.key] = (twin or end).key
        if twin is None:
            known.add(end)
            new.append(end)
    reactants, products = (tuple(keys[key] for key in s) for s in (main.reactants, main.products))
    known.add(main := replace(main, reactants=reactants, products=products))
    return [*new, main]
