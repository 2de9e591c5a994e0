"""Protein Data Bank files."""

import re
from collections.abc import Iterator

from ase import Atoms

from pyccreact.structures.formats import fields
from pyccreact.structures.formats.source import Source


def read_pdb(source: Source) -> Iterator[Atoms]:
    """Every model. A CRYST1 record other than the placeholder makes them periodic."""
    rows: list[int] = []
    cell = None
    for index, line in enumerate([*source.lines, "END"]):
        record = line.lstrip()[:6].upper()
        if record.startswith(("ATOM", "HETATM")):
            rows.append(index)
        elif record.startswith(("END", "MODEL")) and rows:
            yield _read_model(source, rows, cell)
            rows = []
        elif record == "CRYST1":
            with source.at(index):
                cell = [fields.number(token) for token in line.split()[1:7]]
                if len(cell) < 6 or not all(0 < angle < 180 for angle in cell[3:]):
                    cell = cell[:3]
                if len(cell) < 3 or max(cell[:3]) <= 1:
                    cell = None


def _read_model(source: Source, rows: list[int], cell: list[float] | None) -> Atoms:
    sites, charges = [], []
    for row in rows:
        with source.at(row) as line:
            sites.append(_read_site(line))
            charges.append(_read_charge(line[78:80].strip()))
    if all(site.number != 1 for site in sites):
        raise source.error(
            rows[0],
            "this model has no hydrogens, which PDB files often leave out; add them, "
            "or give the structure as XYZ if it has none",
        )
    atoms = fields.assemble(sites, **({"charge": sum(charges)} if any(charges) else {}))
    if cell:
        atoms.set_cell(cell)
        atoms.pbc = True
    return atoms


def _read_site(line: str) -> fields.Site:
    if not re.fullmatch(r"([ \d+-]{3}\d\.\d{3}|[ +-]{4}\.\d{3}){3}", line[30:54]):
        raise ValueError("expected x, y and z with three decimals each in columns 31 to 54")
    if line[16] not in " A":
        raise ValueError("this atom has alternative locations; keep one of them")
    # Without an element column, the name has it in its first two columns: " CA " is carbon.
    name = line[12:16]
    hydrogen = name[0] == "H" and name[3] != " "
    label = line[76:78].strip() or ("H" if hydrogen else re.sub(r"[^A-Za-z]", "", name[:2]))
    number, mass = fields.element(label)
    return fields.Site(number, fields.position([line[30:38], line[38:46], line[46:54]]), mass)


def _read_charge(text: str) -> int:
    if not re.fullmatch(r"0?|\d?[+-]|[+-]\d", text):
        raise ValueError(f"{text!r} in columns 79 and 80 is not a charge such as 1+")
    size = int(text.strip("+-") or bool(text))
    return -size if "-" in text else size
