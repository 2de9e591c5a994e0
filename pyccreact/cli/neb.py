"""`pyccreact neb`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from pyccreact.cli import options, printing, searches
from pyccreact.cli.inputs import read_exactly
from pyccreact.cli.outputs import reserve
from pyccreact.cli.pictures import Pictures, picture_options
from pyccreact.search import Band, neb


@click.command("neb")
@click.argument("files", nargs=-1, required=True, type=options.FILE, metavar="REACTANT [PRODUCT]")
@options.frame_option
@click.option(
    "--images",
    "n_images",
    type=int,
    default=options.default_of(neb, "n_images"),
    help="Images, counting both ends.",
)
@click.option("--climb/--no-climb", default=True, help="Let the highest image climb to the saddle.")
@options.mapping_option
@options.convergence_options(neb)
@options.output_options("Where the images go.  [default: NAME_neb.xyz]")
@options.model_options
@options.json_option
@picture_options
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    output: Path | None,
    force: bool,
    choice: options.ModelChoice,
    as_json: bool,
    pictures: Pictures,
    **settings: Any,
) -> None:
    """Relax a nudged elastic band between two ends: two files, or one file of two frames."""
    reactant, product = read_exactly(files, indices, counts=[2], wanted="a reactant and a product")
    destination = reserve(output, inputs=files, ending="neb", force=force)
    band = neb(reactant, product, model=choice.load(), **settings)
    (written,) = destination.save(searches.path_frames(band))
    pictures.save(band)
    if as_json:
        printing.print_result_json(band, output=written)
    else:
        _print(band, written)
    searches.finish(band, succeeded=band.converged, written=written)


def _print(band: Band, written: str | None) -> None:
    printing.print_fields(
        {
            **searches.status_fields(band),
            "Highest image": printing.relative_energy(band.barrier, band.barrier_uncertainty),
            **searches.bond_fields(band.images[0], band),
            "Written to": written,
        }
    )
    searches.print_profile(band)
