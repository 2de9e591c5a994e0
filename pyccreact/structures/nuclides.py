"""Kinds of atom: atomic numbers, made distinct for isotopes."""

import numpy as np
from ase import Atoms
from ase.data import atomic_masses

from pyccreact.arrays import Ints

_STRIDE = 1000


def kinds_of(atoms: Atoms) -> Ints:
    """One label (N,) for each nuclide. That of an element's usual mass is its atomic number."""
    masses = np.rint(atoms.get_masses()).astype(np.int64)
    usual = masses == np.rint(atomic_masses[atoms.numbers])
    return np.asarray(atoms.numbers + _STRIDE * masses * ~usual)


def elements(kinds: Ints) -> Ints:
    """The atomic numbers of these kinds."""
    return kinds % _STRIDE
