"""Samplers that bend one molecule out of shape. They work without a model too."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np
from ase.data import chemical_symbols

from dataset_builder.sampling import moves
from dataset_builder.sampling.bench import Bench, Group
from dataset_builder.sampling.dynamics import langevin
from dataset_builder.sampling.pool import Seed
from dataset_builder.sampling.seeds import Molecule
from pyccreact.potential.config import ELEMENTS
from pyccreact.structures.bonds import bond_graph, bond_lengths, bond_list, fragments
from pyccreact.training.frames import Frames

# Å beyond a single bond's length. The wells of N₂, CO, NO and O₂ are left to `stationary`.
_PAIR_GAPS = (-0.42, -0.25, -0.15, 0.0, 0.2, 0.45, 0.75, 1.1, 1.5, 2.2)
_WALL = 0.57  # of a single bond's length
_COMPRESSED_SHARE = 0.25


def pairs(bench: Bench) -> Iterator[Group]:
    """The lone atoms, and each pair of elements from its repulsive wall to dissociation."""
    for count in (1, 2):
        for elements in combinations_with_replacement(ELEMENTS, count):
            numbers = np.array(elements)
            origin = "".join(f"[{chemical_symbols[number]}]" for number in elements)
            single = bond_lengths(numbers)[0, -1]
            lengths = [_WALL * single, *(single + gap for gap in _PAIR_GAPS)]
            for length in lengths[: 1 if count == 1 else None]:
                positions = np.outer([0, length][:count], [0, 0, 1.0])
                yield (bench.structure((numbers, positions), origin),)


def bonds(bench: Bench, seed: Seed) -> Iterator[Group]:
    """One bond compressed, or stretched as far as dissociation."""
    compress = bench.rng.uniform() < _COMPRESSED_SHARE
    low, high = (0.7, 0.92) if compress else (1.08, 3.0)
    molecule, held = pulled(bench, bench.settled(seed), low, high)
    molecule = bench.relaxed(molecule, held, steps=bench.pick([0, 3]))
    yield (bench.structure(bench.warmed(molecule, 800), seed.origin),)


def thermal(bench: Bench, seed: Seed) -> Iterator[Group]:
    """A turn about a bond and a hot displacement; with a model, snapshots of dynamics too."""
    molecule = bench.settled(seed)
    yield (bench.structure(bench.warmed(molecule, 3000), seed.origin),)
    yield (bench.structure(bench.warmed(moves.twisted(molecule, bench.rng), 1500), seed.origin),)
    if bench.model is not None:
        start, kelvin = Frames.unlabelled([molecule]), bench.rng.uniform(500, 5000, size=1)
        for snapshot in langevin(bench.model, start, kelvin, (30, 60), bench.rng):
            yield (bench.structure(snapshot, seed.origin),)


def pulled(bench: Bench, molecule: Molecule, low: float, high: float) -> tuple[Molecule, list[int]]:
    """A bond scaled by a factor between two limits, and its atoms. Each type is equally likely."""
    numbers, positions = molecule[0], molecule[1].copy()
    graph = bond_graph(*molecule)
    types: dict[frozenset[int], list[tuple[int, int]]] = {}
    for bond in bond_list(graph):
        types.setdefault(frozenset(numbers[list(bond)].tolist()), []).append(bond)
    if not types:
        return molecule, []
    i, j = bench.pick(bench.pick(list(types.values())))
    graph[i, j] = graph[j, i] = False
    side = next(piece for piece in fragments(graph) if j in piece)
    stretch = np.exp(bench.rng.uniform(np.log(low), np.log(high))) - 1
    if i in side:  # a ring opens only so far
        side, stretch = np.array([j]), min(stretch, stretch / 3)
    positions[side] += stretch * (positions[j] - positions[i])
    return (numbers, positions), [i, j]
