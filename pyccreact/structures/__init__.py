"""Molecular structures: validation, charge and spin, and the files that hold them."""

from pyccreact.structures.spin import multiplicity
from pyccreact.structures.validation import Packed, pack, validate

__all__ = ["Packed", "multiplicity", "pack", "validate"]
