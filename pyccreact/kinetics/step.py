"""One elementary step: its saddle, and the separate molecules on each side."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats
from pyccreact.errors import InputError
from pyccreact.kinetics.harmonic import vibrations
from pyccreact.kinetics.species import Species
from pyccreact.kinetics.symmetry import congruent, is_chiral
from pyccreact.search import ReactionPath, TransitionState
from pyccreact.search.driver import point_at, run
from pyccreact.search.surface import Model, as_surface
from pyccreact.structures.bonds import bond_graph, condensed_formula, fragments

_SAME_ENERGY = 2e-3  # eV


@dataclass(frozen=True)
class Side:
    """The reactants or the products."""

    molecules: tuple[Species, ...]
    name: str
    multiplier: float  # on the rate from this side, for mirror images and for a degenerate step
    barrier: float  # eV, electronic
    barrier_uncertainty: float
    barrier_with_zpe: float


@dataclass(frozen=True)
class Step:
    saddle: Species
    reactants: Side
    products: Side


def why_no_rate(ts: TransitionState) -> str:
    """Why a search's result is not one elementary step, if there is a reason."""
    if ts.barrierless:
        return "the path is barrierless, and conventional transition-state theory needs a saddle"
    if ts.steps:
        return f"the path has {len(ts.steps)} steps, each with its own rate: give each of ts.steps"
    if not ts.succeeded or ts.extrapolating:
        return f"there is no verified transition state: {ts.message}"
    return ""


def elementary_step(ts: TransitionState, model: Model) -> Step:
    if problem := why_no_rate(ts):
        raise InputError(problem)
    assert ts.reactant and ts.product and isinstance(ts.path, ReactionPath)
    modes = vibrations(ts.atoms, model=model)
    if abs(modes.energy - ts.energy) > _SAME_ENERGY:
        raise InputError("this transition state was found with another model; give that as model=")
    saddle = Species.at(ts.atoms, modes)
    # If the saddle joins two copies of one thing, crossings in both directions are this reaction.
    ends = [_molecules(end.atoms) for end in (ts.path.reactant, ts.path.product)]
    crossings = (1 + is_chiral(ts.atoms)) * (1 + _same_molecules(*ends))
    reactants, products = (
        _side(end.atoms, saddle, crossings, model) for end in (ts.reactant, ts.product)
    )
    return Step(saddle, reactants, products)


def _molecules(atoms: Atoms) -> list[Atoms]:
    pieces = fragments(bond_graph(atoms.numbers, atoms.positions))
    return [atoms] if len(pieces) == 1 else [_fragment(atoms[piece]) for piece in pieces]


def _fragment(atoms: Atoms) -> Atoms:
    """Without the spin that was declared for the whole."""
    if atoms.info.get("charge") or abs(atoms.get_initial_charges().sum()) > 0.5:
        raise InputError("the charge cannot be shared out among the separate molecules of an end")
    return Atoms(atoms.numbers, atoms.positions, masses=atoms.get_masses())


def _same_molecules(first: list[Atoms], second: list[Atoms]) -> bool:
    return len(first) == len(second) and all(
        sum(congruent(one, other) for other in first) == sum(congruent(one, o) for o in second)
        for one in first
    )


def _side(end: Atoms, saddle: Species, crossings: int, model: Model) -> Side:
    pieces = _molecules(end)
    settle = Species.near if len(pieces) == 1 else Species.relaxed  # one piece is relaxed already
    molecules = tuple(settle(atoms, model) for atoms in pieces)
    if any(molecule.is_saddle or molecule.modes.extrapolating for molecule in molecules):
        raise InputError("an end of this reaction is not a minimum within the training data")
    barriers = _member_energies(saddle, model) - sum(_member_energies(m, model) for m in molecules)
    return Side(
        molecules=molecules,
        name=condensed_formula(end.numbers, bond_graph(end.numbers, end.positions)),
        multiplier=crossings / 2 ** sum(is_chiral(molecule.atoms) for molecule in molecules),
        barrier=float(barriers.mean()),
        barrier_uncertainty=float(np.std(barriers)),
        barrier_with_zpe=float(barriers.mean()) + saddle.zpe - sum(m.zpe for m in molecules),
    )


def _member_energies(species: Species, model: Model) -> Floats:
    atoms = species.atoms
    return run(point_at(atoms.numbers, atoms.positions), as_surface(model, atoms)).member_energies
