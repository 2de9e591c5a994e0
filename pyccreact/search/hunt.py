"""The search for the saddles between two relaxed ends, by one route after another."""

from collections.abc import Iterator, Sequence

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.search.band import NO_BARRIER, Chain, loosely_relaxed, relax_band, rough_band
from pyccreact.search.changes import BondChange
from pyccreact.search.driver import Search, point_at, together
from pyccreact.search.ends import Reaction, graph, has_fragments, renumbered
from pyccreact.search.growth import grow
from pyccreact.search.interpolation import resampled
from pyccreact.search.refinement import Refinement
from pyccreact.search.saddle import Saddle
from pyccreact.search.steps import Network, Step, summit, traced
from pyccreact.search.surface import Point
from pyccreact.structures.alignment import placed_ends, separation
from pyccreact.structures.bonds import bond_changes
from pyccreact.structures.mapping import AtomMapper, change_label

_IMAGES, _BAND_STEPS = 11, 12
_MAX_RIVALS = 3  # bands of one race whose peaks are refined
_MAX_PEAKS = 3  # refined per band
_RETRIES = 4
_LEAP = 1.0  # Å; a longer first step of a string only folded or placed the reactant
_STRING_EXCESS = 0.5  # eV by which a string may top the best saddle and still be tried
_DETOUR_GAIN = 0.5  # eV by which a route of several steps must undercut a single saddle


