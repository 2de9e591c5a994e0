"""Bond graphs: which atoms are joined, what a reaction changes, and how to say so."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from ase.data import chemical_symbols, covalent_radii

from pyccreact.arrays import Bools, Floats, Ints

Bond: TypeAlias = tuple[int, int]

BOND_SLACK = 0.4  # Å beyond the sum of two covalent radii
DIAGONAL_SLACK = 0.18  # the same across a four-membered ring, whose corners are close anyway


def distances(positions: Floats) -> Floats:
    """All distances (..., N, N) between positions (..., N, 3)."""
    vectors = positions[..., None, :, :] - positions[..., :, None, :]
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", vectors, vectors)))


def bond_lengths(numbers: Ints) -> Floats:
    """The length (N, N) in Å that a single bond between each two atoms would have."""
    radii = covalent_radii[numbers]
    return np.asarray(radii[:, None] + radii)


def bond_graph(numbers: Ints, positions: Floats) -> Bools:
    """The symmetric (N, N) matrix of bonded pairs. Bond orders are not told apart."""
    excess = distances(positions) - bond_lengths(numbers)
    bonds = excess < BOND_SLACK
    np.fill_diagonal(bonds, False)
    first, second = np.nonzero(bonds & (excess > DIAGONAL_SLACK))
    bonds[first, second] = (bonds[first] & bonds[second]).sum(axis=1) < 2
    return bonds


def bond_list(bonds: Bools) -> tuple[Bond, ...]:
    """The pairs (i, j) of a bond graph, with i < j."""
    return tuple((i, j) for i, j in np.argwhere(np.triu(bonds)).tolist())


def bond_changes(before: Bools, after: Bools) -> tuple[tuple[Bond, ...], tuple[Bond, ...]]:
    """The bonds made, and the bonds broken."""
    return bond_list(after & ~before), bond_list(before & ~after)


def fragments(bonds: Bools) -> list[Ints]:
    """The atom indices of each connected piece, in the order of their first atoms."""
    unseen = np.ones(len(bonds), dtype=bool)
    pieces: list[Ints] = []
    while unseen.any():
        members = front = np.flatnonzero(unseen)[:1]
        while front.size:
            unseen[front] = False
            front = np.flatnonzero(bonds[front].any(axis=0) & unseen)
            members = np.concatenate([members, front])
        pieces.append(np.sort(members))
    return pieces


def bond_labels(numbers: Ints, bonds: Iterable[Bond]) -> str:
    """Bonds as text, such as "C0-H3, N1-H3"."""
    labels = ["-".join(f"{chemical_symbols[numbers[i]]}{i}" for i in bond) for bond in bonds]
    return ", ".join(labels) or "none"


def condensed_formula(numbers: Ints, bonds: Bools) -> str:
    """A name that tells isomers apart, such as "CH3-CH(OH)-CH3" or "CH2[1]-CH2-O[1] + H2".

    Equal numbers in brackets close a ring.
    """
    pendant = (numbers == 1) & (bonds.sum(axis=1) == 1) & bonds[:, numbers != 1].any(axis=1)
    skeleton = bonds & ~pendant & ~pendant[:, None]
    counts = bonds[:, pendant].sum(axis=1).tolist()
    labels = [
        chemical_symbols[number] + {0: "", 1: "H"}.get(count, f"H{count}")
        for number, count in zip(numbers.tolist(), counts, strict=True)
    ]
    pieces = [piece for piece in fragments(skeleton) if not pendant[piece[0]]]
    names = [_chain(labels, skeleton, piece) for piece in sorted(pieces, key=len, reverse=True)]
    return " + ".join("H2" if name == "H-H" else name for name in names)


def _chain(labels: list[str], skeleton: Bools, piece: Ints) -> str:
    """Write one piece along a depth-first tree, with the shorter branches in parentheses."""
    start = min(piece.tolist(), key=lambda atom: (skeleton[atom].sum(), labels[atom][0]))
    parents: dict[int, int] = {}
    stack = [(start, start)]
    while stack:
        atom, parent = stack.pop()
        if atom not in parents:
            parents[atom] = parent
            stack += [(other, atom) for other in np.flatnonzero(skeleton[atom]).tolist()]
    texts = {atom: labels[atom] for atom in parents}
    closures = [
        (i, j)
        for i, j in bond_list(skeleton)
        if i in parents and i != parents[j] and j != parents[i]
    ]
    for ring, closure in enumerate(closures, start=1):
        for atom in closure:
            texts[atom] += f"[{ring}]"
    for atom in reversed(parents):
        children = [child for child in parents if parents[child] == atom != child]
        if branches := sorted((texts[child] for child in children), key=len):
            texts[atom] += "".join(f"({text})" for text in branches[:-1]) + f"-{branches[-1]}"
    return texts[start]
