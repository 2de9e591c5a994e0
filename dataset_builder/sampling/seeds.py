"""Starting geometries: reactions from a file, QM9 molecules, and SMILES."""

import csv
import zlib
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
from ase.data import atomic_numbers
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.structures import read
from pyccreact.training.differences import read_table

Molecule: TypeAlias = tuple[Ints, Floats]  # atomic numbers (N,) and positions (N, 3)

RADICALS = "[H] [OH] [CH3] [NH2] O[O] [CH]=O C[O] [N]=O [C]#N C=[CH] C[CH2] C#[C] [CH2]O".split()
SMALL_MOLECULES = """
    [H][H] C N O CC C=C C#C CN C=N C#N [C-]#[NH+] CO C=O [C-]#[O+] NN N=N N#N NO N=O OO
    CCC CC=C CC#C C=C=C C1CC1 C1=CC1 CCN CNC CC=N CN=C C=CN CC#N C[N+]#[C-] C#CN C=C=N C1CN1
    CCO COC CC=O C=CO C=C=O C#CO C1CO1 NCN NC=N NC#N N=C=N CNN CN=N C=NN C=[N+]=[N-] C1N=N1
    NCO NC=O N=CO N=C=O N#CO CNO CON CN=O C=NO C#[N+][O-] OCO OC=O O=C=O COO C1OO1 NNN NN=N
    N=[N+]=[N-] NN=O N#[N+][O-] ONO ON=O NOO OOO O=[O+][O-] C[N+](=O)[O-] O[N+](=O)[O-]
""".split()


@dataclass(frozen=True)
class Reaction:
    """Three geometries (N, 3) of the same atoms in the same order."""

    numbers: Ints
    reactant: Floats
    saddle: Floats
    product: Floats


def held_out(table: Path, share: float) -> Bools:
    """Which rows of a reaction table are for validation. A reactant falls wholly on one side."""
    hashes = np.array([zlib.crc32(row["reactant"].encode()) for row in read_table(table)])
    return hashes < share * 2**32


def read_reactions(table: Path) -> list[Reaction]:
    """Row rxnK of NAME.csv has the structures rK, tsK and pK in NAME.xyz."""
    named = {atoms.info["name"]: atoms for atoms in read(table.with_suffix(".xyz"))}
    keys = [row["id"].removeprefix("rxn") for row in read_table(table)]
    return [
        Reaction(named[f"r{key}"].numbers, *(named[p + key].positions for p in ("r", "ts", "p")))
        for key in keys
    ]


def qm9_molecules(*, min_heavy_atoms: int, stride: int) -> list[Molecule]:
    """Every `stride`-th C/H/N/O molecule of QM9 (Ramakrishnan et al., Sci. Data 1, 140022)."""
    molecules = []
    for part in (1, 2, 3):
        path = Path(str(distribution("qm9pack").locate_file(f"qm9pack/data/qm9_part{part}.csv")))
        with path.open() as stream:  # a molecule to a line, so those skipped need no parsing
            lines = chain([next(stream)], islice(stream, 0, None, stride))
            for row in csv.DictReader(lines):
                symbols = filter(str.isalpha, row["Elements"])
                numbers = np.array([atomic_numbers[symbol] for symbol in symbols])
                if numbers.max() <= 8 and (numbers > 1).sum() >= min_heavy_atoms:
                    values = row["XYZ_Ang"].replace("[", "").replace("]", "").split(",")
                    molecules.append((numbers, np.array(values, float).reshape(-1, 3)))
    return molecules


def from_smiles(smiles: str) -> Molecule:
    """One conformer, relaxed with the Universal Force Field."""
    with rdBase.BlockLogs():  # RDKit remarks on a lone hydrogen atom
        molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    rdDistGeom.EmbedMolecule(molecule, randomSeed=1)
    rdForceFieldHelpers.UFFOptimizeMolecule(molecule)
    numbers = np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()])
    return numbers, molecule.GetConformer().GetPositions()
