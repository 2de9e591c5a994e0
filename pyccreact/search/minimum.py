"""Relaxation to a local minimum: preconditioned L-BFGS, and a check that it is no saddle."""

from dataclasses import replace

import numpy as np

from pyccreact.search.dimer import softest_mode
from pyccreact.search.driver import Search, hessian_at, point_at
from pyccreact.search.frame import Frame
from pyccreact.search.holds import FREE, Level, Pins
from pyccreact.search.stepping import ENERGY_NOISE, Leash, Memory, Outcome, out_of_steps
from pyccreact.search.surface import Point

_HESSIAN_ATOMS = 40  # above this, a dimer finds the softest mode for less than a Hessian costs
_FLAT = -2e-3  # a curvature in the frame above this is not told from zero
_ESCAPES = 5


def descend(
    point: Point,
    *,
    fmax: float,
    max_steps: int,
    hold: Pins | Level = FREE,
    reach: float = 0.3,
    rough: bool = False,
) -> Search[Outcome]:
    """Go downhill until no free atom feels `fmax`, moving none by over `reach` Å at a time."""
    point = hold.felt(point)
    frame, memory, leash = hold.frame(point), Memory(), Leash()
    limit = longest = reach * max(2.0, len(point.numbers) ** 0.5 / 2)
    for n_steps in range(max_steps + 1):
        settled = point.max_force < fmax
        if (problem := leash.problem(point, settled=settled)) or settled:
            return Outcome(point, n_steps, problem)
        if n_steps == max_steps:
            break
        gradient = frame.gradient(point.forces)
        step = frame.limited(memory.step(gradient), limit, reach)
        trial = hold.felt((yield from point_at(point.numbers, frame.moved(step), rough=rough)))
        if not leash.allows(point, trial):
            limit = float(np.linalg.norm(step)) / 3
            memory.forget()
            continue
        trial_frame = hold.frame(trial)
        memory.learn(step, trial_frame.gradient(trial.forces) - gradient)
        if trial.energy > point.energy + ENERGY_NOISE:
            limit = float(np.linalg.norm(step)) / 2
        else:
            point, frame, limit = trial, trial_frame, min(2 * limit, longest)
    return Outcome(point, max_steps, out_of_steps(max_steps, point.max_force))


def minimise(
    point: Point,
    *,
    fmax: float,
    max_steps: int,
    hold: Pins = FREE,
    reach: float = 0.3,
    rough_check: bool = False,
) -> Search[Outcome]:
    """Descend, and step off any saddle that symmetry held the descent on."""
    n_steps = 0
    for _ in range(_ESCAPES):
        outcome = yield from descend(
            point, fmax=fmax, max_steps=max_steps - n_steps, hold=hold, reach=reach
        )
        n_steps += outcome.n_steps
        if outcome.n_steps and n_steps == max_steps and outcome.point.max_force >= fmax:
            return Outcome(outcome.point, n_steps, out_of_steps(n_steps, outcome.point.max_force))
        lower = (
            None if outcome.problem else (yield from _way_down(outcome.point, hold, rough_check))
        )
        if lower is None:
            return replace(outcome, n_steps=n_steps)
        if n_steps == max_steps:
            break
        point = lower
    return Outcome(outcome.point, n_steps, "the forces vanish, but on a saddle, not in a minimum")


def _way_down(point: Point, hold: Pins, rough: bool) -> Search[Point | None]:
    """A lower point along a direction of negative curvature, if there is one."""
    frame = hold.frame(point)
    if isinstance(frame, Frame) and len(point.numbers) <= _HESSIAN_ATOMS:
        hessian = yield from hessian_at(point, rough=rough)
        values, vectors = np.linalg.eigh(frame.curvature(np.nan_to_num(hessian), point.forces))
        curvature, axis = values[0], vectors[:, 0]
        if rough and curvature < _FLAT:
            curvature, axis = yield from softest_mode(point, frame, axis, max_rotations=4)
    else:
        noise = frame.gradient(np.random.default_rng(0).normal(size=point.positions.shape))
        curvature, axis = yield from softest_mode(point, frame, noise, max_rotations=60)
    if curvature > _FLAT:
        return None
    axis = np.copysign(1, -axis @ frame.gradient(point.forces)) * axis
    for length in (0.4, 0.15, 0.05):
        trial = yield from point_at(point.numbers, frame.moved(frame.limited(axis, length)))
        if trial.energy < point.energy - ENERGY_NOISE / 2:
            return trial
    return None
