"""Structures and surfaces that the search tests share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from ase import Atoms
from rdkit import Chem
from rdkit.Chem import AllChem
from scipy.spatial.transform import Rotation
from tblite.ase import TBLite

from pyccreact.search.surface import CalculatorSurface


def xtb():
    """GFN2-xTB: a surface that does not change when the shipped model is retrained."""
    return TBLite(method="GFN2-xTB", verbosity=0, accuracy=0.01)


def from_smiles(smiles: str) -> Atoms:
    """A force-field geometry, with the heavy atoms in the order of the SMILES."""
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(molecule, randomSeed=7)
    AllChem.MMFFOptimizeMolecule(molecule)
    numbers = [atom.GetAtomicNum() for atom in molecule.GetAtoms()]
    return Atoms(numbers, molecule.GetConformer().GetPositions())


def on_axis(symbols: str, *heights: float) -> Atoms:
    return Atoms(symbols, [(0, 0, height) for height in heights])


def hcn() -> Atoms:
    return on_axis("HCN", -1.07, 0, 1.15)


def hnc() -> Atoms:
    return on_axis("HCN", 2.17, 0, 1.17)


def hcn_guess() -> Atoms:
    return Atoms("HCN", [(1.15, 0, 0.3), (0, 0, 0), (0, 0, 1.19)])


def water() -> Atoms:
    return Atoms("OH2", [(0, 0, 0), (0.76, 0, 0.59), (-0.76, 0, 0.59)])


def ammonia(height: float) -> Atoms:
    angles = np.radians([0, 120, 240])
    return Atoms(
        "NH3", [(0, 0, height), *((0.95 * np.cos(a), 0.95 * np.sin(a), 0) for a in angles)]
    )


def ethane(twist: float) -> Atoms:
    """Eclipsed at a twist of 0°, and staggered at 60°."""
    rings = [(-1.16, 0), (1.16, twist)]
    hydrogens = [
        (1.02 * np.cos(angle), 1.02 * np.sin(angle), height)
        for height, offset in rings
        for angle in np.radians(np.array([0, 120, 240]) + offset)
    ]
    return Atoms("C2H6", [(0, 0, -0.765), (0, 0, 0.765), *hydrogens])


def moved(atoms: Atoms, rotation_vector=(0.4, -1.1, 2.0), shift=(3.0, -7.0, 11.0)) -> Atoms:
    copy = atoms.copy()
    copy.positions = Rotation.from_rotvec(rotation_vector).apply(atoms.positions) + shift
    return copy


class Watched(CalculatorSurface):
    """xTB that records the size of each batch, and flags geometries as `outside` says."""

    def __init__(self, atoms: Atoms, outside: Callable[[np.ndarray], bool] = lambda _: False):
        super().__init__(xtb(), atoms)
        self.batches: list[int] = []
        self._outside = outside

    def points(self, numbers, positions, *, rough):
        self.batches.append(len(positions))
        points = super().points(numbers, positions, rough=rough)
        return [
            replace(p, extrapolating=p.extrapolating or bool(self._outside(p.positions)))
            for p in points
        ]
