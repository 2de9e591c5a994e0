"""Fragments near the cutoff from each other, trained towards the sum of their separate labels.

xTB's SCF fails on two distant radicals, and without such data the network's normalisation
magnifies a faint neighbour into wells and bumps of several tenths of an eV.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from dataset_builder.sampling import moves
from pyccreact.training.frames import Frames

GAPS = (2.3, 4.7)  # Å beyond the length of a bond
MAX_GUEST = 5  # atoms


def draw_gap(rng: Generator) -> float:
    return float(rng.uniform(*GAPS))


def far_pairs(large: Frames, light: Frames, anchors: Frames, count: int, rng: Generator) -> Frames:
    """An atom beside an atom, an anchor or a molecule; or two radicals."""
    atoms = anchors.select(anchors.sizes == 1)
    hydrogen = atoms.select(atoms.numbers == 1)
    bound = anchors.select(
        np.maximum.reduceat(np.abs(anchors.forces).max(1), anchors.offsets[:-1]) < 10
    )
    odd = np.add.reduceat(light.numbers, light.offsets[:-1]) % 2 == 1
    radicals, guests = light.select(odd), light.select(odd & (light.sizes <= MAX_GUEST))
    kinds = [
        (atoms, atoms),
        (bound, atoms),
        (light, hydrogen),
        (large, hydrogen),
        (radicals, guests),
    ]
    odds = [0.15, 0.15, 0.35, 0.15, 0.2]
    drawn = [kinds[kind] for kind in rng.choice(len(kinds), count, p=odds)]
    return Frames.join([_pair(hosts, guests, rng) for hosts, guests in drawn])


def _pair(hosts: Frames, guests: Frames, rng: Generator) -> Frames:
    both = Frames.join([pool.select(rng.integers(len(pool), size=1)) for pool in (hosts, guests)])
    host, (numbers, positions) = both.molecule(0), both.molecule(1)
    guest = numbers, positions - positions[0] + rng.permutation(host[1])[0]
    _, positions = moves.parted(host, guest, draw_gap(rng), rng.normal(size=3))
    sizes, energies = both.sizes.sum(keepdims=True), both.energies.sum(keepdims=True)
    return replace(both, positions=positions, sizes=sizes, energies=energies)
