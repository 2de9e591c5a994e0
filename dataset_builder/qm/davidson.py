"""The lowest eigenpairs of a symmetric operator, whatever their symmetry."""

from collections.abc import Callable

import numpy as np

from dataset_builder.qm.errors import LabelError
from pyccreact.arrays import Floats

_DENSE_BELOW = 150
_SPARE_ROOTS = 3
_TOLERANCE = 2e-4
_SPARE_TOLERANCE = 2e-2
_STEPS = 200
_LARGEST_SUBSPACE = 100


def lowest_modes(
    apply: Callable[[Floats], Floats], diagonal: Floats, count: int
) -> tuple[Floats, Floats]:
    """Block Davidson iteration: eigenvalues (count,) and eigenvectors as rows.

    It starts from seeded random vectors, because unit vectors on the smallest diagonal entries can
    all be orthogonal, by symmetry, to the lowest mode. `apply` acts on rows, and the positive
    `diagonal` approximates the operator.
    """
    size, roots = len(diagonal), count + _SPARE_ROOTS
    if size < _DENSE_BELOW:
        values, vectors = np.linalg.eigh(apply(np.eye(size)))
        return values[:count], vectors.T[:count]
    tolerances = np.where(np.arange(roots) < count, _TOLERANCE, _SPARE_TOLERANCE)
    fresh = np.random.default_rng(0).standard_normal((roots, size)) / diagonal**3
    space, images = np.empty((0, size)), np.empty((0, size))
    for _ in range(_STEPS):
        for _ in range(2):
            fresh = np.linalg.qr((fresh - (fresh @ space.T) @ space).T)[0].T
        space, images = np.vstack([space, fresh]), np.vstack([images, apply(fresh)])
        values, mixing = np.linalg.eigh(space @ images.T)
        modes = mixing.T[:roots] @ space
        residuals = mixing.T[:roots] @ images - values[:roots, None] * modes
        open_roots = np.linalg.norm(residuals, axis=1) > tolerances
        if not open_roots.any():
            return values[:count], modes[:count]
        fresh = residuals[open_roots] / (diagonal - min(values[0], 0.5 * diagonal.min()))
        if len(space) > _LARGEST_SUBSPACE:
            space, images = mixing.T[: 3 * roots] @ space, mixing.T[: 3 * roots] @ images
    raise LabelError("the stability analysis did not converge")
