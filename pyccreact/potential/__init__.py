"""The ensemble of networks: loading it, and its energies, forces and Hessians."""

from pyccreact.potential.extrapolation import ExtrapolationWarning
from pyccreact.potential.loading import default_model, load, predict
from pyccreact.potential.model import Potential
from pyccreact.potential.results import Evaluation, Prediction

__all__ = [
    "Evaluation",
    "ExtrapolationWarning",
    "Potential",
    "Prediction",
    "default_model",
    "load",
    "predict",
]
