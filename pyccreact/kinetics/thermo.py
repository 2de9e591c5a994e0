"""Ideal-gas thermochemistry."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, get_args, overload

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats
from pyccreact.errors import InputError, StructureError
from pyccreact.kinetics import partition
from pyccreact.kinetics.partition import LowModes
from pyccreact.kinetics.species import Species
from pyccreact.potential import ExtrapolationWarning
from pyccreact.search.molecule import check_count, check_positive
from pyccreact.search.surface import Model

STANDARD_TEMPERATURE = 298.15  # K
STANDARD_PRESSURE = 1e5  # Pa
TEMPERATURE_LIMITS = 10.0, 20_000.0
MAX_TEMPERATURES = 10_000


@dataclass(frozen=True, kw_only=True)
class Thermochemistry:
    """One molecule of an ideal gas. Energies are in eV, and include the electronic energy."""

    temperature: float  # K
    pressure: float  # Pa
    energy: float  # electronic
    zpe: float
    enthalpy: float
    entropy: float  # eV/K
    gibbs: float
    heat_capacity: float  # eV/K, at constant pressure
    symmetry_number: int
    multiplicity: int
    is_minimum: bool  # false for a saddle, whose imaginary mode is left out
    extrapolating: bool
    message: str
    atoms: Atoms  # the geometry that all this belongs to
    frequencies: Floats  # cm⁻¹, the modes that were counted


@overload
def thermochemistry(atoms: Atoms, temperature: float = ..., **options: Any) -> Thermochemistry: ...
@overload
def thermochemistry(
    atoms: Atoms, temperature: Iterable[float], **options: Any
) -> list[Thermochemistry]: ...
def thermochemistry(  # type: ignore[misc]
    atoms: Atoms,
    temperature: float | Iterable[float] = STANDARD_TEMPERATURE,
    *,
    model: Model = None,
    pressure: float = STANDARD_PRESSURE,
    low_modes: LowModes = "grimme",
    symmetry_number: int | None = None,
    saddle: bool = False,
) -> Thermochemistry | list[Thermochemistry]:
    """Enthalpy, entropy and Gibbs energy at a temperature in K, or at each of a list.

    A geometry near a minimum is relaxed to it first. For a transition state give `saddle=True`;
    without it a saddle brings a warning. `pressure` is in Pa. `low_modes` is the treatment of
    the entropy of modes near and below 100 cm⁻¹: "grimme", "truhlar" or "harmonic".
    """
    temperatures = checked_conditions(temperature, low_modes)
    check_positive(pressure=pressure)
    if symmetry_number is not None:
        check_count("symmetry_number", symmetry_number, 1)
    species = Species.near(atoms, model, symmetry=symmetry_number)
    if saddle and not species.is_saddle:
        raise StructureError("this is not a saddle: no mode is imaginary; use find_ts first")
    moved = float(np.linalg.norm(species.atoms.positions - atoms.positions, axis=1).max())
    remark = f"the given geometry was relaxed, by up to {moved:.2g} Å" if moved else ""
    results = [state_of(species, t, pressure, low_modes, remark) for t in temperatures]
    if species.modes.extrapolating:
        warnings.warn(species.modes.message, ExtrapolationWarning, stacklevel=2)
    elif species.is_saddle and not saddle:
        warnings.warn(f"{results[0].message}; give saddle=True if that is meant", stacklevel=2)
    return results if is_list(temperature) else results[0]


def is_list(temperature: object) -> bool:
    return np.iterable(temperature) and not isinstance(temperature, str)


def checked_conditions(temperature: Any, low_modes: str) -> list[float]:
    """One temperature or several, as a list."""
    if low_modes not in get_args(LowModes):
        raise InputError(f"low_modes must be one of {get_args(LowModes)}, not {low_modes!r}")
    given = temperature if is_list(temperature) else [np.asarray(temperature, dtype=object).item()]
    values = [value for value, _ in zip(given, range(MAX_TEMPERATURES + 1), strict=False)]
    if not 1 <= len(values) <= MAX_TEMPERATURES:
        raise InputError(f"give from 1 to {MAX_TEMPERATURES:,} temperatures")
    least, most = TEMPERATURE_LIMITS
    for value in values:
        if not isinstance(value, Real) or not least <= float(value) <= most:
            raise InputError(f"a temperature must be from {least:g} to {most:g} K, not {value!r}")
    return [float(value) for value in values]


def state_of(
    species: Species, temperature: float, pressure: float, low_modes: LowModes, remark: str = ""
) -> Thermochemistry:
    atoms, modes, sigma = species.atoms, species.modes, species.symmetry_number
    shares = [
        partition.translation(atoms.get_masses().sum(), temperature, pressure),
        partition.rotation(atoms, temperature, linear=modes.linear, symmetry_number=sigma),
        partition.vibration(species.frequencies, temperature, low_modes),
        partition.electronic(atoms, temperature, species.multiplicity),
    ]
    thermal, entropy, heat_capacity = map(sum, zip(*shares, strict=True))
    enthalpy = modes.energy + species.zpe + thermal
    if flat := modes.n_imaginary - species.is_saddle:
        remark = f"{remark}; {flat} nearly flat imaginary mode(s) counted as real".lstrip("; ")
    return Thermochemistry(
        temperature=temperature,
        pressure=float(pressure),
        energy=modes.energy,
        zpe=species.zpe,
        enthalpy=enthalpy,
        entropy=entropy,
        gibbs=enthalpy - temperature * entropy,
        heat_capacity=heat_capacity,
        symmetry_number=sigma,
        multiplicity=species.multiplicity,
        is_minimum=not (species.is_saddle or modes.extrapolating),
        extrapolating=modes.extrapolating,
        message="; ".join(filter(None, [modes.message, remark])),
        atoms=atoms,
        frequencies=species.frequencies,
    )
