"""Transition1x (Schreiner et al., Sci. Data 9, 779).

The HDF5 file has a group SPLIT/FORMULA/rxnK for each reaction. Its subgroups `reactant`,
`transition_state` and `product` each hold one geometry, in Å and eV.
"""

from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
from ase import Atoms
from rdkit import Chem, rdBase
from rdkit.Chem import rdDetermineBonds

from dataset_builder.importers.reactions import Collection, Imported
from pyccreact.errors import FileFormatError
from pyccreact.structures import validate
from pyccreact.structures.bonds import bond_graph, bond_list

SPLITS = ("train", "val", "test", "data")  # the last repeats reactions of the others
_POINTS = ("reactant", "transition_state", "product")
_ENERGY = "wB97x_6-31G(d).energy"


def read_transition1x(path: Path, *, split: str | None = None) -> Collection:
    """The ωB97X/6-31G(d) stationary points of every reaction, or of one of the file's splits."""
    collection = Collection([], {})
    try:
        with h5py.File(path, "r") as file:
            groups = {
                name: group
                for side in ([split] if split else SPLITS)
                for formula in file.get(side, {}).values()
                for name, group in formula.items()
            }
            for name in sorted(groups):
                try:
                    collection.reactions.append(_reaction(name, groups[name]))
                except (KeyError, ValueError, IndexError) as error:
                    collection.skipped[name] = str(error)
    except (OSError, AttributeError) as error:
        raise FileFormatError(f"cannot read {path} as Transition1x's HDF5 file: {error}") from None
    if not groups:
        raise FileFormatError(f"{path} has no group {split or 'SPLIT'}/FORMULA/REACTION")
    return collection


def _reaction(name: str, group: h5py.Group) -> Imported:
    if not (key := name.removeprefix("rxn")).isdecimal():
        raise ValueError("its name is not rxn and a number")
    points = [group[point] for point in _POINTS]
    reactant, saddle, product = (Atoms(p["atomic_numbers"][:], p["positions"][0]) for p in points)
    start, top, end = energies = [float(point[_ENERGY][0]) for point in points]
    if not np.isfinite(energies).all():
        raise ValueError("an energy is not finite")
    return Imported(
        key=key,
        points=(reactant, saddle, product),
        energies=(start, top, end),
        rsmi=_perceived_smiles(reactant),
        psmi=_perceived_smiles(product),
    )


def _perceived_smiles(atoms: Atoms) -> str:
    """Numbered SMILES from the geometry; with single bonds only if no Lewis structure fits."""
    validate(atoms)
    skeleton = Chem.RWMol()
    for index, number in enumerate(atoms.numbers.tolist()):
        atom = Chem.Atom(number)
        atom.SetAtomMapNum(index + 1)
        atom.SetNoImplicit(True)
        skeleton.AddAtom(atom)
    for bond in bond_list(bond_graph(atoms.numbers, atoms.positions)):
        skeleton.AddBond(*bond, Chem.BondType.SINGLE)
    with rdBase.BlockLogs():
        with suppress(ValueError, RuntimeError):
            molecule = Chem.Mol(skeleton)
            rdDetermineBonds.DetermineBondOrders(molecule, embedChiral=False, maxIterations=10_000)
            Chem.SanitizeMol(molecule)
            return str(Chem.MolToSmiles(molecule))
        Chem.SanitizeMol(skeleton)
    return str(Chem.MolToSmiles(skeleton))
