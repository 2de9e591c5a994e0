"""`pyccreact ts --pairs`: many reactions in one call."""

from collections.abc import Sequence
from pathlib import Path

import click

from pyccreact.cli import printing, searches
from pyccreact.cli.inputs import Frame, unchecked_frames
from pyccreact.cli.outputs import Destination
from pyccreact.errors import InputError
from pyccreact.search import TransitionState

Pair = tuple[Frame, Frame]


def read_pairs(files: Sequence[Path], indices: Sequence[int], layout: str) -> list[Pair]:
    """Reactants with their products. A bad structure is left for its own search to refuse."""
    if layout == "consecutive":
        frames = unchecked_frames(files, indices)
        reactants, products = frames[::2], frames[1::2]
    elif len(files) == 2:
        reactants, products = (unchecked_frames([file], indices) for file in files)
    else:
        raise InputError("--pairs across takes two files: the reactants and the products")
    if len(reactants) != len(products):
        raise InputError(f"found {len(reactants)} reactants, but {len(products)} products")
    return list(zip(reactants, products, strict=True))


def report(
    pairs: Sequence[Pair],
    results: Sequence[TransitionState],
    destination: Destination,
    *,
    unit: str | None,
    as_json: bool,
) -> None:
    """Write and print all results, and end with status 1 if any search failed."""
    written, written_path = destination.save(*searches.numbered_frames(results))
    if as_json:
        records = [
            printing.as_record(result)
            | {"succeeded": result.succeeded, "inputs": [frame.record() for frame in pair]}
            for pair, result in zip(pairs, results, strict=True)
        ]
        printing.print_result_json(records, output=written, path_output=written_path)
    else:
        count = f"{sum(result.succeeded for result in results)} of {len(results)}"
        printing.print_fields({"Succeeded": count, "Written to": written, "Paths": written_path})
        searches.print_reactions("Outcome", list(map(_outcome, results)), results, unit)
        click.echo()
    printing.exit_if_failed(
        [
            f"reaction {number} ({pair[0].label} to {pair[1].label}): {result.message}"
            for number, (pair, result) in enumerate(zip(pairs, results, strict=True))
            if not result.succeeded
        ]
    )


def _outcome(result: TransitionState) -> str:
    if not result.succeeded:
        return "FAILED"
    if result.barrierless:
        return "barrierless"
    if result.steps:
        return f"{len(result.steps)} steps"
    return "connects"
