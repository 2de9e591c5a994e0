"""Tunnelling through a one-dimensional barrier. Energies are in eV, frequencies in cm⁻¹."""

from typing import Literal, TypeAlias

import numpy as np
from ase import units

from pyccreact.arrays import Floats

Tunnelling: TypeAlias = Literal["eckart", "wigner", "none"]

_POINTS = 2_000, 200_000  # the fewest and the most in the thermal average


def log_factor(
    method: Tunnelling, frequency: float, forward: float, reverse: float, temperature: float
) -> float:
    """The logarithm of the quantum rate over the classical one, given both barrier heights."""
    quantum, thermal = frequency * units.invcm, units.kB * temperature
    if method == "none" or min(forward, reverse) <= 0:
        return 0.0
    if method == "wigner":
        return float(np.log1p((quantum / thermal) ** 2 / 24))
    low, high = sorted([forward, reverse])
    span = low + 30 * thermal
    count = int(np.clip(10 * span / min(thermal, quantum / (2 * np.pi)), *_POINTS))
    energies = (np.arange(count) + 0.5) * span / count
    terms = log_transmission(energies, quantum, low, high) - (energies - low) / thermal
    return float(terms.max() + np.log(np.exp(terms - terms.max()).mean() * span / thermal))


def log_transmission(energies: Floats, quantum: float, low: float, high: float) -> Floats:
    """ln P through Eckart's barrier, at energies above the side whose barrier is `low`.

    P = 2 sinh a sinh b / (cosh(a + b) + cosh d), here with exp(a + b) divided out.
    """
    scale = 4 * np.pi / quantum / (low**-0.5 + high**-0.5)
    a, b = scale * np.sqrt(energies), scale * np.sqrt(energies + high - low)
    d_squared = (4 * np.pi / quantum) ** 2 * low * high - np.pi**2
    numerator = np.log(-np.expm1(-2 * a)) + np.log(-np.expm1(-2 * b))
    d = np.sqrt(abs(d_squared))
    if d_squared < 0:
        decay = np.exp(-a - b)
        return np.asarray(numerator - np.log1p(decay * (decay + 2 * np.cos(d))))
    log_cosh = np.logaddexp(d, -d) - a - b
    return np.asarray(numerator - np.logaddexp(np.log1p(np.exp(-2 * (a + b))), log_cosh))
