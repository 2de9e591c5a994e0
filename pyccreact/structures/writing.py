"""Writing extended XYZ files."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from numpy.typing import NDArray

from pyccreact.errors import InputError
from pyccreact.structures.formats.extxyz import ATOM_RESULTS, FRAME_RESULTS, parse_value
from pyccreact.structures.formats.source import COMPRESSORS

_COLUMN_TYPES = {"f": ("R", "%17.10f"), "i": ("I", "%6d"), "u": ("I", "%6d"), "b": ("L", "%.1s")}


def write(path: str | os.PathLike[str], frames: Atoms | Iterable[Atoms]) -> None:
    """Write extended XYZ, compressed if the name ends in .gz, .bz2 or .xz.

    It keeps `info`, per-atom arrays, the cell, and the energy and raw forces that a calculator
    already holds for these positions. The file is replaced whole or not at all.
    """
    opener = COMPRESSORS.get(Path(path).suffix.lower(), open)
    with replacing(path) as partial, opener(partial, "wt", encoding="utf-8") as stream:
        stream.writelines(map(_format_frame, [frames] if isinstance(frames, Atoms) else frames))


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary name to write to, which takes the place of `path` if the block succeeds."""
    path = Path(path).expanduser().resolve()
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        yield partial
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def _format_frame(atoms: Atoms) -> str:
    results = _current_results(atoms)
    arrays = {"species": np.array(atoms.get_chemical_symbols()), "pos": atoms.positions}
    arrays |= {k: v for k, v in atoms.arrays.items() if k not in ("numbers", "positions")}
    arrays |= {key: np.asarray(results[key]) for key in ATOM_RESULTS if key in results}
    properties, body = _format_columns(arrays)
    keys = {"Lattice": atoms.cell.array.ravel()} if atoms.cell.array.any() else {}
    keys |= {"Properties": properties} | atoms.info
    keys |= {key: results[key] for key in FRAME_RESULTS if key in results} | {"pbc": atoms.pbc}
    pairs = (
        f"{_quote(str(k))}={_quote(_format_value(v))}" for k, v in keys.items() if v is not None
    )
    return f"{len(atoms)}\n{' '.join(pairs)}\n{body}"


def _current_results(atoms: Atoms) -> dict[str, Any]:
    """What the calculator holds, unless it was computed for other atoms or positions."""
    computed = getattr(atoms.calc, "atoms", None)
    current = computed is not None and all(
        np.array_equal(computed.arrays[key], atoms.arrays[key]) for key in ("numbers", "positions")
    )
    return getattr(atoms.calc, "results", {}) if current else {}


def _format_columns(arrays: dict[str, NDArray[Any]]) -> tuple[str, str]:
    """The value of Properties, and the atom lines."""
    properties, formats, columns = [], [], []
    for name, array in arrays.items():
        kind, style = _COLUMN_TYPES.get(array.dtype.kind, ("S", "%-2s"))
        own = array.reshape(len(array), math.prod(array.shape[1:])).T.tolist()
        if kind == "S":
            own = [["_".join(str(word).split()) or "_" for word in column] for column in own]
        properties.append(f"{name}:{kind}:{len(own)}")
        formats += [style] * len(own)
        columns += own
    line = " ".join(formats) + "\n"
    return ":".join(properties), "".join(line % row for row in zip(*columns, strict=True))


def _format_value(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        text = str(value)
        if text.isprintable() and not text.startswith("_JSON ") and parse_value(text) is text:
            return str(value)
    if isinstance(value, bool | np.bool_):
        return "T" if value else "F"
    if isinstance(value, int | float | np.number):
        return str(value.item() if isinstance(value, np.number) else value)
    if (
        isinstance(value, np.ndarray)
        and value.ndim == 1
        and value.size > 1
        and value.dtype.kind in "fiub"
    ):
        return " ".join(map(_format_value, value.tolist()))
    return "_JSON " + json.dumps(
        value, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x)
    )


def _quote(text: str) -> str:
    if re.fullmatch(r"[^\s\"'=\\\[\]{}]+", text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
