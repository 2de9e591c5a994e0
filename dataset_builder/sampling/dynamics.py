"""Samplers that move on a model's surface, and so find the places where it is wrong."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.units import fs, kB
from numpy.random import Generator

from dataset_builder.sampling.seeds import Molecule, Reaction
from pyccreact.arrays import Floats, Ints
from pyccreact.errors import InputError
from pyccreact.potential import Potential
from pyccreact.search import neb
from pyccreact.training.frames import Frames

MASS = 4.0  # amu for every atom: masses do not change what is sampled, and equal ones are fastest
TIME_STEP = 1.3 * fs
FRICTION = 0.05  # the share of its velocity that an atom loses in a step
LONGEST_MOVE = 0.12  # Å a step
STIFFNESS = 25.0  # eV/Å², of a spring
STRONGEST_PULL = 7.0  # eV/Å


@dataclass(frozen=True)
class Springs:
    pairs: Ints  # (S, 2) atoms
    lengths: Floats  # (S,), Å

    def forces(self, positions: Floats) -> Floats:
        spans = np.subtract(*positions[self.pairs.T])
        lengths = np.linalg.norm(spans, axis=1)
        pushes = np.clip(STIFFNESS * (self.lengths - lengths), -STRONGEST_PULL, STRONGEST_PULL)
        forces = np.zeros(positions.shape)
        np.add.at(forces, self.pairs.T, np.multiply.outer([1, -1], spans.T * pushes / lengths).mT)
        return forces


def langevin(
    model: Potential,
    starts: Frames,
    temperatures: Floats,
    steps: Collection[int],
    rng: Generator,
    springs: Springs | None = None,
) -> Iterator[Molecule]:
    """Run the molecules together, at their temperatures in K; yield them after each of `steps`."""
    thermal = np.sqrt(kB * temperatures[starts.owners, None] / MASS)
    positions = starts.positions.copy()
    velocities = thermal * rng.normal(size=positions.shape)
    for step in range(1, max(steps) + 1):
        forces = model.evaluate_packed(starts.numbers, positions, starts.offsets).forces
        if springs is not None:
            forces = forces + springs.forces(positions)
        kicks = np.sqrt(FRICTION * (2 - FRICTION)) * thermal * rng.normal(size=positions.shape)
        velocities = (1 - FRICTION) * velocities + kicks + forces * (TIME_STEP / MASS)
        moves = np.linalg.norm(velocities, axis=1, keepdims=True) * TIME_STEP
        velocities /= np.maximum(moves / LONGEST_MOVE, 1)
        positions = positions + TIME_STEP * velocities
        if step in steps:
            cuts = starts.offsets[1:-1]
            yield from zip(np.split(starts.numbers, cuts), np.split(positions, cuts), strict=True)


def band_images(model: Potential, reaction: Reaction, steps: int) -> list[Molecule]:
    """The inner images of a band between the reaction's ends, converged or not."""
    ends = [Atoms(reaction.numbers, x) for x in (reaction.reactant, reaction.product)]
    try:
        band = neb(*ends, model=model, max_steps=steps, map_atoms=False)
    except InputError:  # the ends clash, or relax to one structure
        return []
    return [(image.numbers, image.positions) for image in band.images[1:-1]]
