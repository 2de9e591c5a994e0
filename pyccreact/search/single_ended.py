"""The search that starts from a reactant and the bonds to change, from growth to result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from ase import Atoms

from pyccreact.search import reports
from pyccreact.search.changes import BondChange, checked_change
from pyccreact.search.driver import Search, run
from pyccreact.search.ends import END_STEPS, Reaction, graph, relaxed_end
from pyccreact.search.growth import grow
from pyccreact.search.minimum import descend
from pyccreact.search.molecule import Molecule, checked
from pyccreact.search.refinement import Refinement, checked_refinement
from pyccreact.search.results import GrownString
from pyccreact.search.stepping import Outcome
from pyccreact.search.steps import IRC_FMAX
from pyccreact.search.surface import Model, Point
from pyccreact.search.two_ended import saddle_search
from pyccreact.structures.bonds import Bond, bond_graph
from pyccreact.structures.mapping import isomorphism
from pyccreact.structures.nuclides import kinds_of

_ATTEMPTS = 3
_END_FMAX = 0.05


@dataclass(frozen=True)
class String:
    """Nodes from a reactant to another minimum, unless there is a `problem`."""

    nodes: list[Point]
    problem: str
    as_driven: bool = False

    @property
    def height(self) -> float:
        return max(node.energy for node in self.nodes)


def grow_string(
    reactant: Atoms,
    *,
    make: Iterable[Bond] = (),
    cleave: Iterable[Bond] = (),
    model: Model = None,
    refine: bool = True,
    fmax: float = 0.005,
    max_steps: int = 150,
) -> GrownString:
    """Find a product and a transition state from a reactant and the bonds (i, j) to change.

    Other bonds may change too. Without `refine`, one string is grown and no saddle is sought.
    The nodes are returned whether or not the search succeeds.
    """
    how = checked_refinement("hessian", fmax, max_steps)
    molecule = checked(reactant, model, name="the reactant")
    change = checked_change(reactant, make, cleave)
    return run(_string_search(molecule, change, how if refine else None), molecule.surface)


def relaxed_reactant(molecule: Molecule) -> Search[Outcome]:
    """Relax a reactant. It is a problem if that changes its bonds."""
    numbers, positions = molecule.template.numbers, molecule.template.positions
    start = yield from relaxed_end(numbers, positions, IRC_FMAX)
    if start.problem:
        return replace(start, problem=f"the relaxation of the reactant: {start.problem}")
    if not np.array_equal(bond_graph(numbers, positions), graph(start.point)):
        problem = f"the reactant is not a minimum: it relaxes to {reports.name(start.point)}"
        return replace(start, problem=problem)
    return replace(start, problem=molecule.spin_problem(start.point))


def string_from(start: Point, change: BondChange, seed: int = 0) -> Search[String]:
    """Grow a string, and let its last node fall into a minimum."""
    growth = yield from grow(start, change, seed=seed)
    if growth.problem:
        return String(growth.nodes, growth.problem)
    end = yield from descend(growth.nodes[-1], fmax=_END_FMAX, max_steps=END_STEPS)
    nodes = growth.nodes if end.point is growth.nodes[-1] else [*growth.nodes, end.point]
    if end.problem:
        return String(nodes, f"the relaxation of the last node: {end.problem}")
    if np.array_equal(graph(end.point), graph(start)):
        return String(growth.nodes, "the driven product is no minimum: it falls back")
    wanted = change.applied_to(graph(start))
    return String(nodes, "", isomorphism(start.numbers, wanted, graph(end.point)) is not None)


def reaction_of(molecule: Molecule, string: String) -> Reaction:
    """The two ends of a string, with the atoms paired as it moved them."""
    order = np.arange(len(molecule.template))
    start = replace(molecule, template=molecule.atoms(string.nodes[0]))
    return Reaction(start, kinds_of(start.template), string.nodes[-1].positions, order, [order], [])


def _string_search(
    molecule: Molecule, change: BondChange, how: Refinement | None
) -> Search[GrownString]:
    start = yield from relaxed_reactant(molecule)
    if start.problem:
        return _result(molecule, String([start.point], start.problem))
    strings: list[String] = []
    for seed in range(_ATTEMPTS if how else 1):
        strings.append((yield from string_from(start.point, change, seed)))
        if strings[-1].as_driven:
            break
    string = max(strings, key=lambda each: (each.as_driven, not each.problem))
    result = _result(molecule, string)
    if how is None or not result.converged:
        return result
    ts = yield from saddle_search(reaction_of(molecule, string), how, nodes=string.nodes)
    return replace(
        result,
        ts=ts,
        converged=ts.succeeded,
        extrapolating=ts.extrapolating,
        message=f"{result.message}; {ts.message}",
    )


def _result(molecule: Molecule, string: String) -> GrownString:
    first, last = string.nodes[0], string.nodes[-1]
    problem = string.problem or molecule.spin_problem(last)
    message = f"the string grew from {reports.name(first)} to {reports.name(last)}"
    if not string.as_driven:
        message += ", which is not the product that was driven at"
    return GrownString(
        **reports.path_fields(molecule, string.nodes),
        converged=not problem,
        message=problem or message,
        top_index=int(np.argmax([node.energy for node in string.nodes])),
        as_driven=string.as_driven,
        ts=None,
    )
