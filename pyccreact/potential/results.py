"""What a Potential returns. Spreads are standard deviations over the ensemble's members."""

from dataclasses import dataclass

from pyccreact.arrays import Bools, Floats


@dataclass(frozen=True, eq=False, slots=True)
class Prediction:
    """The ensemble's mean for one molecule of N atoms."""

    energy: float  # eV
    forces: Floats  # (N, 3), eV/Å
    energy_std: float
    forces_std: Floats
    energy_uncertainty: float  # the spreads, widened by the model's calibration
    forces_uncertainty: Floats
    multiplicity: int
    extrapolating: bool  # the geometry is far outside the training data
    warning: str | None  # why, if it is


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The ensemble's mean for B geometries. Forces have the shape of the positions given."""

    energies: Floats  # (B,), eV
    forces: Floats  # eV/Å
    energy_std: Floats
    forces_std: Floats
    extrapolating: Bools  # (B,)
    member_energies: Floats  # (B, n_members), eV
