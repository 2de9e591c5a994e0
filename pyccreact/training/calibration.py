"""Turn an ensemble's disagreement into error estimates and an extrapolation flag."""

from dataclasses import replace

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.potential import Potential
from pyccreact.potential.weights import Weights
from pyccreact.training.differences import Differences
from pyccreact.training.evaluation import difference_errors, run
from pyccreact.training.frames import Frames

COVERAGE = 0.95  # of the held-out errors lie within two uncertainties
LIMIT_QUANTILE, LIMIT_MARGIN = 0.99, 1.5
MOST_FRAMES = 3000


def calibrate(
    weights: Weights,
    typical: Frames,
    *,
    held_out: Frames | None = None,
    differences: Differences | None = None,
    threads: int | None = None,
) -> Weights:
    """The weights with new `spread_scales` and `spread_limit`.

    Args:
        typical: Structures like these should hardly ever be flagged.
        held_out: Labels that were not trained on. Without them the scales are 1.
        differences: Held-out barriers; they set the energies' scale instead of `held_out`.
    """
    model = Potential(weights, threads=threads)
    energy_scale = force_scale = 1.0
    if held_out is not None:
        held_out = _thinned(held_out)
        result = run(model, held_out)
        energy_scale = _scale(result.energies - held_out.energies, result.energy_std)
        force_scale = _scale(result.forces - held_out.forces, result.forces_std)
    if differences is not None:
        energy_scale = _scale(*difference_errors(run(model, differences.frames), differences))
    typical = _thinned(typical)
    spreads = np.linalg.norm(run(model, typical).forces_std, axis=1)
    largest = np.maximum.reduceat(spreads, typical.offsets[:-1])
    limit = float(LIMIT_MARGIN * np.quantile(largest, LIMIT_QUANTILE)) or None
    return replace(weights, spread_scales=(energy_scale, force_scale), spread_limit=limit)


def _thinned(frames: Frames) -> Frames:
    return frames.select(np.arange(0, len(frames), len(frames) // MOST_FRAMES + 1))


def _scale(errors: Floats, spreads: Floats) -> float:
    """At least 1. Spreads that vanish, by symmetry or with one member, say nothing."""
    usable = spreads > 1e-6
    if not usable.any():
        return 1.0
    return max(1.0, float(np.quantile(np.abs(errors[usable]) / spreads[usable], COVERAGE)) / 2)
