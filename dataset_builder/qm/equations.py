"""The CCSD energy and residuals, restricted and unrestricted.

Doubles are held as t[i,a,j,b], so that the ring terms are products of square matrices. Restricted
amplitudes are (singles, αβ doubles); unrestricted ones are (α, β, αα, ββ, αβ).
"""

from collections.abc import Sequence

import numpy as np

from dataset_builder.qm.dressing import (
    Dressed,
    dress,
    hole_particle,
    screened_fock,
    singles_residual,
)
from dataset_builder.qm.hamiltonian import Hamiltonian
from dataset_builder.qm.pairs import Pairs, ladder_terms
from dataset_builder.qm.tape import Tensor, contract
from pyccreact.arrays import Floats

SWAP_HOLES = "iajb->jaib"
SWAP_ELECTRONS = "iajb->jbia"


def restricted_equations(
    hamiltonian: Hamiltonian, amplitudes: Sequence[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """The correlation energy and one residual for each amplitude tensor."""
    (bare,), (singles, doubles) = hamiltonian.channels, amplitudes
    spin = dress(bare, singles, 2.0 * contract("Qia,ia->Q", bare.ov, singles))
    crossed = doubles.to(SWAP_HOLES).packed()
    summed = 2.0 * doubles - crossed
    folded = _fold(bare.ov, summed)
    energy = 2.0 * _energy(spin, folded)
    first = singles_residual(spin, folded, contract("iakc,kc->ia", summed, spin.fock_ov))

    holes = np.arange(len(singles.value))
    i, j = (np.concatenate([holes, index]) for index in np.tril_indices(len(holes), -1))
    pairs = Pairs(doubles, spin, spin, i, j)
    (ladder,) = ladder_terms(hamiltonian.ladder, [pairs], (slice(None), slice(len(holes), None)))
    once = np.where(i == j, 0.5, 1.0).astype(ladder.value.dtype)[:, None, None]

    linear, exchange = hole_particle(spin, spin), hamiltonian.exchange[0, 0]
    direct = _symmetric_ring(linear, summed, exchange, 0.5)
    indirect = _symmetric_ring(linear, crossed, exchange, -0.5)
    half = (
        ladder.scaled(once).placed(doubles.value.shape, pairs.index)
        + contract("Qia,Qjb->iajb", spin.vo + 0.5 * folded, folded)
        + _fock_terms(doubles, *screened_fock(spin, folded))
        - (0.5 * (direct + indirect) + indirect.to(SWAP_HOLES))
    )
    return energy, [first, half + half.to(SWAP_ELECTRONS)]


def unrestricted_equations(
    hamiltonian: Hamiltonian, amplitudes: Sequence[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """The correlation energy and one residual for each amplitude tensor."""
    bare, singles, same, mixed = (
        hamiltonian.channels,
        amplitudes[:2],
        amplitudes[2:4],
        amplitudes[4],
    )
    charges = [contract("Qia,ia->Q", c.ov, t) for c, t in zip(bare, singles, strict=True)]
    spins = [dress(c, t, charges[0] + charges[1]) for c, t in zip(bare, singles, strict=True)]
    opposite = [mixed, mixed.to(SWAP_ELECTRONS)]
    folded = [_fold(bare[s].ov, same[s]) + _fold(bare[1 - s].ov, opposite[s]) for s in (0, 1)]
    screened = [screened_fock(spins[s], folded[s]) for s in (0, 1)]
    mixed_residual, *same_ladders = _unrestricted_ladders(hamiltonian, spins, same, mixed)

    first, second, rings = [], [], []
    for s, spin in enumerate(spins):
        driven = contract("iakc,kc->ia", same[s], spin.fock_ov)
        driven = driven + contract("iakc,kc->ia", opposite[s], spins[1 - s].fock_ov)
        first.append(singles_residual(spin, folded[s], driven))
        quadratic = 0.5 * _times(same[s], hamiltonian.exchange[s, s])
        ring = hole_particle(spin, spin) + quadratic
        rings.append(ring + quadratic)
        through_other = _times(opposite[s], hamiltonian.exchange[1 - s, 1 - s])
        quarter = (
            same_ladders[s]
            + contract("Qia,Qjb->iajb", spin.vo + 0.5 * folded[s], folded[s])
            + _fock_terms(same[s], 0.5 * screened[s][0], 0.5 * screened[s][1])
            - (_times(ring, same[s]) + 0.5 * _times(through_other, opposite[1 - s]))
        )
        half = quarter + quarter.to(SWAP_ELECTRONS)
        second.append(half - half.to(SWAP_HOLES))

    mixed_residual = (
        mixed_residual
        + contract("Qia,Qjb->iajb", spins[0].vo + folded[0], folded[1])
        + contract("Qia,Qjb->iajb", folded[0], spins[1].vo)
        + _mixed_fock_terms(mixed, *screened)
        - (_times(rings[0], mixed) + contract("iakc,jbkc->iajb", mixed, rings[1]))
        + _spin_flip_rings(mixed, spins, hamiltonian.exchange[0, 1])
    )
    energy = _energy(spins[0], folded[0]) + _energy(spins[1], folded[1])
    return energy, [*first, *second, mixed_residual]


def _times(left: Tensor, right: Tensor) -> Tensor:
    return contract("iakc,kcjb->iajb", left, right)


def _symmetric_ring(linear: Tensor, doubles: Tensor, exchange: Tensor, weight: float) -> Tensor:
    """(J + w t K) t for symmetric matrices t and K, where only the result's symmetric part counts.

    The two factors of t then have the same derivative, which saves a third of the Λ products.
    """
    shape = doubles.value.shape
    size = shape[0] * shape[1]
    j, t, k = (tensor.value.reshape(size, size) for tensor in (linear, doubles, exchange))
    quadratic = (weight * t) @ k
    ring = j + quadratic
    slope = ring + quadratic

    def times(left: Floats, right: Floats) -> Floats:
        return (left.reshape(size, size) @ right.reshape(size, size)).reshape(shape)

    return Tensor(
        times(ring, t),
        (linear, lambda adjoint: times(adjoint, t)),
        (doubles, lambda adjoint: times(adjoint, slope)),
        (exchange, lambda adjoint: weight * times(t, times(adjoint, t))),
    )


def _fold(factor: Tensor, doubles: Tensor) -> Tensor:
    return contract("Qkc,iakc->Qia", factor, doubles)


def _energy(spin: Dressed, folded: Tensor) -> Tensor:
    return spin.energy + 0.5 * contract("Qia,Qia->", folded, spin.bare.ov)


def _fock_terms(doubles: Tensor, holes: Tensor, particles: Tensor) -> Tensor:
    """The Fock operator on the first hole and the last particle."""
    on_particle = contract("iajc,bc->iajb", doubles, particles)
    return on_particle + contract("ki,kajb->iajb", -1.0 * holes, doubles)


def _mixed_fock_terms(
    mixed: Tensor, alpha: tuple[Tensor, Tensor], beta: tuple[Tensor, Tensor]
) -> Tensor:
    inner = contract("ac,icjb->aijb", alpha[1], mixed).to("aijb->iajb")
    inner = inner + contract("kj,iakb->jiab", -1.0 * beta[0], mixed).to("jiab->iajb")
    return inner + _fock_terms(mixed, alpha[0], beta[1])


def _spin_flip_rings(mixed: Tensor, spins: Sequence[Dressed], exchange: Tensor) -> Tensor:
    """The rings whose hole and particle have opposite spins."""
    alpha, beta = spins
    crossed = mixed.to(SWAP_HOLES).packed()
    rings = _times(_times(crossed, exchange) - hole_particle(beta, alpha), crossed)
    return (rings - contract("iakc,jbkc->iajb", crossed, hole_particle(alpha, beta))).to(SWAP_HOLES)


def _unrestricted_ladders(
    hamiltonian: Hamiltonian, spins: Sequence[Dressed], same: Sequence[Tensor], mixed: Tensor
) -> list[Tensor]:
    """The ladder terms: whole for αβ, then for αα and ββ before their antisymmetrisation."""
    counts = [len(spin.singles.value) for spin in spins]
    blocks = [Pairs(mixed, spins[0], spins[1], *np.indices(counts).reshape(2, -1))]
    for spin, doubles, count in zip(spins, same, counts, strict=True):
        blocks.append(Pairs(doubles, spin, spin, *np.tril_indices(count, -1), antisymmetric=True))
    terms = ladder_terms(hamiltonian.ladder, blocks, (slice(len(blocks[0].i)), slice(None)))
    return [
        (0.5 * term if block.antisymmetric else term).placed(block.doubles.value.shape, block.index)
        for block, term in zip(blocks, terms, strict=True)
    ]
