"""The searches that start from a reactant and a product, from relaxation to result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.search import reports
from pyccreact.search.band import NO_BARRIER, Chain, relax_band, rough_band
from pyccreact.search.driver import Search, together
from pyccreact.search.ends import (
    SAME_GEOMETRY,
    Reaction,
    end_problem,
    graph,
    has_fragments,
    relaxed_ends,
    renumbered,
)
from pyccreact.search.hunt import Hunt
from pyccreact.search.molecule import Molecule
from pyccreact.search.refinement import Refinement
from pyccreact.search.results import Band, TransitionState
from pyccreact.search.saddle import Saddle
from pyccreact.search.stepping import Outcome
from pyccreact.search.steps import IRC_FMAX, Step, summit
from pyccreact.search.surface import Point
from pyccreact.structures.alignment import placed_ends, separation
from pyccreact.structures.bonds import bond_graph, bond_lengths, distances
from pyccreact.structures.mapping import isomorphism

_TOO_FAR = 3.5  # Å beyond a bond's length, for a bond that is still to form


def band_search(
    reaction: Reaction, *, n_images: int, fmax: float, max_steps: int, climb: bool
) -> Search[Band]:
    """Relax both ends, and then a band between them."""
    numbers, given = reaction.numbers, (reaction.reactant, reaction.product)
    ends = yield from relaxed_ends(
        numbers, *_within_reach(numbers, *given), fmax=min(fmax, IRC_FMAX)
    )
    problem = end_problem(reaction.molecule, ends) or _collapse(reaction, ends)
    steps = 0 if problem else max_steps
    first, last = (end.point.positions for end in ends)
    rivals = yield from together(
        [
            rough_band(numbers, first, last[order], n_images=n_images, max_steps=steps)
            for order in reaction.rivals
        ]
    )
    best = int(np.argmin([rival.height for rival in rivals]))
    path, order = rivals[best].positions, reaction.rivals[best]
    chain = yield from relax_band(numbers, path, fmax=fmax, max_steps=steps, climb=climb)
    chain = replace(chain, problem=problem or chain.problem or _unrelaxed(ends))
    band = _band_result(reaction.molecule, chain, reaction.mapping[order])
    return replace(band, message=_with_remarks(band, reaction, ends))


def _within_reach(numbers: Ints, first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """The ends as given, but for one whose fragments are too far apart to react."""
    ends = [first, last]
    for index, (end, other) in enumerate([(first, last), (last, first)]):
        excess = (distances(end) - bond_lengths(numbers))[bond_graph(numbers, other)]
        if excess.max(initial=0) > _TOO_FAR:
            ends[index] = placed_ends(numbers, first, last)[index]
    return ends[0], ends[1]


def _band_result(molecule: Molecule, chain: Chain, mapping: Ints) -> Band:
    first, last = chain.points[0], chain.points[-1]
    top = chain.points[int(chain.energies.argmax())]
    least = NO_BARRIER if has_fragments(first, last) else 1e-3
    barrierless = not chain.problem and chain.profile.hump < least
    message = chain.problem or f"converged between {reports.change_in_words(first, last)}"
    if barrierless:
        message += "; the path is barrierless: it has no maximum between the ends"
    elif not chain.problem and (count := len(chain.profile.peaks(least=NO_BARRIER))) > 1:
        message += f"; the path has {count} maxima, which find_ts can resolve"
    fields = reports.path_fields(molecule, chain.points)
    fields |= reports.difference_fields("barrier", None if fields["extrapolating"] else top, first)
    return Band(
        **fields,
        converged=not chain.problem,
        message=message,
        barrierless=barrierless,
        mapping=mapping,
        max_force=chain.max_force,
        n_steps=chain.n_steps,
    )


def _collapse(reaction: Reaction, ends: list[Outcome]) -> str:
    """Says so if both ends relaxed to the same thing."""
    first, last = (end.point for end in ends)
    merged = reaction.changes_bonds and np.array_equal(graph(first), graph(last))
    if merged or separation(first.positions, last.positions) < SAME_GEOMETRY:
        verdict = "the change is barrierless" if merged else "they are identical"
        return f"both ends relax to the same {reports.name(first)}, so {verdict}"
    return ""


def _unrelaxed(ends: list[Outcome]) -> str:
    return next((f"the relaxation of an end: {end.problem}" for end in ends if end.problem), "")


def _with_remarks(result: Band | TransitionState, reaction: Reaction, ends: list[Outcome]) -> str:
    """A result's message, and what happened to the ends that the caller would not expect."""
    given = {"reactant": reaction.reactant, "product": reaction.product}
    remarks = [
        f"the given {name} is not a minimum: it relaxes to {reports.name(end.point)}"
        for (name, positions), end in zip(given.items(), ends, strict=True)
        if not np.array_equal(bond_graph(reaction.numbers, positions), graph(end.point))
    ]
    if result.mapping is not None and (np.diff(result.mapping) < 0).any():
        remarks.append("the product's atoms were renumbered to match the reactant's")
    return "; ".join(filter(None, dict.fromkeys([result.message, _unrelaxed(ends), *remarks])))


