"""The loss, with its derivatives by the predicted energies and forces.

Each term is √(error² + δ²): quadratic for small errors, and linear for large ones, so that a few
bad labels cannot steer the fit.
"""

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames

ENERGY_SOFTNESS = 0.01  # eV per √atom
FORCE_SOFTNESS = 0.05  # eV/Å
DIFFERENCE_SOFTNESS = 0.1  # eV
LARGE_FORCE = 20.0  # eV/Å; on a steeper wall it is the relative error that counts


def _soft_norm(errors: Floats, scales: Floats | float, softness: float) -> tuple[float, Floats]:
    """The mean over rows of the softened length of `errors / scales`, and its gradient."""
    scaled = errors / scales
    lengths = np.sqrt((scaled**2).sum(axis=1, keepdims=True) + softness**2)
    return float(lengths.mean()), scaled / (lengths * scales * len(errors))


def energy_loss(energies: Floats, frames: Frames) -> tuple[float, Floats]:
    errors, scales = (energies - frames.energies)[:, None], np.sqrt(frames.sizes)[:, None]
    loss, gradient = _soft_norm(errors, scales, ENERGY_SOFTNESS)
    return loss, gradient[:, 0]


def force_loss(forces: Floats, frames: Frames) -> tuple[float, Floats]:
    scales = np.maximum(np.linalg.norm(frames.forces, axis=1, keepdims=True) / LARGE_FORCE, 1)
    return _soft_norm(forces - frames.forces, scales, FORCE_SOFTNESS)


def difference_loss(energies: Floats, differences: Differences) -> tuple[float, Floats]:
    errors = differences.combine(energies) - differences.references
    loss, gradient = _soft_norm(errors[:, None], 1.0, DIFFERENCE_SOFTNESS)
    return loss, np.repeat(gradient[:, 0], differences.lengths) * differences.coefficients
