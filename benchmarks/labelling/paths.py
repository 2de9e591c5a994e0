"""One-dimensional paths through Coulson-Fischer points. Lengths are in Å and angles in degrees."""

import numpy as np
from ase import Atoms
from ase.build import molecule


def stretched(name: str, fixed: int, moved: int, length: float) -> Atoms:
    atoms = molecule(name)
    atoms.set_distance(fixed, moved, length, fix=0)
    return atoms


def twisted_ethylene(angle: float) -> Atoms:
    """With C=C at 1.30 Å, since at equilibrium the planar molecule is already broken."""
    turn, half = np.radians(angle), 0.65
    ends = [(1.0, 0.0, half + 0.57), (np.cos(turn), np.sin(turn), -half - 0.57)]
    hydrogens = [[side * x, side * y, z] for x, y, z in ends for side in (0.92, -0.92)]
    return Atoms("C2H4", [[0, 0, half], [0, 0, -half], *hydrogens])


PATHS = {
    "H-H": lambda length: stretched("H2", 0, 1, length),
    "O-H": lambda length: stretched("H2O", 0, 1, length),
    "C-H": lambda length: stretched("CH4", 0, 1, length),
    "C=O": lambda length: stretched("H2CO", 1, 0, length),
    "C=C": twisted_ethylene,
    "N=O": lambda length: stretched("NO", 0, 1, length),
    "N#N": lambda length: stretched("N2", 0, 1, length),
}
