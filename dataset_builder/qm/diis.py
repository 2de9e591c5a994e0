"""Pulay's direct inversion in the iterative subspace."""

import numpy as np

from pyccreact.arrays import Floats


class Diis:
    """Combines the last few vectors so that the same combination of their errors is least."""

    def __init__(self, history: int, like: Floats) -> None:
        self._vectors = np.empty((history, like.size), like.dtype)
        self._errors = np.empty_like(self._vectors)
        self._overlaps = np.zeros((history, history))
        self._seen = 0

    def extrapolate(self, vector: Floats, error: Floats) -> Floats:
        """Remember a flat vector and its error, and return the best combination so far."""
        slot = self._seen % len(self._vectors)
        self._seen += 1
        held = min(self._seen, len(self._vectors))
        self._vectors[slot], self._errors[slot] = vector, error
        self._overlaps[slot, :held] = self._overlaps[:held, slot] = self._errors[:held] @ error
        overlaps = self._overlaps[:held, :held]
        scale = 1 / np.sqrt(np.maximum(overlaps.diagonal(), np.finfo(error.dtype).tiny))
        # The ridge stands for the rounding in the overlaps, and keeps repeated errors solvable.
        ridge = 16 * np.finfo(error.dtype).eps * np.eye(held)
        weights = scale * np.linalg.solve(overlaps * np.outer(scale, scale) + ridge, scale)
        combined: Floats = (weights / weights.sum()).astype(vector.dtype) @ self._vectors[:held]
        return combined
