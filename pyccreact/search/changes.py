"""Driving coordinates: the bonds that a growing string is to make and to break."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from ase import Atoms

from pyccreact.arrays import Bools, Ints
from pyccreact.errors import InputError
from pyccreact.search.molecule import check_count
from pyccreact.structures import validate_geometry
from pyccreact.structures.bonds import Bond, bond_changes, bond_graph, bond_labels
from pyccreact.structures.mapping import change_label

MAX_CHANGES = 10_000  # drawn in one call
_MOST_NEIGHBOURS = {1: 1, 6: 4, 7: 3, 8: 2}  # other elements may have four
_PATIENCE = 400  # draws in a row that bring nothing new


@dataclass(frozen=True)
class BondChange:
    """Pairs of atoms (i, j), counted from 0."""

    make: tuple[Bond, ...] = ()
    cleave: tuple[Bond, ...] = ()

    def applied_to(self, bonds: Bools) -> Bools:
        """The bond graph after this change."""
        after = bonds.copy()
        for pairs, bonded in ((self.make, True), (self.cleave, False)):
            for i, j in pairs:
                after[i, j] = after[j, i] = bonded
        return after


def checked_change(atoms: Atoms, make: Iterable[Bond], cleave: Iterable[Bond]) -> BondChange:
    """Refuse pairs that are not atoms of this molecule, or that are as wanted already."""
    bonds = bond_graph(atoms.numbers, atoms.positions)
    change = BondChange(_pairs("make", make, len(atoms)), _pairs("cleave", cleave, len(atoms)))
    if not (change.make or change.cleave):
        raise InputError("a string needs a direction: give at least one bond to make or to cleave")
    if wrong := [pair for pair in change.make if bonds[pair]]:
        raise InputError(f"cannot make {bond_labels(atoms.numbers, wrong)}: bonded already")
    if wrong := [pair for pair in change.cleave if not bonds[pair]]:
        raise InputError(f"cannot cleave {bond_labels(atoms.numbers, wrong)}: not bonded")
    return change


def checked_indices(name: str, indices: Any, sizes: tuple[int, ...], n_atoms: int) -> Ints:
    """Refuse anything but distinct atom indices, as many as one of `sizes`."""
    items = list(indices) if isinstance(indices, Iterable) else []
    valid = all(isinstance(item, Integral) and 0 <= int(item) < n_atoms for item in items)
    if not valid or len(items) not in sizes or len(set(items)) < len(items):
        raise InputError(
            f"{name} must be {' or '.join(map(str, sizes))} different atom indices from 0 to "
            f"{n_atoms - 1}, not {indices!r}"
        )
    return np.array(items, dtype=np.int64)


def _pairs(name: str, pairs: Iterable[Bond], n_atoms: int) -> tuple[Bond, ...]:
    if not isinstance(pairs, Iterable):
        raise InputError(f"{name} must be a list of pairs of atoms, not {pairs!r}")
    rows = [checked_indices(f"each item of {name}", pair, (2,), n_atoms) for pair in pairs]
    return tuple(sorted({(int(row.min()), int(row.max())) for row in rows}))


def random_bond_changes(
    atoms: Atoms, count: int, *, seed: int = 0, max_made: int = 2, max_broken: int = 2
) -> list[BondChange]:
    """Up to `count` changes that respect valence, no two of them alike by symmetry.

    Each size of change is drawn equally often, so the few simple ones come early.
    """
    validate_geometry(atoms)
    check_count("count", count, 0, MAX_CHANGES)
    check_count("seed", seed, 0, 2**64)
    check_count("max_made", max_made, 0, 6)
    check_count("max_broken", max_broken, 0, 6)
    numbers, rng = atoms.numbers, np.random.default_rng(seed)
    before = bond_graph(numbers, atoms.positions)
    found: dict[tuple[int, ...], BondChange] = {}
    misses = 0
    while len(found) < count and misses < _PATIENCE:
        misses += 1
        n_made, n_broken = rng.integers([max_made + 1, max_broken + 1])
        after = _drawn(numbers, before, rng, n_made, n_broken)
        if (after != before).any() and _is_plausible(numbers, before, after):
            label = change_label(numbers, before, after)
            if label not in found:
                found[label], misses = BondChange(*bond_changes(before, after)), 0
    return list(found.values())


def _drawn(
    numbers: Ints, before: Bools, rng: np.random.Generator, n_made: int, n_broken: int
) -> Bools:
    """Break bonds, then join atoms that have room. A loose hydrogen is joined first."""
    most = np.array([_MOST_NEIGHBOURS.get(number, 4) for number in numbers.tolist()])
    after = before.copy()
    for i, j in rng.permutation(np.argwhere(np.triu(before)))[:n_broken]:
        after[i, j] = after[j, i] = False
    for _ in range(n_made):
        degrees = after.sum(axis=1)
        allowed = np.triu(np.outer(degrees < most, degrees < most) & ~before & ~after, 1)
        needy = allowed & ((degrees == 0)[:, None] | (degrees == 0))
        if len(pairs := np.argwhere(needy if needy.any() else allowed)):
            i, j = pairs[rng.integers(len(pairs))]
            after[i, j] = after[j, i] = True
    return after


def _is_plausible(numbers: Ints, before: Bools, after: Bools) -> bool:
    """No atom is left alone, but for a radical's hydrogen; a carbon ends a chain only on N or O."""
    degrees, touched = after.sum(axis=1), (before != after).any(axis=1)
    alone = (degrees == 0) & ((numbers != 1) | (numbers.sum() % 2 == 0))
    bare = (numbers == 6) & (degrees == 1) & ~after[:, numbers > 6].any(axis=1)
    return not (touched & (alone | bare)).any()
