"""`pyccreact predict`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np
from ase import Atoms

from pyccreact.cli import options, printing
from pyccreact.cli.inputs import Frame, read_frames
from pyccreact.cli.outputs import labelled, reserve

if TYPE_CHECKING:
    from pyccreact.potential import Prediction

MAX_WARNINGS = 10


@click.command("predict")
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.frame_option
@options.output_options("Also write the frames with their energies and forces.")
@options.model_options
@options.json_option
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    output: Path | None,
    force: bool,
    choice: options.ModelChoice,
    as_json: bool,
) -> None:
    """Energy and forces of every frame in FILES, with their uncertainties."""
    frames = read_frames(files, indices)
    destination = reserve(output, inputs=files, ending="", force=force) if output else None
    pairs = list(zip(frames, choice.load().predict([f.atoms for f in frames]), strict=True))
    (written,) = destination.save([_to_write(*pair) for pair in pairs]) if destination else [None]
    if as_json:
        results = [frame.record() | printing.as_record(result) for frame, result in pairs]
        printing.print_result_json(results, output=written)
    elif len(pairs) == 1:
        _print_one(*pairs[0], written)
    else:
        header = ["Structure", "Formula", "Multiplicity", "Energy/eV", "Uncertainty/eV"]
        printing.print_table([*header, "Max force/(eV/Å)", ""], (_row(*pair) for pair in pairs))
    flagged = [(frame, result) for frame, result in pairs if result.extrapolating]
    for frame, result in flagged[:MAX_WARNINGS]:
        printing.warn(f"{frame.label}: {result.warning}")
    if len(flagged) > MAX_WARNINGS:
        printing.warn(f"in all, {len(flagged)} of {len(pairs)} structures are extrapolating")


def _to_write(frame: Frame, result: "Prediction") -> Atoms:
    names = ("energy", "energy_std", "energy_uncertainty", "multiplicity", "extrapolating")
    atoms = labelled(frame.atoms, **{name: getattr(result, name) for name in names})
    atoms.arrays.update(
        forces=result.forces,
        forces_std=result.forces_std,
        forces_uncertainty=result.forces_uncertainty,
    )
    return atoms


def _row(frame: Frame, result: "Prediction") -> list[object]:
    return [
        frame.label,
        frame.atoms.get_chemical_formula(),
        result.multiplicity,
        f"{result.energy:.5f}",
        f"{result.energy_uncertainty:.5f}",
        f"{np.linalg.norm(result.forces, axis=1).max():.4f}",
        "EXTRAPOLATING" if result.extrapolating else "",
    ]


def _print_one(frame: Frame, result: "Prediction", written: str | None) -> None:
    printing.print_fields(
        {
            "Structure": frame.title,
            "Multiplicity": result.multiplicity,
            "Energy": printing.total_energy(result.energy, result.energy_uncertainty),
            "Extrapolating": printing.extrapolation_flag(result.extrapolating),
            "Written to": written,
        }
    )
    click.echo()
    table = np.column_stack([result.forces, np.linalg.norm(result.forces_uncertainty, axis=1)])
    printing.print_table(
        ["Force/(eV/Å)", "x", "y", "z", "Uncertainty"],
        (
            [f"{symbol}{index}", *(f"{value:z.5f}" for value in row)]
            for index, (symbol, row) in enumerate(zip(frame.atoms.symbols, table, strict=True))
        ),
    )
