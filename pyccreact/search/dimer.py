"""The dimer method (Henkelman and Jónsson, 1999), which finds a saddle from forces alone."""

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.search.driver import Search, point_at
from pyccreact.search.frame import FlatFrame, Frame
from pyccreact.search.stepping import Leash, Memory, Outcome, out_of_steps
from pyccreact.search.surface import Point

_SEPARATION = 0.004  # Å between the dimer's two ends
_MAX_STEP = 0.3


def softest_mode(
    point: Point, frame: FlatFrame, axis: Floats, *, max_rotations: int, tolerance: float = 0.1
) -> Search[tuple[float, Floats]]:
    """Turn a dimer from `axis` (3N,) to the lowest curvature; return that and the new axis.

    Each rotation costs one gradient, and searches the span of all the axes tried before.
    """
    axes, responses = np.empty((0, axis.size)), np.empty((0, axis.size))
    curvature, torque = 0.0, axis
    for _ in range(max_rotations + 1):
        torque = torque - axes.T @ (axes @ torque)
        torque /= np.linalg.norm(torque)
        shift = frame.displacement(torque)
        scale = _SEPARATION / float(np.linalg.norm(shift))
        end = yield from point_at(point.numbers, point.positions + scale * shift)
        if np.isnan(end.energy):
            break
        axes = np.vstack([axes, torque])
        responses = np.vstack([responses, frame.gradient(end.forces - point.forces) / scale])
        values, vectors = np.linalg.eigh(axes @ responses.T + responses @ axes.T)
        curvature, axis = float(values[0]) / 2, vectors[:, 0] @ axes
        torque = vectors[:, 0] @ responses
        torque -= axes.T @ (axes @ torque)
        if np.linalg.norm(torque) <= tolerance * abs(curvature) + 1e-4:
            break
    return curvature, axis


def dimer(
    point: Point, direction: Floats | None = None, *, fmax: float, max_steps: int
) -> Search[Outcome]:
    """Walk from `point` up the softest mode and down all others, for at most `max_steps`.

    `direction` (N, 3) is the dimer's first axis; without one it starts from seeded noise.
    """
    frame, memory, leash = Frame(point.numbers, point.positions), Memory(), Leash()
    noise = np.random.default_rng(0).normal(size=point.positions.shape)
    axis = frame.gradient(noise) if direction is None else frame.step_along(direction)
    limit, rotations = _MAX_STEP, 25
    for n_steps in range(max_steps + 1):
        settled = point.max_force < fmax
        if (problem := leash.problem(point, settled=settled)) or settled:
            return Outcome(point, n_steps, problem)
        if n_steps == max_steps:
            break
        curvature, axis = yield from softest_mode(point, frame, axis, max_rotations=rotations)
        gradient, rotations = frame.gradient(point.forces), 3
        across = np.eye(axis.size) - np.outer(axis, axis)
        uphill = axis * (axis @ gradient) / max(abs(curvature), 0.01)
        step = frame.limited(uphill + across @ memory.step(across @ gradient), limit)
        trial = yield from point_at(point.numbers, frame.moved(step))
        if not leash.allows(point, trial):
            limit = float(np.linalg.norm(step)) / 2
            continue
        if trial.max_force > 2 * point.max_force:
            limit = max(float(np.linalg.norm(step)) / 2, 0.01)
        else:
            limit = min(1.5 * limit, _MAX_STEP)
        point, frame = trial, Frame(trial.numbers, trial.positions)
        axis = frame.step_along(frame.displacement(axis))
        memory.learn(across @ step, across @ (frame.gradient(point.forces) - gradient))
    return Outcome(point, max_steps, out_of_steps(max_steps, point.max_force))
