"""Labelled structures from files or from `ase.Atoms`."""

import os
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats
from pyccreact.errors import InputError
from pyccreact.structures import pack, read
from pyccreact.training.frames import Frames

Data: TypeAlias = Frames | str | os.PathLike[str] | Sequence[Atoms]


def _labels(atoms: Atoms, where: str) -> tuple[float, Floats]:
    """The stored energy and raw forces: constraints are ignored, and nothing is calculated."""
    results = getattr(atoms.calc, "results", {})
    if results and atoms.calc.check_state(atoms):
        raise InputError(f"{where} has changed since its energy and forces were calculated")
    energy = results.get("energy", atoms.info.get("energy"))
    forces = results.get("forces", atoms.arrays.get("forces"))
    for name, value, shape in (("energy", energy, ()), ("forces", forces, (len(atoms), 3))):
        if value is None:
            raise InputError(f"{where} has no {name}; every structure needs an energy and forces")
        array = np.asarray(value)
        if array.dtype.kind not in "if" or array.shape != shape or not np.isfinite(array).all():
            raise InputError(f"{where} has {name} that cannot be read as finite numbers")
    return float(energy), forces


def labelled_frames(data: Data) -> Frames:
    """Validated structures, each with an energy in eV and forces in eV/Å."""
    if isinstance(data, Frames):
        if not (np.isfinite(data.energies).all() and np.isfinite(data.forces).all()):
            raise InputError("some frames lack an energy or forces")
        return data
    source, structures = (f" of {data}", read(data)) if isinstance(data, str | os.PathLike) else ("", list(data))
    packed = pack(structures)
    labels = [_labels(atoms, f"frame {n}{source}") for n, atoms in enumerate(structures)]
    return Frames(
        packed.numbers,
        packed.positions,
        np.diff(packed.offsets),
        np.array([energy for energy, _ in labels]),
        np.concatenate([forces for _, forces in labels], dtype=float),
    )
