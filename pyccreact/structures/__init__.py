"""Molecular structures: validation, charge and spin, and the files that hold them."""

from pyccreact.structures.formats.smiles import from_reaction_smiles, from_smiles
from pyccreact.structures.reading import read
from pyccreact.structures.spin import multiplicity
from pyccreact.structures.validation import Packed, pack, validate, validate_geometry
from pyccreact.structures.writing import write

__all__ = [
    "Packed", "from_reaction_smiles", "from_smiles", "multiplicity", "pack", "read", "validate",
    "validate_geometry", "write",
]  # fmt: skip
