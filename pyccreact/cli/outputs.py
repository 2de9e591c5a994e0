"""The files that a command writes. None replaces an input, or unasked an earlier result."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ase import Atoms

from pyccreact.errors import InputError
from pyccreact.structures import read, write
from pyccreact.structures.formats import smiles
from pyccreact.structures.formats.source import plain_name

_KEPT_INFO = ("name", "units")


@dataclass(frozen=True)
class Destination:
    """A checked output file, with the tags of any companions: '_path' for `ts_path.xyz`."""

    path: Path
    replace: bool
    tags: tuple[str, ...]

    def files(self, number: int = 1) -> list[Path]:
        stem = plain_name(self.path).stem
        suffixes = self.path.name.removeprefix(stem)
        stem += f"_{number}" if number > 1 else ""
        return [self.path.with_name(stem + tag + suffixes) for tag in self.tags]

    def save(self, *contents: Sequence[Atoms]) -> list[str | None]:
        """Write the frames of each file that has any, under numbered names if these are taken."""
        free = (
            f for f in map(self.files, count(1)) if self.replace or not any(map(os.path.lexists, f))
        )
        names: list[str | None] = []
        for path, frames in zip(next(free), contents, strict=True):
            if frames:
                write(path, frames)
            elif self.replace:
                path.unlink(missing_ok=True)  # it would pass for a part of this result
            names.append(str(path) if frames else None)
        return names


def reserve(
    output: Path | None,
    *,
    inputs: Sequence[Path],
    ending: str,
    force: bool,
    companions: Sequence[str] = (),
) -> Destination:
    """Check, before any work is done, that the result can be written.

    Without `output`, it goes to the current folder under the first input's name plus `ending`.
    """
    path = output.expanduser() if output else Path(f"{_stem(inputs[0])}_{ending}.xyz")
    if not path.name or plain_name(path).suffix.lower() not in (".xyz", ".extxyz"):
        raise InputError(f"the output is extended XYZ, so {path} must end in .xyz or .extxyz")
    destination = Destination(path, force, ("", *companions))
    for file in destination.files():
        check_writable(file, inputs, force=force, numbered=not (output or force))
    return destination


def _stem(source: Path) -> str:
    """A file's plain name, or for a SMILES the formula."""
    if smiles.inline(source) is None:
        return plain_name(source).stem
    return str(read(source)[0].get_chemical_formula())


def check_writable(
    file: Path, inputs: Sequence[Path], *, force: bool, numbered: bool = False
) -> None:
    """Refuse a file that may not be written. A `numbered` one steps aside if its name is taken."""
    try:
        if file.exists() and not numbered:
            _check_replaceable(file, inputs, force=force)
        tempfile.TemporaryFile(dir=file.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}; choose another name") from None


def _check_replaceable(file: Path, inputs: Sequence[Path], *, force: bool) -> None:
    sources = filter(os.path.exists, map(os.path.expanduser, inputs))
    if any(map(file.samefile, sources)):
        raise InputError(f"{file} is an input, and is never overwritten; choose another name")
    if not file.is_file() or not os.access(file, os.W_OK):
        raise InputError(f"cannot write {file}: it is read-only or not a regular file")
    if not force:
        raise InputError(f"{file} exists; choose another name, or replace it with --force")


def labelled(atoms: Atoms, **info: Any) -> Atoms:
    """A copy for writing, without the input's own energies and remarks, which would be stale."""
    kept = {key: atoms.info[key] for key in _KEPT_INFO if key in atoms.info}
    copy = Atoms(numbers=atoms.numbers, positions=atoms.positions, info=kept | info)
    copy.arrays.update({k: atoms.arrays[k] for k in ("masses", "move_mask") if k in atoms.arrays})
    return copy
