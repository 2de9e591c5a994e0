"""Many molecules in flat arrays, with or without labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.errors import FileFormatError
from pyccreact.potential.config import ELEMENTS

FORMAT_VERSION = 1


def element_indices(numbers: Ints) -> Ints:
    """0 to 3 for H, C, N and O."""
    return np.searchsorted(ELEMENTS, numbers)


def gather_runs(starts: Ints, lengths: Ints, which: Ints | Bools) -> Ints:
    """The indices of all items in the chosen runs of consecutive items."""
    lengths = lengths[which]
    shifts = starts[which] - (np.cumsum(lengths) - lengths)
    return np.asarray(np.arange(lengths.sum()) + np.repeat(shifts, lengths))


@dataclass(frozen=True, eq=False)
class Frames:
    """B molecules of A atoms in all. NaN stands for a label that is absent."""

    numbers: Ints  # (A,)
    positions: Floats  # (A, 3), Å
    sizes: Ints  # (B,)
    energies: Floats  # (B,), eV
    forces: Floats  # (A, 3), eV/Å

    @classmethod
    def from_packed(cls, numbers: Ints, positions: Floats, sizes: Ints) -> Self:
        """Frames without labels."""
        absent = np.full(len(sizes), np.nan), np.full(positions.shape, np.nan)
        return cls(numbers, positions, sizes, *absent)

    @classmethod
    def unlabelled(cls, molecules: Iterable[tuple[Ints, Floats]]) -> Self:
        """Pack pairs of atomic numbers (N,) and positions (N, 3)."""
        pairs = list(molecules)
        return cls.from_packed(
            np.concatenate([np.empty(0, np.int64), *(z for z, _ in pairs)]),
            np.concatenate([np.empty((0, 3)), *(x for _, x in pairs)]),
            np.array([len(z) for z, _ in pairs], dtype=np.int64),
        )

    @classmethod
    def join(cls, parts: Sequence["Frames"]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def offsets(self) -> Ints:
        """(B + 1,) index of each molecule's first atom, and then A."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def owners(self) -> Ints:
        """(A,) the molecule of each atom."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def compositions(self) -> Ints:
        """(B, 4) counts of H, C, N and O."""
        cells = self.owners * len(ELEMENTS) + element_indices(self.numbers)
        return np.bincount(cells, minlength=len(self) * len(ELEMENTS)).reshape(-1, len(ELEMENTS))

    def molecule(self, index: int) -> tuple[Ints, Floats]:
        atoms = slice(self.offsets[index], self.offsets[index + 1])
        return self.numbers[atoms], self.positions[atoms]

    def select(self, which: Ints | Bools) -> Self:
        """The molecules at these indices, in that order, or under this mask."""
        atoms = gather_runs(self.offsets[:-1], self.sizes, which)
        return type(self)(
            self.numbers[atoms],
            self.positions[atoms],
            self.sizes[which],
            self.energies[which],
            self.forces[atoms],
        )

    def chunks(self, size: int) -> Iterable[Self]:
        for start in range(0, len(self), size):
            yield self.select(np.arange(start, min(start + size, len(self))))

    def save(self, path: Path) -> None:
        """Write a NumPy archive, which appears whole or not at all."""
        partial = path.with_name(path.name + ".partial")
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        with partial.open("wb") as stream:
            np.savez(stream, format_version=FORMAT_VERSION, **arrays)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as archive:
            if archive.get("format_version") != FORMAT_VERSION:
                raise FileFormatError(f"{path} is not a frames archive of format {FORMAT_VERSION}")
            return cls(*(archive[f.name] for f in fields(cls)))
