"""`pyccreact opt`."""

from collections.abc import Sequence
from pathlib import Path

import click

from pyccreact.cli import options, printing, searches
from pyccreact.cli.inputs import Frame, read_frames
from pyccreact.cli.outputs import reserve
from pyccreact.search import Minimum, optimize


@click.command("opt")
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.frame_option
@options.convergence_options(optimize)
@options.output_options("Where the relaxed structures go.  [default: NAME_opt.xyz]")
@options.model_options
@options.json_option
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    fmax: float,
    max_steps: int,
    output: Path | None,
    force: bool,
    choice: options.ModelChoice,
    as_json: bool,
) -> None:
    """Relax every frame in FILES. One that fails does not stop the others."""
    frames = read_frames(files, indices)
    destination = reserve(output, inputs=files, ending="opt", force=force)
    model = choice.load()
    pairs = [(f, optimize(f.atoms, model=model, fmax=fmax, max_steps=max_steps)) for f in frames]
    (written,) = destination.save([searches.stationary_frame(result) for _, result in pairs])
    if as_json:
        results = [frame.record() | printing.as_record(result) for frame, result in pairs]
        printing.print_result_json(results, output=written)
    else:
        for frame, result in pairs:
            _print(frame, result)
        click.echo(f"Written to {written}")
    printing.exit_if_failed(
        [f"{f.label}: {searches.failure(r, written)}" for f, r in pairs if not r.converged]
    )


def _print(frame: Frame, result: Minimum) -> None:
    printing.print_fields(
        {
            "Structure": frame.title,
            **searches.status_fields(result),
            "Energy": printing.total_energy(result.energy, result.energy_uncertainty),
            "Largest force": f"{result.max_force:.5f} eV/Å",
            "Steps": result.n_steps,
        }
    )
    click.echo()
