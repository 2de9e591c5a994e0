"""Geometries that are never worth a label, because the filter could not tell that it is wrong."""

import numpy as np

from dataset_builder.sampling.seeds import Molecule
from pyccreact.structures.bonds import bond_lengths, distances, fragments
from pyccreact.structures.spin import multiplicity

MIN_CLEARANCE = 0.54  # of a single bond's length
_PARTED = (0.8, 1.5)  # Å beyond a bond's length, at which fragments are counted as separate


def is_sound(molecule: Molecule) -> bool:
    """No clash, and one determinant can leave each separate fragment in its ground state."""
    numbers, positions = molecule
    lengths, bonds = distances(positions), bond_lengths(numbers)
    if not (lengths + 9 * np.eye(len(numbers)) >= MIN_CLEARANCE * bonds).all():
        return False
    for gap in _PARTED:
        totals = {0}
        for piece in fragments(lengths < bonds + gap):
            unpaired = multiplicity(numbers[piece]) - 1
            totals = {total + sign * unpaired for total in totals for sign in (1, -1)}
        if multiplicity(numbers) - 1 not in totals:
            return False
    return True
