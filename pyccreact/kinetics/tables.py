"""Rates and thermochemistry as rows of text, for commands and reports."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

from pyccreact.kinetics.rates import Rate
from pyccreact.kinetics.thermo import Thermochemistry
from pyccreact.units import energy_text, entropy_text, entropy_unit

Table: TypeAlias = tuple[list[str], list[list[str]]]  # the header and the rows


def thermal_table(states: Sequence[Thermochemistry], unit: str) -> Table:
    header = ["T (K)", f"H − E ({unit})", f"G − E ({unit})"]
    header += [f"{name} ({entropy_unit(unit)})" for name in ("S", "Cp")]
    return [*header, "G (eV)"], [
        [
            f"{state.temperature:g}",
            *(energy_text(x - state.energy, None, unit) for x in (state.enthalpy, state.gibbs)),
            *(entropy_text(x, unit) for x in (state.entropy, state.heat_capacity)),
            f"{state.gibbs:.5f}",
        ]
        for state in states
    ]


def by_step(rates: Sequence[Rate]) -> Iterator[list[Rate]]:
    """The runs of rates that differ only in temperature."""
    return (list(run) for _, run in groupby(rates, lambda rate: (rate.reaction, rate.barrier)))


def rate_table(series: Sequence[Rate], unit: str) -> Table:
    """For one step at several temperatures."""
    first = series[0]
    header = ["T (K)", f"k ({first.units})", "Uncertainty", "Tunnelling", f"ΔH‡ ({unit})"]
    header += [f"ΔS‡ ({entropy_unit(unit)})", f"ΔG‡ ({unit})"]
    header += [f"Reverse k ({first.reverse.units})"] if first.reverse else []
    return header, [
        [
            f"{rate.temperature:g}",
            f"{rate.rate_constant:.2e}",
            f"×/÷ {rate.uncertainty_factor:.3g}",
            f"{rate.tunnelling_factor:.3g}",
            energy_text(rate.activation_enthalpy, None, unit),
            entropy_text(rate.activation_entropy, unit),
            energy_text(rate.activation_gibbs, None, unit),
            *([f"{rate.reverse.rate_constant:.2e}"] if rate.reverse else []),
        ]
        for rate in series
    ]


def cautions(series: Sequence[Rate]) -> Iterator[str]:
    """Each caution once, with the temperatures at which it holds."""
    for text in dict.fromkeys(text for rate in series for text in rate.cautions):
        span = sorted(rate.temperature for rate in series if text in rate.cautions)
        where = f"{span[0]:g}" if span[0] == span[-1] else f"{span[0]:g} to {span[-1]:g}"
        yield f"At {where} K, {text}"
