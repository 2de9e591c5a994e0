"""MDL mol and SD files, V2000 and V3000."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ase import Atoms
from ase.data import atomic_masses

from pyccreact.structures.formats import fields
from pyccreact.structures.formats.remarks import canonical_state
from pyccreact.structures.formats.source import Source

_COUNTS = re.compile(r"[ \d]{2}\d[ \d]{2}\d[ \d]*(v[23]000)?\s*", re.IGNORECASE)
_CHARGE_CODES = {1: 3, 2: 2, 3: 1, 5: -1, 6: -2, 7: -3}
_BOND_ORDERS = {1: 1.0, 2: 2.0, 3: 3.0, 4: 1.5}


@dataclass
class _Atom:
    row: int
    label: str
    position: list[float]
    properties: dict[str, int]  # CHG, RAD (a multiplicity), MASS and VAL, as V3000 names them
    bond_orders: float = 0.0


def read_molfile(source: Source) -> Iterator[Atoms]:
    """Every record, provided that it is three-dimensional and has all its hydrogens."""
    records = groupby(range(len(source.lines)), lambda i: source.lines[i].startswith("$$$$"))
    for is_separator, run in records:
        rows = list(run)
        if not is_separator and any(source.lines[row].strip() for row in rows):
            yield _read_record(source, rows)


def _read_record(source: Source, rows: list[int]) -> Atoms:
    lines = source.lines
    counts = next((row for row in rows[3:8] + rows[:3] if _is_counts(source, row)), None)
    if counts is None:
        raise source.error(rows[0] + 3, "expected a mol file's line of atom and bond counts")
    end = next((row for row in rows if row > counts and lines[row].split() == ["M", "END"]), None)
    if end is None:
        raise source.error(rows[-1], "no 'M  END' closes this molecule; it is probably truncated")
    table = (_v3000 if "v3000" in lines[counts].lower() else _v2000)(source, counts, end)
    atoms = fields.assemble([_site(source, atom) for atom in table])
    header = lines[max(counts - 3, rows[0]) : counts]
    if len(atoms) > 1 and not atoms.positions[:, 2].any() and "2D" in "".join(header[1:2]):
        raise source.error(counts - 2, "this is a 2D drawing; give the molecule 3D coordinates")
    if len(header) == 3 and header[0].strip():
        atoms.info["name"] = header[0].strip()
    with source.at(end):
        atoms.info.update(_state(table, lines[end : rows[-1] + 1], int(atoms.numbers.sum())))
    return atoms


def _is_counts(source: Source, row: int) -> bool:
    return _COUNTS.fullmatch(source.lines[row]) is not None


def _state(table: list[_Atom], data: list[str], electrons: int) -> dict[str, int]:
    """Formal charges, one radical centre, and data fields such as <multiplicity>."""
    pairs: list[tuple[str, object]] = list(re.findall(r"(?m)^>.*<(.+)>.*\n(.+)", "\n".join(data)))
    if charge := sum(atom.properties.get("CHG", 0) for atom in table):
        pairs.append(("charge", charge))
    state = {"charge": 0} | canonical_state(pairs, electrons)
    # The format does not say how several radical centres couple.
    if len(radicals := [a.properties["RAD"] for a in table if a.properties.get("RAD")]) == 1:
        state.setdefault("multiplicity", radicals[0])
    return state


def _site(source: Source, atom: _Atom) -> fields.Site:
    with source.at(atom.row):
        number, mass = fields.element(atom.label)
        if missing := _implicit_hydrogens(atom, number):
            raise ValueError(
                f"this {atom.label} has {missing} implicit hydrogen(s) without coordinates; add "
                "them, or mark the radical, or give the structure as XYZ"
            )
    if "MASS" in atom.properties:
        mass = fields.isotope_mass(number, atom.properties["MASS"])
    return fields.Site(number, atom.position, mass)


def _implicit_hydrogens(atom: _Atom, number: int) -> int:
    stated = atom.properties.get("VAL", 0)
    if number not in (6, 7, 8) or stated in (-1, 15):  # both codes mean a valence of zero
        return 0
    unbonded = {1: 2, 2: 1, 3: 2}.get(atom.properties.get("RAD", 0), 0)
    valence = stated or 4 - abs(number - atom.properties.get("CHG", 0) - 6) - unbonded
    return max(0, int(valence - atom.bond_orders))


def _v2000(source: Source, counts: int, end: int) -> list[_Atom]:
    with source.at(counts) as line:
        first_bond = counts + 1 + fields.integer(line[:3])
        first_property = first_bond + fields.integer(line[3:6])
        if first_property > end:
            raise ValueError("the molecule has fewer atoms or bonds than this line announces")
    table = [_v2000_atom(source, row) for row in range(counts + 1, first_bond)]
    by_serial = dict(enumerate(table, start=1))
    for row in range(first_bond, first_property):
        with source.at(row) as line:
            _add_bond(by_serial, line[6:9], line[:3], line[3:6])
    properties = range(first_property, end)
    if any(source.lines[row].split()[:2] in (["M", "CHG"], ["M", "RAD"]) for row in properties):
        for atom in table:  # those lines supersede the atom block
            atom.properties.update(CHG=0, RAD=0)
    for row in properties:
        with source.at(row) as line:
            if match := re.match(r"M\s+(CHG|RAD|ISO)\s+\d+(.*)", line):
                values = match[2].split()
                for serial, value in zip(values[::2], values[1::2], strict=True):
                    name = "MASS" if match[1] == "ISO" else match[1]
                    _find(by_serial, serial).properties[name] = fields.integer(value)
            elif re.match(r"\s*-?\d+\.\d+\s|[\s\d]{9}", line):
                raise ValueError("the molecule has more atoms or bonds than its counts announce")
    return table


def _v2000_atom(source: Source, row: int) -> _Atom:
    with source.at(row) as line:
        tokens = re.sub(r"(?<=\d)-", " -", line).split()
        if len(tokens) < 4:
            raise ValueError(f"expected x, y, z and an element, but found {fields.shorten(line)}")
        shift, code, _, _, _, valence = map(fields.integer, [*tokens[4:], *"000000"][:6])
        properties = {"CHG": _CHARGE_CODES.get(code, 0), "RAD": 2 * (code == 4), "VAL": valence}
        if shift:
            properties["MASS"] = round(atomic_masses[fields.element(tokens[3])[0]]) + shift
        return _Atom(row, tokens[3], fields.position(tokens[:3]), properties)


def _v3000(source: Source, counts: int, end: int) -> list[_Atom]:
    by_serial: dict[int, _Atom] = {}
    block, text, announced = "", "", None
    for row in range(counts + 1, end):
        with source.at(row) as line:
            text += line[7:].rstrip()
            if text.endswith("-"):
                text = text[:-1]
                continue
            tokens, text = text.split(), ""
            if tokens[:1] in (["BEGIN"], ["END"]):
                block = tokens[-1] if tokens[0] == "BEGIN" else ""
            elif tokens[:1] == ["COUNTS"] and len(tokens) > 1:
                announced = fields.integer(tokens[1])
            elif block == "ATOM":
                position = fields.position(tokens[2:5])
                pairs = re.findall(r"\b(CHG|RAD|MASS|VAL)=(\S+)", " ".join(tokens))
                properties = {key: fields.integer(value) for key, value in pairs}
                by_serial[fields.integer(tokens[0])] = _Atom(row, tokens[1], position, properties)
            elif block == "BOND":
                _add_bond(by_serial, *[*tokens[1:], "", "", ""][:3])
    if announced != len(by_serial):
        raise source.error(
            counts + 2, f"{announced} atoms are announced, but {len(by_serial)} follow"
        )
    return list(by_serial.values())


def _find(by_serial: dict[int, _Atom], serial: str) -> _Atom:
    if (atom := by_serial.get(fields.integer(serial))) is None:
        raise ValueError(f"there is no atom {serial.strip()}")
    return atom


def _add_bond(by_serial: dict[int, _Atom], kind: str, *serials: str) -> None:
    for serial in serials:
        _find(by_serial, serial).bond_orders += _BOND_ORDERS.get(fields.integer(kind), 1.0)