def saddle_search(
    reaction: Reaction, how: Refinement, guess: Floats | None = None, nodes: Sequence[Point] = ()
) -> Search[TransitionState]:
    """Relax both ends and hunt for the saddles between them, or refine only the `guess`.

    The `nodes` of a known path between the ends are tried first.
    """
    given = reaction.reactant, reaction.product
    ends = yield from relaxed_ends(reaction.numbers, *given, fmax=min(how.fmax, IRC_FMAX))
    if problem := end_problem(reaction.molecule, ends):
        worst = max(ends, key=lambda end: end.extrapolating)
        result = _no_saddle(reaction, ends, Saddle(worst.point, 0, problem))
        return replace(result, extrapolating=worst.extrapolating)
    if problem := _collapse(reaction, ends):
        result = _no_saddle(reaction, ends, Saddle(ends[1].point, 0, problem))
        unknown = reports.difference_fields("reaction_energy", None, ends[0].point)
        result = replace(result, **unknown, barrierless=reaction.changes_bonds)
    else:
        hunt = Hunt(reaction, ends[0].point, ends[1].point, how)
        if nodes:
            yield from hunt.glance(nodes)
        if len(hunt.route()) != 1:
            yield from hunt.search() if guess is None else hunt.try_guess(guess)
        route = hunt.route()
        result = _found(reaction, ends, hunt, route) if route else _missed(reaction, ends, hunt)
    return replace(result, message=_with_remarks(result, reaction, ends))


def _found(
    reaction: Reaction, ends: list[Outcome], hunt: Hunt, route: list[Step]
) -> TransitionState:
    """The result for steps that lead from reactant to product."""
    molecule, likeness = reaction.molecule, hunt.network.likeness
    here, steps = ends[0].point, []
    for step in route:
        order = likeness.order(here.positions, step.ends[0].positions)
        steps.append(step if order is None else step.renumbered(order, molecule.masses))
        here = steps[-1].ends[1]
    order = likeness.order(here.positions, ends[1].point.positions)
    assert order is not None
    last = replace(ends[1], point=renumbered(ends[1].point, order))
    top = summit(steps)
    result = replace(
        reports.step_result(molecule, top),
        **reports.energy_fields(molecule, top.saddle.point, ends[0], last),
        **reports.bond_fields(ends[0].point, last.point),
        mapping=reaction.mapping[order],
        connects=len(steps) == 1 and _connects(reaction, top),
    )
    if len(steps) == 1:
        return result
    via = ", then ".join(reports.name(step.ends[1]) for step in steps[:-1])
    return replace(
        result,
        message=f"the path has {len(steps)} steps, by way of {via}; this is its highest saddle",
        steps=tuple(reports.step_result(molecule, step) for step in steps),
        intermediates=tuple(reports.minimum_result(molecule, s.forth.end) for s in steps[:-1]),
    )


def _connects(reaction: Reaction, step: Step) -> bool:
    """Whether a step's ends have the bond graphs of the ends as given, before they relaxed."""
    given = reaction.reactant, reaction.product
    return all(
        isomorphism(reaction.kinds, bond_graph(reaction.numbers, x), graph(end)) is not None
        for x, end in zip(given, step.ends, strict=True)
    )


def _missed(reaction: Reaction, ends: list[Outcome], hunt: Hunt) -> TransitionState:
    """The result when no steps join the ends: no barrier, another reaction's saddle, or none."""
    molecule, chain = reaction.molecule, hunt.chain
    wanted = reports.change_in_words(ends[0].point, ends[1].point)
    if hunt.steps and not hunt.barrierless:
        result = reports.step_result(molecule, hunt.steps[0])
        return replace(
            result,
            **reports.energy_fields(molecule, None, *ends),
            connects=False,
            mapping=reaction.mapping,
            message=f"{result.message}; so it does not connect the given ends, {wanted}",
        )
    if hunt.failures and not hunt.barrierless:
        last = hunt.failures[-1]
        last = replace(last, problem=f"no saddle was found between {wanted}: {last.problem}")
    else:
        assert chain is not None
        problem = f"no saddle was found between {wanted}: {chain.problem or 'the band has no peak'}"
        if hunt.barrierless:
            problem = f"the path between {wanted} is barrierless: there is no saddle"
        last = Saddle(chain.points[int(chain.energies.argmax())], 0, problem)
    path = _band_result(molecule, chain, hunt.mapping) if chain else None
    return replace(_no_saddle(reaction, ends, last), barrierless=hunt.barrierless, path=path)


def _no_saddle(reaction: Reaction, ends: list[Outcome], last: Saddle) -> TransitionState:
    return replace(
        reports.saddle_result(reaction.molecule, last),
        **reports.energy_fields(reaction.molecule, None, *ends),
        **reports.bond_fields(ends[0].point, ends[1].point),
        message=last.problem,
        connects=False,
        mapping=reaction.mapping,
    )
