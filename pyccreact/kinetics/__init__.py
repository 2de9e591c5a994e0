"""Quantities derived from stationary points."""

from pyccreact.kinetics.harmonic import Vibrations, vibrations

__all__ = ["Vibrations", "vibrations"]
