"""`pyccreact irc`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from pyccreact.cli import options, printing, searches
from pyccreact.cli.inputs import read_exactly
from pyccreact.cli.outputs import reserve
from pyccreact.cli.pictures import Pictures, picture_options
from pyccreact.search import ReactionPath, irc


@click.command("irc")
@click.argument("file", type=options.FILE, metavar="SADDLE")
@options.frame_option
@click.option(
    "--step",
    type=options.PositiveFloat(),
    default=options.default_of(irc, "step"),
    help="Step size in √amu Å.",
)
@options.convergence_options(irc)
@options.output_options("Where the path goes.  [default: NAME_irc.xyz]")
@options.model_options
@options.json_option
@picture_options
def command(
    file: Path,
    indices: Sequence[int],
    output: Path | None,
    force: bool,
    choice: options.ModelChoice,
    as_json: bool,
    pictures: Pictures,
    **settings: Any,
) -> None:
    """Follow the intrinsic reaction coordinate from a saddle of this model to both minima."""
    (saddle,) = read_exactly([file], indices, counts=[1], wanted="one saddle")
    destination = reserve(output, inputs=[file], ending="irc", force=force)
    path = irc(saddle, model=choice.load(), **settings)
    (written,) = destination.save(searches.path_frames(path))
    pictures.save(path)
    if as_json:
        printing.print_result_json(path, output=written)
    else:
        _print(path, written)
    searches.finish(path, succeeded=path.converged, written=written)


def _print(path: ReactionPath, written: str | None) -> None:
    def above_first(index: int) -> str | None:
        energy = path.energies[index] - path.energies[0]
        return printing.relative_energy(energy, path.energies_uncertainty[index])

    printing.print_fields(
        {
            **searches.status_fields(path),
            "Images": f"{len(path.images)}, with the saddle at index {path.saddle_index}",
            "Saddle above first": above_first(path.saddle_index),
            "Last above first": above_first(-1),
            **searches.bond_fields(path.images[0], path),
            "Written to": written,
        }
    )
