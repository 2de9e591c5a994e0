"""Elementary steps (a saddle with its two minima), and the routes that they add up to."""

from dataclasses import dataclass, replace

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.search.descent import Branch, both_branches
from pyccreact.search.driver import Search
from pyccreact.search.ends import Likeness, renumbered
from pyccreact.search.modes import normal_modes
from pyccreact.search.saddle import Saddle
from pyccreact.search.surface import Point

IRC_STEP = 0.15  # amu^½ Å
IRC_STEPS = 300
IRC_FMAX = 0.005
_LEAST_DROP = 2e-4  # eV
_MAX_ROUTE = 4  # steps


@dataclass(frozen=True)
class Step:
    """A saddle, and the descents against its mode and along it."""

    saddle: Saddle
    back: Branch
    forth: Branch

    @property
    def energy(self) -> float:
        return self.saddle.point.energy

    @property
    def ends(self) -> tuple[Point, Point]:
        return self.back.end.point, self.forth.end.point

    @property
    def drop(self) -> float:
        """The height in eV of the saddle above the higher of its two ends."""
        return self.energy - max(end.energy for end in self.ends)

    @property
    def problem(self) -> str:
        """Why the two ends cannot be trusted, if there is a reason."""
        if problem := self.back.end.problem or self.forth.end.problem:
            return f"the descent from the saddle: {problem}"
        return "" if self.drop > _LEAST_DROP else "the surface is flat on one side of the saddle"

    def reversed(self) -> "Step":
        assert self.saddle.mode is not None
        return Step(replace(self.saddle, mode=-self.saddle.mode), self.forth, self.back)

    def renumbered(self, order: Ints, masses: Floats) -> "Step":
        """The same step with atom order[i] as atom i."""
        assert self.saddle.hessian is not None and self.saddle.mode is not None
        point = renumbered(self.saddle.point, order)
        rows = (3 * order[:, None] + np.arange(3)).ravel()
        hessian = self.saddle.hessian[np.ix_(rows, rows)]
        frequencies, modes = normal_modes(hessian, point.positions, masses)  # isotopes stay put
        mode = modes[0] * np.sign(np.vdot(modes[0], self.saddle.mode[order]))
        branches = [
            Branch(
                [renumbered(each, order) for each in branch.points],
                replace(branch.end, point=renumbered(branch.end.point, order)),
            )
            for branch in (self.back, self.forth)
        ]
        frequency = float(-frequencies[0])
        saddle = replace(self.saddle, point=point, hessian=hessian, frequency=frequency, mode=mode)
        return Step(saddle, *branches)


def traced(
    saddle: Saddle,
    masses: Floats,
    *,
    step: float = IRC_STEP,
    fmax: float = IRC_FMAX,
    max_steps: int = IRC_STEPS,
) -> Search[Step]:
    """Follow a saddle down both sides. The lower minimum comes first."""
    branches = yield from both_branches(saddle, masses, step=step, fmax=fmax, max_steps=max_steps)
    found = Step(saddle, *branches)
    return found if found.ends[0].energy <= found.ends[1].energy + 1e-3 else found.reversed()


def summit(route: list[Step]) -> Step:
    """The highest step of a route."""
    return max(route, key=lambda step: step.energy)


class Network:
    """The steps found so far, as links between species. Species 0 and 1 are the two ends."""

    def __init__(self, kinds: Ints, first: Point, last: Point) -> None:
        self.likeness = Likeness(kinds, first.positions, last.positions)
        self.species = [first, last]
        self._links: list[tuple[int, int, Step]] = []

    def add(self, step: Step) -> None:
        back, forth = map(self._index, step.ends)
        if back != forth:
            self._links += [(back, forth, step), (forth, back, step.reversed())]

    def routes(self, start: int) -> list[tuple[int, list[Step]]]:
        """Each species that steps lead to from `start`, with those steps; lowest summit first."""
        found: list[tuple[list[int], list[Step]]] = [([start], [])]
        for visited, route in found:
            if len(route) < _MAX_ROUTE and visited[-1] != 1 - start:
                found += [
                    ([*visited, forth], [*route, step])
                    for back, forth, step in self._links
                    if back == visited[-1] and forth not in visited
                ]
        ends = [(visited[-1], route) for visited, route in found[1:]]
        return sorted(ends, key=lambda end: (summit(end[1]).energy, len(end[1])))

    def _index(self, point: Point) -> int:
        for index, known in enumerate(self.species):
            if self.likeness.same(known.positions, point.positions):
                return index
        self.species.append(point)
        return len(self.species) - 1
