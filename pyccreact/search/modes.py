"""Harmonic normal modes, with translation and rotation projected out."""

import numpy as np
from ase import units

from pyccreact.arrays import Floats
from pyccreact.structures.alignment import rigid_motions

LINEAR_TOLERANCE = 0.01  # Å off the axis
_WAVENUMBER = units._hbar * units.m / (units._e * units._amu) ** 0.5 / units.invcm


def is_linear(positions: Floats) -> bool:
    """Whether all atoms lie on one line."""
    centred = positions - positions.mean(axis=0)
    across = np.linalg.eigh(centred.T @ centred)[1][:, :2]
    return bool(np.linalg.norm(centred @ across, axis=1).max() < LINEAR_TOLERANCE)


def normal_modes(hessian: Floats, positions: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Ascending frequencies (M,) in cm⁻¹, imaginary as negative, and unit displacements (M, N, 3).

    M is 3N − 6, or 3N − 5 for a linear molecule.
    """
    roots = np.repeat(np.sqrt(masses), 3)
    n_rigid = 5 if is_linear(positions) else 6
    internal = np.linalg.svd(roots[:, None] * rigid_motions(positions))[0][:, n_rigid:]
    basis = internal / roots[:, None]
    values, vectors = np.linalg.eigh(basis.T @ hessian @ basis)
    modes = (basis @ vectors).T
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    frequencies = _WAVENUMBER * np.sign(values) * np.sqrt(np.abs(values))
    return frequencies, modes.reshape(len(values), *positions.shape)
