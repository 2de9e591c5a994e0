"""Numbers and element labels, as programs and people spell them."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from ase import Atoms
from ase.data import atomic_masses, atomic_numbers, chemical_symbols

BOHR = 0.529177210544  # Å
MINUS_SIGNS = str.maketrans(dict.fromkeys("−–‐‑‒—", "-"))
_ISOTOPE_MASSES = {
    (1, 1): 1.007825032, (1, 2): 2.014101778, (1, 3): 3.016049281,
    (6, 12): 12.0, (6, 13): 13.003354835, (6, 14): 14.003241988,
    (7, 14): 14.003074004, (7, 15): 15.000108899,
    (8, 16): 15.994914619, (8, 17): 16.999131756, (8, 18): 17.999159612,
}  # fmt: skip
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:(?:[de]|\*\^)([+-]?\d+))?", re.IGNORECASE)
_LABEL = re.compile(r"([a-z]{1,2})(?:\d\w*|_\w+|\(\d+\))?'*", re.IGNORECASE)


class Site(NamedTuple):
    """One atom as a file gives it."""

    number: int
    position: Sequence[float]  # Å
    mass: float | None = None  # u; only for a declared isotope
    frozen: Sequence[bool] = (False, False, False)  # for x, y and z


def assemble(sites: Sequence[Site], **info: object) -> Atoms:
    """One frame. Frozen atoms are False in its `move_mask` array."""
    atoms = Atoms(
        numbers=[site.number for site in sites],
        positions=np.reshape([site.position for site in sites], (-1, 3)),
        info=info,
    )
    if any(site.mass for site in sites):
        atoms.set_masses([site.mass or atomic_masses[site.number] for site in sites])
    if any(any(site.frozen) for site in sites):
        mask = ~np.array([site.frozen for site in sites])
        atoms.new_array("move_mask", mask[:, 0] if (mask == mask[:, :1]).all() else mask)
    return atoms


def is_number(token: str) -> bool:
    return _NUMBER.fullmatch(token.translate(MINUS_SIGNS)) is not None


def number(token: str) -> float:
    """A finite number, also with a Fortran or Mathematica exponent or a typeset minus."""
    match = _NUMBER.fullmatch(token.strip().translate(MINUS_SIGNS))
    if not match or not math.isfinite(value := float(f"{match[1]}e{match[2] or 0}")):
        raise ValueError(f"{shorten(token)} is not a finite number")
    return value


def integer(token: str) -> int:
    if (value := number(token)) % 1:
        raise ValueError(f"{shorten(token)} is not a whole number")
    return int(value)


def position(tokens: Sequence[str], scale: float = 1.0) -> list[float]:
    if len(tokens) != 3:
        raise ValueError(f"expected x, y and z, but found {len(tokens)} values")
    return [scale * number(token) for token in tokens]


@lru_cache(maxsize=4096)
def element(label: str) -> tuple[int, float | None]:
    """Atomic number and isotope mass of a label such as 'O', 'o', 'O12', '8' or 'D'."""
    if re.fullmatch(r"\d{1,3}(\.0*)?", label) and float(label) < len(chemical_symbols):
        return int(float(label)), None
    symbol = match[1].capitalize() if (match := _LABEL.fullmatch(label)) else ""
    if symbol in ("D", "T"):
        return 1, isotope_mass(1, 2 if symbol == "D" else 3)
    if symbol not in atomic_numbers:
        raise ValueError(f"{shorten(label)} is not an element symbol or an atomic number")
    return atomic_numbers[symbol], None


def is_element(label: str) -> bool:
    try:
        element(label)
    except ValueError:
        return False
    return True


def isotope_mass(atomic_number: int, mass: float) -> float:
    """The mass in u of an isotope given by its mass number, or by its mass."""
    return _ISOTOPE_MASSES.get((atomic_number, int(mass)), mass) if mass % 1 == 0 else mass


def shorten(text: str) -> str:
    """Quote a piece of a file for a one-line message."""
    text = text.strip()
    return repr(text if len(text) <= 60 else text[:57] + "...")
