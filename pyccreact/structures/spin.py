"""The one charge and spin state that the model describes, and the ways to declare another."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats, Ints
from pyccreact.errors import StructureError

# C, N, O, NH, O2 and CH2 on their own, by sorted atomic numbers.
HIGH_SPIN: dict[tuple[int, ...], int] = {
    (6,): 3, (7,): 4, (8,): 3, (1, 7): 3, (8, 8): 3, (1, 1, 6): 3,
}  # fmt: skip
STATE_NAMES = {"singlet": 1, "doublet": 2, "triplet": 3, "quartet": 4, "quintet": 5, "sextet": 6}
SUM_TOLERANCE = 0.05  # partial charges and moments are stored rounded

# Keys are compared in lower case and without separators.
_SPELLINGS = {
    "charge": "charge chrg chg totalcharge totcharge netcharge molecularcharge molcharge "
    "formalcharge",
    "multiplicity": "multiplicity mult multi multip spinmultiplicity spinmult "
    "molecularmultiplicity 2s+1",
    "unpaired": "uhf unpaired nunpaired unpairedelectrons nunpairedelectrons "
    "numunpairedelectrons magmom totalmagmom totmagnetization 2s",
    "spin": "spin totalspin spinstate",
}
_MEANINGS = {key: meaning for meaning, keys in _SPELLINGS.items() for key in keys.split()}
_CHARGE_ARRAYS = ("initial_charges", "charges", "formal_charges")
_MOMENT_ARRAYS = ("initial_magmoms", "magmoms")


def multiplicity(numbers: Ints | Sequence[int]) -> int:
    """The multiplicity that the model describes for a neutral molecule of these atomic numbers.

    It is the lowest possible, except for lone C, N, O, NH, O2 and CH2, which are high-spin.
    """
    values = np.asarray(numbers).tolist()
    if len(values) <= 3 and (high := HIGH_SPIN.get(tuple(sorted(values)))):
        return high
    return int(1 + sum(values) % 2)


@lru_cache(maxsize=1024)
def meaning(key: object) -> str | None:
    """What a key declares: 'charge', 'multiplicity', 'unpaired', 'spin' or nothing."""
    return _MEANINGS.get("".join(c for c in str(key).lower() if c not in "_- "))


def declared_value(key: str, value: Any, electrons: int) -> float:
    """The charge or multiplicity that `key=value` stands for."""
    kind = meaning(key)
    words = {"neutral": 0} if kind == "charge" else STATE_NAMES
    if isinstance(value, str) and value.lower() in words:
        return words[value.lower()]
    number = _as_number(key, value)
    if kind == "unpaired":
        return abs(number) + 1
    if kind != "spin":
        return number
    # Programs mean 2S + 1, 2S or S by "spin". The parity of the electron count tells which.
    if number % 1:
        return 2 * number + 1
    return number if number > 0 and (number + electrons) % 2 else number + 1


def _as_number(key: str, value: Any) -> float:
    if isinstance(value, bool | np.bool_):
        raise StructureError(
            f"info[{key!r}] is {value}, not a number (ase.io.read makes such keys of the words in "
            "an XYZ comment; pyccreact.read does not)"
        )
    try:
        number = float(value if isinstance(value, int | float) else np.asarray(value).item())
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise StructureError(f"the declared {key} is {value!r}, which is not a number")
    return number


def check_state(atoms: Atoms, expected: int) -> None:
    """Refuse a declared charge, or a declared multiplicity other than `expected`."""
    charges: dict[str, float] = {}
    multiplicities: dict[str, float] = {}
    for key, value in atoms.info.items():
        if (kind := meaning(key)) and value is not None:
            number = declared_value(key, value, electrons=expected - 1)
            (charges if kind == "charge" else multiplicities)[f"{key}={value}"] = number
    if len(atoms.arrays) > 2:
        for key in atoms.arrays.keys() & _CHARGE_ARRAYS:
            charges[f"the sum of {key}"] = float(atoms.arrays[key].sum())
        for key in atoms.arrays.keys() & _MOMENT_ARRAYS:
            if atoms.arrays[key].any():  # all zero is ASE's way to say nothing
                multiplicities[f"the sum of {key}"] = total_moment(atoms.arrays[key]) + 1
    for source, charge in charges.items():
        if not abs(charge) <= SUM_TOLERANCE:
            raise StructureError(
                f"a charge of {charge:+.3g} is declared ({source}), but the model describes "
                "neutral molecules only"
            )
    for source, declared in multiplicities.items():
        if not abs(declared - expected) <= SUM_TOLERANCE:
            raise StructureError(
                f"multiplicity {declared:.3g} is declared ({source}), but the model describes "
                f"{atoms.get_chemical_formula()} with multiplicity {expected} only"
            )


def total_moment(moments: Floats) -> float:
    """The size of the sum of collinear (N,) or non-collinear (N, 3) magnetic moments."""
    return float(np.linalg.norm(moments.sum(axis=0)))
