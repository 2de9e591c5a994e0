"""Rotational symmetry numbers and chirality, from the geometry and the isotopes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats, Ints
from pyccreact.search.modes import is_linear
from pyccreact.structures.alignment import best_rotation
from pyccreact.structures.bonds import bond_graph

TOLERANCE = 0.1  # Å between an atom and the image of its partner


@dataclass(frozen=True)
class _Shape:
    kinds: Ints  # (N,), one value for each nuclide
    positions: Floats  # (N, 3), centred

    @classmethod
    def of(cls, atoms: Atoms) -> "_Shape":
        kinds = 1000 * atoms.numbers + np.rint(atoms.get_masses()).astype(int)
        return cls(kinds, atoms.positions - atoms.positions.mean(axis=0))

    def mirrored(self) -> "_Shape":
        return _Shape(self.kinds, -self.positions)


def symmetry_number(atoms: Atoms) -> int:
    """How many permutations of like nuclei a rigid rotation can bring about."""
    shape = _Shape.of(atoms)
    fits = dict(_superpositions(shape, shape))
    group = sorted(fits, key=fits.__getitem__)
    # At the edge of the tolerance the fits need not form a group, so the worst ones go.
    while not _is_closed(group):
        group.pop()
    return len(group)


def is_chiral(atoms: Atoms) -> bool:
    """Whether this conformer differs from its mirror image."""
    shape = _Shape.of(atoms)
    return not any(_superpositions(shape, shape.mirrored()))


def congruent(first: Atoms, second: Atoms) -> bool:
    """Whether two structures are the same or mirror images, whatever the order of their atoms."""
    one, other = _Shape.of(first), _Shape.of(second)
    if sorted(one.kinds) != sorted(other.kinds):
        return False
    return any(_superpositions(one, other)) or any(_superpositions(one, other.mirrored()))


def same_isotopomer(first: Atoms, second: Atoms) -> bool:
    """Whether two forms of one molecule have their isotopes at equivalent places."""

    def surroundings(atoms: Atoms) -> list[int]:
        bonds, labels = bond_graph(atoms.numbers, atoms.positions), _Shape.of(atoms).kinds
        for _ in atoms:
            shells = zip(labels.tolist(), bonds, strict=True)
            labels = np.array([hash((own, *sorted(labels[row].tolist()))) for own, row in shells])
        return sorted(labels.tolist())

    return surroundings(first) == surroundings(second)


def _is_closed(group: list[tuple[int, ...]]) -> bool:
    members, table = set(group), np.array(group)
    return all(tuple(row) in members for element in table for row in element[table].tolist())


def _superpositions(moving: _Shape, target: _Shape) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each pairing of atoms that a rotation realises, with its worst distance in Å."""
    unlike = np.where(moving.kinds[:, None] == target.kinds, 0, np.inf)
    for anchors, images in _anchor_pairings(moving, target):
        turned = moving.positions @ _rotation(moving.positions[anchors], target.positions[images])
        gaps = np.linalg.norm(turned[:, None] - target.positions, axis=2) + unlike
        pairing = gaps.argmin(axis=1)
        if len(set(pairing.tolist())) == len(pairing):
            partners = target.positions[pairing]
            fitted = moving.positions @ best_rotation(moving.positions, partners)
            if (worst := np.linalg.norm(fitted - partners, axis=1).max()) < TOLERANCE:
                yield tuple(pairing.tolist()), float(worst)


def _anchor_pairings(moving: _Shape, target: _Shape) -> Iterator[tuple[list[int], list[int]]]:
    """The atoms that fix an orientation (two, or one on a line), and where they could go."""
    radii, target_radii = (np.linalg.norm(s.positions, axis=1) for s in (moving, target))

    def images(atom: int) -> list[int]:
        near = np.abs(target_radii - radii[atom]) < TOLERANCE
        return list(np.flatnonzero(near & (target.kinds == moving.kinds[atom])).tolist())

    first = int(radii.argmax())
    if is_linear(moving.positions):
        yield from (([first], [image]) for image in images(first))
        return
    areas = np.linalg.norm(np.cross(moving.positions, moving.positions[first]), axis=1)
    second = int(areas.argmax())
    span = np.linalg.norm(moving.positions[first] - moving.positions[second])
    for one in images(first):
        spans = np.linalg.norm(target.positions - target.positions[one], axis=1)
        for other in images(second):
            if abs(spans[other] - span) < 2 * TOLERANCE:
                yield [first, second], [one, other]


def _rotation(vectors: Floats, images: Floats) -> Floats:
    """The rotation about the origin that best takes some vectors to their images."""
    return best_rotation(np.vstack([vectors, -vectors]), np.vstack([images, -images]))
