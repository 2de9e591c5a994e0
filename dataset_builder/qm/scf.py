"""Minimisation of the Hartree-Fock energy, among restricted or among unrestricted determinants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.determinant import Determinant, MeanField
from dataset_builder.qm.diis import Diis
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.hessian import OrbitalHessian
from dataset_builder.qm.numerics import Numerics
from pyccreact.arrays import Floats

UNSTABLE = -1e-5
"""Hessian eigenvalues above this are rounding around an exact zero mode, as in OH."""

_DIIS_HISTORY = 12
_ENERGY_NOISE = 1e-10
_LONGEST_STEP = 0.6
_DOWNHILL_STEP = 0.4
_HALVINGS = 14


@dataclass(frozen=True)
class Minimum:
    """A local minimum, its Hessian, and that Hessian's lowest eigenvalue."""

    determinant: Determinant
    hessian: OrbitalHessian
    curvature: float


def iterate(field: MeanField, spans: Sequence[Floats], numerics: Numerics) -> Determinant:
    """Roothaan steps with DIIS from occupied spans per spin, which may end on a saddle point.

    If they do not converge, or converge above a point that they passed, the lowest is returned.
    """
    frame = field.basis.orthonormal
    diis = Diis(_DIIS_HISTORY, np.array([frame] * len(spans)))
    occupied: list[Floats] = [np.linalg.qr(span)[0] for span in spans]
    best, lowest = occupied, np.inf
    for _ in range(numerics.diis_steps):
        matrices, _, energy = field.fock([frame @ orbitals for orbitals in occupied])
        if energy < lowest + _ENERGY_NOISE:
            best, lowest = occupied, energy
        focks = frame @ np.array(matrices) @ frame
        products = np.array([f @ c @ c.T for f, c in zip(focks, occupied, strict=True)])
        error = (products - products.transpose(0, 2, 1)).ravel()
        if np.linalg.norm(error) < numerics.orbital_tolerance:
            break
        vectors = np.linalg.eigh(diis.extrapolate(focks.ravel(), error).reshape(focks.shape))[1]
        occupied = [new[:, : old.shape[1]] for new, old in zip(vectors, occupied, strict=True)]
    return field.determinant(best)


def minimise(field: MeanField, determinant: Determinant, numerics: Numerics) -> Minimum:
    """Go downhill by Newton steps, following any instability, to a point that has none."""
    for _ in range(numerics.newton_steps):
        hessian = OrbitalHessian.at(determinant, field.fitting, numerics.dtype)
        (curvature,), (mode,) = hessian.lowest()
        gradient = determinant.gradient
        slope = float(np.linalg.norm(gradient))
        if slope < numerics.orbital_tolerance and curvature > UNSTABLE:
            return Minimum(determinant, hessian, float(curvature))
        # The shift makes the Hessian positive, and vanishes fast enough to converge quadratically.
        shift = 2 * max(-curvature, 0.0) + 0.3 * slope - 0.1 * UNSTABLE
        step = -hessian.solve(gradient, tolerance=1e-3 * slope + 1e-14, shift=shift)
        if curvature <= UNSTABLE:
            length = min(_DOWNHILL_STEP, 4 * np.sqrt(-curvature))
            step -= np.copysign(length, mode @ gradient) * mode
        del hessian
        determinant = _descend(field, determinant, step)
    raise LabelError(f"Hartree-Fock did not converge in {numerics.newton_steps} Newton steps")


def _descend(field: MeanField, start: Determinant, step: Floats) -> Determinant:
    step = step * _LONGEST_STEP / max(float(np.linalg.norm(step)), _LONGEST_STEP)
    for _ in range(_HALVINGS):
        trial = field.rotate(start.spins, start.split(step))
        if trial.energy < start.energy + _ENERGY_NOISE:
            return trial
        step = step / 2
    raise LabelError("Hartree-Fock found no way downhill from an unconverged point")
