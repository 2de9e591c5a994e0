"""The one-step reactions of a molecule, found by growing strings in random directions."""

from dataclasses import replace

import numpy as np
from ase import Atoms

from pyccreact.search import reports
from pyccreact.search.changes import MAX_CHANGES, BondChange, random_bond_changes
from pyccreact.search.driver import Search, run, together
from pyccreact.search.ends import graph
from pyccreact.search.hunt import Hunt
from pyccreact.search.molecule import Molecule, check_count, check_positive, checked
from pyccreact.search.refinement import Refinement, checked_refinement
from pyccreact.search.results import Exploration, TransitionState
from pyccreact.search.single_ended import String, reaction_of, relaxed_reactant, string_from
from pyccreact.search.stepping import Outcome
from pyccreact.search.steps import Step
from pyccreact.search.surface import Model, Point
from pyccreact.structures.mapping import change_label, isomorphism

MAX_EXPLORED_ATOMS = 60
_STRING_EXCESS = 2.5  # eV by which a string's top may overshoot its saddle


def explore(
    reactant: Atoms,
    *,
    model: Model = None,
    n_strings: int = 100,
    max_barrier: float = 5.0,
    max_made: int = 2,
    max_broken: int = 2,
    seed: int = 0,
    fmax: float = 0.005,
    max_steps: int = 150,
) -> Exploration:
    """Find reactions of up to `max_barrier` eV: one for each product, the lowest barrier first.

    Up to `n_strings` strings are grown, each to make at most `max_made` bonds and to break at most
    `max_broken`. The list is never known to be complete, and has no barrierless dissociations.
    """
    how = checked_refinement("hessian", fmax, max_steps)
    check_positive(max_barrier=max_barrier)
    check_count("n_strings", n_strings, 1, MAX_CHANGES)
    molecule = checked(reactant, model, name="the reactant", limit=MAX_EXPLORED_ATOMS)
    changes = random_bond_changes(
        reactant, n_strings, seed=seed, max_made=max_made, max_broken=max_broken
    )
    return run(_explored(molecule, changes, how, max_barrier), molecule.surface)


def _explored(
    molecule: Molecule, changes: list[BondChange], how: Refinement, max_barrier: float
) -> Search[Exploration]:
    start = yield from relaxed_reactant(molecule)
    changes = [] if start.problem else changes
    strings = yield from together([string_from(start.point, change) for change in changes])
    leads = _distinct(strings, ceiling=start.point.energy + max_barrier)
    hunts = yield from together([_steps_near(molecule, string, how) for string in leads])
    steps = _lowest_to_each_product(molecule, start.point, [s for each in hunts for s in each])
    found = [_reaction(molecule, start, step) for step in steps]
    reactions = tuple(each for each in found if each.succeeded and each.barrier <= max_barrier)
    message = (
        f"found {len(reactions)} reactions of {reports.name(start.point)} with barriers up to "
        f"{max_barrier:g} eV, from {len(strings)} strings"
    )
    if outside := sum(string.nodes[-1].extrapolating for string in strings):
        message += f", of which {outside} stopped outside the training data"
    return Exploration(
        converged=not start.problem,
        message=start.problem or message,
        extrapolating=start.extrapolating,
        multiplicity=molecule.multiplicity,
        reactant=reports.minimum_result(molecule, start),
        reactions=reactions,
        n_strings=len(strings),
    )


def _distinct(strings: list[String], ceiling: float) -> list[String]:
    """The lowest string for each change of bonds that may have a saddle below `ceiling`."""
    lowest: dict[tuple[int, ...], String] = {}
    for string in sorted((s for s in strings if not s.problem), key=lambda s: s.height):
        first, last = string.nodes[0], string.nodes[-1]
        if last.energy < ceiling and string.height < ceiling + _STRING_EXCESS:
            lowest.setdefault(change_label(first.numbers, graph(first), graph(last)), string)
    return list(lowest.values())


def _steps_near(molecule: Molecule, string: String, how: Refinement) -> Search[list[Step]]:
    """All saddles that a short hunt meets, whether or not they lead to the string's product."""
    hunt = Hunt(reaction_of(molecule, string), string.nodes[0], string.nodes[-1], how)
    yield from hunt.glance(string.nodes)
    return hunt.steps


def _lowest_to_each_product(molecule: Molecule, start: Point, steps: list[Step]) -> list[Step]:
    """Steps that leave the reactant and change its bonds, in its order of atoms."""
    numbers, bonds = start.numbers, graph(start)
    kept: list[Step] = []
    for step in sorted((s for s in steps if not s.problem), key=lambda s: s.energy):
        for way in (step, step.reversed()):
            before, after = map(graph, way.ends)
            order = isomorphism(numbers, bonds, before)
            if order is None or np.array_equal(before, after):
                continue
            if all(isomorphism(numbers, after, graph(each.ends[1])) is None for each in kept):
                kept.append(way.renumbered(order, molecule.masses))
    return kept


def _reaction(molecule: Molecule, start: Outcome, step: Step) -> TransitionState:
    energies = reports.energy_fields(molecule, step.saddle.point, start, step.forth.end)
    return replace(reports.step_result(molecule, step), **energies, connects=True)
