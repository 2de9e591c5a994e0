"""A model's errors against reference data. Needs no torch."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.potential import Evaluation, Potential, default_model
from pyccreact.training.data import Data, labelled_frames
from pyccreact.training.differences import Differences, read_differences
from pyccreact.training.frames import Frames


@dataclass(frozen=True)
class Errors:
    """Statistics of prediction minus reference."""

    count: int
    rmse: float
    mae: float
    mean: float
    largest: float
    coverage: float  # the share of errors that are at most twice the uncertainty

    @classmethod
    def of(cls, errors: Floats, uncertainties: Floats) -> Self:
        sizes = np.abs(errors)
        figures = np.sqrt(np.mean(sizes**2)), sizes.mean(), errors.mean(), sizes.max()
        return cls(errors.size, *map(float, (*figures, np.mean(sizes <= 2 * uncertainties))))


@dataclass(frozen=True, kw_only=True)
class Report:
    """Errors in eV and eV/Å. What the data do not hold is None."""

    structures: int
    extrapolating: int  # how many of them the model flags; they count in the errors too
    energy: Errors | None = None
    energy_per_atom: Errors | None = None
    forces: Errors | None = None  # per component
    differences: Errors | None = None


def run(model: Potential, frames: Frames) -> Evaluation:
    return model.evaluate_packed(frames.numbers, frames.positions, frames.offsets)


def difference_errors(result: Evaluation, differences: Differences) -> tuple[Floats, Floats]:
    """The errors and the spreads, from the result for `differences.frames`."""
    members = differences.combine(result.member_energies)
    return members.mean(axis=1) - differences.references, members.std(axis=1)


def evaluate(data: Data | Differences, *, model: Potential | None = None) -> Report:
    """Compare a model with labelled structures, or with a CSV table of energy differences."""
    model = model or default_model()
    if isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".csv":
        data = read_differences(Path(data))
    frames = data.frames if isinstance(data, Differences) else labelled_frames(data, purpose="test")
    result = run(model, frames)
    report = Report(structures=len(frames), extrapolating=int(result.extrapolating.sum()))
    energy_scale, force_scale = model.weights.spread_scales
    if isinstance(data, Differences):
        errors, spreads = difference_errors(result, data)
        return replace(report, differences=Errors.of(errors, energy_scale * spreads))
    errors, uncertainties = result.energies - frames.energies, energy_scale * result.energy_std
    return replace(
        report,
        energy=Errors.of(errors, uncertainties),
        energy_per_atom=Errors.of(errors / frames.sizes, uncertainties / frames.sizes),
        forces=Errors.of(result.forces - frames.forces, force_scale * result.forces_std),
    )
