"""Thermal functions of an ideal gas of rigid rotors and oscillators, one motion at a time.

Units are eV, K and Pa. Enthalpies are measured from the electronic energy plus the ZPE.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from ase import Atoms, units

from pyccreact.arrays import Floats

LowModes: TypeAlias = Literal["grimme", "truhlar", "harmonic"]

LOW_FREQUENCY = 100.0  # cm⁻¹, around or below which an oscillator is corrected
_MEAN_INERTIA = 1e-44  # kg m², which bounds the entropy of Grimme's free rotors
_INERTIA_UNIT = units._amu * 1e-20  # kg m² in one u Å²

# The fine structure of orbitally degenerate ground states, as (degeneracy, cm⁻¹), by sorted
# atomic numbers: C and O (³P), and CH, OH and NO (²Π).
_FINE_STRUCTURE: dict[tuple[int, ...], list[tuple[int, float]]] = {
    (6,): [(1, 0.0), (3, 16.4), (5, 43.4)],
    (8,): [(5, 0.0), (3, 158.3), (1, 227.0)],
    (1, 6): [(2, 0.0), (2, 28.0)],
    (1, 8): [(2, 0.0), (2, 139.2)],
    (7, 8): [(2, 0.0), (2, 119.8)],
}


class Share(NamedTuple):
    """What one kind of motion contributes."""

    enthalpy: float
    entropy: float
    heat_capacity: float  # at constant pressure


def translation(mass: float, temperature: float, pressure: float) -> Share:
    """Of a molecule of this mass in u, with the enthalpy's pV term."""
    thermal = units._k * temperature
    log_q = 1.5 * np.log(2 * np.pi * mass * units._amu * thermal / units._hplanck**2)
    return _classical(2.5, log_q + np.log(thermal) - np.log(pressure), temperature)


def rotation(atoms: Atoms, temperature: float, *, linear: bool, symmetry_number: int) -> Share:
    if len(atoms) == 1:
        return Share(0.0, 0.0, 0.0)
    moments = np.sort(atoms.get_moments_of_inertia())[int(linear) :] * _INERTIA_UNIT
    log_q = _log_rotor(moments, temperature).sum() + (0 if linear else np.log(np.pi) / 2)
    return _classical(len(moments) / 2, log_q - np.log(symmetry_number), temperature)


def _log_rotor(moments: Floats, temperature: float) -> Floats:
    scale = 8 * np.pi**2 * units._k * temperature / units._hplanck**2
    return np.asarray(np.log(scale * moments) / 2)


def _classical(capacity: float, log_q: float, temperature: float) -> Share:
    entropy = float(units.kB * (log_q + capacity))
    return Share(capacity * units.kB * temperature, entropy, capacity * units.kB)


def vibration(frequencies: Floats, temperature: float, low_modes: LowModes) -> Share:
    """Of real modes in cm⁻¹. `low_modes` changes the entropy alone."""
    energies, entropies, capacities = _oscillators(frequencies, temperature)
    if low_modes == "truhlar":
        entropies = _oscillators(np.maximum(frequencies, LOW_FREQUENCY), temperature)[1]
    elif low_modes == "grimme":
        moments = units._hplanck / (8 * np.pi**2 * frequencies * 100 * units._c)
        bounded = moments * _MEAN_INERTIA / (moments + _MEAN_INERTIA)
        rotors = 0.5 + _log_rotor(np.pi * bounded, temperature)
        entropies = rotors + (entropies - rotors) / (1 + (LOW_FREQUENCY / frequencies) ** 4)
    sums = temperature * energies.sum(), entropies.sum(), capacities.sum()
    return Share(*(units.kB * float(value) for value in sums))


def _oscillators(frequencies: Floats, temperature: float) -> tuple[Floats, Floats, Floats]:
    """Each mode's thermal energy over kT, and its entropy and heat capacity over k."""
    x = frequencies * units.invcm / (units.kB * temperature)
    empty = -np.expm1(-x)  # the population of the lowest level
    energies = x * np.exp(-x) / empty
    return energies, energies - np.log(empty), energies * x / empty


def electronic(atoms: Atoms, temperature: float, multiplicity: int) -> Share:
    """The spin degeneracy, or the fine structure where the ground state has one."""
    levels = _FINE_STRUCTURE.get(tuple(sorted(atoms.numbers.tolist())), [])
    orbital = 3 if len(atoms) == 1 else 2
    if sum(count for count, _ in levels) != orbital * multiplicity:
        levels = [(multiplicity, 0.0)]
    counts, wavenumbers = np.array(levels).T
    x = wavenumbers * units.invcm / (units.kB * temperature)
    weights = counts * np.exp(-x)
    mean = np.average(x, weights=weights)
    # A surface without spin-orbit coupling lies at the levels' centre of gravity.
    enthalpy = temperature * (mean - np.average(x, weights=counts))
    values = enthalpy, np.log(weights.sum()) + mean, np.average((x - mean) ** 2, weights=weights)
    return Share(*(units.kB * float(value) for value in values))
