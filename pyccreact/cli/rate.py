"""`pyccreact rate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import click
from ase import Atoms

from pyccreact.cli import conditions, options, printing, searches
from pyccreact.cli.inputs import read_exactly
from pyccreact.cli.outputs import reserve
from pyccreact.cli.pictures import Pictures, picture_options
from pyccreact.errors import InputError
from pyccreact.kinetics import Rate, rate
from pyccreact.kinetics.symmetry import same_isotopomer
from pyccreact.kinetics.tables import by_step, cautions, rate_table
from pyccreact.kinetics.tunnelling import Tunnelling
from pyccreact.search import TransitionState, find_ts
from pyccreact.units import energy_text


@click.command("rate")
@click.argument("files", nargs=-1, required=True, type=options.FILE, metavar="FILE [PRODUCT]")
@options.frame_option
@conditions.temperature_option
@click.option("--tunnelling", type=click.Choice(get_args(Tunnelling)), default="eckart")
@conditions.low_modes_option
@options.mapping_option
@options.output_options("Where the saddle goes; its path goes beside it.  [default: NAME_rate.xyz]")
@options.unit_option
@options.model_options
@options.json_option
@picture_options
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    temperatures: list[float],
    map_atoms: bool,
    output: Path | None,
    force: bool,
    unit: str | None,
    choice: options.ModelChoice,
    as_json: bool,
    pictures: Pictures,
    **settings: Any,
) -> None:
    """Rate constants in both directions, by transition-state theory with tunnelling.

    Give a reactant and a product, as for ts, or one saddle. A path of several steps gets the rate
    constants of each.
    """
    given = read_exactly(files, indices, counts=[1, 2], wanted="two ends or one saddle")
    destination = reserve(output, inputs=files, ending="rate", force=force, companions=["_path"])
    model = choice.load()
    ts = find_ts(*given, model=model, map_atoms=map_atoms)
    written, written_path = destination.save(*searches.reaction_frames(ts))
    rates: list[Rate] = []
    failures = []
    for step in ts.steps or [ts]:
        try:
            _check_isotopes(given, ts)
            rates += rate(step, temperatures, model=model, **settings)
        except InputError as error:  # the input was good, but the search found no such step
            failures.append(f"{error}. The last state is in {written}")
    pictures.save(ts, rates)
    if as_json:
        printing.print_result_json(
            [printing.as_record(each) for each in rates],
            succeeded=not failures,
            message="; ".join(failures) or ts.message,
            output=written,
            path_output=written_path,
        )
    else:
        printing.print_fields({"Search": ts.message, "Written to": written, "Path": written_path})
    for series in by_step(rates):
        if not as_json:
            _print(series, unit)
        for caution in cautions(series):
            printing.warn(f"{series[0].reaction}: {caution}")
    printing.exit_if_failed(failures)


def _check_isotopes(given: Sequence[Atoms], ts: TransitionState) -> None:
    """The saddle has the reactant's masses, which must end up where the product has them."""
    labelled = len(given) == 2 and given[1].has("masses") and (ts.connects or ts.steps)
    if labelled and ts.product and not same_isotopomer(given[1], ts.product.atoms):
        raise InputError(
            "the path found puts the isotopes elsewhere than the product has them; give both ends "
            "in the same order of atoms (in a SMILES, by map numbers), with --no-map-atoms"
        )


def _print(series: Sequence[Rate], unit: str | None) -> None:
    first, name = series[0], unit or "eV"
    click.echo()
    printing.print_fields(
        {
            "Reaction": first.reaction,
            "Barrier": printing.relative_energy(first.barrier, first.barrier_uncertainty, unit),
            "With zero-point energy": f"{energy_text(first.barrier_with_zpe, None, name)} {name}",
            "Degeneracy": f"{first.degeneracy:g}",
        }
    )
    click.echo()
    printing.print_table(*rate_table(series, name))
