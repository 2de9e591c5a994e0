"""Frozen-core MP2 and its derivatives, one occupied orbital at a time."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.linalg import block_diag

from dataset_builder.qm.determinant import Determinant
from dataset_builder.qm.fitting import Fitting
from dataset_builder.qm.response import Correlation
from pyccreact.arrays import Floats


def mp2(determinant: Determinant, fitting: Fitting, *, cores: int, dtype: str) -> Correlation:
    """The second-order correlation energy of a canonical determinant."""
    spins = determinant.spins
    active = [spin.occupied[:, cores:] for spin in spins]
    halves = [fitting.half(orbitals) for orbitals in active]
    factors = [np.tensordot(h, s.virtual, 1) for h, s in zip(halves, spins, strict=True)]
    energy, focks, adjoints = _pair_sums(
        [factor.astype(dtype) for factor in factors],
        [spin.gaps[cores:].astype(dtype) for spin in spins],
    )
    rights, pulls = [], []
    for spin, half, adjoint in zip(spins, halves, adjoints, strict=True):
        rights.append(np.tensordot(adjoint, spin.virtual.T, 1))
        on_virtual = np.tensordot(half, adjoint, ((0, 1), (0, 1)))
        on_core = np.zeros((len(on_virtual), cores))
        on_active = fitting.close(rights[-1]).T
        pulls.append(spin.coefficients.T @ np.hstack([on_core, on_active, on_virtual]))
    right = determinant.occupancy * np.concatenate(rights, axis=1)
    return Correlation(
        energy=determinant.occupancy * energy,
        fock=tuple(block_diag(np.zeros((cores, cores)), *blocks) for blocks in focks),
        orbitals=tuple(pulls),
        fitted=fitting.density(np.hstack(active), right, np.concatenate(halves, axis=1)),
    )


def _pair_sums(
    factors: Sequence[Floats], gaps: Sequence[Floats]
) -> tuple[float, list[tuple[Floats, Floats]], list[Floats]]:
    """From B[Q,i,a] per spin: the energy, and its derivatives for the Fock blocks and for B."""
    energy = 0.0
    holes = [np.zeros((gap.shape[0],) * 2) for gap in gaps]
    particles = [np.zeros((gap.shape[1],) * 2) for gap in gaps]
    adjoints: list[Floats] = [np.zeros(factor.shape) for factor in factors]
    for own, other in product(range(len(factors)), repeat=2):
        partner = factors[other].reshape(len(factors[other]), -1)
        for i, gap in enumerate(gaps[own] if partner.size else []):
            plain = (partner.T @ factors[own][:, i]).reshape(*gaps[other].shape, len(gap))
            plain /= -gaps[other][:, :, None] - gap  # t[j, b, a]
            summed = plain
            if own == other:
                summed = (2 // len(factors)) * plain - plain.transpose(0, 2, 1)
            dressed = partner @ summed.reshape(-1, len(gap))
            energy += 0.5 * float(np.sum(dressed * factors[own][:, i], dtype=float))
            adjoints[own][:, i] += 2 * dressed
            holes[other] -= plain.reshape(len(plain), -1) @ summed.reshape(len(plain), -1).T
            particles[own] += plain.reshape(-1, len(gap)).T @ summed.reshape(-1, len(gap))
    return energy, list(zip(holes, particles, strict=True)), adjoints
