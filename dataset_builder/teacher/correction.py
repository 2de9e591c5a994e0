"""A linear correction to AIQM2 in its networks' last hidden layers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from dataset_builder.teacher.networks import N_FEATURES, N_HIDDEN, AniEnsemble
from pyccreact.arrays import Floats
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames

STEP = 0.004  # Å, for differences of the features


@dataclass(frozen=True)
class Equations:
    """Rows of features, and what AIQM2 lacks in each: rows @ correction ≈ residuals."""

    rows: Floats
    residuals: Floats


def difference_equations(networks: AniEnsemble, baseline: Differences) -> Equations:
    """For reference differences whose frames hold the baseline's labels. In eV."""
    rows = baseline.combine(networks.features(baseline.frames))
    predicted = baseline.combine(baseline.frames.energies) + rows @ networks.coefficients
    return _finite(rows, baseline.references - predicted)


def energy_equations(networks: AniEnsemble, baseline: Frames, reference: Frames) -> Equations:
    """For total energies. In eV."""
    rows = networks.features(baseline)
    return _finite(rows, reference.energies - baseline.energies - rows @ networks.coefficients)


def force_equations(
    networks: AniEnsemble, baseline: Frames, reference: Frames | None, rng: Generator
) -> Equations:
    """For the force along one random direction of each frame, in eV/Å.

    Without a reference, the equations say that the correction's own force is zero.
    """
    directions = rng.normal(size=baseline.positions.shape)
    directions /= np.sqrt(3 * baseline.sizes[baseline.owners, None])
    ahead, behind = (
        networks.features(replace(baseline, positions=baseline.positions + step * directions))
        for step in (STEP, -STEP)
    )
    rows = (behind - ahead) / (2 * STEP)
    if reference is None:
        return Equations(rows, np.zeros(len(rows)))
    lacking = ((reference.forces - baseline.forces) * directions).sum(axis=1)
    return _finite(rows, np.bincount(baseline.owners, lacking) - rows @ networks.coefficients)


def _finite(rows: Floats, residuals: Floats) -> Equations:
    kept = np.isfinite(residuals)
    return Equations(rows[kept], residuals[kept])


def solve(weighted: list[tuple[Equations, float]], *, ridge: float, scales: Floats) -> Floats:
    """The correction (N_FEATURES,) with the least weighted sum of squared errors.

    The ridge acts on coefficients times `scales`, and spares the constants of the four elements.
    """
    penalties = ridge * (scales + 0.01 * scales.mean()) ** 2
    penalties[N_HIDDEN :: N_HIDDEN + 1] = 1e-9
    normal, right = np.diag(penalties), np.zeros(N_FEATURES)
    for equations, weight in weighted:
        normal += weight * (equations.rows.T @ equations.rows)
        right += weight * (equations.residuals @ equations.rows)
    return np.asarray(np.linalg.solve(normal, right))
