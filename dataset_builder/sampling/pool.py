"""The seeds of a campaign: molecules and reactions, each with the name of its source."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from ase import Atoms
from rdkit import Chem, rdBase

from dataset_builder.sampling import seeds
from dataset_builder.sampling.seeds import Molecule
from pyccreact.arrays import Floats, Ints
from pyccreact.errors import InputError
from pyccreact.structures import validate
from pyccreact.structures.alignment import placed_ends, spread_apart
from pyccreact.structures.bonds import bond_graph, bond_list, fragments
from pyccreact.structures.mapping import AtomMapper, element_order
from pyccreact.training.differences import read_differences, read_table

MAX_ATOMS = 100


@dataclass(frozen=True, eq=False)
class Seed:
    """A molecule, or a reaction's reactant. All geometries (N, 3) have the atoms in one order."""

    origin: str
    numbers: Ints
    positions: Floats
    product: Floats | None = None
    saddle: Floats | None = None

    @property
    def molecule(self) -> Molecule:
        return self.numbers, self.positions

    def matches(self, names: Collection[str]) -> bool:
        """Whether either end is one of these `species`."""
        ends = [self.positions] if self.product is None else [self.positions, self.product]
        return any(species((self.numbers, end)) in names for end in ends)


@dataclass(frozen=True)
class Size:
    """Limits on a structure's atoms."""

    min_heavy: int
    max_heavy: int
    max_atoms: int

    def allows(self, numbers: Ints) -> bool:
        heavy = len(numbers) - numbers.tolist().count(1)
        return self.min_heavy <= heavy <= self.max_heavy and len(numbers) <= self.max_atoms


@dataclass(frozen=True)
class Pool:
    molecules: Sequence[Seed] = ()
    reactions: Sequence[Seed] = ()
    radicals: Sequence[Seed] = ()

    def without(self, names: Collection[str]) -> Self:
        """The seeds that match none of these `species`."""
        if not names:
            return self
        molecules = [seed for seed in self.molecules if not seed.matches(names)]
        reactions = [seed for seed in self.reactions if not seed.matches(names)]
        return replace(self, molecules=molecules, reactions=reactions)


def species(*molecules: Molecule) -> str:
    """One name for all geometries, and orders of the atoms, that have the same bond graph."""
    whole = Chem.RWMol()
    for numbers, positions in molecules:
        first = whole.GetNumAtoms()
        for number in numbers.tolist():
            atom = Chem.Atom(number)
            atom.SetNoImplicit(True)
            whole.AddAtom(atom)
        for i, j in bond_list(bond_graph(numbers, positions)):
            whole.AddBond(first + i, first + j, Chem.BondType.SINGLE)
    return ".".join(sorted(Chem.MolToSmiles(whole).split(".")))


def pieces_of(molecule: Molecule) -> list[Molecule]:
    """The separate molecules in a structure."""
    numbers, positions = molecule
    return [(numbers[piece], positions[piece]) for piece in fragments(bond_graph(*molecule))]


def reactants_in(table: Path) -> set[str]:
    """The `species` on the negative side of each row of a table of energy differences."""
    rows = read_differences(table)
    terms = np.split(np.arange(len(rows.frames)), np.cumsum(rows.lengths)[:-1])
    counts = np.maximum(-rows.coefficients, 0).round().astype(int)
    return {species(*map(rows.frames.molecule, row.repeat(counts[row]).tolist())) for row in terms}


def smiles_seed(smiles: str) -> Seed:
    """A molecule such as `CO`, or a reaction such as `CO.[H]>>C[O].[H][H]`."""
    first, arrow, second = smiles.partition(">>")
    numbers, positions = _embedded(first, smiles)
    if not arrow:
        return Seed(smiles, numbers, positions)
    others, product = _embedded(second, smiles)
    if sorted(numbers) != sorted(others):
        raise InputError(f"the two sides of {smiles!r} have different atoms")
    product = product[element_order(numbers, others)]
    product = product[AtomMapper(numbers, positions, product).best()[0]]
    return Seed(smiles, numbers, *placed_ends(numbers, positions, product))


def file_seeds(table: Path) -> list[Seed]:
    """The reactions of a table; see `seeds.read_reactions`."""
    try:
        rows = zip(read_table(table), seeds.read_reactions(table), strict=True)
    except KeyError as error:
        raise InputError(f"the reactions of {table} lack the column or structure {error}") from None
    found = []
    for row, each in rows:
        origin = f"{table.stem}:{row['id']}"
        validate(Atoms(each.numbers, each.saddle[: len(each.numbers)]), name=origin)
        if not each.reactant.shape == each.saddle.shape == each.product.shape:
            raise InputError(f"the three structures of {origin} have different atoms")
        found.append(Seed(origin, each.numbers, each.reactant, each.product, each.saddle))
    return found


def qm9_seeds(stride: int) -> Iterable[Seed]:
    """Every `stride`-th molecule of QM9, numbered in turn."""
    for place, molecule in enumerate(seeds.qm9_molecules(min_heavy_atoms=1, stride=stride)):
        yield Seed(f"qm9:sample{place}", *molecule)


def _embedded(side: str, smiles: str) -> Molecule:
    """The molecules of one side, well apart."""
    parts = []
    for text in map(str.strip, side.split(".")):
        with rdBase.BlockLogs():
            parsed = Chem.MolFromSmiles(text)
            if parsed is None or len(text.split()) != 1:
                raise InputError(f"{smiles!r} is not valid SMILES")
            if Chem.GetFormalCharge(parsed):
                raise InputError(f"{smiles!r} is charged, but only neutral molecules are labelled")
            if Chem.AddHs(parsed).GetNumAtoms() > MAX_ATOMS:
                raise InputError(f"{smiles!r:.60} has more than {MAX_ATOMS} atoms")
            try:
                parts.append(seeds.from_smiles(text))
            except ValueError:
                raise InputError(f"RDKit finds no geometry for {smiles!r}") from None
        validate(Atoms(*parts[-1]), name=repr(smiles))
    numbers, positions = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    pieces = np.split(np.arange(len(numbers)), np.cumsum([len(z) for z, _ in parts])[:-1])
    return numbers, spread_apart(positions, [*pieces], gap=3.0)
