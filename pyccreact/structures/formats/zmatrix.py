"""Cartesian positions from internal coordinates."""

from collections.abc import Sequence

import numpy as np

_COLLINEAR = 1e-6


def place(
    earlier: Sequence[Sequence[float]], references: Sequence[int], values: Sequence[float]
) -> list[float]:
    """Position of the next atom from its distance (Å), angle and dihedral (degrees).

    `references` count the `earlier` positions from 1. The first three atoms need fewer of them.
    """
    needed = min(len(earlier), 3)
    if len(references) != needed or len(values) != needed:
        raise ValueError(f"this atom needs {needed} reference atoms, each with a value")
    if len(set(references)) < needed or not all(1 <= r <= len(earlier) for r in references):
        raise ValueError("the reference atoms must be different atoms listed above this one")
    if not needed:
        return [0.0, 0.0, 0.0]
    if values[0] <= 0:
        raise ValueError("a bond length must be positive")
    bonded, *others = (np.array(earlier[reference - 1]) for reference in references)
    if not others:
        return list(bonded + np.array([0, 0, values[0]]))
    if not (span := np.linalg.norm(others[0] - bonded)):
        raise ValueError("two reference atoms coincide")
    axis = (others[0] - bonded) / span
    angle, dihedral = np.radians([*values[1:], 0.0][:2])
    side = others[1] - bonded if needed == 3 else np.eye(3)[np.abs(axis).argmin()]
    side = side - (side @ axis) * axis
    if (size := np.linalg.norm(side)) > _COLLINEAR:
        side /= size
    elif abs(np.sin(angle)) > _COLLINEAR:
        raise ValueError("the three reference atoms lie on a line, so the dihedral is undefined")
    across = np.cos(dihedral) * side - np.sin(dihedral) * np.cross(axis, side)
    return list(bonded + values[0] * (np.cos(angle) * axis + np.sin(angle) * across))
