"""Density fitting: (pq|rs) = Σ_Q B[Q,p,q] B[Q,r,s], and derivatives with respect to B."""

from dataclasses import dataclass

import numpy as np
from pyscf import lib
from pyscf.df.incore import aux_e2
from scipy.linalg import blas, cholesky, lapack

from dataset_builder.qm.basis import Basis
from dataset_builder.qm.errors import LabelError
from pyccreact.arrays import Floats

_UNPACKED_AT_ONCE = 8


@dataclass(frozen=True)
class FittedDensity:
    """An energy's derivative with respect to the three-index integrals (P|pq), in factors.

    It is `left @ right[P] + weights[P] * matrix`, where only the part symmetric in pq counts.

    Attributes:
        left: (n, k).
        right: (auxiliary, k, n).
        metric: The derivative with respect to (P|Q).
        coulomb: `weights` (auxiliary,) and the symmetric `matrix` (n, n), if there is such a part.
    """

    left: Floats
    right: Floats
    metric: Floats
    coulomb: tuple[Floats, Floats] | None


class Fitting:
    """The factor B, (auxiliary, n, n) in the atomic-orbital basis, for one auxiliary basis."""

    def __init__(self, basis: Basis, name: str) -> None:
        self.mole = basis.mole
        self.auxiliary = basis.molecule.in_basis(name)
        try:
            lower = cholesky(self.auxiliary.intor("int2c2e", hermi=1), lower=True)
        except np.linalg.LinAlgError as error:
            raise LabelError(f"{name} is linearly dependent here") from error
        self._whitening: Floats = lapack.dtrtri(lower, lower=True)[0]
        self.factor = self._build_factor()

    def _build_factor(self) -> Floats:
        """Compute the packed integrals at the front of the final array, and unpack backwards."""
        size, n = self.auxiliary.nao, self.mole.nao
        factor = np.empty((size, n, n))
        packed = aux_e2(self.mole, self.auxiliary, aosym="s2ij", out=factor)
        packed = blas.dtrmm(1.0, self._whitening, packed, side=1, lower=1, trans_a=1, overwrite_b=1)
        for start in reversed(range(0, size, _UNPACKED_AT_ONCE)):
            rows = slice(start, start + _UNPACKED_AT_ONCE)
            lib.unpack_tril(packed.T[rows].copy(), out=factor[rows])
        return factor

    def half(self, orbitals: Floats) -> Floats:
        """B with one index transformed to `orbitals` (n, k): (auxiliary, k, n)."""
        return np.ascontiguousarray(orbitals.T) @ self.factor

    def charge(self, density: Floats) -> Floats:
        """Σ_pq B[Q,p,q] density[p,q], (auxiliary,)."""
        return self.factor.reshape(len(self.factor), -1) @ density.ravel()

    def potential(self, charge: Floats) -> Floats:
        """Σ_Q charge[Q] B[Q], (n, n)."""
        return np.tensordot(charge, self.factor, 1)

    def close(self, right: Floats) -> Floats:
        """Σ_Q right[Q] B[Q] for `right` (auxiliary, k, n): (k, n)."""
        total: Floats = (right @ self.factor).sum(axis=0)
        return total

    def density(
        self,
        left: Floats,
        right: Floats,
        half: Floats,
        coulomb: tuple[Floats, Floats] | None = None,
    ) -> FittedDensity:
        """Turn a derivative with respect to B into one with respect to the integrals.

        The arguments are as in `FittedDensity`, and `half` is `self.half(left)`.
        """
        size, back = len(self.factor), self._whitening.T
        overlap = right.reshape(size, -1) @ half.reshape(size, -1).T
        if coulomb is not None:
            overlap += np.outer(coulomb[0], self.charge(coulomb[1]))
            coulomb = (back @ coulomb[0], coulomb[1])
        metric = -0.25 * back @ (overlap + overlap.T) @ back.T
        return FittedDensity(left, np.tensordot(back, right, 1), metric, coulomb)
