"""Reference energy differences, such as barriers: sums of coefficient × energy over structures."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.errors import FileFormatError
from pyccreact.structures import pack, read
from pyccreact.training.frames import Frames, gather_runs


@dataclass(frozen=True, eq=False)
class Differences:
    """D differences. Each owns `lengths[d]` consecutive frames."""

    frames: Frames
    coefficients: Floats  # (B,)
    lengths: Ints  # (D,)
    references: Floats  # (D,), eV

    def __len__(self) -> int:
        return len(self.lengths)

    def combine(self, values: Floats) -> Floats:
        """(D, ...) differences of the frames' (B, ...) values."""
        weighted = (values.T * self.coefficients).T
        return np.add.reduceat(weighted, np.cumsum(self.lengths) - self.lengths)

    def select(self, which: Ints | Bools) -> Self:
        terms = gather_runs(np.cumsum(self.lengths) - self.lengths, self.lengths, which)
        return type(self)(
            self.frames.select(terms),
            self.coefficients[terms],
            self.lengths[which],
            self.references[which],
        )


def read_table(table: Path) -> list[dict[str, str]]:
    """The rows of a CSV file, by its header's names in lower case, except for a final "_eV"."""
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        header = stream.readline()
        delimiter = max(",;\t", key=header.count)
        names = next(csv.reader([header], delimiter=delimiter), [])
        names = [re.sub("[_ ]ev$", "_eV", name.strip().lower()) for name in names]
        return list(csv.DictReader(stream, names, delimiter=delimiter, skipinitialspace=True))


def read_differences(table: str | Path) -> Differences:
    """Read NAME.csv, and the structures that it names from NAME.xyz beside it.

    The column `stoichiometry` holds `name:coefficient` pairs, and `reference_eV` their sum.
    """
    table = Path(table)
    source = table.with_suffix(".xyz")
    structures = read(source)
    index: dict[str, int] = {}
    for number, atoms in enumerate(structures):
        if "name" in atoms.info and index.setdefault(str(atoms.info["name"]), number) != number:
            raise FileFormatError(f"{source}: two structures are named {atoms.info['name']}")
    rows = []
    for line, row in enumerate(read_table(table), start=2):
        try:
            if any(row.values()):
                rows.append(_parse(row, index))
        except ValueError as error:
            raise FileFormatError(f"{table}, row {line}: {error}") from None
    if not rows:
        raise FileFormatError(f"{table} has no rows")
    packed = pack([structures[number] for terms, _ in rows for number, _ in terms])
    return Differences(
        Frames.from_packed(packed.numbers, packed.positions, np.diff(packed.offsets)),
        np.array([coefficient for terms, _ in rows for _, coefficient in terms]),
        np.array([len(terms) for terms, _ in rows]),
        np.array([reference for _, reference in rows]),
    )


def _parse(row: dict[str, str], index: dict[str, int]) -> tuple[list[tuple[int, float]], float]:
    if None in row:
        raise ValueError("it has more columns than the header; write decimals with a point")
    for column in ("stoichiometry", "reference_eV"):
        if not (row.get(column) or "").strip():
            raise ValueError(f"no {column}; the first row must name the columns")
    terms = []
    for term in row["stoichiometry"].split():
        name, _, coefficient = term.rpartition(":")
        if name not in index:
            raise ValueError(f"{term!r} is not name:coefficient with the name of a structure")
        terms.append((index[name], float(coefficient)))
    reference = float(row["reference_eV"].replace("−", "-"))
    if not np.isfinite([reference, *(coefficient for _, coefficient in terms)]).all():
        raise ValueError("a number is NaN or infinite")
    return terms, reference
