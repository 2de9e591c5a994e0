"""The atom lines of plain XYZ."""

import re

import numpy as np
from ase import Atoms

from pyccreact.structures.formats import fields
from pyccreact.structures.formats.source import Source

_DECIMAL_COMMA = re.compile(r"\W?\d+(,\d+)?([de][+-]?\d+)?", re.IGNORECASE)
_TOUCHING = re.compile(r"(?<=\d)(?=-\d+\.)")  # fixed-width columns: 1.000-10.000


def split(line: str) -> list[str]:
    """The label and values of an atom line, without a leading serial number or a remark."""
    tokens = re.split("[#!]", line)[0].replace(";", " ").replace('"', " ").split()
    if (
        len(tokens) >= 4
        and all(map(_DECIMAL_COMMA.fullmatch, tokens[1:4]))
        and "," not in tokens[0]
    ):
        tokens = [token.replace(",", ".") for token in tokens]
    else:
        tokens = _TOUCHING.sub(" ", " ".join(tokens)).replace(",", " ").split()
    serial = len(tokens) > 4 and tokens[0].isdecimal() and tokens[1][0].isalpha()
    return tokens[1:] if serial and fields.is_element(tokens[1]) else tokens


def is_atom(line: str) -> bool:
    tokens = split(line)
    return (
        len(tokens) >= 4
        and fields.is_element(tokens[0])
        and all(map(fields.is_number, tokens[1:4]))
    )


def resembles_atom(line: str) -> bool:
    """Whether a line could be an atom or a cell vector, even a damaged one."""
    tokens = split(line)
    count = sum(map(fields.is_number, tokens[1:]))
    if not count:
        return False
    return fields.is_element(tokens[0]) or (count >= 3 and not fields.is_number(tokens[0]))


def refuse_cut_number(source: Source, rows: list[int]) -> None:
    """A file that stops inside its last number still parses, so compare it with those above."""
    if rows[-1] != len(source.lines) - 1 or len(rows) < 3 or source.lines[-1][-1].isspace():
        return
    *others, last = (len(source.lines[row].split()[-1].partition(".")[2]) for row in rows)
    if len(set(others)) == 1 and others[0] > max(last, 3):
        raise source.error(
            rows[-1],
            "the file stops in what seems a truncated number; end the line if it is complete",
        )


def read_atoms(source: Source, rows: list[int]) -> Atoms:
    """The atoms on the lines with these indices. Columns after x, y and z are ignored."""
    if atoms := _read_regular(source, rows):
        return atoms
    table = [split(source.lines[row]) for row in rows]
    elements = []
    for row, tokens in zip(rows, table, strict=True):
        with source.at(row) as line:
            if len(tokens) < 4:
                raise ValueError(
                    f"expected an element and x, y, z, but found {fields.shorten(line)}"
                )
            elements.append(fields.element(tokens[0]))
    with source.at(rows[0]):
        first = _first_coordinate(table, [number for number, _ in elements])
    sites = []
    for row, tokens, (number, mass) in zip(rows, table, elements, strict=True):
        with source.at(row):
            if len(tokens) != len(table[0]) and _count_numbers(tokens) != _count_numbers(table[0]):
                raise ValueError(
                    f"this atom has {_count_numbers(tokens)} numbers, but the first has "
                    f"{_count_numbers(table[0])}"
                )
            sites.append(fields.Site(number, fields.position(tokens[first : first + 3]), mass))
    return fields.assemble(sites)


def _count_numbers(tokens: list[str]) -> int:
    return sum(map(fields.is_number, tokens[1:]))


def _read_regular(source: Source, rows: list[int]) -> Atoms | None:
    """The fast path, for lines as most programs write them."""
    try:
        labels, *values = zip(*[source.lines[row].split() for row in rows], strict=True)
        numbers, masses = zip(*map(fields.element, labels), strict=True)
        positions = np.array(values[:3], dtype=float)
    except ValueError:
        return None
    regular = len(values) == 3 or (len(values) == 6 and "." in values[0][0])
    if not regular or any(masses) or not np.isfinite(positions).all():
        return None
    return Atoms(numbers=numbers, positions=positions.T)


def _first_coordinate(table: list[list[str]], numbers: list[int]) -> int:
    """Which column holds x: some programs put the nuclear charge or a flag before it."""
    if not all(len(tokens) > 4 and all(map(fields.is_number, tokens[1:5])) for tokens in table):
        return 1
    nuclear_charges = [fields.number(tokens[1]) for tokens in table] == numbers
    if nuclear_charges and len(set(numbers)) > 1:
        return 2
    whole = [all("." not in tokens[column] for tokens in table) for column in (1, 4)]
    if nuclear_charges or whole == [True, False]:
        raise ValueError(
            "the atoms have more than three numbers, and the first may be a flag or x; "
            "keep only the element and x, y, z"
        )
    return 1
