"""The spin cases of the (T) correction, each written as a sum of matrix products.

For one occupied triple, every case has the form

    E = weight · Σ_abc (U + V) S(U) / (ε_i + ε_j + ε_k − ε_a − ε_b − ε_c),

where U is connected, V is disconnected, and S is a symmetric combination of index permutations.
Each product in U sums over virtual and occupied orbitals at once, in one joined index e.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from dataset_builder.qm.hamiltonian import Channel
from dataset_builder.qm.tape import Tensor, concatenate, contract
from pyccreact.arrays import Floats


@dataclass(frozen=True, eq=False)
class Operand:
    """A C-ordered tensor: occupied axes, then virtual ones, then e.

    `spins` gives the spin of each axis but the last, and `holes` counts the occupied axes.
    """

    tensor: Tensor
    holes: int
    spins: tuple[int, ...]


@dataclass(frozen=True)
class Product:
    """sign · Σ_e wide[p,q,e] narrow[r,e], with r on `axis` of abc, at fixed occupied indices."""

    wide: Operand
    wide_at: tuple[int, ...]
    narrow: Operand
    narrow_at: tuple[int, ...]
    axis: int
    sign: float = 1.0


@dataclass(frozen=True)
class Triple:
    """One occupied triple: its orbitals, their spins (also those of abc), and its formula."""

    holes: tuple[int, int, int]
    spins: tuple[int, int, int]
    weight: float
    connected: Sequence[Product]
    disconnected: Sequence[Product]
    permute: Callable[[Floats], Floats]


def restricted_triples(channel: Channel, singles: Tensor, doubles: Tensor) -> Iterator[Triple]:
    """The triples i ≥ j ≥ k of a closed shell."""
    wide = _wide(channel, channel, doubles, (0, 0, 0))
    turned = Operand(wide.tensor.to("iabe->ibae").packed(), 1, (0, 0, 0))
    narrow = _narrow(doubles, _three_holes(channel, channel), (0, 0, 0))
    pair, single = _pair_integrals(channel, channel, (0, 0)), _single(singles, 0)
    for k, j, i in combinations_with_replacement(range(len(singles.value)), 3):
        if i == k:
            continue  # three electrons cannot leave one orbital
        connected, disconnected = [], []
        for axis, (p, q, r) in enumerate([(j, k, i), (i, k, j), (i, j, k)]):
            connected.append(Product(wide, (p,), narrow, (q, r), axis))
            connected.append(Product(turned, (q,), narrow, (p, r), axis))
            disconnected.append(Product(pair, (p, q), single, (r,), axis))
        weight = 2.0 if i > j > k else 1.0
        yield Triple((i, j, k), (0, 0, 0), weight, connected, disconnected, _spin_adapt)


def unrestricted_triples(
    channels: Sequence[Channel], amplitudes: Sequence[Tensor]
) -> Iterator[Triple]:
    """The triples ααα and ααβ, then βββ and ββα."""
    for s, mixed in enumerate([amplitudes[4], amplitudes[4].to("iajb->jbia")]):
        own, same = channels[s], amplitudes[2 + s]
        integrals = _three_holes(own, own)
        integrals = integrals - integrals.to("jkcl->kjcl")
        wide = _wide(own, own, 0.5 * same, (s, s, s))
        narrow = _narrow(same, integrals, (s, s, s))
        pair, single = _pair_integrals(own, own, (s, s)), _single(amplitudes[s], s)
        holes = range(len(same.value))
        for i, j, k in combinations(holes, 3):
            cycle = [(i, j, k), (j, k, i), (k, i, j)]
            connected = [Product(wide, (p,), narrow, (q, r), 2) for p, q, r in cycle]
            disconnected = [Product(pair, (p, q), single, (r,), 2) for p, q, r in cycle]
            yield Triple((i, j, k), (s, s, s), 1.0, connected, disconnected, _antisymmetrise)

        t, other, turned = 1 - s, channels[1 - s], mixed.to("iajb->jbia")
        to_other = _narrow(mixed, _three_holes(own, other), (s, t, t))
        across = _wide(own, other, mixed, (s, s, t))
        to_own = _narrow(turned, _three_holes(other, own), (t, s, s))
        back = _wide(other, own, turned, (t, t, s)).tensor.to("iabe->ibae").packed()
        from_other = Operand(back, 1, (t, s, t))
        mixed_pair, other_single = _pair_integrals(own, other, (s, t)), _single(amplitudes[t], t)
        for (i, j), k in product(combinations(holes, 2), range(mixed.value.shape[2])):
            connected = [Product(from_other, (k,), narrow, (i, j), 0, -1.0)]
            disconnected = [Product(pair, (i, j), other_single, (k,), 2)]
            for p, q, sign in ((i, j, 1.0), (j, i, -1.0)):
                connected.append(Product(wide, (p,), to_other, (q, k), 2, sign))
                connected.append(Product(across, (p,), to_own, (k, q), 0, -sign))
                disconnected.append(Product(mixed_pair, (q, k), single, (p,), 0, sign))
            yield Triple((i, j, k), (s, s, t), 1.0, connected, disconnected, _antisymmetrise_first)


def _wide(first: Channel, second: Channel, doubles: Tensor, spins: tuple[int, ...]) -> Operand:
    """[i,a,b,e]: (ia|bd) beside −t[i,a,l,b]."""
    integrals = contract("Qia,Qbd->iabd", first.ov, second.vv)
    return Operand(concatenate([integrals, (-1.0 * doubles).to("ialb->iabl")], 3), 1, spins)


def _narrow(doubles: Tensor, integrals: Tensor, spins: tuple[int, ...]) -> Operand:
    """[j,k,c,e]: t[j,d,k,c] beside (jl|kc)."""
    return Operand(concatenate([doubles.to("jdkc->jkcd"), integrals], 3), 2, spins)


def _three_holes(first: Channel, second: Channel) -> Tensor:
    return contract("Qjl,Qkc->jkcl", first.oo, second.ov)


def _pair_integrals(first: Channel, second: Channel, spins: tuple[int, int]) -> Operand:
    integrals = contract("Qia,Qjb->ijab", first.ov, second.ov).packed()
    return Operand(integrals[..., None], 2, spins + spins)


def _single(singles: Tensor, spin: int) -> Operand:
    return Operand(singles[..., None], 1, (spin, spin))


def _cycle(block: Floats) -> Floats:
    total: Floats = np.add(block, block.transpose(1, 2, 0), order="C")
    total += block.transpose(2, 0, 1)
    return total


def _antisymmetrise_first(block: Floats) -> Floats:
    difference: Floats = np.subtract(block, block.transpose(1, 0, 2), order="C")
    return difference


def _antisymmetrise(block: Floats) -> Floats:
    return _antisymmetrise_first(_cycle(block))


def _spin_adapt(block: Floats) -> Floats:
    """4 times the block, plus its two cyclic shifts, minus twice its three transpositions."""
    cycled = _cycle(block)
    total = 3 * block
    total += cycled
    cycled *= 2
    total -= cycled.transpose(1, 0, 2)
    return total
