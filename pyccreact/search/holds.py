"""What a descent may not change: some atoms' positions, or the value of one coordinate."""

from dataclasses import dataclass, replace

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.search.coordinates import Coordinate
from pyccreact.search.frame import FlatFrame, Frame
from pyccreact.search.surface import Point

DENSE_ATOMS = 150  # above this, no matrix of size 3N is formed
_EXACT = 1e-7  # Å or radians


@dataclass(frozen=True)
class Pins:
    """Holds the `fixed` (N,) atoms, if there are any."""

    fixed: Bools | None = None

    def frame(self, point: Point) -> FlatFrame:
        """A frame in which no step breaks the hold."""
        if len(point.numbers) > DENSE_ATOMS:
            return _PinnedFlatFrame(point.positions, self.fixed)
        return Frame(point.numbers, point.positions, self.fixed)

    def felt(self, point: Point) -> Point:
        """The point without the forces that the hold takes up."""
        if self.fixed is None:
            return point
        return replace(point, forces=point.forces * ~self.fixed[:, None])


FREE = Pins()


@dataclass(frozen=True)
class Level:
    """Holds a coordinate at a value."""

    coordinate: Coordinate
    value: float

    def frame(self, point: Point) -> FlatFrame:
        return _LevelFrame(point.numbers, point.positions, self)

    def felt(self, point: Point) -> Point:
        normal = self.coordinate.gradient(point.positions)
        along = np.vdot(normal, point.forces) / (np.vdot(normal, normal) + 1e-12)
        return replace(point, forces=point.forces - along * normal)

    def reached_from(self, numbers: Ints, positions: Floats) -> Floats:
        """Positions on this level, by the way that strains the molecule least."""
        for _ in range(100):
            shortfall = self.coordinate.shortfall(positions, self.value)
            if abs(shortfall) < _EXACT:
                break
            frame = Frame(numbers, positions)
            normal = -frame.gradient(self.coordinate.gradient(positions))
            whole = shortfall * normal / (normal @ normal + 1e-12)
            positions = frame.moved(step := frame.limited(whole, np.inf))
            if np.array_equal(step, whole):
                positions = self.restored(positions, frame)
        return positions

    def restored(self, positions: Floats, frame: Frame) -> Floats:
        """Positions that are nearly on this level, put back on it by Newton's method."""
        for _ in range(6):
            shortfall = self.coordinate.shortfall(positions, self.value)
            if abs(shortfall) < _EXACT:
                break
            normal = -frame.gradient(self.coordinate.gradient(positions))
            step = frame.limited(shortfall * normal / (normal @ normal + 1e-12), np.inf)
            positions = positions + frame.displacement(step)
        return positions


class _PinnedFlatFrame(FlatFrame):
    def __init__(self, positions: Floats, fixed: Bools | None) -> None:
        super().__init__(positions)
        self._free = 1.0 if fixed is None else ~fixed[:, None]

    def gradient(self, forces: Floats) -> Floats:
        return super().gradient(forces * self._free)


class _LevelFrame(FlatFrame):
    def __init__(self, numbers: Ints, positions: Floats, level: Level) -> None:
        super().__init__(positions)
        self._frame, self._level = Frame(numbers, positions), level
        normal = self._frame.gradient(level.coordinate.gradient(positions))
        self._normal = normal / (np.linalg.norm(normal) + 1e-12)

    def gradient(self, forces: Floats) -> Floats:
        return self._across(self._frame.gradient(forces))

    def displacement(self, step: Floats) -> Floats:
        return self._frame.displacement(self._across(step))

    def moved(self, step: Floats) -> Floats:
        return self._level.restored(self._frame.moved(self._across(step)), self._frame)

    def _across(self, vector: Floats) -> Floats:
        return np.asarray(vector - (vector @ self._normal) * self._normal)
