"""Changes of geometry that need no potential."""

import numpy as np
from ase.units import kB
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from dataset_builder.sampling.seeds import Molecule
from pyccreact.arrays import Floats, Ints
from pyccreact.structures.bonds import bond_graph, bond_lengths, bond_list, distances, fragments


def between(numbers: Ints, start: Floats, end: Floats, fraction: float) -> Floats:
    """The geometry whose short distances best match interpolated ones (stress majorisation)."""
    identity = np.eye(len(numbers))
    wanted = (1 - fraction) * distances(start) + fraction * distances(end) + identity
    weights = (bond_lengths(numbers) / wanted) ** 6 * (1 - identity)
    anchor = 1e-3  # holds loose fragments where they are
    solver = np.linalg.inv(np.diag(weights.sum(1) + anchor) - weights)
    positions = start if fraction < 0.6 else end
    for _ in range(25):
        pulls = weights * wanted / (distances(positions) + identity)
        positions = solver @ ((pulls.sum(1) + anchor)[:, None] * positions - pulls @ positions)
    return positions


def shaken(molecule: Molecule, temperature: float, rng: Generator) -> Molecule:
    """A draw from the Boltzmann distribution of a spring network, at `temperature` in K."""
    numbers, positions = molecule
    size = len(numbers)
    lengths = distances(positions) + np.eye(size)
    excess = np.maximum(lengths - bond_lengths(numbers), -0.2)
    springs = 30 * np.exp(-2.2 * excess)  # eV/Å², near a single bond's at no excess
    units = (positions[:, None] - positions) / lengths[..., None]
    blocks = -np.einsum("ij,ija,ijb->iajb", springs, units, units)
    blocks[range(size), :, range(size)] = -blocks.sum(2)
    hessian = blocks.reshape(3 * size, -1) + 4 * np.eye(3 * size)
    step = np.linalg.solve(np.linalg.cholesky(hessian).T, rng.normal(size=3 * size))
    return numbers, positions + np.sqrt(kB * temperature) * step.reshape(size, 3)


def _random_bond(molecule: Molecule, rng: Generator) -> tuple[int, int, Ints]:
    """A bond, and the atoms that follow its second atom: that atom alone if it is in a ring."""
    bonds = bond_graph(*molecule)
    pairs = bond_list(bonds)
    odds = np.array([1.0 if 1 in molecule[0][list(pair)] else 2.0 for pair in pairs])
    i, j = rng.permutation(pairs[rng.choice(len(pairs), p=odds / odds.sum())]).tolist()
    bonds[i, j] = bonds[j, i] = False
    side = next(piece for piece in fragments(bonds) if j in piece)
    return i, j, np.array([j]) if i in side else side


def stretched(molecule: Molecule, factor: float, rng: Generator) -> Molecule:
    """One bond scaled by `factor`. For a ring bond the change is kept under a half."""
    numbers, positions = molecule[0], molecule[1].copy()
    i, j, side = _random_bond(molecule, rng)
    in_ring = len(side) == 1 and bond_graph(*molecule)[j].sum() > 1
    positions[side] += (min(factor - 1, 0.4) if in_ring else factor - 1) * (
        positions[j] - positions[i]
    )
    return numbers, positions


def twisted(molecule: Molecule, rng: Generator) -> Molecule:
    """One side of a bond turned about it by a random angle."""
    numbers, positions = molecule[0], molecule[1].copy()
    i, j, side = _random_bond(molecule, rng)
    axis = positions[j] - positions[i]
    turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(0, 2 * np.pi))
    positions[side] = positions[j] + turn.apply(positions[side] - positions[j])
    return numbers, positions


def radical(molecule: Molecule, rng: Generator) -> Molecule:
    """The larger fragment of a broken bond, or the molecule if the bond drawn is in a ring."""
    numbers, positions = molecule
    _, j, side = _random_bond(molecule, rng)
    if len(side) == 1 and bond_graph(*molecule)[j].sum() > 1:
        return molecule
    kept = max(side, np.setdiff1d(np.arange(len(numbers)), side), key=len)
    return numbers[kept], positions[kept]


def encounter(first: Molecule, second: Molecule, gap: float, rng: Generator) -> Molecule:
    """The second molecule, turned at random, brought in to `gap` Å beyond a bond's length."""
    direction = rng.normal(size=3)
    guest = Rotation.random(rng=rng).apply(second[1] - second[1][0]) + rng.permutation(first[1])[0]
    return parted(first, (second[0], guest), gap, direction)


def parted(first: Molecule, second: Molecule, gap: float, direction: Floats) -> Molecule:
    """The second of two overlapping molecules slid away, until `gap` Å beyond a bond's length."""
    numbers, size, guest = np.concatenate([first[0], second[0]]), len(first[0]), second[1]
    direction = direction / np.linalg.norm(direction)
    offsets = guest - first[1][:, None]
    along = offsets @ direction
    reach = (bond_lengths(numbers)[:size, size:] + gap) ** 2 - (offsets**2).sum(2) + along**2
    shift = (np.sqrt(reach[reach > 0]) - along[reach > 0]).max()
    return numbers, np.concatenate([first[1], guest + shift * direction])
