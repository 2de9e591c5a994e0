"""The public searches. None of them changes its input.

`model` is a Potential, an ASE calculator, or None for the default ensemble. `fmax` is the force
in eV/Å that no atom may exceed at convergence.
"""

from collections.abc import Sequence

import numpy as np
from ase import Atoms

from pyccreact.errors import InputError, StructureError
from pyccreact.search import reports
from pyccreact.search.driver import Search, point_at, run
from pyccreact.search.ends import checked_reaction, split_ends
from pyccreact.search.holds import Pins
from pyccreact.search.minimum import minimise
from pyccreact.search.molecule import Molecule, check_count, check_positive, checked, fixed_atoms
from pyccreact.search.refinement import Refinement, checked_refinement
from pyccreact.search.results import Band, Minimum, ReactionPath, TransitionState
from pyccreact.search.saddle import FLAT_FREQUENCY, Method, Saddle, classify
from pyccreact.search.steps import IRC_FMAX, IRC_STEP, IRC_STEPS, traced
from pyccreact.search.surface import Model, Point
from pyccreact.search.two_ended import band_search, saddle_search
from pyccreact.structures.alignment import separation

MAX_RELAXED_ATOMS = 2000
MAX_IMAGES = 200
_IRC_DRIFT = 0.3  # Å that an atom may move while a saddle is tightened for its IRC


def optimize(
    atoms: Atoms, *, model: Model = None, fmax: float = 0.005, max_steps: int = 500
) -> Minimum:
    """Relax a structure to a local minimum, stepping off any saddle. FixAtoms is honoured."""
    check_positive(fmax=fmax)
    check_count("max_steps", max_steps, 0)
    molecule = checked(atoms, model, limit=MAX_RELAXED_ATOMS, pins=True)
    start = _start(molecule)
    search = minimise(start, fmax=fmax, max_steps=max_steps, hold=Pins(fixed_atoms(atoms)))
    outcome = run(search, molecule.surface)
    change = reports.bonds_in_words(start, outcome.point)
    return reports.minimum_result(molecule, outcome, change and f"bonds changed ({change})")


def neb(
    reactant: Atoms | Sequence[Atoms],
    product: Atoms | None = None,
    *,
    model: Model = None,
    n_images: int = 11,
    fmax: float = 0.05,
    max_steps: int = 300,
    climb: bool = True,
    map_atoms: bool = True,
) -> Band:
    """Relax both ends, and a nudged elastic band of `n_images` (the ends included) between them.

    The ends may also come as one list of two. With `map_atoms` the product is renumbered so that
    fewest bonds change.
    """
    check_positive(fmax=fmax)
    check_count("max_steps", max_steps, 0)
    check_count("n_images", n_images, 3, MAX_IMAGES)
    first, last = split_ends(reactant, product)
    if last is None:
        raise InputError("a band needs two ends: a reactant and a product")
    reaction = checked_reaction(first, last, model, map_atoms)
    search = band_search(reaction, n_images=n_images, fmax=fmax, max_steps=max_steps, climb=climb)
    return run(search, reaction.molecule.surface)


def find_ts(
    reactant: Atoms | Sequence[Atoms],
    product: Atoms | None = None,
    *,
    guess: Atoms | None = None,
    model: Model = None,
    method: Method = "hessian",
    fmax: float = 0.005,
    max_steps: int = 150,
    map_atoms: bool = True,
) -> TransitionState:
    """Find a transition state, check its Hessian, and follow its IRC to both minima.

    Give two ends (also as one list of two), or a guess at the saddle alone, or two ends and a
    `guess` to refine and check against them. `max_steps` bounds each band and each refinement.
    """
    how = checked_refinement(method, fmax, max_steps)
    first, last = split_ends(reactant, product)
    if last is None:
        if guess is not None:
            raise InputError("guess= goes with two ends; give a guess alone as the first argument")
        molecule = checked(first, model, name="the guess")
        return run(_from_guess(molecule, how), molecule.surface)
    reaction = checked_reaction(first, last, model, map_atoms)
    if guess is not None:
        checked(guess, reaction.molecule.surface, name="the guess")
        if not np.array_equal(guess.numbers, reaction.numbers):
            raise StructureError("the guess must list the same elements in the reactant's order")
    positions = None if guess is None else guess.positions.copy()
    return run(saddle_search(reaction, how, positions), reaction.molecule.surface)


def irc(
    ts_atoms: Atoms,
    *,
    model: Model = None,
    step: float = IRC_STEP,
    fmax: float = IRC_FMAX,
    max_steps: int = IRC_STEPS,
) -> ReactionPath:
    """Follow the intrinsic reaction coordinate from a saddle to both minima, the lower one first.

    `step` is the usual step in amu^½ Å. A geometry close to a saddle is first refined to it, and
    any other is refused.
    """
    check_positive(step=step, fmax=fmax)
    check_count("max_steps", max_steps, 0)
    molecule = checked(ts_atoms, model)
    saddle = run(_nearby_saddle(molecule, fmax), molecule.surface)
    search = traced(saddle, molecule.masses, step=step, fmax=fmax, max_steps=max_steps)
    return reports.irc_result(molecule, run(search, molecule.surface))


def _start(molecule: Molecule) -> Point:
    return run(point_at(molecule.template.numbers, molecule.template.positions), molecule.surface)


def _from_guess(molecule: Molecule, how: Refinement) -> Search[TransitionState]:
    saddle = yield from how.of(_start(molecule), molecule.masses)
    if saddle.problem:
        return reports.saddle_result(molecule, saddle)
    return reports.step_result(molecule, (yield from traced(saddle, molecule.masses)))


def _nearby_saddle(molecule: Molecule, fmax: float) -> Search[Saddle]:
    start = _start(molecule)
    refusal = "an IRC must start at a saddle, and this is not one"
    if start.extrapolating:
        raise StructureError(f"{refusal}: it lies outside the model's training data")
    if len(start.numbers) < 3:
        raise StructureError(f"{refusal}: an atom or a diatomic has none")
    saddle, _ = yield from classify(start, molecule.masses)
    if start.max_force < fmax and not saddle.problem:
        return saddle
    if not saddle.frequency > FLAT_FREQUENCY:
        raise StructureError(f"{refusal}: it has no imaginary mode, like a minimum")
    saddle = yield from Refinement("hessian", fmax, 30).of(start, molecule.masses, saddle.mode)
    if saddle.problem or separation(saddle.point.positions, start.positions) > _IRC_DRIFT:
        raise StructureError(
            f"{refusal} (largest force {start.max_force:.3g} eV/Å), nor is it near one of first "
            "order; use find_ts first"
        )
    return saddle