class Hunt:
    """Rough bands give guesses, guesses give saddles, and each saddle's IRC joins the network."""

    def __init__(self, reaction: Reaction, first: Point, last: Point, how: Refinement) -> None:
        self._reaction, self._how = reaction, how
        self._numbers, self._masses = reaction.numbers, reaction.molecule.masses
        self._bridged: set[tuple[int, int]] = {(0, 1)}
        # Only a band that may be barrierless has to be smooth; the others just point to peaks.
        short = _BAND_STEPS if not has_fragments(first, last) else how.max_steps
        self._band_steps = min(short, how.max_steps)
        self.network = Network(reaction.kinds, first, last)
        self.steps: list[Step] = []
        self.failures: list[Saddle] = []
        self.chain: Chain | None = None  # the last band between the two ends
        self._order = reaction.rivals[0]  # that of its last image
        self.barrierless = False

    @property
    def mapping(self) -> Ints:
        """Atom i of the last band is atom mapping[i] of the given product."""
        return self._reaction.mapping[self._order]

    def route(self) -> list[Step]:
        """The best steps found from reactant to product, or none."""
        routes = [route for species, route in self.network.routes(0) if species == 1]
        return min(
            routes,
            key=lambda route: summit(route).energy + _DETOUR_GAIN * (len(route) > 1),
            default=[],
        )

    def search(self) -> Search[None]:
        """Try routes until one saddle joins the ends, or until none is left."""
        for attempt in self._attempts():
            yield from attempt
            if self._is_done():
                break
        if self.route() and not self.barrierless:
            yield from self._other_mechanisms()

    def glance(self, nodes: Sequence[Point]) -> Search[None]:
        """Try only the peaks of one band, which starts from these points of a path."""
        if len(nodes) > 2 and separation(nodes[0].positions, nodes[1].positions) > _LEAP:
            nodes = nodes[1:]
        path = resampled(self._numbers, np.array([node.positions for node in nodes]), _IMAGES)
        chain = yield from loosely_relaxed(self._numbers, path, self._band_steps)
        yield from self._try_peaks(chain)

    def try_guess(self, positions: Floats, direction: Floats | None = None) -> Search[None]:
        """Refine a guess, and follow the saddle down unless it is already known."""
        point = yield from point_at(self._numbers, positions)
        saddle = yield from self._how.of(point, self._masses, direction)
        if saddle.problem:
            self.failures.append(saddle)
        elif not any(_is_same(saddle.point, step.saddle.point) for step in self.steps):
            self.steps.append(step := (yield from traced(saddle, self._masses)))
            if not step.problem:
                self.network.add(step)

    def _is_done(self) -> bool:
        return self.barrierless or len(self.route()) == 1

    def _attempts(self) -> Iterator[Search[None]]:
        """The routes to try, the likeliest first."""
        orders = self._reaction.rivals
        yield self._race(orders, seed=0)
        yield self._string(0, best := self._order)
        if self._reaction.fallbacks:
            yield self._race(self._reaction.fallbacks, seed=0)
        yield self._string(1, best)
        for seed in range(1, _RETRIES + 1):
            yield self._race([orders[(seed - 1) % len(orders)]], seed)

    def _race(self, orders: list[Ints], seed: int) -> Search[None]:
        """Relax a band to each of these orders of the product, and work up from the lowest."""
        first, last = self.network.species[:2]
        bands = [self._band(first.positions, last.positions[order], seed) for order in orders]
        chains = yield from together(bands)
        ranked = sorted(zip(chains, orders, strict=True), key=lambda pair: pair[0].height)
        for chain, order in ranked[:_MAX_RIVALS]:
            self.chain, self._order = chain, order
            if has_fragments(first, last) and (yield from self._is_barrierless(chain)):
                return
            yield from self._try_peaks(chain)
            if self._is_done():
                return
        self.chain, self._order = ranked[0]
        yield from self._zoom(self.chain)
        if not self.route():
            yield from self._bridge()

    def _string(self, side: int, order: Ints, ceiling: float = np.inf) -> Search[None]:
        """Grow a string from one end, and try it if it stays below `ceiling`.

        Unlike a band, a string folds a molecule into shape before it breaks a bond.
        """
        ends = self._ends(order)
        change = BondChange(*bond_changes(graph(ends[side]), graph(ends[1 - side])))
        if change.make or change.cleave:
            nodes = (yield from grow(ends[side], change)).nodes
            if len(nodes) > 2 and max(node.energy for node in nodes) < ceiling:
                yield from self.glance(nodes)

    def _other_mechanisms(self) -> Search[None]:
        """Look for a lower saddle by each rival mechanism that no saddle so far belongs to."""
        seen = {_mechanism(ends) for step in self.steps for ends in (step.ends, step.ends[::-1])}
        for order in self._reaction.rivals:
            if (label := _mechanism(self._ends(order))) not in seen:
                seen.add(label)
                yield from self._string(0, order, summit(self.route()).energy + _STRING_EXCESS)

    def _ends(self, order: Ints) -> tuple[Point, Point]:
        return self.network.species[0], renumbered(self.network.species[1], order)

    def _band(self, first: Floats, last: Floats, seed: int) -> Search[Chain]:
        ends = placed_ends(self._numbers, first, last)
        steps = self._how.max_steps if seed else self._band_steps
        return rough_band(self._numbers, *ends, n_images=_IMAGES, max_steps=steps, seed=seed)

    def _is_barrierless(self, rough: Chain) -> Search[bool]:
        """If a rough band is nearly smooth, converge it on the whole ensemble to be sure."""
        if not rough.profile.hump < 4 * NO_BARRIER:
            return False
        self.chain = chain = yield from relax_band(
            self._numbers, rough.positions, fmax=0.05, max_steps=self._how.max_steps
        )
        # The band's ends have their fragments placed, and so may lie above the true ends.
        above = chain.energies.max() - max(end.energy for end in self.network.species[:2])
        self.barrierless = not chain.problem and max(chain.profile.hump, above) < NO_BARRIER
        return self.barrierless

    def _try_peaks(self, chain: Chain) -> Search[None]:
        for positions, direction in chain.guesses(self._reaction.changes_bonds)[:_MAX_PEAKS]:
            known = len(self.steps)
            yield from self.try_guess(positions, direction)
            if len(self.steps) > known and self._is_done():
                return

    def _zoom(self, chain: Chain) -> Search[None]:
        """Try a finer band around the highest image."""
        if np.isfinite(chain.energies).all():
            top = int(chain.energies.argmax())
            around = chain.positions[max(top - 2, 0) : top + 3]
            yield from self._try_peaks((yield from self._band(around[0], around[-1], 0)))

    def _bridge(self) -> Search[None]:
        """Search the gap between what the reactant is known to reach and what the product is."""
        reached = [[end, *(species for species, _ in self.network.routes(end))] for end in (0, 1)]
        points, gaps = self.network.species, []
        for near, far in {(a, b) for a in reached[0] for b in reached[1]} - self._bridged:
            mapper = AtomMapper(self._reaction.kinds, points[near].positions, points[far].positions)
            by_order = self.network.likeness.by_order
            order = np.arange(len(self._numbers)) if by_order else mapper.best()[0]
            gaps.append((mapper.changes(order), near, far, points[far].positions[order]))
        if gaps:
            _, near, far, target = min(gaps, key=lambda gap: gap[:3])
            self._bridged.add((near, far))
            yield from self._try_peaks((yield from self._band(points[near].positions, target, 0)))


def _mechanism(ends: Sequence[Point]) -> tuple[int, ...]:
    return change_label(ends[0].numbers, graph(ends[0]), graph(ends[1]))


def _is_same(first: Point, second: Point) -> bool:
    close = abs(first.energy - second.energy) < 1e-3
    return close and separation(first.positions, second.positions) < 0.2
