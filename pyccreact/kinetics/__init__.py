"""Quantities derived from stationary points. See docs/kinetics.md."""

from pyccreact.kinetics.harmonic import Vibrations, vibrations
from pyccreact.kinetics.rates import Rate, rate
from pyccreact.kinetics.thermo import Thermochemistry, thermochemistry

__all__ = ["Rate", "Thermochemistry", "Vibrations", "rate", "thermochemistry", "vibrations"]
