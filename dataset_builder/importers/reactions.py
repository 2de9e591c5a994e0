"""Imported reactions, and the pair of files NAME.csv and NAME.xyz that holds them."""

import csv
import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ase import Atoms
from rdkit import Chem

from pyccreact.errors import InputError
from pyccreact.structures import validate, write

_PREFIXES = ("r", "ts", "p")


@dataclass(frozen=True, kw_only=True)
class Imported:
    """One reaction.

    Attributes:
        key: Its number in the source, as written there.
        points: Reactant, saddle and product, with the same atoms in the same order.
        energies: Their electronic energies in eV.
        rsmi, psmi: SMILES of both ends, with atom i numbered i + 1.
        published: Further columns, in eV.
    """

    key: str
    points: tuple[Atoms, Atoms, Atoms]
    energies: tuple[float, float, float]
    rsmi: str
    psmi: str
    published: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, atoms in zip(("reactant", "saddle", "product"), self.points, strict=True):
            validate(atoms, name=f"the {name}")
            if atoms.numbers.tolist() != self.points[0].numbers.tolist():
                raise ValueError(f"the {name} has other atoms than the reactant")


@dataclass(frozen=True)
class Collection:
    """The reactions of a download, and why any others were left out, by their ids."""

    reactions: list[Imported]
    skipped: dict[str, str]


def plain_smiles(mapped: str) -> str:
    """Canonical SMILES without atom numbers or stereochemistry."""
    molecule = Chem.MolFromSmiles(mapped)
    if molecule is None:
        raise InputError(f"{mapped!r} is not valid SMILES")
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
    return str(Chem.MolToSmiles(molecule, isomericSmiles=False))


def cut_test_set(
    reactions: Sequence[Imported], share: float
) -> tuple[list[Imported], list[Imported]]:
    """Training and test reactions. No reactant is in both, and no test reaction in reverse.

    The hash is not that of `seeds.held_out`, which can still cut validation data from the rest.
    """
    ends = [(plain_smiles(each.rsmi), plain_smiles(each.psmi)) for each in reactions]
    draws = (hashlib.sha256(reactant.encode()).digest()[:4] for reactant, _ in ends)
    tested = [int.from_bytes(draw) < share * 2**32 for draw in draws]
    reverses = {pair[::-1] for pair, test in zip(ends, tested, strict=True) if test}
    cases = list(zip(reactions, ends, tested, strict=True))
    return (
        [each for each, pair, test in cases if not test and pair not in reverses],
        [each for each, _, test in cases if test],
    )


def write_reactions(reactions: Sequence[Imported], table: Path) -> None:
    """Write what `seeds.read_reactions` and `read_differences` read."""
    rows, text = [_row(reaction) for reaction in reactions], io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write(table.with_suffix(".xyz"), _frames(reactions))
    partial = table.with_name(f".{table.name}.partial")
    try:
        partial.write_text(text.getvalue(), encoding="utf-8")
        partial.replace(table)
    except OSError as error:
        raise InputError(f"cannot write {table}: {error.strerror}") from None


def _row(reaction: Imported) -> dict[str, object]:
    key, numbers = reaction.key, reaction.points[0].numbers
    reactant, saddle, product = reaction.energies
    energies = {"reference_eV": saddle - reactant, "reaction_energy_eV": product - reactant}
    return {
        "id": f"rxn{key}",
        "stoichiometry": f"ts{key}:1 r{key}:-1",
        **{name: f"{value:.5f}" for name, value in (energies | reaction.published).items()},
        "n_atoms": len(numbers),
        "n_heavy": int((numbers > 1).sum()),
        "n_products": reaction.psmi.count(".") + 1,
        "reactant": plain_smiles(reaction.rsmi),
        "rsmi": reaction.rsmi,
        "psmi": reaction.psmi,
    }


def _frames(reactions: Sequence[Imported]) -> Iterator[Atoms]:
    for reaction in reactions:
        for prefix, atoms in zip(_PREFIXES, reaction.points, strict=True):
            yield Atoms(atoms.numbers, atoms.positions, info={"name": prefix + reaction.key})
