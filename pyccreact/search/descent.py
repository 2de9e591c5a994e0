"""The intrinsic reaction coordinate: steepest descent from a saddle in mass-weighted space."""

from dataclasses import dataclass

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.search.driver import Search, point_at, together
from pyccreact.search.minimum import minimise
from pyccreact.search.saddle import Saddle
from pyccreact.search.stepping import ENERGY_NOISE, Leash, Outcome, Quadratic, out_of_steps
from pyccreact.search.surface import Point

_VALLEY_FORCE = 0.1  # eV/Å; below it, and past the steepest part, the minimiser takes over
_TIMES = np.geomspace(1e-4, 1e3, 96)[:, None]


@dataclass(frozen=True)
class Branch:
    """One side of a saddle: the points on the way down, and the minimum reached."""

    points: list[Point]
    end: Outcome


def both_branches(
    saddle: Saddle, masses: Floats, *, step: float, fmax: float, max_steps: int
) -> Search[list[Branch]]:
    """Descend against the imaginary mode and along it, sharing each call."""
    assert saddle.mode is not None
    return together(
        [_branch(saddle, sign * saddle.mode, masses, step, fmax, max_steps) for sign in (-1, 1)]
    )


def _branch(
    saddle: Saddle, mode: Floats, masses: Floats, length: float, fmax: float, max_steps: int
) -> Search[Branch]:
    local, leash = Quadratic(saddle.point, saddle.hessian), Leash()
    roots = np.repeat(np.sqrt(masses), 3)
    mode = mode / np.linalg.norm(roots * mode.ravel())
    points: list[Point] = []
    limit, steepest = length, 0.0
    for n_steps in range(max_steps):
        point = local.point
        if problem := leash.problem(point, settled=False):
            return Branch(points, Outcome(point, n_steps, problem))
        steepest = max(steepest, point.max_force)
        if point.max_force < min(_VALLEY_FORCE, steepest / 2) or limit < length / 50:
            end = yield from minimise(
                point, fmax=fmax, max_steps=max_steps, reach=0.15, rough_check=True
            )
            return Branch(points, end)
        if local.travelled > 1.5:
            yield from local.refresh(rough=True)
        shift = _flow(local, roots, limit) if points else limit * mode
        step = local.frame.step_along(shift)
        trial = yield from point_at(point.numbers, local.frame.moved(step))
        if not leash.allows(point, trial) or trial.energy > point.energy + ENERGY_NOISE:
            limit /= 2
            continue
        error = local.advance(step, trial) / float(np.linalg.norm(local.gradient) + 1e-9)
        limit = min(limit * 1.4, 3 * length) if error < 0.3 else max(limit / 1.4, length / 2)
        points.append(trial)
    problem = out_of_steps(max_steps, local.point.max_force)
    return Branch(points, Outcome(local.point, max_steps, problem))


def _flow(local: Quadratic, roots: Floats, length: float) -> Floats:
    """The exact descent on the local quadratic (Page and McIver), until it has gone `length`."""
    hessian = local.frame.cartesian(local.curvature) / np.outer(roots, roots)
    values, vectors = np.linalg.eigh(hessian)
    forces = (local.point.forces.ravel() / roots) @ vectors
    values = np.where(np.abs(values) < 1e-9, 1e-9, values)
    shifts = -forces * np.expm1(np.minimum(-values * _TIMES, 30)) / values
    shift = shifts[min(int((np.linalg.norm(shifts, axis=1) < length).sum()), len(shifts) - 1)]
    shift = shift / max(1.0, float(np.linalg.norm(shift)) / length)
    return np.asarray(vectors @ shift / roots).reshape(-1, 3)
