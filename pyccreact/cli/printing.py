"""What commands print: results on standard output, warnings and failures on standard error."""

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
import numpy as np
from ase import Atoms

from pyccreact.units import ENERGY_UNITS, energy_text

_UNITS = {"energy": "eV", "length": "Å", "force": "eV/Å", "frequency": "cm⁻¹"}
_UNITS |= {"entropy": "eV/K", "temperature": "K", "pressure": "Pa"}


def plain(value: Any) -> Any:
    """Results, structures and arrays as JSON's types. NaN and infinity become None."""
    if isinstance(value, np.ndarray | np.generic):
        finite = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if finite else plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Atoms):
        return {"symbols": value.get_chemical_symbols(), "positions": plain(value.positions)}
    return plain(as_record(value)) if dataclasses.is_dataclass(value) else str(value)


def as_record(result: Any) -> dict[str, Any]:
    """The public fields of a dataclass."""
    names = (field.name for field in dataclasses.fields(result))
    return {name: getattr(result, name) for name in names if not name.startswith("_")}


def print_json(record: Mapping[str, Any]) -> None:
    click.echo(json.dumps(plain(record), allow_nan=False))


def print_result_json(result: Any, **extras: Any) -> None:
    """A result's fields, or for a list of records {"results": [...]}, with the units."""
    record = {"results": result} if isinstance(result, list) else as_record(result)
    print_json(record | extras | {"units": _UNITS})


def print_fields(rows: Mapping[str, object]) -> None:
    """Aligned names and values. A value of None leaves its row out."""
    width = max(map(len, rows))
    for name, value in rows.items():
        if value is not None:
            click.echo(f"{name:<{width}}  {value}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of text; the first is aligned left and the others right."""
    table = [list(map(str, row)) for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in table)
    click.echo("\n".join("  ".join(line).rstrip() for line in lines))


def warn(message: str) -> None:
    click.secho(f"Warning: {message}", err=True, fg="yellow")


def exit_if_failed(failures: Sequence[str]) -> None:
    """Report the searches that failed, and if there are any, end with status 1."""
    for failure in failures:
        click.secho(f"Failed: {failure}", err=True, fg="red")
    if failures:
        click.get_current_context().exit(1)


def total_energy(value: float, uncertainty: float) -> str | None:
    return f"{value:.5f} ± {uncertainty:.5f} eV" if math.isfinite(value) else None


def energy_cell(value: float, uncertainty: float, unit: str | None = None) -> str:
    """An energy difference in eV with its uncertainty, converted to `unit` but without its name."""
    return energy_text(value, uncertainty, unit or "eV") if math.isfinite(value) else "-"


def relative_energy(value: float, uncertainty: float, unit: str | None = None) -> str | None:
    """An energy difference with its uncertainty, in one unit or else in all three."""
    if not math.isfinite(value):
        return None
    texts = {name: f"{energy_cell(value, uncertainty, name)} {name}" for name in ENERGY_UNITS}
    return texts[unit] if unit else "{} ({}, {})".format(*texts.values())


def yes_no(value: bool | None) -> str | None:
    return None if value is None else "yes" if value else "NO"


def extrapolation_flag(extrapolating: bool) -> str | None:
    return (
        "YES: outside the training data, so do not trust these numbers" if extrapolating else None
    )
