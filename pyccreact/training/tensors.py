"""Angular factors and their invariants in torch, written for clarity: see docs/network.md."""

from functools import reduce
from itertools import permutations

import numpy as np
import torch
from torch import Tensor

from pyccreact.arrays import Floats


def traceless_basis(rank: int) -> Floats:
    """An orthonormal basis (2·rank + 1, 3^rank) of the traceless symmetric tensors."""
    size = 3**rank
    if rank < 2:
        return np.eye(size)
    identity = np.eye(size).reshape(size, *[3] * rank)
    asymmetries = [identity - identity.transpose(0, *p) for p in permutations(range(1, rank + 1))]
    constraints = [np.trace(identity, axis1=1, axis2=2), *asymmetries]
    left, _, _ = np.linalg.svd(np.concatenate([c.reshape(size, -1) for c in constraints], 1))
    return np.asarray(left.T[-(2 * rank + 1) :])


def angular_factors(units: Tensor, bases: list[Tensor]) -> Tensor:
    """Y (..., components) of unit vectors (..., 3), for the ranks that `bases` covers."""
    power, parts = torch.ones_like(units[..., :1]), []
    for basis in bases:
        parts.append(power @ basis.T)
        power = (power[..., None] * units[..., None, :]).flatten(-2)
    return torch.cat(parts, -1)


def split_ranks(tensor: Tensor, l_max: int) -> tuple[Tensor, ...]:
    """(A, components, F) into its parts of rank 0 to `l_max`."""
    return tuple(tensor.split([2 * rank + 1 for rank in range(l_max + 1)], 1))


def invariants(tensor: Tensor, bases: list[Tensor], wanted: tuple[int, ...]) -> Tensor:
    """(A, len(wanted), F) from (A, components, F)."""
    n_atoms, _, width = tensor.shape
    full = [tensor.new_zeros(n_atoms, *[3] * rank, width) for rank in range(4)]
    for rank, part in enumerate(split_ranks(tensor, len(bases) - 1)):
        full[rank] = (bases[rank].T @ part).view(full[rank].shape)
    s, v, q, t = full
    a = (q[:, :, :, None] * q[:, :, None]).sum(1)
    b = (t[:, :, :, :, None] * t[:, :, :, None]).sum((1, 2))
    vv = v[:, :, None] * v[:, None]
    tq = (t * q[:, :, :, None]).sum((1, 2))
    contractions = [
        (s,), (v, v), (q, q), (a, q), (t, t), (b, b), (q, vv),
        (a, vv), (t, vv[:, :, :, None] * v[:, None, None]), (b, vv), (b, q), (b, a), (tq, tq),
    ]  # fmt: skip
    products = (reduce(torch.mul, contractions[k]) for k in wanted)
    return torch.stack([p.reshape(n_atoms, -1, width).sum(1) for p in products], 1)
