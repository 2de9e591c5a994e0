"""Recognising coordinates in bohr that claim to be in Å."""

from collections.abc import Sequence

import numpy as np
from ase import Atoms
from ase.data import covalent_radii

from pyccreact.structures.formats.fields import BOHR

# Lengths are relative to the sum of covalent radii. Even N2 in bohr is at 1.46.
_BONDED_BELOW = 1.35
_ORDINARY = np.array([(0.74, 1.15), (0.92, 1.10), (1.10, 1.30)])  # by the bond's hydrogens
_SAMPLED_ATOMS = 64


def evidently_bohr(frames: Sequence[Atoms], *, format_fixes_unit: bool) -> bool:
    """Whether no frame has a bond when read in Å, while each is an ordinary molecule in bohr.

    A dissociation scan keeps other bonds, or has frames that fit neither unit. One distance
    proves nothing, and against a format that fixes the unit it takes two heavy atoms.
    """
    for atoms in frames:
        small = format_fixes_unit and (len(atoms) < 4 or np.count_nonzero(atoms.numbers > 1) < 2)
        if len(atoms) < 3 or small or not _fits_only_bohr(atoms):
            return False
    return True


def _fits_only_bohr(atoms: Atoms) -> bool:
    radii, hydrogen = covalent_radii[atoms.numbers], (atoms.numbers == 1).astype(int)
    sample = range(0, len(atoms), -(-len(atoms) // _SAMPLED_ATOMS))
    ordinary = 0
    for index in sample:
        with np.errstate(over="ignore"):
            lengths = np.linalg.norm(atoms.positions - atoms.positions[index], axis=1)
        lengths /= radii + radii[index]
        lengths[index] = np.inf
        if lengths.min() < _BONDED_BELOW:
            return False
        shortest, longest = _ORDINARY[hydrogen + hydrogen[index]].T / BOHR
        ordinary += bool(((shortest < lengths) & (lengths < longest)).any())
    return 2 * ordinary > len(sample)
