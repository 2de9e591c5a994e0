"""Radical chemistry: hydrogen abstraction, addition and homolysis."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from dataset_builder.sampling.bench import Bench, Group
from dataset_builder.sampling.distortions import pulled
from dataset_builder.sampling.pool import Seed
from dataset_builder.sampling.seeds import Molecule
from pyccreact.arrays import Floats, Ints
from pyccreact.structures.bonds import bond_graph, bond_lengths

_VALENCES = {1: 1, 6: 4, 7: 3, 8: 2}
_PAULING = 0.28  # Å by which a bond grows when its order falls by a factor of e
_HOMOLYSIS_SHARE, _ABSTRACTION_SHARE = 0.25, 0.55  # the second, of the encounters


def radical(bench: Bench, host: Seed) -> Iterator[Group]:
    """One point of a radical's attack on the host, or of the host's breaking into radicals."""
    molecule, origin = bench.settled(host), host.origin
    guests = [g for g in bench.radicals if bench.size.allows(np.r_[host.numbers, g.numbers])]
    if bench.size.allows(host.numbers) and bench.rng.uniform() < _HOMOLYSIS_SHARE:
        molecule, held = pulled(bench, molecule, 1.3, 2.6)
    elif guests:
        guest = bench.pick(guests)
        abstract = 1 in host.numbers and bench.rng.uniform() < _ABSTRACTION_SHARE
        attack = abstraction if abstract else addition
        molecule, held = attack(bench, molecule, bench.settled(guest))
        origin = f"{origin}.{guest.origin}"
    else:
        return
    yield (bench.structure(bench.warmed(bench.relaxed(molecule, held, 8), 700), origin),)


def abstraction(bench: Bench, host: Molecule, guest: Molecule) -> tuple[Molecule, list[int]]:
    """X···H···R nearly in line, with bond orders that add up to one; and those three atoms."""
    numbers, positions = host[0], host[1].copy()
    hydrogen = int(bench.rng.choice(np.flatnonzero(numbers == 1)))
    donor = int(np.argsort(np.linalg.norm(positions - positions[hydrogen], axis=1))[1])
    axis, order = positions[hydrogen] - positions[donor], bench.rng.uniform(0.04, 0.96)
    positions[hydrogen] -= _PAULING * np.log(1 - order) * _unit(axis)
    direction = _unit(_unit(axis) + 0.2 * bench.rng.normal(size=3))
    gap = -_PAULING * np.log(order)
    joined, centre = _docked(bench, (numbers, positions), hydrogen, direction, gap, guest)
    return joined, [donor, hydrogen, centre]


def addition(bench: Bench, host: Molecule, guest: Molecule) -> tuple[Molecule, list[int]]:
    """The radical on its way to an atom, unsaturated if there is one; and those two atoms."""
    target = _open_atom(bench, host)
    direction, gap = _open_direction(bench, host, target), bench.rng.uniform(0.1, 1.2)
    joined, centre = _docked(bench, host, target, direction, gap, guest)
    return joined, [target, centre]


def _docked(
    bench: Bench, host: Molecule, target: int, direction: Floats, gap: float, guest: Molecule
) -> tuple[Molecule, int]:
    """The guest's open side turned to the target, at `gap` Å beyond a bond; and its near atom."""
    centre = _open_atom(bench, guest)
    facing = Rotation.align_vectors(-direction, _open_direction(bench, guest, centre))[0]
    turn = Rotation.from_rotvec(direction * bench.rng.uniform(0, 2 * np.pi)) * facing
    numbers, index = np.concatenate([host[0], guest[0]]), len(host[0]) + centre
    site = host[1][target] + (bond_lengths(numbers)[target, index] + gap) * direction
    placed = site + turn.apply(guest[1] - guest[1][centre])
    return (numbers, np.concatenate([host[1], placed])), index


def _open_atom(bench: Bench, molecule: Molecule) -> int:
    """One of the atoms with fewer neighbours than their valence, or else any heavy one."""
    numbers = molecule[0]
    spare: Ints = np.array([_VALENCES[z] for z in numbers.tolist()]) - bond_graph(*molecule).sum(1)
    odds = np.maximum(spare, 0) ** 2 + 1e-3 * (numbers > 1) + 1e-6
    return int(bench.rng.choice(len(numbers), p=odds / odds.sum()))


def _open_direction(bench: Bench, molecule: Molecule, atom: int) -> Floats:
    """Among random directions, the one that comes closest to 109° from all of the atom's bonds."""
    arms = _unit(molecule[1][bond_graph(*molecule)[atom]] - molecule[1][atom])
    trials = _unit(bench.rng.normal(size=(40, 3)))
    return np.asarray(trials[np.square(trials @ arms.T + 1 / 3).sum(axis=1).argmin()])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
