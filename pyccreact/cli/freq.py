"""`pyccreact freq`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from pyccreact.cli import conditions, options, printing
from pyccreact.cli.inputs import Frame, read_frames
from pyccreact.kinetics import Thermochemistry, Vibrations, vibrations
from pyccreact.kinetics.partition import LowModes
from pyccreact.kinetics.species import RELAXED_FORCE, Species, problem_with
from pyccreact.kinetics.tables import thermal_table
from pyccreact.kinetics.thermo import STANDARD_PRESSURE, state_of
from pyccreact.potential import Potential
from pyccreact.search import Minimum, optimize
from pyccreact.structures.formats import smiles
from pyccreact.units import energy_text


@dataclass(frozen=True)
class Analysis:
    frame: Frame  # at the geometry analysed
    relaxation: Minimum | None
    modes: Vibrations
    problem: str  # why there is no thermochemistry
    states: Sequence[Thermochemistry] = ()


@click.command("freq")
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.frame_option
@click.option("--opt", "relax", is_flag=True, help="Relax to a minimum first. A SMILES always is.")
@conditions.temperature_option
@click.option(
    "--pressure", type=options.PositiveFloat(), default=1.0, metavar="BAR", help="1 atm is 1.01325."
)
@conditions.low_modes_option
@click.option(
    "--symmetry-number",
    "symmetry",
    type=click.IntRange(min=1),
    help="The rotational symmetry number.  [default: from the geometry]",
)
@options.unit_option
@options.model_options
@options.json_option
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    relax: bool,
    temperatures: Sequence[float],
    pressure: float,
    low_modes: LowModes,
    symmetry: int | None,
    unit: str | None,
    choice: options.ModelChoice,
    as_json: bool,
) -> None:
    """Frequencies of every frame in FILES, and the ideal-gas thermochemistry of stationary ones."""
    frames = read_frames(files, indices)
    model, pascals = choice.load(), pressure * STANDARD_PRESSURE
    analyses = []
    for frame in frames:
        found = _analysed(frame, model, relax=relax or smiles.holds_smiles(frame.path))
        if not found.problem:
            species = Species.at(found.frame.atoms, found.modes, symmetry=symmetry)
            found = replace(
                found, states=[state_of(species, t, pascals, low_modes) for t in temperatures]
            )
        analyses.append(found)
    if as_json:
        printing.print_result_json([_record(each) for each in analyses])
    for number, each in enumerate(analyses):
        if not as_json:
            click.echo(nl=number > 0)
            _print(each, unit or "eV")
        if each.modes.extrapolating or not each.modes.stationary:
            printing.warn(f"{each.frame.label}: {each.modes.message}")
    printing.exit_if_failed(
        [
            f"{each.frame.label}: {each.relaxation.message}"
            for each in analyses
            if each.relaxation and not each.relaxation.converged
        ]
    )


def _analysed(frame: Frame, model: Potential, *, relax: bool) -> Analysis:
    minimum = optimize(frame.atoms, model=model, fmax=RELAXED_FORCE) if relax else None
    atoms = minimum.atoms if minimum else frame.atoms
    modes = vibrations(atoms, model=model)
    return Analysis(replace(frame, atoms=atoms), minimum, modes, problem_with(atoms, modes))


def _record(analysis: Analysis) -> dict[str, object]:
    states = [printing.as_record(state) for state in analysis.states]
    for state in states:
        del state["atoms"], state["frequencies"]
    return {
        **analysis.frame.record(),
        **printing.as_record(analysis.modes),
        "positions": analysis.frame.atoms.positions,
        "thermochemistry": states,
    }


def _print(analysis: Analysis, unit: str) -> None:
    modes, first = analysis.modes, next(iter(analysis.states), None)
    printing.print_fields(
        {
            "Structure": analysis.frame.title,
            "Relaxation": analysis.relaxation and analysis.relaxation.message,
            "Result": first.message if first else modes.message,
            "Extrapolating": printing.extrapolation_flag(modes.extrapolating),
            "Multiplicity": modes.multiplicity,
            "Energy": f"{modes.energy:.5f} eV",
            "Largest force": f"{modes.max_force:.5f} eV/Å",
            "Zero-point energy": first and f"{energy_text(first.zpe, None, unit)} {unit}",
            "Symmetry number": first and first.symmetry_number,
        }
    )
    click.echo()
    printing.print_table(
        ["Mode", "Frequency/cm⁻¹"],
        ([i, f"{abs(f):.1f}{'i' if f < 0 else ' '}"] for i, f in enumerate(modes.frequencies)),
    )
    if first:
        click.echo(f"\nIdeal gas at {first.pressure / STANDARD_PRESSURE:g} bar")
        printing.print_table(*thermal_table(analysis.states, unit))
    else:
        click.echo(f"\nNo thermochemistry: {analysis.problem}")
