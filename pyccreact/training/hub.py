"""Labelled structures from a Hugging Face dataset."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ase import Atoms

from pyccreact.dataset import dataset_path
from pyccreact.errors import FileFormatError, InputError
from pyccreact.structures.formats.bohr import evidently_bohr
from pyccreact.structures.spin import meaning

SHIPPED = "ccreact-data"

# The first of each column's names that a dataset has is the one used.
_NAMES = {
    "numbers": ("atomic_numbers", "numbers", "symbols", "species"),
    "positions": ("positions", "coordinates", "pos"),
    "energy": ("energy", "training_energy", "total_energy"),
    "forces": ("forces", "training_forces", "atomic_forces"),
}


def is_dataset(data: object) -> bool:
    """Whether this stands for a Hugging Face dataset, and not for a file or a list of atoms."""
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        named = str(data) == SHIPPED or str(data).startswith("hf:")
        return named or path.is_dir() or path.suffix.lower() == ".parquet"
    library = sys.modules.get("datasets")
    return library is not None and isinstance(data, library.Dataset | library.DatasetDict)


def dataset_structures(
    source: Any, *, config: str | None, split: str | None, level: str | None, purpose: str
) -> list[Atoms]:
    """One split's rows, with their labels, charge and spin as a file's frames would have them.

    Without `split`, it is the dataset's only one, or else the one named `purpose`.
    """
    name = str(source) if isinstance(source, str | os.PathLike) else "the dataset"
    with _opened(source, name, config) as splits:
        if split is None:
            split = next(iter(splits)) if len(splits) == 1 else purpose
        if split not in splits:
            raise InputError(f"{name} has no split {split!r}; choose from {', '.join(splits)}")
        structures = list(_structures(splits[split], name, level))
    if not structures:
        raise InputError(f"the split {split!r} of {name} has no rows")
    if evidently_bohr(structures, format_fixes_unit=False):
        raise FileFormatError(f"the positions in {name} seem to be in bohr; convert them to Å")
    return structures


@contextmanager
def _opened(source: Any, name: str, config: str | None) -> Iterator[dict[str, Any]]:
    """The splits of one config. They are cached afresh, since `datasets` can serve stale rows."""
    import datasets

    with TemporaryDirectory() as cache:
        loaded = source
        if isinstance(source, str | os.PathLike):
            quiet = datasets.are_progress_bars_disabled()
            datasets.disable_progress_bars()
            try:
                loaded = _load(name, config, cache)
            except Exception as error:  # the library's errors share no narrower base
                cause = " ".join(str(error.__cause__ or error).split())
                raise InputError(f"cannot load the dataset {name}: {cause}") from error
            finally:
                if not quiet:
                    datasets.enable_progress_bars()
        elif config is not None:
            raise InputError("a dataset that is already loaded has no configs to choose from")
        yield loaded if isinstance(loaded, dict) else {str(loaded.split or "train"): loaded}


def _load(name: str, config: str | None, cache: str) -> Any:
    import datasets

    if name.startswith("hf:"):
        if not (match := re.fullmatch(r"hf:([^/@]+/[^/@]+)(?:@(.+))?", name)):
            raise ValueError("it is not of the form hf:owner/repo@tag")
        address = f"hf://datasets/{match[1]}"  # never a local folder of that name
        return datasets.load_dataset(address, config, revision=match[2], cache_dir=cache)
    path = Path(dataset_path() if name == SHIPPED else name).expanduser().resolve(strict=True)
    saved = any((path / file).is_file() for file in ("dataset_dict.json", "state.json"))
    if path.is_dir() and not saved:
        return datasets.load_dataset(str(path), config, cache_dir=cache)
    if config is not None:
        raise ValueError("it has no configs to choose from")
    if saved:
        return datasets.load_from_disk(str(path))
    return datasets.Dataset.from_parquet(str(path), cache_dir=cache)


def _structures(dataset: Any, name: str, level: str | None) -> Iterator[Atoms]:
    present = dataset.column_names
    columns = {role: next((n for n in names if n in present), "") for role, names in _NAMES.items()}
    for role, column in columns.items():
        if not column:
            raise FileFormatError(
                f"{name} has no column {' or '.join(_NAMES[role])}; rename one of {present}"
            )
    declared = [column for column in present if meaning(column)]
    wanted = [*columns.values(), *declared, *{"pbc", "level", "accepted"}.intersection(present)]
    table = dataset.select_columns(wanted).with_format("arrow")
    _check_levels(set(table["level"].to_pylist()) if "level" in present else set(), name, level)
    rows = (row for batch in table.iter(1000) for row in batch.to_pylist())
    for index, row in enumerate(rows):
        if level is not None and row["level"] != level:
            continue
        if row.get("accepted") is False and columns["energy"] == "energy":
            raise InputError(f"row {index} of {name} is a label that was rejected")
        try:
            yield _atoms(row, columns, declared)
        except (ValueError, TypeError, KeyError) as error:
            raise FileFormatError(f"row {index} of {name} is not a structure: {error}") from None


def _check_levels(levels: set[str], name: str, level: str | None) -> None:
    listed = ", ".join(sorted(map(str, levels))) or "it has no column level"
    if level is None and len(levels) > 1:
        raise InputError(f"{name} mixes levels of theory; choose one level ({listed})")
    if level is not None and level not in levels:
        raise InputError(f"{name} has no rows of level {level!r} ({listed})")


def _atoms(row: dict[str, Any], columns: dict[str, str], declared: list[str]) -> Atoms:
    for role, column in columns.items():
        if row[column] is None:
            raise ValueError(f"it has no {role}")
    positions, forces = (_vectors(row[columns[role]]) for role in ("positions", "forces"))
    info = {column: row[column] for column in declared} | {"energy": row[columns["energy"]]}
    atoms = Atoms(row[columns["numbers"]], positions, pbc=row.get("pbc") or False, info=info)
    atoms.arrays["forces"] = forces
    return atoms


def _vectors(values: list[Any]) -> Any:
    """(N, 3) from rows of three, or from one flat list."""
    array = np.array(values, float)
    return array.reshape(-1, 3) if array.ndim == 1 else array
