"""Pairs of atoms in a rectangular layout, which gives torch fixed shapes and batched products."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

FAR = 100.0  # Å; the length given to an empty slot, which is past every cutoff


@dataclass(frozen=True)
class Slots:
    """Slot k of atom i holds the k-th atom of i's molecule; there are K slots for each atom."""

    partner: Tensor  # (A, K) index of that atom, or i itself where the slot is empty
    mirror: Tensor  # (A·K,) flat index of the same pair as its partner sees it
    filled: Tensor  # (A, K)

    @classmethod
    def build(cls, first: Tensor, size: Tensor, width: int) -> Self:
        """`first` and `size` (A,) give the first atom and the size of each atom's molecule."""
        atom = torch.arange(len(first), device=first.device)[:, None]
        slot = torch.arange(width, device=first.device)
        partner = torch.where(slot < size[:, None], first[:, None] + slot, atom)
        filled = partner != atom
        mirror = partner * width + torch.where(filled, atom - first[:, None], slot)
        return cls(partner, mirror.flatten(), filled)

    @classmethod
    def from_sizes(cls, sizes: Tensor) -> Self:
        first = (sizes.cumsum(0) - sizes).repeat_interleave(sizes)
        return cls.build(first, sizes.repeat_interleave(sizes), int(sizes.max()))

    def vectors(self, positions: Tensor) -> Tensor:
        """(A, K, 3) from each atom to its partners."""
        return torch.where(
            self.filled[..., None], positions[self.partner] - positions[:, None], FAR
        )

    def flip(self, values: Tensor) -> Tensor:
        """Swap the two atoms of every pair in (A, K, ...) values."""
        return _Flip.apply(values, self.mirror)  # type: ignore[no-any-return, no-untyped-call]

    def forces(self, gradient: Tensor) -> Tensor:
        """(A, 3) forces from the (A, K, 3) gradient of the energy with respect to `vectors`."""
        return (gradient - self.flip(gradient)).sum(1)


class _Flip(torch.autograd.Function):
    """A permutation that is its own inverse, and so its own adjoint: no scatter is needed."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, mirror: Tensor) -> Tensor:
        ctx.mirror = mirror
        return values.flatten(0, 1).index_select(0, mirror).view(values.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Flip.apply(gradient, ctx.mirror), None  # type: ignore[no-untyped-call]
