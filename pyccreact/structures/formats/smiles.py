"""SMILES and reaction SMILES, as text or in files. RDKit is imported only when one is met."""

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ase import Atoms

from pyccreact.errors import FileFormatError, MissingExtraError, StructureError
from pyccreact.structures.formats.source import Source, plain_name

PREFIX = "smiles:"
_SUFFIXES = (".smi", ".smiles", ".rsmi")
MAX_LENGTH = 10_000  # characters
_LOOKS_LIKE_SMILES = re.compile(r"(?=[CNOcno\[])(?:\[[^\]]+\]|[CNOcno()=#/\\.\d])+")
_HEADER = re.compile(r"(\w+_)?smiles", re.IGNORECASE)


def from_smiles(smiles: str) -> Atoms:
    """A force-field geometry of a SMILES, the same on every call. Relax it before relying on it.

    Atoms are in the order of their map numbers, then as written, with implicit hydrogens last.
    Separate molecules are placed beyond the model's reach of each other.
    """
    if ">" in _checked(smiles):
        raise StructureError(f"{smiles!r} is a reaction; use from_reaction_smiles")
    from pyccreact.structures import embedding

    return embedding.embedded(embedding.parsed(smiles.strip()))


def from_reaction_smiles(smiles: str) -> list[Atoms]:
    """The reactant and the product of "A.B>>C". Map numbers, if any, pair their atoms."""
    parts = _checked(smiles).strip().split(">")
    if len(parts) != 3 or not (parts[0] and parts[2]):
        raise StructureError(f"{smiles!r} is not of the form reactants>>products")
    if parts[1]:
        raise StructureError(
            f"{smiles!r} has an agent between the arrows; write a catalyst on both sides, or "
            "leave it out"
        )
    from pyccreact.structures import embedding

    ends = embedding.paired(embedding.parsed(parts[0]), embedding.parsed(parts[2]))
    return [embedding.embedded(end) for end in ends]


def _checked(smiles: str) -> str:
    if not isinstance(smiles, str):
        raise StructureError(f"expected a SMILES string, not a {type(smiles).__name__}")
    if not smiles.strip():
        raise StructureError("the SMILES is empty")
    if len(smiles) > MAX_LENGTH:
        raise StructureError(f"the SMILES is over the limit of {MAX_LENGTH:,} characters")
    # RDKit would take whatever follows for a name, and so drop atoms without a word.
    if odd := re.search(r"[^!-~]", smiles.strip()):
        raise StructureError(
            f"the SMILES {smiles!r} may not hold {odd[0]!r}; join molecules by '.'"
        )
    if not find_spec("rdkit"):
        raise MissingExtraError("reading SMILES", "RDKit", "smiles")
    return smiles


def structures(smiles: str) -> list[Atoms]:
    """One molecule, or the two ends of a reaction."""
    return from_reaction_smiles(smiles) if ">" in smiles else [from_smiles(smiles)]


def inline(source: str | os.PathLike[str]) -> str | None:
    """The SMILES that stands in place of a file's name, if one does."""
    text = os.fspath(source)
    marked = text[: len(PREFIX)].lower() == PREFIX
    if not (marked or ">>" in text) or os.path.lexists(text):
        return None
    return text[len(PREFIX) :] if marked else text


def holds_smiles(path: Path) -> bool:
    return inline(path) is not None or plain_name(path).suffix.lower() in _SUFFIXES


def refuse_unmarked(path: Path) -> None:
    """A bare SMILES is never guessed at, since CO would be methanol."""
    if not os.path.lexists(path) and _LOOKS_LIKE_SMILES.fullmatch(str(path)):
        raise FileFormatError(
            f"cannot read {path}: there is no such file. For a SMILES, write '{PREFIX}{path}'"
        )


def read_smiles(source: Source) -> Iterator[Atoms]:
    """One SMILES on each line, then an optional name. A reaction gives two frames."""
    for row in range(len(source.lines)):
        with source.at(row) as line:
            smiles, *name = re.split(r"[\s,;]+", line.strip(), maxsplit=1)
            if not smiles or smiles[0] == "#" or _HEADER.fullmatch(smiles := smiles.strip('"')):
                continue
            if name and name[0].startswith(("|", ">", ".", "+ ")):
                raise ValueError("a SMILES may hold no blank, and CXSMILES are not supported")
            for atoms in structures(smiles):
                if name and name[0]:
                    atoms.info["name"] = name[0].strip('"')
                yield atoms
