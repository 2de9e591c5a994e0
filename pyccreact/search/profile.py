"""The energy along a band between its images, from their energies and slopes."""

import numpy as np

from pyccreact.arrays import Floats

_SAMPLES = 8  # per segment


class Profile:
    """Cubic pieces through `energies` and `slopes` (images,), which lie `gaps` apart."""

    def __init__(self, energies: Floats, slopes: Floats, gaps: Floats) -> None:
        t = np.arange(_SAMPLES)[:, None] / _SAMPLES
        rise = np.diff(energies)
        bulge = (1 - t) * (slopes[:-1] * gaps - rise) - t * (slopes[1:] * gaps - rise)
        self._curve = np.append((energies[:-1] + t * rise + t * (1 - t) * bulge).T, energies[-1])
        floors = np.minimum.accumulate(self._curve), np.minimum.accumulate(self._curve[::-1])[::-1]
        self._heights = self._curve - np.maximum(*floors)

    @property
    def hump(self) -> float:
        """The greatest height in eV of any point above the lowest ground on both its sides."""
        return float(self._heights.max())

    def peaks(self, least: float) -> list[float]:
        """The maxima of at least that height, highest first, as fractional image numbers."""
        curve = self._curve
        summits = np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
        summits = summits[self._heights[summits] >= least]
        return [index / _SAMPLES for index in sorted(summits.tolist(), key=lambda i: -curve[i])]
