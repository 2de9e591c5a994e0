"""`pyccreact freq`."""

from collections.abc import Sequence
from pathlib import Path

import click

from pyccreact.cli import options, printing
from pyccreact.cli.inputs import Frame, read_frames
from pyccreact.kinetics import Vibrations, vibrations


@click.command("freq")
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.frame_option
@options.model_options
@options.json_option
def command(
    files: Sequence[Path], indices: Sequence[int], choice: options.ModelChoice, as_json: bool
) -> None:
    """Harmonic frequencies of every frame in FILES. Relax them with opt or ts first."""
    frames = read_frames(files, indices)
    model = choice.load()
    pairs = [(frame, vibrations(frame.atoms, model=model)) for frame in frames]
    if as_json:
        results = [frame.record() | printing.as_record(result) for frame, result in pairs]
        printing.print_result_json(results)
    for number, (frame, result) in enumerate(pairs):
        if not as_json:
            click.echo(nl=number > 0)
            _print(frame, result)
        if result.extrapolating or not result.stationary:
            printing.warn(f"{frame.label}: {result.message}")


def _print(frame: Frame, result: Vibrations) -> None:
    printing.print_fields(
        {
            "Structure": frame.title,
            "Result": result.message,
            "Extrapolating": printing.extrapolation_flag(result.extrapolating),
            "Multiplicity": result.multiplicity,
            "Energy": f"{result.energy:.5f} eV",
            "Largest force": f"{result.max_force:.5f} eV/Å",
        }
    )
    click.echo()
    printing.print_table(
        ["Mode", "Frequency/cm⁻¹"],
        ([i, f"{abs(f):.1f}{'i' if f < 0 else ' '}"] for i, f in enumerate(result.frequencies)),
    )
