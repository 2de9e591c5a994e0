"""`pyccreact ts`."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pyccreact.cli import options, pairs, printing, searches
from pyccreact.cli.inputs import read_exactly
from pyccreact.cli.outputs import reserve
from pyccreact.cli.pictures import Pictures, picture_options
from pyccreact.errors import InputError
from pyccreact.search import TransitionState, find_ts, find_ts_many


@click.command("ts")
@click.argument("files", nargs=-1, required=True, type=options.FILE, metavar="FILE [PRODUCT]")
@options.frame_option
@click.option("--guess", type=options.FILE, metavar="FILE", help="A guess to go with the two ends.")
@click.option(
    "--pairs",
    "layout",
    type=click.Choice(["consecutive", "across"]),
    help="Many reactions: each reactant is followed by its product, or one file holds the "
    "reactants and another the products.",
)
@click.option(
    "--method",
    type=click.Choice(["hessian", "dimer"]),
    default="hessian",
    help="How the saddle is refined.",
)
@options.mapping_option
@options.convergence_options(find_ts)
@options.output_options("Where the saddle goes; its path goes beside it.  [default: NAME_ts.xyz]")
@options.unit_option
@options.model_options
@options.json_option
@picture_options
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    guess: Path | None,
    layout: str | None,
    output: Path | None,
    force: bool,
    unit: str | None,
    choice: options.ModelChoice,
    as_json: bool,
    pictures: Pictures,
    **settings: Any,
) -> None:
    """Find a transition state, check its imaginary mode, and follow its IRC to both ends.

    Give a reactant and a product, as two files or as one file of two frames, or give one guess of
    the saddle.
    """
    if layout:
        if guess or pictures:
            raise InputError("--guess, --plot and --report are for one reaction, not for --pairs")
        ends = pairs.read_pairs(files, indices, layout)
        destination = reserve(output, inputs=files, ending="ts", force=force, companions=["_path"])
        reactions = [(first.atoms, last.atoms) for first, last in ends]
        results = find_ts_many(reactions, model=choice.load(), **settings)
        return pairs.report(ends, results, destination, unit=unit, as_json=as_json)
    given = read_exactly(files, indices, counts=[1, 2], wanted="two ends or one guess")
    if guess:
        (settings["guess"],) = read_exactly([guess], (), counts=[1], wanted=f"one guess in {guess}")
    inputs = [*files, guess] if guess else files
    destination = reserve(output, inputs=inputs, ending="ts", force=force, companions=["_path"])
    result = find_ts(*given, model=choice.load(), **settings)
    written, written_path = destination.save(*searches.reaction_frames(result))
    pictures.save(result)
    if as_json:
        printing.print_result_json(
            result, succeeded=result.succeeded, output=written, path_output=written_path
        )
    else:
        printing.print_fields(_fields(result, unit) | {"Written to": written, "Path": written_path})
        for number, step in enumerate(result.steps, start=1):
            click.echo(f"\nStep {number} of {len(result.steps)}")
            printing.print_fields(_fields(step, unit))
    searches.finish(result, succeeded=result.succeeded, written=written)


def _fields(result: TransitionState, unit: str | None) -> dict[str, object]:
    frequency, relative = result.imaginary_frequency, partial(printing.relative_energy, unit=unit)
    status = searches.status_fields(result)
    if result.barrierless:
        status |= {"Converged": None, "Barrierless": "yes: the structure written is not a saddle"}
    else:
        status["Connects the ends"] = printing.yes_no(result.connects)
    return {
        **status,
        "Energy": printing.total_energy(result.energy, result.energy_uncertainty),
        "Imaginary mode": f"{frequency:.0f}i cm⁻¹" if math.isfinite(frequency) else None,
        "Barrier": relative(result.barrier, result.barrier_uncertainty),
        "Reverse barrier": relative(result.reverse_barrier, result.reverse_barrier_uncertainty),
        "Reaction energy": relative(result.reaction_energy, result.reaction_energy_uncertainty),
        **searches.bond_fields(result.atoms, result),
    }
