"""`pyccreact scan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from pyccreact.cli import options, printing, searches
from pyccreact.cli.inputs import read_exactly
from pyccreact.cli.outputs import reserve
from pyccreact.cli.pictures import Pictures, picture_options
from pyccreact.errors import InputError
from pyccreact.search import Scan, scan
from pyccreact.search.scans import MAX_POINTS

_POINTS = 21


@click.command("scan")
@click.argument("file", type=options.FILE)
@click.argument("atoms", nargs=-1, required=True, type=int, metavar="I J [K [L]]")
@options.frame_option
@click.option(
    "--range", "ends", type=float, nargs=2, metavar="FIRST LAST", help="Values in Å or degrees."
)
@click.option(
    "--points", type=click.IntRange(2, MAX_POINTS), help=f"Within --range.  [default: {_POINTS}]"
)
@click.option("--relax/--rigid", default=True, help="Whether the rest relaxes at each point.")
@options.convergence_options(scan)
@options.output_options("Where the structures go.  [default: NAME_scan.xyz]")
@options.unit_option
@options.model_options
@options.json_option
@picture_options
def command(
    file: Path,
    atoms: Sequence[int],
    indices: Sequence[int],
    ends: tuple[float, float] | None,
    points: int | None,
    output: Path | None,
    force: bool,
    unit: str | None,
    choice: options.ModelChoice,
    as_json: bool,
    pictures: Pictures,
    **settings: Any,
) -> None:
    """Scan the distance, angle or dihedral of two, three or four atoms, counted from 0.

    Without --range, a bond is pulled apart, an angle is bent by 30° each way, and a dihedral is
    turned once.
    """
    if points and not ends:
        raise InputError("--points goes with --range")
    if ends and not np.isfinite(ends).all():
        raise InputError("--range must be two finite numbers")
    (start,) = read_exactly([file], indices, counts=[1], wanted="one structure")
    destination = reserve(output, inputs=[file], ending="scan", force=force)
    values = np.linspace(*ends, points or _POINTS) if ends else None
    result = scan(start, atoms, values, model=choice.load(), **settings)
    frames = searches.path_frames(result)
    for frame, value, trusted in zip(frames, result.values, result.trusted, strict=True):
        frame.info |= {"value": value, "trusted": bool(trusted)}
    (written,) = destination.save(frames)
    pictures.save(result)
    if as_json:
        printing.print_result_json(result, output=written)
    else:
        _print(result, unit, written)
    searches.finish(result, succeeded=result.converged, written=written)


def _print(result: Scan, unit: str | None, written: str | None) -> None:
    limit = result.dissociation_energy, result.dissociation_energy_uncertainty
    printing.print_fields(
        {
            **searches.status_fields(result),
            "Dissociation energy": printing.relative_energy(*limit, unit),
            "Written to": written,
        }
    )
    click.echo()
    heights = result.energies - result.energies[0]
    rows = zip(result.values, heights, result.energies_uncertainty, result.trusted, strict=True)
    printing.print_table(
        [f"Value/{result.unit}", f"Above the first/({unit or 'eV'})", "Trusted"],
        (
            [
                f"{value:z.3f}",
                printing.energy_cell(height, uncertainty, unit),
                printing.yes_no(trusted),
            ]
            for value, height, uncertainty, trusted in rows
        ),
    )
