"""Starting geometries: reactions from a file, QM9 molecules, and SMILES."""

import csv
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import chain, compress, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
from ase.data import atomic_numbers
from rdkit import Chem, RDConfig, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.potential.config import ELEMENTS
from pyccreact.structures import read
from pyccreact.training.differences import read_table

Molecule: TypeAlias = tuple[Ints, Floats]  # atomic numbers (N,) and positions (N, 3)

QM9_STRIDE = 10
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


def _qm9_rows(stride: int) -> Iterator[dict[str, str]]:
    """Every `stride`-th row of QM9 (Ramakrishnan et al., Sci. Data 1, 140022)."""
    for part in (1, 2, 3):
        path = Path(str(distribution("qm9pack").locate_file(f"qm9pack/data/qm9_part{part}.csv")))
        with path.open() as stream:  # a molecule to a line, so those skipped need no parsing
            yield from csv.DictReader(chain([next(stream)], islice(stream, 0, None, stride)))


def qm9_molecules(*, min_heavy_atoms: int, stride: int) -> list[Molecule]:
    """The C/H/N/O molecules among every `stride`-th of QM9."""
    molecules = []
    for row in _qm9_rows(stride):
        symbols = filter(str.isalpha, row["Elements"])
        numbers = np.array([atomic_numbers[symbol] for symbol in symbols])
        if numbers.max() <= 8 and (numbers > 1).sum() >= min_heavy_atoms:
            values = row["XYZ_Ang"].replace("[", "").replace("]", "").split(",")
            molecules.append((numbers, np.array(values, float).reshape(-1, 3)))
    return molecules


def catalogue(table: Path, validation_share: float) -> list[str]:
    """SMILES of neutral closed shells: the small molecules, and the ends of the training reactions.

    From eight heavy atoms on, which is beyond RDB7, also a tenth of QM9 and RDKit's NCI compounds.
    """
    rows = compress(read_table(table), ~held_out(table, validation_share))
    ends = [s for row in rows for end in ("reactant", "psmi") for s in row.get(end, "").split(".")]
    compounds = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().split()[::2]
    larger = [row["SMILES"] for row in _qm9_rows(QM9_STRIDE)] + compounds
    with rdBase.BlockLogs():
        found = [_closed_shell(smiles, 0) for smiles in SMALL_MOLECULES + ends]
        found += [_closed_shell(smiles, 8) for smiles in larger]
    return [*dict.fromkeys(filter(None, found))]


def _closed_shell(smiles: str, min_heavy_atoms: int) -> str | None:
    """The canonical SMILES, if it is that of one such C/H/N/O molecule."""
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None or "." in smiles or Chem.GetFormalCharge(molecule):
        return None
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
    foreign = any(
        atom.GetAtomicNum() not in ELEMENTS or atom.GetNumRadicalElectrons()
        for atom in molecule.GetAtoms()
    )
    wanted = not foreign and molecule.GetNumHeavyAtoms() >= min_heavy_atoms
    return str(Chem.MolToSmiles(molecule)) if wanted else None


def from_smiles(smiles: str) -> Molecule:
    """One conformer, relaxed with the Universal Force Field."""
    with rdBase.BlockLogs():  # RDKit remarks on a lone hydrogen atom
        molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    rdDistGeom.EmbedMolecule(molecule, randomSeed=1)
    rdForceFieldHelpers.UFFOptimizeMolecule(molecule)
    return geometry_of(molecule)


def geometry_of(molecule: Chem.Mol) -> Molecule:
    numbers = np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()])
    return numbers, molecule.GetConformer().GetPositions()
