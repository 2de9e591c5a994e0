"""Gaussian output files."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ase import Atoms

from pyccreact.structures.formats import fields
from pyccreact.structures.formats.fields import Site
from pyccreact.structures.formats.gaussian import DUMMY, PERIODIC, nucleus
from pyccreact.structures.formats.source import Source

_STATE = re.compile(r"\s*Charge\s*=\s*(-?\d+)\s+Multiplicity\s*=\s*(\d+)")
_ORIENTATION = re.compile(r"\s*(Input|Z-Matrix|Standard) orientation:")
_ECHOED_ATOM = re.compile(
    r" ?((?:[a-z]{1,2}\d*|\d{1,3})(?:-[^\s,(]*)?)(?:\(([^)]*)\))?(?:[\s,]|$)", re.IGNORECASE
)
_ECHO_END = re.compile(r"\s*(Variables:|Constants:|$)")
_SPECIAL_NUCLEUS = re.compile(r"\bbq\b|\b(iso|znuc)\s*=", re.IGNORECASE)


def read_output(source: Source) -> Iterator[Atoms]:
    """One frame per geometry printed, in the input orientation where both are."""
    state: dict[str, int] = {}
    masses: list[float | None] = []
    awaits_standard = False
    for index, line in enumerate(source.lines):
        if "Charge" in line and (match := _STATE.match(line)):
            # Lines for fragments and layers follow the one for the whole system.
            if not _STATE.match(before := source.lines[index - 1]):
                state = {"charge": int(match[1]), "multiplicity": int(match[2])}
                inherited = masses if "checkpoint file" in before else []
                masses = _echoed_masses(source, index + 1) or inherited
        elif "SCF Done" in line:
            awaits_standard = False
        elif "orientation:" in line and (match := _ORIENTATION.match(line)):
            if not state:
                raise source.error(index, "no charge and multiplicity precede this geometry")
            if not (awaits_standard and match[1] == "Standard"):
                yield fields.assemble(_with_masses(source, index, masses), **state)
            awaits_standard = match[1] != "Standard"


def _echoed_masses(source: Source, start: int) -> list[float | None]:
    """Each atom's isotope, if any has one. The tables of coordinates show neither it nor ghosts."""
    lines = source.lines
    rows = list(takewhile(lambda row: not _ECHO_END.match(lines[row]), range(start, len(lines))))
    if not any(_SPECIAL_NUCLEUS.search(lines[row]) for row in rows):
        return []
    nuclei = []
    for row in rows:
        with source.at(row) as line:
            if match := _ECHOED_ATOM.match(line):
                nuclei.append(nucleus(match[1], match[2] or "", []))
    return [mass for number, _, mass in nuclei if number != DUMMY]


def _with_masses(source: Source, heading: int, masses: list[float | None]) -> list[Site]:
    sites = list(_printed_sites(source, heading + 5))
    if not masses:
        return sites
    if len(masses) != len(sites):
        raise source.error(heading, "the isotopes of the input cannot be matched to these atoms")
    return [site._replace(mass=mass) for site, mass in zip(sites, masses, strict=True)]


def _printed_sites(source: Source, row: int) -> Iterator[Site]:
    while True:
        with source.at(row) as line:
            if line.lstrip().startswith("---"):
                return
            if len(tokens := line.split()) not in (5, 6):
                raise ValueError("this table of coordinates is truncated or damaged")
            if tokens[1] == "-2":
                raise ValueError(PERIODIC)
            if fields.integer(tokens[1]) != DUMMY:
                yield Site(fields.element(tokens[1])[0], fields.position(tokens[-3:]))
        row += 1
