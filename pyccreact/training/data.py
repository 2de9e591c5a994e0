"""Labelled structures from files, Hugging Face datasets or `ase.Atoms`."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats
from pyccreact.errors import InputError
from pyccreact.structures import pack, read
from pyccreact.training.frames import Frames
from pyccreact.training.hub import SHIPPED, dataset_structures, is_dataset

Data: TypeAlias = Frames | str | os.PathLike[str] | Sequence[Atoms]  # or a datasets.Dataset

_ATOMS_IN_HARTREE = np.array([-0.5, -37.8, -54.5, -75.0])  # H, C, N and O
_ONE_HARTREE = {"hartree": 1.0, "kcal/mol": 627.5, "kJ/mol": 2625.5}


def _labels(atoms: Atoms, where: str) -> tuple[float, Floats]:
    """The stored energy and raw forces: constraints are ignored, and nothing is calculated."""
    results = getattr(atoms.calc, "results", {})
    if results and atoms.calc.check_state(atoms):
        raise InputError(f"{where} has changed since its energy and forces were calculated")
    energy: Any = results.get("energy", atoms.info.get("energy"))
    forces: Any = results.get("forces", atoms.arrays.get("forces"))
    for name, value, shape in (("energy", energy, ()), ("forces", forces, (len(atoms), 3))):
        if value is None:
            raise InputError(f"{where} has no {name}; every structure needs an energy and forces")
        array = np.asarray(value)
        if array.dtype.kind not in "if" or array.shape != shape or not np.isfinite(array).all():
            raise InputError(f"{where} has {name} that cannot be read as finite numbers")
    return float(energy), forces


def labelled_frames(data: Data, *, purpose: str = "train") -> Frames:
    """Validated structures, each with an energy in eV and forces in eV/Å.

    Of a Hugging Face dataset with several splits, they are the split named `purpose`.
    """
    if isinstance(data, Frames):
        if not (np.isfinite(data.energies).all() and np.isfinite(data.forces).all()):
            raise InputError("some frames lack an energy or forces")
        return data
    if is_dataset(data):
        return read_dataset(data, purpose=purpose)
    if isinstance(data, str | os.PathLike):
        return _frames(read(data), "frame", f" of {data}")
    return _frames(list(data), "frame", "")


def read_dataset(
    source: Any,
    *,
    config: str | None = None,
    split: str | None = None,
    level: str | None = None,
    purpose: str = "train",
) -> Frames:
    """The labelled structures of a Hugging Face dataset, for `train` or `evaluate`.

    Args:
        source: "ccreact-data", which ships with the package; a folder; a Parquet file;
            "hf:owner/repo@tag"; or a `datasets.Dataset` or `DatasetDict`.
        config: By default the dataset's own default. Ours is the training surface.
        split: By default the only one, or else the one named `purpose`.
        level: The value of the column `level` to keep, where that mixes levels of theory.
    """
    if not is_dataset(source):
        raise InputError(
            f"{source} is not a Hugging Face dataset, so it has no config, split or level; give "
            f"a folder, a Parquet file, hf:owner/repo@tag or {SHIPPED}"
        )
    structures = dataset_structures(
        source, config=config, split=split, level=level, purpose=purpose
    )
    return _frames(structures, "row", " of the dataset")


def _frames(structures: list[Atoms], noun: str, source: str) -> Frames:
    packed = pack(structures)
    labels = [_labels(atoms, f"{noun} {n}{source}") for n, atoms in enumerate(structures)]
    frames = Frames(
        packed.numbers,
        packed.positions,
        np.diff(packed.offsets),
        np.array([energy for energy, _ in labels]),
        np.concatenate([forces for _, forces in labels], dtype=float),
    )
    _check_unit(frames)
    return frames


def _check_unit(frames: Frames) -> None:
    """Total energies give their unit away, since the atoms' own energies make up most of them."""
    counts = frames.compositions()
    heavy = counts[:, 1:].any(axis=1)
    ratios = frames.energies[heavy] / (counts[heavy] @ _ATOMS_IN_HARTREE)
    for unit, hartree in _ONE_HARTREE.items():
        if ratios.size and abs(np.median(ratios) / hartree - 1) < 0.03:
            raise InputError(f"the energies seem to be in {unit}; give eV, and forces in eV/Å")
