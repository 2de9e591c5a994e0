"""From a SMILES to three dimensions, with RDKit."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from ase import Atoms
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolDescriptors

from pyccreact.arrays import Floats
from pyccreact.errors import StructureError
from pyccreact.structures.bonds import distances
from pyccreact.structures.formats import fields

Mol: TypeAlias = Any

MAX_ATOMS = 300
MAX_CONFORMERS = 12
FRAGMENT_GAP = 10.0  # Å, which is past any model's cutoff
_BOND_DOUBT = 0.15  # Å
_FORCE_FIELDS: list[tuple[Any, Any]] = [
    (rdForceFieldHelpers.MMFFHasAllMoleculeParams, rdForceFieldHelpers.MMFFOptimizeMoleculeConfs),
    (rdForceFieldHelpers.UFFHasAllMoleculeParams, rdForceFieldHelpers.UFFOptimizeMoleculeConfs),
]
_CONFORMER_ATOMS = 400  # summed over the conformers tried, so that large molecules get few


def parsed(smiles: str) -> Mol:
    """The molecule with all its hydrogens, in the order of its map numbers."""
    options = Chem.SmilesParserParams()
    options.removeHs = options.sanitize = False
    with rdBase.BlockLogs():
        if (draft := Chem.MolFromSmiles(smiles, options)) is None:
            raise StructureError(f"{fields.shorten(smiles)} is not a valid SMILES")
        if problems := Chem.DetectChemistryProblems(draft):
            raise StructureError(f"the SMILES {fields.shorten(smiles)}: {problems[0].Message()}")
        options.sanitize = True
        molecule = Chem.AddHs(Chem.MolFromSmiles(smiles, options))
    if molecule.GetNumAtoms() > MAX_ATOMS:
        raise StructureError(f"the SMILES has over {MAX_ATOMS} atoms, which is the limit")
    maps = [atom.GetAtomMapNum() for atom in molecule.GetAtoms()]
    if repeated := [number for number, count in Counter(maps).items() if number and count > 1]:
        raise StructureError(f"map number {repeated[0]} is used twice in {fields.shorten(smiles)}")
    order = sorted(range(len(maps)), key=lambda index: maps[index] or np.inf)
    return Chem.RenumberAtoms(molecule, order)


def paired(reactant: Mol, product: Mol) -> tuple[Mol, Mol]:
    """Both ends, with the product's atoms in the reactant's order as far as map numbers tell it."""
    if Counter(map(_nuclide, reactant.GetAtoms())) != Counter(map(_nuclide, product.GetAtoms())):
        first, last = (rdMolDescriptors.CalcMolFormula(m, True) for m in (reactant, product))
        raise StructureError(f"the reaction is not balanced: {first} gives {last}")
    if not any(atom.GetAtomMapNum() for atom in reactant.GetAtoms()):
        return reactant, product  # an order made up here would pass for the caller's mechanism
    free = list(product.GetAtoms())
    order: dict[int, int] = {}
    # An atom without a number keeps its numbered neighbours if it can.
    for key in (_own_number, _neighbours_numbers, _nuclide):
        for atom in reactant.GetAtoms():
            if atom.GetIdx() not in order and (wanted := key(atom)):
                index = next((i for i, other in enumerate(free) if key(other) == wanted), None)
                if index is not None:
                    order[atom.GetIdx()] = free.pop(index).GetIdx()
                elif key is _own_number:
                    raise StructureError(f"the product has no {atom.GetSmarts()} of that number")
    return reactant, Chem.RenumberAtoms(product, [order[index] for index in sorted(order)])


def _nuclide(atom: Any) -> tuple[int, ...]:
    return atom.GetAtomicNum(), atom.GetIsotope()


def _own_number(atom: Any) -> tuple[int, ...]:
    return (*_nuclide(atom), atom.GetAtomMapNum()) if atom.GetAtomMapNum() else ()


def _neighbours_numbers(atom: Any) -> tuple[int, ...]:
    numbers = sorted(filter(None, (other.GetAtomMapNum() for other in atom.GetNeighbors())))
    return (*_nuclide(atom), *numbers) if numbers else ()


def embedded(molecule: Mol) -> Atoms:
    """Each fragment in its best conformer, in a row along x."""
    members: list[tuple[int, ...]] = []
    pieces = Chem.GetMolFrags(molecule, asMols=True, fragsMolAtomMapping=members)
    charges = [Chem.GetFormalCharge(piece) for piece in pieces]
    if any(charges) and not sum(charges):
        raise StructureError("the SMILES holds separate ions, but only neutral molecules are known")
    positions, edge = np.zeros((molecule.GetNumAtoms(), 3)), 0.0
    for piece, indices in zip(pieces, members, strict=True):
        shape = _best_conformer(piece)
        shape[:, 0] += edge - shape[:, 0].min()
        positions[list(indices)], edge = shape, shape[:, 0].max() + FRAGMENT_GAP
    table = Chem.GetPeriodicTable()
    sites = [
        fields.Site(
            number, position, isotope and (table.GetMassForIsotope(number, isotope) or isotope)
        )
        for (number, isotope), position in zip(
            map(_nuclide, molecule.GetAtoms()), positions - positions.mean(axis=0), strict=True
        )
    ]
    return fields.assemble(sites, charge=sum(charges))


def _best_conformer(piece: Mol) -> Floats:
    """The lowest of a few conformers, by the first force field that can be believed.

    MMFF94 mistypes radicals and such molecules as N2 and CO2 without a word, and UFF has its own
    gaps. Distance geometry always gets bond lengths about right, so it is the judge of both.
    """
    if piece.GetNumAtoms() == 1:
        return np.zeros((1, 3))
    radical = any(atom.GetNumRadicalElectrons() for atom in piece.GetAtoms())
    with rdBase.BlockLogs():
        if not _embed(piece, _conformer_count(piece)):
            raise StructureError(
                f"no geometry was found for {fields.shorten(Chem.MolToSmiles(piece))}; check its "
                "stereochemistry, or give the structure as a file"
            )
        drawn = np.asarray(piece.GetConformers()[0].GetPositions())
        bonded = Chem.GetAdjacencyMatrix(piece) > 0
        for covers, relax in _FORCE_FIELDS[radical:]:
            if covers(trial := Chem.Mol(piece)):
                # Rounded, so that the choice between mirror images does not hang on the last bits.
                energies = [round(energy, 3) for _, energy in relax(trial, maxIters=500)]
                best = np.asarray(trial.GetConformers()[int(np.argmin(energies))].GetPositions())
                if np.abs(distances(best) - distances(drawn))[bonded].max() < _BOND_DOUBT:
                    return best
    return drawn


def _conformer_count(piece: Mol) -> int:
    rotors = len(piece.GetSubstructMatches(Chem.MolFromSmarts("[!D1;!$([CH3])]-!@[!D1;!$([CH3])]")))
    wanted = 1 + 4 * (rotors + rdMolDescriptors.CalcNumAliphaticRings(piece))
    return int(min(wanted, MAX_CONFORMERS, _CONFORMER_ATOMS // piece.GetNumAtoms()))


def _embed(piece: Mol, count: int) -> bool:
    """Strained rings defeat ETKDG's torsion preferences, so plain distance geometry follows it."""
    for textbook in (True, False):
        options = rdDistGeom.ETKDGv3()
        options.randomSeed, options.maxIterations, options.useRandomCoords = 1, 30, not textbook
        options.useExpTorsionAnglePrefs = options.useBasicKnowledge = textbook
        if rdDistGeom.EmbedMultipleConfs(piece, count, options):
            return True
    return False
