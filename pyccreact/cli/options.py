"""Options that several commands share."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyccreact.units import ENERGY_UNITS

if TYPE_CHECKING:
    from pyccreact.potential import Potential

Callback = Callable[..., None]
FILE = click.Path(path_type=Path, readable=False)  # reading it gives the better message


class PositiveFloat(click.FloatRange):
    """Unlike its base class, this refuses NaN and infinity."""

    name = "float"

    def __init__(self) -> None:
        super().__init__(min=0, min_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


@dataclass(frozen=True, kw_only=True)
class ModelChoice:
    """The model options as given. Loading waits until the cheap checks have passed."""

    source: str
    device: str
    threads: int | None
    dtype: Any

    def load(self) -> "Potential":
        from pyccreact.potential import load

        return load(self.source, device=self.device, threads=self.threads, dtype=self.dtype)


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else."
)
frame_option = click.option(
    "--frame",
    "indices",
    type=int,
    multiple=True,
    metavar="INDEX",
    help="Use only this frame of each file: 0 is the first, -1 the last. May be repeated.",
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), help="CPU threads.  [default: OMP_NUM_THREADS, or all]"
)
unit_option = click.option(
    "--unit",
    type=click.Choice(list(ENERGY_UNITS)),
    help="For printed energy differences. Files and JSON are always in eV.",
)
mapping_option = click.option(
    "--map-atoms/--no-map-atoms",
    default=True,
    help="Match the product's atoms to the reactant's, or take them in the order given.",
)


def model_options(callback: Callback) -> Callback:
    """Add --model, --device, --threads and --dtype, which arrive as `choice: ModelChoice`."""

    @click.option("--model", default="ccreact", help="A name, a folder, or hf:owner/repo@tag.")
    @click.option("--device", default="cpu", help="cpu, cuda or cuda:N.")
    @threads_option
    @click.option("--dtype", type=click.Choice(["float32", "float64"]), default="float32")
    @functools.wraps(callback)
    def wrapper(model: str, device: str, threads: int | None, dtype: str, **others: Any) -> None:
        choice = ModelChoice(source=model, device=device, threads=threads, dtype=dtype)
        callback(choice=choice, **others)

    return wrapper


def output_options(description: str) -> Callable[[Callback], Callback]:
    """Add --output and --force."""
    output = click.option("-o", "--output", type=FILE, metavar="FILE", help=description)
    force = click.option("--force", is_flag=True, help="Replace an earlier result.")
    return lambda callback: output(force(callback))


def default_of(function: Callable[..., Any], keyword: str) -> Any:
    """A command's defaults are those of the function behind it."""
    return inspect.signature(function).parameters[keyword].default


def convergence_options(search: Callable[..., Any]) -> Callable[[Callback], Callback]:
    """Add --fmax and --max-steps."""
    force = click.option(
        "--fmax",
        type=PositiveFloat(),
        default=default_of(search, "fmax"),
        help="Largest force at convergence, in eV/Å.",
    )
    steps = click.option(
        "--max-steps",
        type=click.IntRange(min=1),
        default=default_of(search, "max_steps"),
        help="Steps before a stage gives up.",
    )
    return lambda callback: force(steps(callback))
