"""The real orbital Hessian A + B, for stability analysis, Newton steps and the orbital response.

The exchange part is a dense matrix for each spin, and the Coulomb part stays factorised. Building
them costs about as much as five Fock matrices, after which products are nearly free.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from dataset_builder.qm.davidson import lowest_modes
from dataset_builder.qm.determinant import Determinant, Orbitals
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.fitting import Fitting
from pyccreact.arrays import Floats

_SMALLEST_GAP = 0.05
_SOLVER_STEPS = 1000


@dataclass(frozen=True)
class OrbitalHessian:
    """Acts on rotations laid out as `Determinant.gradient`, and gives the change in that gradient.

    Attributes:
        gaps: The diagonal of orbital-energy differences.
        exchange: (ij|ab) + (ib|ja) per spin, as [ia, jb].
        factor: B[Q, ia], all spins side by side.
        coulomb: The weight of (ia|jb): 2 if unrestricted, 4 for singlet and 0 for triplet rotations
            of a restricted determinant.
    """

    gaps: Floats
    exchange: tuple[Floats, ...]
    factor: Floats
    coulomb: int

    @classmethod
    def at(cls, determinant: Determinant, fitting: Fitting, dtype: str) -> "OrbitalHessian":
        """The Hessian for rotations that keep the determinant restricted or unrestricted."""
        spins, size = determinant.spins, len(fitting.factor)
        factors = [np.tensordot(spin.half, spin.virtual, 1).astype(dtype) for spin in spins]
        return cls(
            gaps=np.concatenate([spin.gaps.ravel() for spin in spins]),
            exchange=tuple(_exchange(s, f, fitting) for s, f in zip(spins, factors, strict=True)),
            factor=np.hstack([factor.reshape(size, -1) for factor in factors]),
            coulomb=2 * determinant.occupancy,
        )

    def triplet(self) -> "OrbitalHessian":
        """For a restricted determinant, the Hessian for turning α and β in opposite senses."""
        return OrbitalHessian(self.gaps, self.exchange, self.factor, 0)

    def apply(self, rotations: Floats) -> Floats:
        """The product with a vector, or with each row of a matrix."""
        narrow = rotations.astype(self.factor.dtype)
        parts = np.split(narrow, [len(self.exchange[0])], axis=-1)
        exchange = [part @ block for block, part in zip(self.exchange, parts, strict=False)]
        product = self.gaps * rotations - np.concatenate(exchange, axis=-1)
        if self.coulomb:
            product += self.coulomb * (narrow @ self.factor.T) @ self.factor
        return product

    def lowest(self, count: int = 1) -> tuple[Floats, Floats]:
        """The lowest eigenvalues (count,) and their vectors (count, size)."""
        return lowest_modes(self.apply, np.maximum(self.gaps, _SMALLEST_GAP), count)

    def solve(self, target: Floats, *, tolerance: float, shift: float = 0.0) -> Floats:
        """Solve (H + shift) x = target, to a residual norm of `tolerance`."""
        shape, diagonal = (len(target),) * 2, np.maximum(self.gaps, _SMALLEST_GAP) + shift
        solution: Floats
        solution, unfinished = cg(
            LinearOperator(shape, lambda x: self.apply(x) + shift * x, dtype=float),
            target,
            M=LinearOperator(shape, lambda x: x / diagonal, dtype=float),
            rtol=0.0,
            atol=tolerance,
            maxiter=_SOLVER_STEPS,
        )
        if unfinished:
            raise LabelError("the orbital response equations did not converge")
        return solution


def _exchange(spin: Orbitals, factor: Floats, fitting: Fitting) -> Floats:
    """(ij|ab) + (ib|ja), from `factor` B[Q, i, a]."""
    _, holes, particles = factor.shape
    rows, columns = np.tril_indices(holes)
    potentials = fitting.potential((spin.half @ spin.occupied)[:, rows, columns].T)
    virtual = np.ascontiguousarray(spin.virtual)
    matrix = np.empty((holes, particles, holes, particles), factor.dtype)
    for i, j, potential in zip(rows, columns, potentials, strict=True):
        block = virtual.T @ potential @ virtual + factor[:, j].T @ factor[:, i]
        matrix[i, :, j], matrix[j, :, i] = block, block.T
    return matrix.reshape(holes * particles, holes * particles)
