"""The ladder terms of the doubles residual, over the distinct occupied pairs only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.dressing import Dressed
from dataset_builder.qm.ladder import Ladder, Parities
from dataset_builder.qm.tape import Tensor, concatenate, contract
from pyccreact.arrays import Ints


@dataclass(frozen=True)
class Pairs:
    """Doubles t[i,a,j,b], the spins of i and j, and the pairs (i, j) to compute.

    `antisymmetric` marks same-spin amplitudes, which hold each excitation four times.
    """

    doubles: Tensor
    first: Dressed
    second: Dressed
    i: Ints
    j: Ints
    antisymmetric: bool = False

    @property
    def index(self) -> tuple[Ints, slice, Ints]:
        """Selects [pair, a, b] from the doubles."""
        return self.i, slice(None), self.j


def ladder_terms(ladder: Ladder, blocks: Sequence[Pairs], parities: Parities) -> list[Tensor]:
    """(ai|bj) and the particle and hole ladders, as [pair, a, b] for each block."""
    result = ladder(concatenate([_pair_functions(block) for block in blocks], 1), parities)
    if len(blocks) == 1:
        return [_project(blocks[0], result)]
    ends = np.cumsum([len(block.i) for block in blocks])
    return [
        _project(block, result[:, end - len(block.i) : end].packed())
        for block, end in zip(blocks, ends, strict=True)
    ]


def _pair_functions(block: Pairs) -> Tensor:
    """Each pair's whole two-electron function in Löwdin's orbitals, [r, pair, s]."""
    first, second = block.first, block.second
    excited = contract("ra,xab->rxb", first.bare.virtual, block.doubles[block.index])
    excited = contract("rxb,sb->rxs", excited, second.bare.virtual)
    weight = 2.0 if block.antisymmetric else 1.0
    reference = contract("ri,sj->irjs", weight * first.occupied, second.occupied)
    return excited + reference[block.index].to("xrs->rxs")


def _project(block: Pairs, result: Tensor) -> Tensor:
    first, second = block.first, block.second
    particles = contract("pa,pxq->axq", first.virtual, result)
    particles = contract("axq,qb->axb", particles, second.virtual)
    holes = contract("pk,pxq->kxq", first.bare.occupied, result)
    holes = contract("kxq,ql->xkl", holes, second.bare.occupied)
    weight = 0.5 if block.antisymmetric else 1.0
    return contract("xkl,kalb->xab", weight * holes, block.doubles) + particles.to("axb->xab")
