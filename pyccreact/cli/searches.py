"""How the search commands describe and store their results."""

import math
from collections.abc import Sequence
from typing import Any

import click
from ase import Atoms

from pyccreact.cli import printing
from pyccreact.cli.outputs import labelled
from pyccreact.search.results import Minimum, Path, Result, TransitionState
from pyccreact.structures.bonds import Bond, bond_labels


def status_fields(result: Result) -> dict[str, object]:
    return {
        "Result": result.message,
        "Converged": printing.yes_no(result.converged),
        "Extrapolating": printing.extrapolation_flag(result.extrapolating),
        "Multiplicity": result.multiplicity,
    }


def bond_fields(atoms: Atoms, result: Path | TransitionState) -> dict[str, object]:
    return {
        "Bonds made": _bond_list(atoms, result.bonds_made),
        "Bonds broken": _bond_list(atoms, result.bonds_broken),
    }


def _bond_list(atoms: Atoms, bonds: Sequence[Bond]) -> str | None:
    return bond_labels(atoms.numbers, bonds) if bonds else None


def print_profile(path: Path) -> None:
    click.echo()
    rows = zip(
        path.distances, path.energies - path.energies[0], path.energies_uncertainty, strict=True
    )
    printing.print_table(
        ["Image", "Distance/(√amu Å)", "Energy/eV", "Uncertainty/eV"],
        ([index, *(f"{value:z.3f}" for value in row)] for index, row in enumerate(rows)),
    )


def stationary_frame(result: Minimum | TransitionState, **info: Any) -> Atoms:
    return labelled(
        result.atoms,
        energy=result.energy,
        energy_uncertainty=result.energy_uncertainty,
        **_status(result),
        **info,
    )


def path_frames(path: Path) -> list[Atoms]:
    return [
        labelled(image, energy=energy, distance=distance, **_status(path))
        for image, energy, distance in zip(path.images, path.energies, path.distances, strict=True)
    ]


def reaction_frames(result: TransitionState) -> tuple[list[Atoms], list[Atoms]]:
    """The saddle of each step, and the path over all of them."""
    steps = result.steps or [result]
    saddles = [stationary_frame(step, barrierless=step.barrierless) for step in steps]
    return saddles, [frame for step in steps if step.path for frame in path_frames(step.path)]


def numbered_frames(results: Sequence[TransitionState]) -> tuple[list[Atoms], list[Atoms]]:
    """The same for several reactions, each frame with its `reaction` and whether it `succeeded`."""
    saddles: list[Atoms] = []
    paths: list[Atoms] = []
    for number, result in enumerate(results):
        if math.isfinite(result.energy):
            for frames, kept in zip(reaction_frames(result), (saddles, paths), strict=True):
                for frame in frames:
                    frame.info |= {"reaction": number, "succeeded": result.succeeded}
                kept += frames
    return saddles, paths


def print_reactions(
    title: str, names: Sequence[str], results: Sequence[TransitionState], unit: str | None
) -> None:
    """One row for each reaction, numbered as in the files."""
    click.echo(f"\nEnergies in {unit or 'eV'}")
    printing.print_table(
        ["Reaction", title, "Barrier", "Reverse barrier", "Reaction energy", "Made", "Broken"],
        (
            [
                number,
                name,
                printing.energy_cell(each.barrier, each.barrier_uncertainty, unit),
                printing.energy_cell(each.reverse_barrier, each.reverse_barrier_uncertainty, unit),
                printing.energy_cell(each.reaction_energy, each.reaction_energy_uncertainty, unit),
                *(text or "-" for text in bond_fields(each.atoms, each).values()),
            ]
            for number, (name, each) in enumerate(zip(names, results, strict=True))
        ),
    )


def _status(result: Result) -> dict[str, Any]:
    return {name: getattr(result, name) for name in ("multiplicity", "converged", "extrapolating")}


def finish(result: Result, *, succeeded: bool, written: str | None) -> None:
    """Warn of extrapolation, and end with status 1 if the search failed."""
    if not succeeded:
        printing.exit_if_failed([failure(result, written)])
    if result.extrapolating:
        printing.warn("the result is extrapolating: it lies outside the training data")


def failure(result: Result, written: str | None) -> str:
    return f"{result.message.rstrip('.')}. The last state is in {written}"
