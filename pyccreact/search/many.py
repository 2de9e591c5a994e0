"""Transition states of many reactions in one call."""

from collections.abc import Iterable, Sequence

import numpy as np
from ase import Atoms

from pyccreact.errors import InputError
from pyccreact.search.driver import Search, run, together
from pyccreact.search.ends import checked_reaction
from pyccreact.search.refinement import Refinement, checked_refinement
from pyccreact.search.results import TransitionState
from pyccreact.search.saddle import Method
from pyccreact.search.surface import Model, Surface, shared_surface
from pyccreact.search.two_ended import saddle_search

MAX_REACTIONS = 100_000


def find_ts_many(
    reactions: Iterable[Sequence[Atoms]],
    *,
    model: Model = None,
    method: Method = "hessian",
    fmax: float = 0.005,
    max_steps: int = 150,
    map_atoms: bool = True,
) -> list[TransitionState]:
    """`find_ts` for each pair (reactant, product), in order. The searches share batched calls.

    A pair that `find_ts` would refuse gives a failed result with the cause, and the rest go on.
    """
    how = checked_refinement(method, fmax, max_steps)
    pairs = _checked_pairs(reactions)
    if surface := shared_surface(model):
        return run(together([_search(pair, surface, how, map_atoms) for pair in pairs]), surface)
    return [_alone(pair, model, how, map_atoms) for pair in pairs]


def _checked_pairs(reactions: Iterable[Sequence[Atoms]]) -> list[Sequence[Atoms]]:
    pairs: list[Sequence[Atoms]] = []
    for pair in reactions if isinstance(reactions, Iterable) else [reactions]:
        if not isinstance(pair, list | tuple) or [isinstance(a, Atoms) for a in pair] != [True] * 2:
            raise InputError(f"reaction {len(pairs)} must be a pair of ase.Atoms")
        if len(pairs) == MAX_REACTIONS:
            raise InputError(f"one call takes at most {MAX_REACTIONS:,} reactions; split the list")
        pairs.append(pair)
    return pairs


def _search(
    pair: Sequence[Atoms], surface: Surface, how: Refinement, map_atoms: bool
) -> Search[TransitionState]:
    try:
        reaction = checked_reaction(pair[0], pair[1], surface, map_atoms)
        return (yield from saddle_search(reaction, how))
    except (InputError, np.linalg.LinAlgError) as error:
        return _failure(pair[0], error)


def _alone(pair: Sequence[Atoms], model: Model, how: Refinement, mapped: bool) -> TransitionState:
    """A calculator serves one molecule at a time."""
    try:
        reaction = checked_reaction(pair[0], pair[1], model, mapped)
        return run(saddle_search(reaction, how), reaction.molecule.surface)
    except (InputError, np.linalg.LinAlgError) as error:
        return _failure(pair[0], error)


def _failure(reactant: Atoms, error: Exception) -> TransitionState:
    verb = "refused" if isinstance(error, InputError) else "broke down numerically"
    return TransitionState(
        atoms=reactant.copy(),
        energy=np.nan,
        energy_uncertainty=np.nan,
        max_force=np.nan,
        converged=False,
        connects=False,
        message=f"{verb}: {error}",
        extrapolating=False,
        multiplicity=None,
    )
