"""One frame of extended XYZ: typed keys in the comment line, and typed columns."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from ase import Atoms
from numpy.typing import NDArray

from pyccreact.structures.formats import fields
from pyccreact.structures.formats.remarks import canonical_state, remarked_state
from pyccreact.structures.formats.source import Source
from pyccreact.structures.spin import SUM_TOLERANCE, total_moment

FRAME_RESULTS = ("energy", "free_energy", "dipole")
ATOM_RESULTS = ("forces", "energies", "charges", "magmoms")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_PAIR = re.compile(
    rf"""(?<!\S)({_QUOTED}|[^\s="]+)\s*=(?!\s+[^\s=]+=)\s*"""
    rf"""({_QUOTED}|'[^']*'|\{{[^}}]*\}}|\[\s*\[.*?\]\s*\]|\[[^\]]*\]|\S+)"""
)
_BOOLEANS = {"T": True, "F": False, "TRUE": True, "FALSE": False}
_ARRAY_NAMES = {"pos": "positions", "Z": "numbers", "force": "forces", "charge": "charges"}


class Column(NamedTuple):
    name: str
    kind: str  # R real, I integer, S string, L logical
    start: int
    stop: int


def parse_keys(comment: str) -> tuple[dict[str, Any], str]:
    """The key=value pairs of a comment line, and whatever text is left."""
    pieces = _PAIR.split(comment)
    keys: dict[str, Any] = {}
    for key, text in zip(pieces[1::3], pieces[2::3], strict=True):
        key = key.lower() if key.lower() in ("properties", "lattice", "pbc") else key.strip('"')
        value = parse_value(_unquote(text))
        if key in keys and str(keys[key]) != str(value):
            raise ValueError(f"the key {key!r} is given twice, with different values")
        keys[key] = value
    return keys, " ".join(pieces[::3]).strip()


def _unquote(text: str) -> str:
    if text[0] not in "\"'" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if "\\" in text else text[1:-1]


def parse_value(text: str) -> Any:
    """A Boolean, a number, an array of those or JSON, if the text spells one; else the text."""
    if text.startswith("_JSON "):
        value = json.loads(text[6:])
        return _rectangular(value) if isinstance(value, list) else value
    values = [_scalar(word) for word in text.strip("[]{}").replace(",", " ").split()]
    if not values or None in values:
        return text
    return values[0] if len(values) == 1 else np.array(values)


def _rectangular(values: list[Any]) -> Any:
    try:
        array = np.array(values)
    except ValueError:
        return values
    return array if array.dtype.kind in "ifb" else values


@lru_cache(maxsize=256)
def _scalar(word: str) -> bool | int | float | None:
    if word.upper() in _BOOLEANS:
        return _BOOLEANS[word.upper()]
    if re.fullmatch(r"[+-]?\d{1,18}", word):
        return int(word)
    if word.lower().lstrip("+-") in ("nan", "inf"):
        return float(word)
    return fields.number(word) if fields.is_number(word) else None


@lru_cache(maxsize=64)
def _columns(properties: str) -> list[Column]:
    if not re.fullmatch(r"(:[^:]+:[RISL]:[1-9]\d{0,3})+", f":{properties}"):
        raise ValueError(f"Properties={properties} is not a list of name:type:width")
    columns, start, parts = [], 0, properties.split(":")
    for name, kind, width in zip(parts[::3], parts[1::3], map(int, parts[2::3]), strict=True):
        columns.append(Column(_ARRAY_NAMES.get(name, name), kind, start, start + width))
        start += width
    shapes = {(column.name, column.kind, column.stop - column.start) for column in columns}
    if ("positions", "R", 3) not in shapes or not shapes & {
        ("species", "S", 1),
        ("numbers", "I", 1),
    }:
        raise ValueError("Properties must include species:S:1 (or Z:I:1) and pos:R:3")
    return columns


def read_frame(source: Source, header: int, rows: list[int]) -> Atoms:
    """The frame whose comment line and atom lines have these indices."""
    with source.at(header) as comment:
        keys, remainder = parse_keys(comment)
        arrays = _arrays(source, rows, _columns(str(keys.pop("properties"))))
        labels = arrays.pop("species") if "species" in arrays else arrays["numbers"].astype(str)
        arrays.pop("numbers", None)
        numbers, masses = zip(*_elements(source, rows, labels.tolist()), strict=True)
        atoms = Atoms(numbers=numbers, positions=arrays.pop("positions"))
        if any(masses):
            atoms.set_masses(list(masses))
        apply_keys(atoms, keys, remainder)
        _state_from_columns(atoms, arrays)
    results = {key: atoms.info.pop(key) for key in FRAME_RESULTS if _is_numeric(keys.get(key))}
    results |= {key: arrays.pop(key) for key in ATOM_RESULTS if key in arrays}
    atoms.arrays.update(arrays)
    if results:
        from ase.calculators.singlepoint import SinglePointCalculator

        atoms.calc = SinglePointCalculator(atoms, **results)
    return atoms


def _is_numeric(value: Any) -> bool:
    return isinstance(value, int | float | np.ndarray) and not isinstance(value, bool)


def apply_keys(atoms: Atoms, keys: dict[str, Any], remainder: str) -> None:
    """Move the keys of a comment line into the cell and `info` of a frame."""
    if "lattice" in keys and not _says_no(lattice := keys.pop("lattice")):
        if np.size(lattice) != 9:
            raise ValueError("Lattice must hold nine numbers")
        atoms.set_cell(np.reshape(lattice, (3, 3)))
        keys.setdefault("pbc", bool(np.any(lattice)))
    pbc = keys.pop("pbc", False)
    if not _says_no(pbc):
        if isinstance(pbc, str) or np.size(pbc) not in (1, 3):
            raise ValueError(f'pbc must be like "F F F", not {pbc!r}')
        atoms.pbc = pbc
    electrons = sum(atoms.numbers.tolist())
    declared = canonical_state(keys.items(), electrons)
    if remainder:
        keys["comment"] = f"{keys.get('comment', '')} {remainder}".strip()
    if "comment" in keys and len(declared) < 2:
        known = f" charge={declared['charge']}" if "charge" in declared else ""
        declared = remarked_state(f"{keys['comment']}{known}", electrons) | declared
    atoms.info.update(keys | declared)


def _says_no(value: Any) -> bool:
    return value is False or (isinstance(value, str) and value.lower() in ("no", "none", "off"))


def _state_from_columns(atoms: Atoms, arrays: dict[str, NDArray[Any]]) -> None:
    """Computed charges and moments go to the calculator, so note the state that they imply."""
    if "charges" in arrays and abs(charge := float(arrays["charges"].sum())) > 10 * SUM_TOLERANCE:
        atoms.info.setdefault("charge", round(charge))
    if "magmoms" in arrays and (unpaired := round(total_moment(arrays["magmoms"]))):
        atoms.info.setdefault("multiplicity", unpaired + 1)


def _elements(source: Source, rows: list[int], labels: list[str]) -> list[tuple[int, float | None]]:
    try:
        return list(map(fields.element, labels))
    except ValueError as error:
        bad = next(
            row for row, label in zip(rows, labels, strict=True) if not fields.is_element(label)
        )
        raise source.error(bad, error) from None


def _arrays(source: Source, rows: list[int], columns: list[Column]) -> dict[str, NDArray[Any]]:
    table = [source.lines[row].split() for row in rows]
    for row, tokens in zip(rows, table, strict=True):
        if len(tokens) != columns[-1].stop:
            cause = f"Properties lists {columns[-1].stop} columns, but this line has {len(tokens)}"
            raise source.error(row, cause)
    by_column = list(zip(*table, strict=True))
    arrays = {}
    for name, kind, start, stop in columns:
        array = _convert(source, rows, by_column[start:stop], kind)
        arrays[name] = array[0] if stop - start == 1 else array.T.copy()
    return arrays


def _convert(
    source: Source, rows: list[int], tokens: list[tuple[str, ...]], kind: str
) -> NDArray[Any]:
    """An array (width, N) of one property."""
    if kind == "S":
        return np.array(tokens)
    try:
        if kind == "R" and np.isfinite(array := np.array(tokens, dtype=float)).all():
            return array
    except ValueError:
        pass  # the slow way knows more spellings, and finds the line
    parse = {"R": fields.number, "I": fields.integer, "L": _logical}[kind]
    values = []
    for row, words in zip(rows, zip(*tokens, strict=True), strict=True):
        with source.at(row):
            values.append([parse(word) for word in words])
    return np.array(values).T


def _logical(word: str) -> bool:
    if word.upper() not in _BOOLEANS:
        raise ValueError(f"{fields.shorten(word)} is neither T nor F")
    return _BOOLEANS[word.upper()]
