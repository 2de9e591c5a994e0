"""Refinement of a guess to a first-order saddle, and the proof that it is one."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.search.dimer import dimer
from pyccreact.search.driver import Search, hessian_at, point_at
from pyccreact.search.modes import normal_modes
from pyccreact.search.stepping import FAILED, Leash, Outcome, Quadratic, out_of_steps
from pyccreact.search.surface import Point
from pyccreact.structures.bonds import bond_lengths, distances, fragments

Method: TypeAlias = Literal["hessian", "dimer"]

FLAT_FREQUENCY = 25.0  # cm⁻¹; a smaller imaginary frequency marks a plateau, not a saddle
NOISE_FREQUENCY = 2.0  # cm⁻¹; a smaller one is not told from zero
_APART = 2.8  # Å beyond a bond's length, where two pieces no longer react
_CAME_APART = "there is no saddle this way: the molecule comes apart, and the surface is flat there"
_MAX_STEP = 0.5
_ATTEMPTS = 4


@dataclass(frozen=True)
class Saddle(Outcome):
    """The end of a saddle search, with its Hessian and normal modes if the forces vanished."""

    hessian: Floats | None = None
    frequency: float = np.nan  # cm⁻¹, positive if the lowest mode is imaginary
    mode: Floats | None = None


def follow_mode(
    local: Quadratic, direction: Floats, *, fmax: float, max_steps: int
) -> Search[Outcome]:
    """Trust-region eigenvector following, up the mode nearest `direction`."""
    axis = local.frame.step_along(direction)
    leash, limit = Leash(), _MAX_STEP / 2
    for n_steps in range(max_steps + 1):
        point = local.point
        settled = point.max_force < fmax
        if (problem := leash.problem(point, settled=settled)) or settled:
            return Outcome(point, n_steps, problem)
        if n_steps == max_steps:
            break
        if n_steps % 30 == 29 or local.travelled > 1.0:
            if _has_come_apart(point):
                return Outcome(point, n_steps, _CAME_APART)
            yield from local.refresh(rough=local.travelled > 1.0)
        step, axis = _saddle_step(local, axis, limit)
        trial = yield from point_at(point.numbers, local.frame.moved(step))
        length = float(np.linalg.norm(step))
        if not leash.allows(point, trial):
            limit = length / 3
            continue
        slope = float(np.linalg.norm(local.gradient))
        error = local.advance(step, trial) / slope
        if error > 1.0:
            limit = max(length / 2, 0.02)
        elif error < 0.5:
            limit = min(max(limit, 1.5 * length), _MAX_STEP)
    return Outcome(local.point, max_steps, out_of_steps(max_steps, local.point.max_force))


def _saddle_step(local: Quadratic, axis: Floats, limit: float) -> tuple[Floats, Floats]:
    """A damped Newton step that climbs one mode and descends the rest; also that mode."""
    values, vectors = np.linalg.eigh(local.curvature)
    climbed = int(np.argmax(np.abs(axis @ vectors) * np.where(values < 0, 1.0, 0.4)))
    pulls = -local.gradient @ vectors
    pulls[climbed] *= -1
    steps = pulls / (np.abs(values) + np.geomspace(1e-3, 100, 48)[:, None])
    damping = min(int((np.linalg.norm(steps, axis=1) > limit).sum()), len(steps) - 1)
    return local.frame.limited(vectors @ steps[damping], limit), vectors[:, climbed]


def _has_come_apart(point: Point) -> bool:
    return len(fragments(distances(point.positions) < bond_lengths(point.numbers) + _APART)) > 1


def find_saddle(
    point: Point,
    masses: Floats,
    direction: Floats | None = None,
    *,
    method: Method,
    fmax: float,
    max_steps: int,
) -> Search[Saddle]:
    """Refine `point` until the forces are small and exactly one mode is imaginary."""
    if len(point.numbers) < 3:
        return Saddle(point, 0, "there is no saddle: an atom or a diatomic cannot rearrange")
    if np.isnan(point.energy):
        return Saddle(point, 0, FAILED)
    n_steps, hessian = 0, None
    for _ in range(_ATTEMPTS):
        steps_left = max_steps - n_steps
        if method == "dimer":
            outcome = yield from dimer(point, direction, fmax=fmax, max_steps=steps_left)
        else:
            local = Quadratic(point, hessian)
            if hessian is None:
                yield from local.refresh(rough=True)
            if direction is None:
                stiffness = local.frame.cartesian(local.curvature)
                direction = normal_modes(stiffness, point.positions, masses)[1][0]
            outcome = yield from follow_mode(local, direction, fmax=fmax, max_steps=steps_left)
        point, n_steps = outcome.point, n_steps + outcome.n_steps
        if outcome.problem:
            return Saddle(point, n_steps, outcome.problem)
        saddle, modes = yield from classify(point, masses, n_steps)
        if not saddle.problem or len(modes) < 2 or n_steps == max_steps:
            break
        # Leave along the second imaginary mode, or along the softest one if none is imaginary.
        local = Quadratic(point)
        push = local.frame.step_along(modes[int(saddle.frequency > FLAT_FREQUENCY)])
        push = local.frame.limited(push / np.linalg.norm(push), 0.25, reach=0.2)
        point = yield from point_at(point.numbers, local.frame.moved(push))
        direction, hessian, fmax = modes[0], saddle.hessian, max(fmax / 3, min(fmax, 5e-4))
        if point.extrapolating:
            break
    return saddle


def classify(point: Point, masses: Floats, n_steps: int = 0) -> Search[tuple[Saddle, Floats]]:
    """Judge a stationary point by its Hessian. Also returns the normal modes, unless it is flat."""
    hessian = yield from hessian_at(point)
    none = np.empty((0, *point.positions.shape))
    if _has_come_apart(point):
        return Saddle(point, n_steps, _CAME_APART), none
    if not np.isfinite(hessian).all():
        return Saddle(point, n_steps, "the calculator failed next to this geometry"), none
    frequencies, modes = normal_modes(hessian, point.positions, masses)
    problem = ""
    if frequencies[0] > -NOISE_FREQUENCY:
        problem = "the forces vanish, but no mode is imaginary: this is a minimum, not a saddle"
    elif frequencies[0] > -FLAT_FREQUENCY:
        problem = "the forces vanish, but only because the surface is flat: there is no saddle"
    elif (count := int((frequencies < -NOISE_FREQUENCY).sum())) > 1:
        listed = ", ".join(f"{-value:.0f}i" for value in frequencies[:count])
        problem = f"the forces vanish, but {count} modes are imaginary ({listed} cm⁻¹), not one"
    frequency = float(-frequencies[0]) if frequencies[0] < 0 else np.nan
    return Saddle(point, n_steps, problem, hessian, frequency, modes[0]), modes
