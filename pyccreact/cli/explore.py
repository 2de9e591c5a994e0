"""`pyccreact explore`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pyccreact.cli import options, printing, searches
from pyccreact.cli.inputs import read_exactly
from pyccreact.cli.outputs import reserve
from pyccreact.search import explore
from pyccreact.structures.bonds import bond_graph, condensed_formula


def _option(flag: str, name: str, text: str) -> Callable[[options.Callback], options.Callback]:
    return click.option(flag, name, default=options.default_of(explore, name), help=text)


@click.command("explore")
@click.argument("file", type=options.FILE, metavar="REACTANT")
@options.frame_option
@_option("--strings", "n_strings", "How many sets of bond changes to try.")
@_option("--max-barrier", "max_barrier", "The highest barrier to report, in eV.")
@_option("--max-made", "max_made", "The most bonds that a string is driven to make.")
@_option("--max-broken", "max_broken", "The most bonds that a string is driven to break.")
@_option("--seed", "seed", "Which bond changes are drawn.")
@options.convergence_options(explore)
@options.output_options("Where the saddles go; paths go beside them.  [default: NAME_explore.xyz]")
@options.unit_option
@options.model_options
@options.json_option
def command(
    file: Path,
    indices: Sequence[int],
    output: Path | None,
    force: bool,
    unit: str | None,
    choice: options.ModelChoice,
    as_json: bool,
    **settings: Any,
) -> None:
    """Find the one-step reactions of a molecule, verify them, and rank them by barrier."""
    (reactant,) = read_exactly([file], indices, counts=[1], wanted="one reactant")
    destination = reserve(
        output, inputs=[file], ending="explore", force=force, companions=["_path"]
    )
    result = explore(reactant, model=choice.load(), **settings)
    saddles, paths = searches.numbered_frames(result.reactions)
    last_state = [] if result.converged else [searches.stationary_frame(result.reactant)]
    written, written_path = destination.save(saddles or last_state, paths)
    if as_json:
        printing.print_result_json(result, output=written, path_output=written_path)
    else:
        status = searches.status_fields(result)
        printing.print_fields(status | {"Written to": written, "Paths": written_path})
        products = [each.product.atoms for each in result.reactions if each.product]
        names = [condensed_formula(p.numbers, bond_graph(p.numbers, p.positions)) for p in products]
        if names:
            searches.print_reactions("Product", names, result.reactions, unit)
    searches.finish(result, succeeded=result.converged, written=written)
