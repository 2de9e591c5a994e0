"""Which atom of a product is which atom of the reactant.

A mapping is an index array: atom i of the reactant is atom mapping[i] of the product. Both must
already list the same `kinds` in the same order, which `element_order` arranges. Kinds are atomic
numbers, or `nuclides.kinds_of` where isotopes are to be told apart.
"""

from itertools import combinations, islice, permutations

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.structures.bonds import bond_graph, bond_lengths, distances
from pyccreact.structures.matching import SkeletonMatcher
from pyccreact.structures.nuclides import elements

_MAX_TWINS = 2
_MAX_ORDERS = 24  # of one group of interchangeable hydrogens


def element_order(wanted: Ints, given: Ints) -> Ints:
    """The order that turns `given` into `wanted`, keeping atoms of one element in sequence."""
    order = np.empty(len(wanted), dtype=np.int64)
    order[np.argsort(wanted, kind="stable")] = np.argsort(given, kind="stable")
    return order


def isomorphism(kinds: Ints, first: Bools, second: Bools) -> Ints | None:
    """A mapping that changes no bond, or None if the two graphs are different molecules."""
    if np.array_equal(first, second):
        return np.arange(len(kinds))
    for pairing in islice(SkeletonMatcher(kinds, first, second).within(0), 8):
        mapping = _with_hydrogens(kinds, first, second, pairing)
        if np.array_equal(first, second[np.ix_(mapping, mapping)]):
            return mapping
    return None


def change_label(kinds: Ints, before: Bools, after: Bools) -> tuple[int, ...]:
    """A label that two changes of bonds share if they differ only by interchangeable atoms."""
    edges = before + 2 * after
    neighbours = [[(int(row[j]), j) for j in np.flatnonzero(row).tolist()] for row in edges]
    colours = kinds.tolist()
    for _ in range(4):
        colours = [
            hash((colour, *sorted((edge, colours[j]) for edge, j in around)))
            for colour, around in zip(colours, neighbours, strict=True)
        ]
    return tuple(sorted(colours))


def _with_hydrogens(kinds: Ints, first: Bools, second: Bools, pairing: Ints) -> Ints:
    """Extend a pairing of heavy atoms. Hydrogens keep their neighbours where they can."""
    heavy = np.flatnonzero(elements(kinds) != 1)
    mapping = np.full(len(kinds), -1)
    mapping[heavy] = heavy[pairing]
    free = np.flatnonzero(elements(kinds) == 1).tolist()
    for atom in free.copy():
        done = mapping >= 0
        for partner in free:
            alike = kinds[atom] == kinds[partner] and first[atom].sum() == second[partner].sum()
            if alike and np.array_equal(first[atom, done], second[partner, mapping[done]]):
                mapping[atom] = partner
                free.remove(partner)
                break
    mapping[mapping < 0] = np.array(free, dtype=int)[element_order(kinds[mapping < 0], kinds[free])]
    return mapping


