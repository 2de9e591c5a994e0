"""The paper's samplers: searches on the exploratory model."""

from collections.abc import Iterator

import numpy as np
from ase import Atoms

from dataset_builder.sampling import moves
from dataset_builder.sampling.bench import Bench, Group
from dataset_builder.sampling.pool import Seed, pieces_of, species
from dataset_builder.sampling.seeds import Molecule
from dataset_builder.sampling.structure import Structure
from pyccreact.arrays import Floats
from pyccreact.search import (
    GrownString,
    TransitionState,
    find_ts,
    grow_string,
    optimize,
    random_bond_changes,
)
from pyccreact.search.band import Chain, relax_band
from pyccreact.search.dimer import dimer as walk
from pyccreact.search.driver import run
from pyccreact.search.interpolation import interpolate
from pyccreact.structures.alignment import placed_ends

_IMAGES = 9
_LEAST_BARRIER = 0.02  # eV
_NUDGE = 30.0  # K; no geometry of a public set is stored as it came


def stationary(bench: Bench, seed: Seed) -> Iterator[Group]:
    """A molecule's minimum, or a reaction's saddle with the minima that its IRC joins."""
    if seed.product is None:
        if minimum := _minimum(bench, seed.molecule, seed.origin):
            yield (minimum,)
        return
    given = [seed.positions, seed.product] if seed.saddle is None else [seed.saddle]
    starts = [Atoms(*moves.shaken((seed.numbers, x), _NUDGE, bench.rng)) for x in given]
    found = find_ts(starts, model=bench.surface, max_steps=60)
    # Any other answer is likely the model's fault, and a later round tries the seed again.
    if found.connects is not False and min(found.barrier, found.reverse_barrier) > _LEAST_BARRIER:
        yield from _reaction(bench, found, seed.origin)


def dimer(bench: Bench, seed: Seed) -> Iterator[Group]:
    """Where a few dimer steps lead from a displaced guess at the saddle."""
    top, direction = seed.saddle, None
    if top is None:
        band = _band(bench, seed, steps=10)
        index = 1 + int(band.energies[1:-1].argmax())
        top, direction = band.positions[index], band.tangents[index]
    for _ in range(2):
        start = bench.point(bench.warmed((seed.numbers, top), 2000))
        steps = int(bench.rng.integers(1, bench.steps + 1))
        end = run(walk(start, direction, fmax=0.05, max_steps=steps), bench.surface).point
        yield (bench.structure((seed.numbers, end.positions), seed.origin),)


def neb(bench: Bench, seed: Seed) -> Iterator[Group]:
    """Images of a band that is stopped at a random step; without a model, of its first guess."""
    if bench.model is None:
        images = _first_path(bench, seed)
    else:
        images = _band(bench, seed, int(bench.rng.integers(1, bench.steps + 1))).positions
    for image in bench.rng.permutation(images[1:-1])[:4]:
        yield (bench.structure((seed.numbers, image), seed.origin),)


def string(bench: Bench, seed: Seed) -> Iterator[Group]:
    """The top and two more nodes of a string, grown along random driving coordinates."""
    for grown in _strings(bench, seed):
        others = bench.rng.permutation(len(grown.images))[:2].tolist()
        for index in sorted({grown.top_index, *others} - {0}):
            yield (bench.structure((seed.numbers, grown.images[index].positions), seed.origin),)


def grown_reactions(bench: Bench, seed: Seed) -> Iterator[Seed]:
    """A molecule's reaction along random driving coordinates, if the string gets over its top."""
    for grown in _strings(bench, seed):
        if 0 < grown.top_index < len(grown.images) - 1:
            first, last, top = (grown.images[n].positions for n in (0, -1, grown.top_index))
            yield Seed(seed.origin, seed.numbers, first, last, top)


def _strings(bench: Bench, seed: Seed) -> Iterator[GrownString]:
    atoms = Atoms(*bench.settled(seed))
    for change in random_bond_changes(atoms, 1, seed=int(bench.rng.integers(2**31))):
        yield grow_string(
            atoms, make=change.make, cleave=change.cleave, model=bench.surface, refine=False
        )


def _first_path(bench: Bench, seed: Seed) -> Floats:
    assert seed.product is not None
    ends = placed_ends(seed.numbers, seed.positions, seed.product)
    return interpolate(seed.numbers, *ends, _IMAGES, seed=int(bench.rng.integers(2**31)))


def _band(bench: Bench, seed: Seed, steps: int) -> Chain:
    path = _first_path(bench, seed)
    for end in (0, -1):
        path[end] = bench.relaxed((seed.numbers, path[end]), steps=4)[1]
    search = relax_band(seed.numbers, path, fmax=0.1, max_steps=steps, rough=True)
    return run(search, bench.surface)


def _minimum(bench: Bench, molecule: Molecule, origin: str) -> Structure | None:
    result = optimize(Atoms(*moves.shaken(molecule, _NUDGE, bench.rng)), model=bench.surface)
    relaxed = molecule[0], result.atoms.positions
    if not result.converged or species(relaxed) != species(molecule):
        return None
    return bench.structure(relaxed, origin, role="minimum")


def _reaction(bench: Bench, step: TransitionState, origin: str) -> Iterator[Group]:
    """The saddle after its ends, if it is verified and changes the molecules."""
    if not (step.converged and step.path is not None and step.path.converged):
        return
    ends = sorted((0, -1), key=step.path.energies.__getitem__)
    sides = [(step.atoms.numbers, step.path.images[end].positions) for end in ends]
    if species(sides[0]) == species(sides[1]):
        return
    minima = [[_minimum(bench, piece, origin) for piece in pieces_of(side)] for side in sides]
    if all(minima[0] + minima[1]):
        lower, upper = ([each for each in side if each] for side in minima)
        saddle = bench.structure(
            (step.atoms.numbers, np.array(step.atoms.positions)),
            origin,
            role="saddle",
            reactants=tuple(each.key for each in lower),
            products=tuple(each.key for each in upper),
        )
        yield (*lower, *upper, saddle)
