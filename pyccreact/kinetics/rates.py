"""Rate constants by conventional transition-state theory, in the high-pressure limit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, get_args, overload

import numpy as np
from ase import Atoms, units

from pyccreact.errors import InputError
from pyccreact.kinetics.partition import LowModes
from pyccreact.kinetics.step import Side, Step, elementary_step
from pyccreact.kinetics.thermo import (
    STANDARD_PRESSURE,
    STANDARD_TEMPERATURE,
    Thermochemistry,
    checked_conditions,
    is_list,
    state_of,
)
from pyccreact.kinetics.tunnelling import Tunnelling, log_factor
from pyccreact.search import TransitionState, find_ts
from pyccreact.search.surface import Model

_DEEP_TUNNELLING = 10.0  # beyond this factor a one-dimensional barrier is a rough guide
_UNITS = {1: "s⁻¹", 2: "cm³ molecule⁻¹ s⁻¹", 3: "cm⁶ molecule⁻² s⁻¹"}


@dataclass(frozen=True, kw_only=True)
class Rate:
    """One direction of a step. Energies are in eV, from the separate reactants at 1 bar."""

    temperature: float  # K
    rate_constant: float  # in `units`, with tunnelling
    units: str  # s⁻¹, or cm³ molecule⁻¹ s⁻¹ for two reactants
    uncertainty_factor: (
        float  # by which `barrier_uncertainty` multiplies or divides the rate constant
    )
    tunnelling_factor: float
    degeneracy: float  # the part of the rate constant due to symmetry and mirror images
    barrier: float  # electronic
    barrier_uncertainty: float
    barrier_with_zpe: float
    activation_enthalpy: float
    activation_entropy: float  # eV/K, with the degeneracy
    activation_gibbs: float
    reaction: str  # such as "HCN → HNC", in condensed formulas
    molecularity: int
    cautions: tuple[str, ...]  # reasons to doubt the theory here
    reverse: "Rate | None" = None  # the other direction, whose own `reverse` is None


@overload
def rate(ts: TransitionState | Atoms, temperature: float = ..., **options: Any) -> Rate: ...
@overload
def rate(
    ts: TransitionState | Atoms, temperature: Iterable[float], **options: Any
) -> list[Rate]: ...
def rate(  # type: ignore[misc]
    ts: TransitionState | Atoms,
    temperature: float | Iterable[float] = STANDARD_TEMPERATURE,
    *,
    model: Model = None,
    tunnelling: Tunnelling = "eckart",
    low_modes: LowModes = "grimme",
) -> Rate | list[Rate]:
    """The rate constant through a saddle at a temperature in K, or at each of a list.

    `ts` is a result of `find_ts` on the same `model`, or a geometry near a saddle, whose reactant
    is then the lower end of its IRC. `tunnelling` is "eckart", "wigner" or "none".
    """
    temperatures = checked_conditions(temperature, low_modes)
    if tunnelling not in get_args(Tunnelling):
        raise InputError(f"tunnelling must be one of {get_args(Tunnelling)}, not {tunnelling!r}")
    if not isinstance(ts, TransitionState | Atoms):
        raise InputError(f"expected a result of find_ts or an ase.Atoms, not a {type(ts).__name__}")
    step = elementary_step(find_ts(ts, model=model) if isinstance(ts, Atoms) else ts, model)
    rates = [_both_ways(step, value, tunnelling, low_modes) for value in temperatures]
    return rates if is_list(temperature) else rates[0]


def _both_ways(step: Step, temperature: float, method: Tunnelling, low_modes: LowModes) -> Rate:
    sides = step.reactants, step.products
    forward, backward = (side.barrier_with_zpe for side in sides)
    frequency = -step.saddle.modes.frequencies[0]
    log_kappa = log_factor(method, frequency, forward, backward, temperature)
    top = state_of(step.saddle, temperature, STANDARD_PRESSURE, low_modes)
    reverse = Rate(**_fields(top, *sides[::-1], log_kappa, low_modes))
    return Rate(**_fields(top, *sides, log_kappa, low_modes), reverse=reverse)


def _fields(
    top: Thermochemistry, start: Side, end: Side, log_kappa: float, low_modes: LowModes
) -> dict[str, Any]:
    temperature, count = top.temperature, len(start.molecules)
    states = [state_of(m, temperature, top.pressure, low_modes) for m in start.molecules]
    enthalpy = top.enthalpy - sum(state.enthalpy for state in states)
    entropy = top.entropy - sum(s.entropy for s in states) + units.kB * np.log(start.multiplier)
    gibbs, thermal = enthalpy - temperature * entropy, units.kB * temperature
    volume = units._k * temperature / top.pressure * 1e6  # cm³ per molecule
    log_rate = np.log(units._k * temperature / units._hplanck * volume ** (count - 1))
    with np.errstate(over="ignore"):  # only far below any temperature of chemistry
        exponents = [
            log_rate + log_kappa - gibbs / thermal,
            log_kappa,
            start.barrier_uncertainty / thermal,
        ]
        constant, kappa, uncertainty = np.exp(exponents).tolist()
    symmetry = np.prod([state.symmetry_number for state in states]) / top.symmetry_number
    return {
        "temperature": temperature,
        "rate_constant": constant,
        "units": _UNITS.get(count, f"(cm³/molecule)^{count - 1} s⁻¹"),
        "uncertainty_factor": uncertainty,
        "tunnelling_factor": kappa,
        "degeneracy": float(start.multiplier * symmetry),
        "barrier": start.barrier,
        "barrier_uncertainty": start.barrier_uncertainty,
        "barrier_with_zpe": start.barrier_with_zpe,
        "activation_enthalpy": enthalpy,
        "activation_entropy": float(entropy),
        "activation_gibbs": float(gibbs),
        "reaction": f"{start.name} → {end.name}",
        "molecularity": count,
        "cautions": _cautions(start, end, thermal, kappa),
    }


def _cautions(start: Side, end: Side, thermal: float, kappa: float) -> tuple[str, ...]:
    cautions = []
    if min(start.barrier_with_zpe, end.barrier_with_zpe) < thermal:
        cautions.append(
            "with zero-point energy the saddle is less than kT above one end, so it may not be the "
            "bottleneck, and the rate constant is an upper bound"
        )
    if kappa > _DEEP_TUNNELLING:
        cautions.append("tunnelling dominates, and a one-dimensional barrier gives it only roughly")
    return tuple(cautions)
