"""What the optimisers share: curvature models, and the rule for leaving the training data."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.search.driver import Search, hessian_at
from pyccreact.search.frame import Frame
from pyccreact.search.surface import Point

ENERGY_NOISE = 1e-4  # eV; smaller differences are not trusted
OUTSIDE = "stopped at a geometry outside the training data, where the model cannot be trusted"
FAILED = "stopped at a geometry where the calculator fails"
AT_THE_EDGE = (
    "stopped because every further step leads outside the training data, where the model "
    "cannot be trusted"
)
_PATIENCE = 30  # steps outside; a refused step counts as five


@dataclass(frozen=True)
class Outcome:
    """Where an optimiser stopped. `problem` is empty if it converged, or else says why not."""

    point: Point
    n_steps: int
    problem: str = ""

    @property
    def extrapolating(self) -> bool:
        return self.point.extrapolating or self.problem == AT_THE_EDGE


def out_of_steps(max_steps: int, max_force: float) -> str:
    """The `problem` of a search that used all of its steps."""
    return f"not converged within the limit of {max_steps} steps (force {max_force:.3g} eV/Å)"


class Leash:
    """Refuses steps out of the training data, and gives a start out there time to come back."""

    def __init__(self) -> None:
        self._strikes = 0

    def allows(self, current: Point, trial: Point) -> bool:
        if not trial.extrapolating:
            self._strikes = max(0, self._strikes - 1)
            return True
        self._strikes += 1 if current.extrapolating else 5
        return current.extrapolating and bool(np.isfinite(trial.energy))

    def problem(self, current: Point, *, settled: bool) -> str:
        """Why the search must stop at this point, if it must."""
        if np.isnan(current.energy):
            return FAILED
        if current.extrapolating and (settled or self._strikes > _PATIENCE):
            return OUTSIDE
        return AT_THE_EDGE if self._strikes > _PATIENCE and not settled else ""


class Memory:
    """The L-BFGS inverse Hessian, which starts as the identity."""

    def __init__(self, size: int = 20) -> None:
        self._pairs: deque[tuple[Floats, Floats, float]] = deque(maxlen=size)

    def learn(self, step: Floats, change: Floats) -> None:
        """Record the change in gradient over a step. Negative curvature counts as very soft."""
        length, slope = float(np.vdot(step, step)), float(np.vdot(step, change))
        if length > 0:
            lacking = max(0.0, 1e-3 - slope / length)
            if lacking > 0:
                change, slope = 0.03 * step, 0.03 * length
            self._pairs.append((step, change, 1 / slope))

    def forget(self) -> None:
        self._pairs.clear()

    def step(self, gradient: Floats) -> Floats:
        """The quasi-Newton step, which leads downhill."""
        step, weights = -gradient, []
        for old_step, change, inverse in reversed(self._pairs):
            weights.append(inverse * np.vdot(old_step, step))
            step = step - weights[-1] * change
        for (old_step, change, inverse), weight in zip(self._pairs, reversed(weights), strict=True):
            step = step + (weight - inverse * np.vdot(change, step)) * old_step
        return step


class Quadratic:
    """A point with its frame, and the energy around it to second order."""

    def __init__(self, point: Point, hessian: Floats | None = None) -> None:
        self._stand_at(point)
        self.curvature: Floats = np.eye(point.positions.size)
        self.travelled = 0.0  # since the last Hessian
        if hessian is not None:
            self.curvature = self.frame.curvature(hessian, point.forces)

    def refresh(self, *, rough: bool) -> Search[None]:
        """Replace the curvature by that of a new Hessian."""
        hessian = yield from hessian_at(self.point, rough=rough)
        if np.isfinite(hessian).all():
            self.curvature = self.frame.curvature(hessian, self.point.forces)
        self.travelled = 0.0

    def predicted_change(self, step: Floats) -> float:
        return float(step @ self.gradient + step @ self.curvature @ step / 2)

    def advance(self, step: Floats, point: Point) -> float:
        """Move to the point that `step` led to; return the error of the predicted gradient.

        The curvature learns by Bofill's update, which lets it stay indefinite.
        """
        expected = self.gradient + self.curvature @ step
        self._stand_at(point)
        error = self.gradient - expected
        length, size, overlap = step @ step, error @ error, error @ step
        if length * size > 0:
            mixed = np.outer(error, step)
            powell = (mixed + mixed.T - overlap / length * np.outer(step, step)) / length
            share = overlap**2 / (length * size)
            rank_one = overlap / (length * size) * np.outer(error, error)
            self.curvature = self.curvature + rank_one + (1 - share) * powell
        self.travelled += float(np.sqrt(length))
        return float(np.sqrt(size))

    def _stand_at(self, point: Point) -> None:
        self.point = point
        self.frame = Frame(point.numbers, point.positions)
        self.gradient = self.frame.gradient(point.forces)
