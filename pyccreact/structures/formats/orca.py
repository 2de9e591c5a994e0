"""ORCA input and output files."""

import re
from collections.abc import Iterator

from ase import Atoms
from ase.data import atomic_masses

from pyccreact.structures.formats import fields, zmatrix
from pyccreact.structures.formats.fields import Site
from pyccreact.structures.formats.source import Source, load
from pyccreact.structures.formats.xyz import read_xyz

GEOMETRY = re.compile(r"\s*\*\s*(xyzfile|xyz|int|internal|gzmt|\w+file)\b(.*)", re.IGNORECASE)
_PRINTED_STATE = re.compile(r"\s*(Total Charge\s+Charge|Multiplicity\s+Mult)\s+\.+\s+(-?\d+)")
_ECHOED_STATE = re.compile(r"\|\s*\d+>\s*\*\s*[a-z]+\s+([+-]?\d+)\s+(\d+)", re.IGNORECASE)
_NUCLEUS = re.compile(r"\s*\d+ (\S+) +(\d+\.\d+)\*? +\d+ +(\d+\.\d+) ")  # label, charge and mass
_DUMMY = re.compile(r"(da|xx?)\d*|-", re.IGNORECASE)


def read_input(source: Source) -> Iterator[Atoms]:
    """The geometry of every job: `* xyz`, `* xyzfile`, `* int` or `* gzmt`."""
    lines = [line.partition("#")[0].strip() for line in source.lines]
    starts = [0] + [index for index, line in enumerate(lines) if line.lower() == "$new_job"]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        keywords = " ".join(line[1:] for line in lines[start:stop] if line.startswith("!"))
        scale = fields.BOHR if "bohrs" in keywords.lower().split() else 1.0
        for index in range(start, stop):
            if re.match(r"%\s*coords", lines[index], re.IGNORECASE):
                raise source.error(index, "a %coords block is not supported; use * xyz")
            if match := GEOMETRY.match(lines[index]):
                with source.at(index):
                    yield from _read_geometry(source, index, match, scale)


def _read_geometry(
    source: Source, index: int, match: re.Match[str], scale: float
) -> Iterator[Atoms]:
    kind, arguments = match[1].lower(), match[2].strip(" \t*").split(maxsplit=2)
    if len(arguments) < 2:
        raise ValueError(f"expected the charge and multiplicity after * {kind}")
    state = {"charge": fields.integer(arguments[0]), "multiplicity": fields.integer(arguments[1])}
    if not kind.endswith("file"):
        yield fields.assemble(_read_sites(source, index + 1, kind, scale), **state)
    elif kind != "xyzfile" or scale != 1:
        raise ValueError("a geometry in another file must be XYZ, in Å")
    elif len(arguments) == 3:  # without a name, it is the result of the job before
        for atoms in read_xyz(load(source.path.parent / arguments[2].strip('"'))):
            if any(atoms.info.get(key, value) != value for key, value in state.items()):
                raise ValueError(f"{arguments[2]} declares another charge or multiplicity")
            atoms.info.update(state)
            yield atoms


def _read_sites(source: Source, start: int, kind: str, scale: float) -> list[Site]:
    sites: list[Site] = []
    for row in range(start, len(source.lines)):
        with source.at(row) as line:
            text = line.partition("#")[0].strip()
            closed = text == "*" or text.endswith((" *", "\t*")) or text.lower() == "end"
            if text.rstrip("*") and text.lower() != "end":
                sites.append(_read_site(text.removesuffix("*"), kind, sites, scale))
            if closed:
                return [site for site in sites if site.number]
    raise source.error(start - 1, "no * closes this geometry; the file is probably truncated")


def _read_site(text: str, kind: str, earlier: list[Site], scale: float) -> Site:
    text = re.sub(r"\s*\(\d+\)|\bnew(aux\w*|ecp|gto)\b.*|\bnewgto.*", "", text, flags=re.IGNORECASE)
    text, *isotope = re.split(r"\sm\s*=?\s*(?=[\d.]+\s*$)", text, flags=re.IGNORECASE)
    if ":" in text:
        raise ValueError("ghost atoms are not supported")
    label, *tokens = text.replace("$", " ").replace(",", " ").split() or [""]
    number, mass = (0, None) if _DUMMY.fullmatch(label) else fields.element(label)
    if isotope:
        mass = fields.number(isotope[0])
    if kind == "xyz":
        frozen = ["$" in word for word in re.sub(r"[\s,]*\$[\s,]*", "$ ", text).split()[1:]]
        return Site(number, fields.position(tokens, scale), mass, [*frozen, False, False][:3])
    used = min(len(earlier), 3)
    if kind == "gzmt":
        references, words = tokens[::2], tokens[1::2]
    else:
        references, words = tokens[:used], tokens[3 : 3 + used]
    values = [fields.number(word) * (1 if n else scale) for n, word in enumerate(words)]
    positions = [site.position for site in earlier]
    return Site(
        number, zmatrix.place(positions, list(map(fields.integer, references)), values), mass
    )


def read_output(source: Source) -> Iterator[Atoms]:
    """One frame per geometry printed. ORCA prints each one's charge after it."""
    state: dict[str, int] = {}
    echoed: set[tuple[int, int]] = set()  # the states in the copy of the input
    pending: list[tuple[int, list[Site]]] = []
    for index, line in enumerate(source.lines):
        if line.strip() == "CARTESIAN COORDINATES (ANGSTROEM)":
            if len(state) == 2:  # later cycles of an optimisation need not repeat the state
                yield from (fields.assemble(sites, **state) for _, sites in pending)
                pending = []
            pending.append((index, list(_printed_sites(source, index + 2))))
        elif line.strip() == "CARTESIAN COORDINATES (A.U.)" and pending:
            _apply_nuclei(source, index + 3, pending[-1][1])
        elif match := _PRINTED_STATE.match(line):
            state["charge" if "Charge" in match[1] else "multiplicity"] = int(match[2])
        elif match := _ECHOED_STATE.match(line):
            echoed.add((int(match[1]), int(match[2])))
    if pending and len(state) < 2:  # a job without an SCF of ORCA's own, or one that stopped early
        if len(echoed) != 1:
            raise source.error(
                pending[0][0], "the file gives no single charge and multiplicity for this geometry"
            )
        state = dict(zip(("charge", "multiplicity"), *echoed, strict=True))
    yield from (fields.assemble(sites, **state) for _, sites in pending)


def _apply_nuclei(source: Source, start: int, sites: list[Site]) -> None:
    """Take isotopes from the table of nuclear charges and masses, and refuse ghost atoms."""
    index = 0
    for row in range(start, len(source.lines) - 1):
        with source.at(row) as line:
            if index == len(sites) or not (match := _NUCLEUS.match(line)):
                return
            if _DUMMY.fullmatch(match[1]):
                continue
            if not float(match[2]):
                raise ValueError("ghost atoms are not supported")
            if abs(float(match[3]) - atomic_masses[sites[index].number]) > 0.1:
                sites[index] = sites[index]._replace(mass=float(match[3]))
        index += 1


def _printed_sites(source: Source, row: int) -> Iterator[Site]:
    while True:
        with source.at(row) as line:
            if row == len(source.lines) - 1:
                raise ValueError("this table of coordinates is truncated")
            if not line.strip():
                return
            if (site := _read_site(line, "xyz", [], 1.0)).number:
                yield site
        row += 1
