"""The stable Hartree-Fock reference: found in the smallest basis, carried to the larger ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.determinant import Determinant, MeanField
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.hessian import OrbitalHessian
from dataset_builder.qm.neighbours import neighbours
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.scf import UNSTABLE, Minimum, iterate, minimise
from pyccreact.arrays import Floats

_SYMMETRIC_BELOW = 1e-4
_LOWER_STATE = 1e-5


@dataclass(frozen=True)
class Solution:
    """A converged determinant, its Hessian, ⟨S²⟩, and the lowest curvature that it was tested for.

    `curvature` is an eigenvalue of A + B.
    """

    determinant: Determinant
    hessian: OrbitalHessian
    s2: float
    curvature: float


def restricted_solution(
    field: MeanField, guess: Sequence[Floats] | None, numerics: Numerics
) -> Solution:
    """A minimum among restricted determinants, from an occupied span or else from atoms."""
    spans = guess or field.atomic_guess(field.basis.molecule.electrons[:1])
    return _solution(field, minimise(field, iterate(field, spans, numerics), numerics))


def stable_solution(
    field: MeanField, guess: Sequence[Floats] | None, numerics: Numerics
) -> Solution:
    """A minimum among all real determinants, held as a restricted one if α and β agree.

    With a `guess` (occupied spans per spin) its state is kept. Without one, the states next to the
    first minimum are searched as well, and the lowest is taken.
    """
    alpha, beta = field.basis.molecule.electrons
    spans = guess or field.atomic_guess([alpha] if alpha == beta else [alpha, beta])
    solution = _follow(field, iterate(field, spans, numerics), numerics)
    if guess is None and not solution.determinant.restricted:
        solution = _lowest_neighbour(field, solution, numerics)
    if solution.s2 < _SYMMETRIC_BELOW and not solution.determinant.restricted:
        span = field.spans(solution.determinant)[0]
        del solution
        return _follow(field, field.determinant([span]), numerics)
    return solution


def state_overlap(field: MeanField, determinant: Determinant, spans: Sequence[Floats]) -> float:
    """The cosine of the largest angle between a determinant's occupied spaces and `spans`."""
    own = field.spans(determinant)
    cosines = [np.linalg.svd(own[side].T @ spans[side], compute_uv=False) for side in (0, -1)]
    return float(np.concatenate(cosines).min())


def _solution(field: MeanField, minimum: Minimum) -> Solution:
    s2 = field.spin_squared(minimum.determinant)
    return Solution(minimum.determinant, minimum.hessian, s2, minimum.curvature)


def _follow(field: MeanField, start: Determinant, numerics: Numerics) -> Solution:
    """Minimise, leaving the restricted determinants as soon as a triplet mode leads downhill.

    A singlet mode never needs testing: its Hessian is the triplet one plus a positive Coulomb part.
    """
    while start.restricted:
        hessian = OrbitalHessian.at(start, field.fitting, numerics.dtype)
        (curvature,), (mode,) = hessian.triplet().lowest()
        if curvature > UNSTABLE and np.linalg.norm(start.gradient) < numerics.orbital_tolerance:
            return Solution(start, hessian, 0.0, float(curvature))
        del hessian
        if curvature > UNSTABLE:
            start = minimise(field, start, numerics).determinant
        else:
            (rotation,) = start.split(mode * min(0.7, 1.5 * np.sqrt(-curvature)))
            start = field.rotate(2 * start.spins, [rotation, -rotation])
    return _solution(field, minimise(field, start, numerics))


def _lowest_neighbour(field: MeanField, solution: Solution, numerics: Numerics) -> Solution:
    """Minimise from the neighbouring states, until nothing lower turns up."""
    determinant = solution.determinant
    for start in neighbours(field, determinant, solution.hessian):
        try:
            other = minimise(field, iterate(field, field.spans(start), numerics), numerics)
        except LabelError:
            continue  # a trial that leads nowhere does not spoil the minimum in hand
        if other.determinant.energy < determinant.energy - _LOWER_STATE:
            return _lowest_neighbour(field, _solution(field, other), numerics)
    return solution
