"""ASE's binary trajectory files."""

from pathlib import Path

import numpy as np
from ase import Atoms

from pyccreact.errors import FileFormatError
from pyccreact.structures.formats.remarks import canonical_state


def read_trajectory(path: Path) -> list[Atoms]:
    """Every frame. Constraints are taken off, so that `get_forces` gives the raw forces."""
    from ase.io.trajectory import TrajectoryReader

    frames: list[Atoms] = []
    try:
        with path.open("rb") as stream, TrajectoryReader(stream) as trajectory:
            frames.extend(map(_normalise, trajectory))
    except Exception as error:  # a damaged file makes ASE raise errors of many types
        cause = getattr(error, "strerror", None) or error
        raise FileFormatError(
            f"cannot read frame {len(frames)} of the trajectory {path}: {cause}"
        ) from error
    return frames


def _normalise(atoms: Atoms) -> Atoms:
    from ase.constraints import FixAtoms

    for constraint in atoms.constraints:
        if isinstance(constraint, FixAtoms):
            mask = atoms.arrays.setdefault("move_mask", np.ones(len(atoms), dtype=bool))
            mask[constraint.index] = False
    atoms.set_constraint()
    atoms.info.update(canonical_state(atoms.info.items(), int(atoms.numbers.sum())))
    return atoms
