"""XYZ files: finding the frames, and what their comment lines declare."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ase import Atoms

from pyccreact.structures.formats import extxyz, fields, xyz_rows
from pyccreact.structures.formats.remarks import LENGTH_UNITS, remarked_state, remarked_unit
from pyccreact.structures.formats.source import Source

OTHER_FORMATS = "Gaussian, ORCA, mol, SDF, PDB or an ASE trajectory"
_COUNT = re.compile(r"[\s\ufeff]*(\d{1,12})(?:[\s,;]*|[\s,;]+([^\s\d,;.+-].*))")
_EXTENDED = re.compile(r"(?<!\S)properties\s*=\s*\"?\w+:", re.IGNORECASE)
_STATE_LINE = re.compile(r"^\s*([+-]?\d)[\s,]+(\d)\s*$")
_MAY_BE_ATOM = re.compile(r"\W*(?:[a-z]{1,2}(?![a-z])|\d)", re.IGNORECASE)
_UNIT_KEY = re.compile(r"((length|pos|positions?|coords?|distance)_?)?units?", re.IGNORECASE)


def read_xyz(source: Source) -> Iterator[Atoms]:
    """Plain and extended XYZ. Text between frames is skipped if it cannot be part of one."""
    for header, comment, rows in _blocks(source):
        xyz_rows.refuse_cut_number(source, rows)
        extended = _EXTENDED.search(comment) is not None
        if extended:
            atoms = extxyz.read_frame(source, header, rows)
        else:
            atoms = xyz_rows.read_atoms(source, rows)
        if comment:
            with source.at(header):
                if not extended:
                    _apply_comment(atoms, comment)
                _apply_unit(atoms, comment, extended=extended)
        yield atoms


def is_extended(source: Source) -> bool:
    return any(map(_EXTENDED.search, source.lines[:5]))


def _blocks(source: Source) -> Iterator[tuple[int, str, list[int]]]:
    """For each frame: the index of its comment line, the comment, and its atom lines' indices."""
    lines = source.lines
    start = next((i for i, x in enumerate(lines) if _count(x) or xyz_rows.resembles_atom(x)), None)
    if start is None:
        raise source.error(0, f"found no atoms, neither as XYZ nor as {OTHER_FORMATS}")
    if not _count(lines[start]):
        yield _headerless(source, start)
        return
    index = 0
    while index < len(lines):
        if match := _count(lines[index]):
            header, rows = _frame_rows(source, index, int(match[1]))
            suffix = (match[2] or "").strip()
            suffix = "units=bohr" if suffix.lower() in ("au", "bohr") else suffix
            yield header, f"{lines[header] if header > index else ''} {suffix}".strip(), rows
            index = rows[-1]
        elif lines[index].strip():
            _check_stray(source, index)
        index += 1


def _count(line: str) -> re.Match[str] | None:
    match = _COUNT.fullmatch(line)
    return None if match and match[2] and xyz_rows.resembles_atom(line) else match


def _frame_rows(source: Source, start: int, count: int) -> tuple[int, list[int]]:
    """The comment line (or `start`, if there is none) and the atom lines after a count."""
    if not count:
        raise source.error(start, "this frame has no atoms")
    lines = source.lines
    header = start if _lacks_comment(lines[start + 1 : start + 3]) else start + 1
    filled = (index for index in range(header + 1, len(lines)) if lines[index].strip())
    rows = list(islice(filled, count))
    if len(rows) < count:
        raise source.error(
            len(lines),
            f"the file ends after {len(rows)} of the {count} atoms that line {start + 1} announces",
        )
    return header, rows


def _lacks_comment(two_lines: list[str]) -> bool:
    """Whether the first line is an atom. A comment of four numbers among symbols is not."""
    if not two_lines or not _MAY_BE_ATOM.match(two_lines[0]) or not xyz_rows.is_atom(two_lines[0]):
        return False
    labels = [xyz_rows.split(line)[0] for line in two_lines if xyz_rows.is_atom(line)]
    return labels[0][0].isalpha() or not labels[-1][0].isalpha()


def _check_stray(source: Source, index: int) -> None:
    with source.at(index) as line:
        if xyz_rows.resembles_atom(line) or re.match(r"\s*[+-]?[\d.]+\s*$|\s*\$periodic", line):
            raise ValueError(
                f"expected the next frame's atom count, but found {fields.shorten(line)}; "
                "is the last count too small?"
            )
        if remarked_state(line, 0) or remarked_unit(line):
            raise ValueError(
                "a charge, multiplicity or unit stands outside any frame; move it to a comment line"
            )


def _headerless(source: Source, start: int) -> tuple[int, str, list[int]]:
    """A bare list of atoms, with at most a title and a line such as '0 1' above it."""
    rows = [index for index, line in enumerate(source.lines) if line.strip()]
    above, rows = [row for row in rows if row < start], [row for row in rows if row >= start]
    while len(rows) > 1 and _STATE_LINE.fullmatch(source.lines[rows[0]]):
        above.append(rows.pop(0))
    # Other programs' inputs also list atoms, often with flags among the coordinates.
    if len(above) > 2 or (above and len(xyz_rows.split(source.lines[rows[0]])) > 4):
        raise source.error(above[0], f"expected an XYZ file's atom count, or {OTHER_FORMATS}")
    if gaps := [row + 1 for row, following in pairwise(rows) if following > row + 1]:
        raise source.error(
            gaps[0],
            "without atom counts, a blank line may part frames or fragments; "
            "add the counts, or remove it",
        )
    texts = (_STATE_LINE.sub(r"charge=\1 multiplicity=\2", source.lines[row]) for row in above)
    return above[-1] if above else start, " ".join(texts).strip(), rows


def _apply_comment(atoms: Atoms, comment: str) -> None:
    if "=" in comment:
        keys, remainder = extxyz.parse_keys(comment)
        if remainder or re.search("[,;]", comment):  # prose: only a cell is taken at its word
            keys = {key: keys[key] for key in ("lattice", "pbc") if key in keys}
        extxyz.apply_keys(atoms, keys, "")
    atoms.info["comment"] = comment
    atoms.info.update(remarked_state(comment, sum(atoms.numbers.tolist())))


def _apply_unit(atoms: Atoms, comment: str, *, extended: bool) -> None:
    """Convert to Å. `info` then says so, which also settles any doubt about bohr."""
    if extended:
        comment = " ".join(
            f"units={value}" for key, value in atoms.info.items() if _UNIT_KEY.fullmatch(key)
        )
    if not comment or not (unit := remarked_unit(comment)):
        return
    if unit != "angstrom" and atoms.calc:
        raise ValueError(f"lengths are in {unit}, but labelled frames must be in Å and eV")
    atoms.positions *= LENGTH_UNITS[unit]
    atoms.set_cell(atoms.cell.array * LENGTH_UNITS[unit])
    stale = {key: "angstrom" for key in atoms.info if _UNIT_KEY.fullmatch(key)}
    atoms.info.update(stale, units="angstrom")
