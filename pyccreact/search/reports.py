"""From the searches' inner states to the public results and their messages."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from pyccreact.search.ends import graph
from pyccreact.search.molecule import Molecule
from pyccreact.search.results import Minimum, ReactionPath, TransitionState
from pyccreact.search.saddle import Saddle
from pyccreact.search.stepping import Outcome
from pyccreact.search.steps import Step
from pyccreact.search.surface import Point
from pyccreact.structures.alignment import aligned
from pyccreact.structures.bonds import bond_changes, bond_labels, condensed_formula


def name(point: Point) -> str:
    """The condensed formula of a point."""
    return condensed_formula(point.numbers, graph(point))


def bonds_in_words(first: Point, last: Point) -> str:
    """The bonds made and broken; empty if there are none."""
    made, broken = changes = bond_changes(graph(first), graph(last))
    if not any(changes):
        return ""
    return f"made: {bond_labels(first.numbers, made)}; broken: {bond_labels(first.numbers, broken)}"


def change_in_words(first: Point, last: Point) -> str:
    """The two species, and the bonds made and broken between them."""
    if bonds := bonds_in_words(first, last):
        return f"{name(first)} and {name(last)} ({bonds})"
    return f"two forms of {name(first)} (no bond is made or broken: a rotation or an inversion)"


def _point_fields(molecule: Molecule, outcome: Outcome) -> dict[str, Any]:
    point = outcome.point
    return {
        "atoms": molecule.atoms(point),
        "energy": point.energy,
        "energy_uncertainty": float(point.member_energies.std()),
        "max_force": point.max_force,
        "extrapolating": outcome.extrapolating,
        "multiplicity": molecule.multiplicity,
    }


def bond_fields(first: Point, last: Point) -> dict[str, Any]:
    """The fields `bonds_made` and `bonds_broken`."""
    made, broken = bond_changes(graph(first), graph(last))
    return {"bonds_made": made, "bonds_broken": broken}


def difference_fields(field: str, upper: Point | None, lower: Point) -> dict[str, Any]:
    """An energy difference as `field`, with `field_uncertainty`; NaN without `upper`."""
    if upper is None:
        return {field: np.nan, f"{field}_uncertainty": np.nan}
    return {
        field: upper.energy - lower.energy,
        f"{field}_uncertainty": upper.uncertainty_above(lower),
    }


def path_fields(molecule: Molecule, points: Sequence[Point]) -> dict[str, Any]:
    """The fields that every Path has, but for `converged` and `message`."""
    masses = molecule.masses
    gaps = [
        np.sqrt(masses @ np.square(aligned(b.positions, a.positions, masses) - a.positions).sum(1))
        for a, b in pairwise(points)
    ]
    return bond_fields(points[0], points[-1]) | {
        "images": tuple(map(molecule.atoms, points)),
        "energies": np.array([point.energy for point in points]),
        "energies_uncertainty": np.array([point.uncertainty_above(points[0]) for point in points]),
        "distances": np.cumsum([0.0, *gaps]),
        "extrapolating": any(point.extrapolating for point in points),
        "multiplicity": molecule.multiplicity,
    }


def minimum_result(molecule: Molecule, outcome: Outcome, remark: str = "") -> Minimum:
    """The result of a relaxation."""
    problems = "; ".join(filter(None, [outcome.problem, molecule.spin_problem(outcome.point)]))
    message = problems or f"converged to a minimum in {outcome.n_steps} steps"
    return Minimum(
        **_point_fields(molecule, outcome),
        converged=not problems,
        message=f"{message}; {remark}" if remark else message,
        n_steps=outcome.n_steps,
    )


def irc_result(molecule: Molecule, step: Step) -> ReactionPath:
    """The path from the step's first minimum over its saddle to the second."""
    sides = [
        [*(point for point in branch.points if point is not branch.end.point), branch.end.point]
        for branch in (step.back, step.forth)
    ]
    fields = path_fields(molecule, [*sides[0][::-1], step.saddle.point, *sides[1]])
    fields["extrapolating"] |= step.back.end.extrapolating or step.forth.end.extrapolating
    spin = next(filter(None, map(molecule.spin_problem, step.ends)), "")
    verb = "stopped at" if step.problem else "joins"
    message = [f"the path {verb} {change_in_words(*step.ends)}", step.problem, spin]
    return ReactionPath(
        **fields,
        converged=not (step.problem or spin),
        message="; ".join(filter(None, message)),
        saddle_index=len(sides[0]),
        reactant=minimum_result(molecule, step.back.end),
        product=minimum_result(molecule, step.forth.end),
    )


def saddle_result(molecule: Molecule, saddle: Saddle) -> TransitionState:
    """The result of a refinement alone."""
    spin = molecule.spin_problem(saddle.point) if saddle.problem else ""
    return TransitionState(
        **_point_fields(molecule, saddle),
        converged=not saddle.problem,
        message="; ".join(filter(None, [saddle.problem, spin])),
        imaginary_frequency=saddle.frequency,
        mode=saddle.mode if saddle.frequency > 0 else None,
    )


def energy_fields(
    molecule: Molecule, top: Point | None, first: Outcome, last: Outcome
) -> dict[str, Any]:
    """Both ends, and those barriers and that reaction energy whose ends can be trusted."""
    reactant, product = minimum_result(molecule, first), minimum_result(molecule, last)
    fields: dict[str, Any] = {"reactant": reactant, "product": product}
    for field, upper, lower, trusted in (
        ("barrier", top, first, reactant.converged),
        ("reverse_barrier", top, last, product.converged),
        ("reaction_energy", last.point, first, reactant.converged and product.converged),
    ):
        fields |= difference_fields(field, upper if trusted else None, lower.point)
    return fields


def step_result(molecule: Molecule, step: Step) -> TransitionState:
    """A saddle, measured against the two ends of its own IRC."""
    path = irc_result(molecule, step)
    return replace(
        saddle_result(molecule, step.saddle),
        **energy_fields(molecule, step.saddle.point, step.back.end, step.forth.end),
        **bond_fields(*step.ends),
        message=f"found a saddle with one imaginary mode; {path.message}",
        path=path,
    )
