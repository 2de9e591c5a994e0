"""The options that `freq` and `rate` share."""

from collections.abc import Sequence
from typing import get_args

import click
import numpy as np

from pyccreact.kinetics.partition import LowModes
from pyccreact.kinetics.thermo import MAX_TEMPERATURES, STANDARD_TEMPERATURE, checked_conditions


def _temperatures(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> list[float]:
    values = [value for text in texts for part in text.split(",") for value in _expanded(part)]
    # "298,15" would otherwise be two temperatures.
    if any("," in text for text in texts) and values != sorted(values):
        raise click.BadParameter("a list must ascend, and decimals take a point, as in 298.15")
    return checked_conditions(values, "grimme")


def _expanded(text: str) -> list[float]:
    try:
        numbers = [float(part.strip().removesuffix("K")) for part in text.split(":")]
    except ValueError:
        numbers = []
    if len(numbers) == 1:
        return numbers
    if len(numbers) == 3 and numbers[2] > 0:
        first, last, step = numbers
        if 0 <= (count := (last - first) / step) < MAX_TEMPERATURES:
            return [round(first + n * step, 9) for n in range(int(np.floor(count + 1e-9)) + 1)]
    raise click.BadParameter(
        f"{text!r} is neither a temperature in K nor FIRST:LAST:STEP with 1 to "
        f"{MAX_TEMPERATURES:,} values"
    )


temperature_option = click.option(
    "-T",
    "--temperature",
    "temperatures",
    multiple=True,
    default=[str(STANDARD_TEMPERATURE)],
    metavar="KELVIN",
    callback=_temperatures,
    help="One value, a list as 300,500, or a range as 300:1000:100. May be repeated.",
)
low_modes_option = click.option(
    "--low-modes",
    type=click.Choice(get_args(LowModes)),
    default="grimme",
    help="How the entropy of modes near and below 100 cm⁻¹ is corrected.",
)
