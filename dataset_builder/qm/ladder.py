"""The particle ladder L[p,x,q] = Σ_rs (pr|qs) T[r,x,s], the costliest step of CCSD.

It works in one orthonormal basis that spans every orbital, so both spins and every reference share
the integrals, and the T1 transformation stays outside. Parts of T that are symmetric and
antisymmetric in rs meet V±[pq,rs] = (pr|qs) ± (ps|qr) with p ≥ q and r ≥ s only. Each V± is a
symmetric matrix, of which only the lower triangle is built, as one panel for each p.
"""

from typing import TypeAlias

import numpy as np

from dataset_builder.qm.products import add_product
from dataset_builder.qm.tape import Tensor
from pyccreact.arrays import Floats, Ints

Parities: TypeAlias = tuple[slice, slice]
"""The x for which the symmetric part of T counts, and those for which the antisymmetric does."""


def panel_elements(size: int) -> Ints:
    """The numbers held by each panel, for a basis of `size` orbitals."""
    widths = np.arange(1, size + 1)
    return widths**2 * (widths + 1)


class Ladder:
    """The ladder for a factor B[Q,p,q]. Panels past `memory` bytes are rebuilt at every use."""

    def __init__(self, factor: Tensor, *, memory: float) -> None:
        self.factor = factor
        self._size = size = factor.value.shape[1]
        self._rows, self._columns = np.tril_indices(size)
        self._pair = np.empty((size, size), np.intp)
        self._pair[self._rows, self._columns] = np.arange(len(self._rows))
        self._pair[self._columns, self._rows] = np.arange(len(self._rows))
        self._packed = np.ascontiguousarray(factor.value[:, self._rows, self._columns].T)
        ends = np.cumsum(panel_elements(size))
        ends = ends[ends * factor.value.itemsize <= memory]
        # One block, because the allocator returns that to the system and not many small ones.
        store = np.split(np.empty(ends.max(initial=0), self._packed.dtype), ends)
        self._panels = [self._panel(p, store[p]) for p in range(len(ends))]

    def __call__(self, pairs: Tensor, parities: Parities) -> Tensor:
        """Apply the ladder to T[r,x,s]. It is its own transpose."""
        packed = self._pack(pairs.value, parities)
        return Tensor(
            self._apply(packed, parities, pairs.value.shape[1]),
            (pairs, lambda bar: self._apply(self._pack(bar, parities), parities, bar.shape[1])),
            (self.factor, lambda bar: self._factor_adjoint(packed, self._pack(bar, parities))),
        )

    def _span(self, p: int) -> tuple[int, int]:
        """Where the pairs (p, q ≤ p) begin and end."""
        return p * (p + 1) // 2, (p + 1) * (p + 2) // 2

    def _both_orders(self, cube: Floats) -> tuple[Floats, Floats]:
        """cube[z,r,s] and cube[z,s,r] for r ≥ s, each as [z, pair]."""
        count, width, _ = cube.shape
        end = self._span(width - 1)[1]
        rows, columns, flat = self._rows[:end], self._columns[:end], cube.reshape(count, width**2)
        return (
            flat.take(rows * width + columns, axis=1, mode="wrap"),
            flat.take(columns * width + rows, axis=1, mode="wrap"),
        )

    def _panel(self, p: int, space: Floats | None = None) -> Floats:
        """V±[(p,q), rs] for r ≤ p. The diagonal block is halved, since it is applied twice."""
        start, end = self._span(p)
        shape = (2, p + 1, end)
        panel = np.empty(shape, self._packed.dtype) if space is None else space.reshape(shape)
        integrals = self._packed[:end] @ self._packed[start:end].T  # (qs|pr) as [qs, r]
        lower = self._rows[:end] * (p + 1) + self._columns[:end]
        upper = self._columns[:end] * (p + 1) + self._rows[:end]
        for q in range(p + 1):  # row by row, which stays in the cache
            square = integrals.take(self._pair[q, : p + 1], axis=0, mode="wrap")
            exchanged, direct = square.take(lower, mode="wrap"), square.take(upper, mode="wrap")
            np.add(direct, exchanged, out=panel[0, q])
            np.subtract(direct, exchanged, out=panel[1, q])
        panel[:, :, start:] *= 0.5
        return panel

    def _pack(self, pairs: Floats, parities: Parities) -> tuple[Floats, Floats]:
        """T[r,x,s] ± T[s,x,r] as [x, rs], with r = s counted once."""
        lower, upper = self._both_orders(pairs.transpose(1, 0, 2))
        even, odd = parities
        plus = lower[even] + upper[even]
        plus[:, self._pair.diagonal()] *= 0.5
        return plus, lower[odd] - upper[odd]

    def _apply(self, packed: tuple[Floats, Floats], parities: Parities, count: int) -> Floats:
        results = [np.zeros_like(part) for part in packed]
        for p in range(self._size):
            start, end = self._span(p)
            panels = self._panels[p] if p < len(self._panels) else self._panel(p)
            for panel, part, result in zip(panels, packed, results, strict=True):
                result[:, start:end] += part[:, :end] @ panel.T
                result[:, :end] += part[:, start:end] @ panel
        plus, minus = np.zeros((2, count, len(self._rows)), self._packed.dtype)
        plus[parities[0]], minus[parities[1]] = (0.5 * result for result in results)
        above = np.triu(np.full_like(self._pair, len(self._rows)), 1)
        whole = np.hstack([plus + minus, plus - minus]).take(self._pair + above, axis=1)
        return np.ascontiguousarray(whole.transpose(1, 0, 2))

    def _factor_adjoint(self, pairs: tuple[Floats, ...], adjoints: tuple[Floats, ...]) -> Floats:
        """The derivative of ⟨adjoint, L⟩ with respect to B, retracing `_panel` backwards."""
        sides = [
            (np.vstack([t, bar]).T.copy(), 0.5 * np.vstack([bar, t]).T.copy())
            for t, bar in zip(pairs, adjoints, strict=True)
        ]
        total = np.zeros_like(self._packed)
        for p in range(self._size):
            start, end = self._span(p)
            plus, minus = (left[:end] @ right[start:end].T for left, right in sides)  # [rs, q]
            plus[start:] *= 0.5
            minus[start:] *= 0.5
            diagonal = self._pair.diagonal()[: p + 1]
            plus[diagonal] *= 2
            cube = np.empty((p + 1,) * 3, total.dtype)
            cube[self._rows[:end], self._columns[:end]] = plus + minus
            cube[self._columns[:end], self._rows[:end]] = plus - minus
            integrals, mirrored = self._both_orders(cube)  # [r, qs]
            mirrored[:, diagonal] = 0
            integrals += mirrored
            add_product(total[start:end], integrals, self._packed[:end])
            add_product(total[:end], integrals.T, self._packed[start:end])
        total[self._rows != self._columns] *= 0.5
        return np.ascontiguousarray(total.T).take(self._pair, axis=1)