class AtomMapper:
    """Ranks mappings between two geometries (N, 3): by bonds changed, then by distortion."""

    def __init__(self, kinds: Ints, reactant: Floats, product: Floats) -> None:
        numbers = elements(kinds)
        self._kinds, self._hydrogen = kinds, numbers == 1
        self._positions = reactant, product
        self._bonds = bond_graph(numbers, reactant), bond_graph(numbers, product)
        scale = np.maximum(bond_lengths(numbers), 1.0)
        self._closeness = [np.exp(1 - distances(x) / scale) for x in self._positions]
        self._corners = np.array(
            [
                (centre, *three)
                for centre, row in enumerate(self._bonds[0])
                for three in combinations(np.flatnonzero(row), 3)
            ],
            dtype=np.int64,
        ).reshape(-1, 4)
        self._volumes = self._corner_volumes(reactant)

    def best(self) -> list[Ints]:
        """One mapping for each mechanism that changes fewest bonds, least distorted first."""
        pairings = SkeletonMatcher(self._kinds, *self._bonds).best()
        rough = [_with_hydrogens(self._kinds, *self._bonds, pairing) for pairing in pairings]
        rough.sort(key=lambda mapping: self._strain(mapping, ~self._hydrogen))
        groups: dict[tuple[int, ...], list[Ints]] = {}
        for mapping in rough:
            groups.setdefault(self.mechanism(mapping), []).append(mapping)
        tidy = [min(map(self.tidied, group[:4]), key=self._rank) for group in groups.values()]
        fewest = min(map(self.changes, tidy))
        return sorted((m for m in tidy if self.changes(m) == fewest), key=self._rank)

    def changes(self, mapping: Ints) -> int:
        """The number of bonds made or broken."""
        return int((self._bonds[0] != self._product_bonds(mapping)).sum()) // 2

    def mechanism(self, mapping: Ints) -> tuple[int, ...]:
        """A label that mappings share if they differ only by interchangeable atoms."""
        return change_label(self._kinds, self._bonds[0], self._product_bonds(mapping))

    def tidied(self, mapping: Ints) -> Ints:
        """The mapping with its hydrogens dealt out again, for less distortion."""
        rank = self._rank(mapping)
        while True:
            before = rank
            for group in self._hydrogen_groups(mapping):
                for order in islice(permutations(mapping[group]), 1, _MAX_ORDERS):
                    trial = mapping.copy()
                    trial[group] = order
                    if (trial_rank := self._rank(trial)) < (rank[0], rank[1] - 1e-6):
                        mapping, rank = trial, trial_rank
            if rank == before:
                return mapping

    def twins(self, mapping: Ints) -> list[Ints]:
        """The same bond changes, with the two hydrogens of one CH2 or NH2 exchanged.

        Either the other one leaves or arrives, or a group that is flat at one end turns the other
        way, as in a conrotatory and a disrotatory ring opening.
        """
        bonds = self._bonds[0], self._product_bonds(mapping)
        moving = (bonds[0] != bonds[1]).any(axis=0)
        leaving = [row for row in np.vstack(bonds) & self._hydrogen if moving[row].sum() == 1]
        flat = np.minimum(bonds[0].sum(axis=1), bonds[1].sum(axis=1)) == 3
        turning = [row for row in bonds[0][moving & flat] & self._hydrogen if not moving[row].any()]
        found = []
        for rows, most in ((leaving, _MAX_TWINS), (turning, 1)):
            for row in [row for row in rows if self._is_pair(row)][:most]:
                found.append(mapping.copy())
                found[-1][row] = mapping[row][::-1]
        return found

    def _is_pair(self, atoms: Bools) -> bool:
        kinds = self._kinds[atoms]
        return len(kinds) == 2 and bool(kinds[0] == kinds[1])

    def _hydrogen_groups(self, mapping: Ints) -> list[list[int]]:
        """The hydrogens on one atom at either end, and all those that change partner."""
        first, second = self._bonds[0], self._product_bonds(mapping)
        rows = np.vstack([first, second, (first != second).any(axis=0)]) & self._hydrogen
        rows = np.vstack([rows & (self._kinds == kind) for kind in np.unique(self._kinds)])
        groups = {tuple(np.flatnonzero(row).tolist()) for row in rows[rows.sum(axis=1) > 1]}
        return [list(group) for group in sorted(groups)]

    def _rank(self, mapping: Ints) -> tuple[int, float]:
        """Distortion is the change in short distances, plus corners that turn inside out."""
        kept = self._product_bonds(mapping)[self._corners[:, :1], self._corners[:, 1:]].all(axis=1)
        turned = self._volumes * self._corner_volumes(self._positions[1][mapping])
        inversions = float(np.maximum(-turned[kept], 0).sum())
        return self.changes(mapping), self._strain(mapping, slice(None)) + inversions

    def _strain(self, mapping: Ints, atoms: Bools | slice) -> float:
        change = self._closeness[0] - self._closeness[1][mapping][:, mapping]
        return float(np.square(change[atoms][:, atoms]).sum())

    def _product_bonds(self, mapping: Ints) -> Bools:
        return np.asarray(self._bonds[1][mapping][:, mapping])

    def _corner_volumes(self, positions: Floats) -> Floats:
        arms = positions[self._corners[:, 1:]] - positions[self._corners[:, :1]]
        return np.asarray(np.linalg.det(arms / np.linalg.norm(arms, axis=2, keepdims=True)))
