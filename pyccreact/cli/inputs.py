"""The structures that a command is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ase import Atoms

from pyccreact.errors import InputError, StructureError
from pyccreact.structures import pack, read, validate


@dataclass(frozen=True)
class Frame:
    """A structure, and where it came from."""

    atoms: Atoms
    path: Path
    index: int
    alone: bool  # it is the only frame of its file

    @property
    def label(self) -> str:
        return str(self.path) if self.alone else f"{self.path}, frame {self.index}"

    @property
    def title(self) -> str:
        return f"{self.label} ({self.atoms.get_chemical_formula()})"

    def record(self) -> dict[str, Any]:
        return {
            "file": str(self.path),
            "frame": self.index,
            "symbols": self.atoms.get_chemical_symbols(),
        }


def unchecked_frames(paths: Sequence[Path], indices: Sequence[int] = ()) -> list[Frame]:
    """The frames of some files: all of them, or those with these indices in each."""
    frames = []
    for path in paths:
        molecules = read(path)
        count = len(molecules)
        for index in indices or range(count):
            if not -count <= index < count:
                raise InputError(f"{path} has no frame {index}: it has {count}, counted from 0")
            frames.append(Frame(molecules[index], path, index % count, count == 1))
    return frames


def read_frames(paths: Sequence[Path], indices: Sequence[int] = ()) -> list[Frame]:
    """Those frames, validated."""
    frames = unchecked_frames(paths, indices)
    try:
        pack(frame.atoms for frame in frames)
    except StructureError:
        for frame in frames:  # again, for a message that names the file
            validate(frame.atoms, name=frame.label)
        raise
    return frames


def read_exactly(
    paths: Sequence[Path], indices: Sequence[int], *, counts: Sequence[int], wanted: str
) -> list[Atoms]:
    """Like `read_frames`, for a command that takes one of `counts` structures."""
    frames = read_frames(paths, indices)
    if len(frames) not in counts:
        found = "1 structure" if len(frames) == 1 else f"{len(frames)} structures"
        advice = "; choose with --frame (-1 is the last)" if len(frames) > len(paths) else ""
        raise InputError(f"expected {wanted}, but found {found}{advice}")
    return [frame.atoms for frame in frames]
