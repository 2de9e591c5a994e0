"""Gaussian input files."""

import re
from collections.abc import Iterator
from itertools import groupby

from ase import Atoms

from pyccreact.structures.formats import fields, xyz_rows, zmatrix
from pyccreact.structures.formats.fields import Site
from pyccreact.structures.formats.source import Source

DUMMY = -1  # as the atomic number in Gaussian's own tables
# Charge and multiplicity, also of fragments. A basis set's list of centres ends in 0 instead.
_STATE = re.compile(r"([+\-−]?\d+)[\s,]+([1-9]\d*)(?:[\s,]+[+-]?\d+[\s,]+-?[1-9]\d*)*,?")
_VARIABLE = re.compile(r"\s*([a-z]\w*)[\s=,]+(\S+)[^=]*", re.IGNORECASE)
_ATOM = re.compile(r"\s*([^\s,(]+)(?:\(([^)]*)\))?(.*)")
_NOT_AN_ATOM = re.compile(r"\d|[bd]\s", re.IGNORECASE)  # connectivity and ModRedundant lines
PERIODIC = "a translation vector makes this periodic, but only molecules are supported"


def read_input(source: Source) -> Iterator[Atoms]:
    """Cartesian or Z-matrix geometries of every job, with all two or three of a QST job."""
    links = groupby(range(len(source.lines)), lambda i: "--link1--" in source.lines[i].lower())
    for is_link, rows in links:
        if not is_link and (sections := _sections(source, list(rows))):
            yield from _read_job(source, sections)


def _text(source: Source, row: int) -> str:
    return source.lines[row].partition("!")[0].strip()


def _sections(source: Source, rows: list[int]) -> list[list[int]]:
    """Runs of lines between blank lines, without Link 0 commands and comment lines."""
    rows = [row for row in rows if not source.lines[row].lstrip().startswith(("%", "!"))]
    return [list(run) for filled, run in groupby(rows, lambda r: bool(_text(source, r))) if filled]


def _read_job(source: Source, sections: list[list[int]]) -> Iterator[Atoms]:
    route = " ".join(_text(source, row) for row in sections[0]).lower()
    units = match[1] if (match := re.search(r"\bunits?\s*[=(\s]\s*(\([^)]*|\S+)", route)) else ""
    if "rad" in units:
        raise source.error(sections[0][0], "angles in radians are not supported; use degrees")
    scale = fields.BOHR if re.search(r"\b(au|bohrs?)\b", units) else 1.0
    found = False
    for index, (first, *rows) in enumerate(sections[1:], start=1):
        state = _STATE.fullmatch(_text(source, first))
        if state and rows and _starts_atom(source, rows[0], lone_number=not found):
            found = True
            xyz_rows.refuse_cut_number(source, rows)
            sites = _read_sites(source, rows, sections[index + 1 :], scale)
            charge, multiplicity = map(fields.integer, state.groups())
            yield fields.assemble(sites, charge=charge, multiplicity=multiplicity)
            continue
        # Before the molecule no line may be an atom; after it, no section may start with one.
        for row in [first] if found else [first, *rows]:
            text = _text(source, row)
            if xyz_rows.is_atom(text) and not (found and _NOT_AN_ATOM.match(text)):
                raise source.error(
                    row,
                    "these atoms do not follow a title, a blank line and a line with the charge "
                    "and multiplicity",
                )


def _starts_atom(source: Source, row: int, *, lone_number: bool) -> bool:
    """A lone number may open a Z-matrix, but after the molecule it is part of the connectivity."""
    text = _text(source, row)
    return text[0].isalpha() or xyz_rows.is_atom(text) or (lone_number and text.isdecimal())


def _read_sites(
    source: Source, rows: list[int], later: list[list[int]], scale: float
) -> list[Site]:
    heading = re.compile(r"(variables|constants):?$", re.IGNORECASE)
    count = next((n for n, row in enumerate(rows) if heading.match(_text(source, row))), len(rows))
    variables: dict[str, str] = {}
    for row in rows[count:] + [row for section in later for row in section]:
        if match := _VARIABLE.fullmatch(_text(source, row)):
            variables.setdefault(match[1].lower(), match[2])
    sites: list[Site] = []
    labels: dict[str, int] = {}
    for row in rows[:count]:
        with source.at(row):
            if not (match := _ATOM.fullmatch(_text(source, row))):
                raise ValueError("expected an atom")
            tokens = match[3].replace(",", " ").lower().split()
            position, frozen = _locate(tokens, sites, labels, variables, scale)
            sites.append(Site(*nucleus(match[1], match[2] or "", position), [frozen] * 3))
            labels[match[1].lower()] = len(sites)
    return [site for site in sites if site.number != DUMMY]


def nucleus(
    label: str, options: str, position: list[float]
) -> tuple[int, list[float], float | None]:
    """The first fields of a Site, from a label such as `C-CT` and options such as `Iso=13`."""
    if label.lower() == "tv":
        raise ValueError(PERIODIC)
    if "bq" in label.lower() or "znuc" in options.lower():
        raise ValueError("ghost atoms and altered nuclear charges are not supported")
    number, mass = fields.element(label.partition("-")[0])  # "C-CT-0.1" has a force-field type
    if isotope := re.search(r"\biso\s*=\s*([\d.]+)", options, re.IGNORECASE):
        mass = fields.isotope_mass(number, fields.number(isotope[1]))
    return number or DUMMY, position, mass


def _locate(
    tokens: list[str],
    sites: list[Site],
    labels: dict[str, int],
    variables: dict[str, str],
    scale: float,
) -> tuple[list[float], bool]:
    """An atom's position and whether it is frozen, from the fields after its label."""
    layer = next((n for n, t in enumerate(tokens) if t in ("h", "m", "l") and n > 2), None)
    if layer is not None and tokens[layer] not in variables | labels:
        tokens = tokens[:layer]
    flagged = len(tokens) == 4 and tokens[0] in ("0", "-1")
    if len(tokens) == 3 or flagged:
        position = [scale * _evaluate(token, variables) for token in tokens[-3:]]
        return position, flagged and tokens[0] == "-1"
    if len(tokens) == 7 and tokens[6] != "0":
        raise ValueError("Z-matrix lines with two angles are not supported; use a dihedral")
    if len(tokens) > 7:
        raise ValueError("expected x, y and z, or a Z-matrix line")
    references = [
        labels[t] if t in labels and not t.isdecimal() else fields.integer(t) for t in tokens[:6:2]
    ]
    values = [_evaluate(token, variables) for token in tokens[1:6:2]]
    values[:1] = [scale * length for length in values[:1]]
    return zmatrix.place([site.position for site in sites], references, values), False


def _evaluate(token: str, variables: dict[str, str]) -> float:
    name = token.lstrip("+-")
    if not name[:1].isalpha():
        return fields.number(token)
    if name not in variables:
        raise ValueError(f"{fields.shorten(name)} is neither a number nor a defined variable")
    return fields.number(variables[name]) * (-1 if token[0] == "-" else 1)
