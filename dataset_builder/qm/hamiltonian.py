"""The inputs of the coupled-cluster equations, recorded so that they can be differentiated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from dataset_builder.qm.basis import Basis
from dataset_builder.qm.determinant import Determinant, Orbitals
from dataset_builder.qm.fitting import Fitting
from dataset_builder.qm.ladder import Ladder
from dataset_builder.qm.response import Correlation
from dataset_builder.qm.tape import Tensor, backward, contract
from pyccreact.arrays import Floats


@dataclass(frozen=True)
class Channel:
    """The correlated orbitals of one spin.

    Attributes:
        occupied, virtual: Coefficients in Löwdin's orbitals, (n, o) and (n, v).
        fock_oo, fock_vv: The diagonal Fock blocks.
        oo, ov, vv: Blocks of the factor B[Q,p,q].
    """

    occupied: Tensor
    virtual: Tensor
    fock_oo: Tensor
    fock_vv: Tensor
    oo: Tensor
    ov: Tensor
    vv: Tensor

    @property
    def gaps(self) -> Floats:
        """Virtual minus occupied energies, (o, v)."""
        return self.fock_vv.value.diagonal() - self.fock_oo.value.diagonal()[:, None]


def orthonormal_factor(basis: Basis, fitting: Fitting, dtype: str) -> Tensor:
    """B[Q,p,q] over Löwdin's orbitals."""
    return Tensor(np.tensordot(fitting.half(basis.orthonormal), basis.orthonormal, 1).astype(dtype))


class Hamiltonian:
    """A determinant's frozen-core Hamiltonian.

    Attributes:
        channels: One per spin.
        spin_pairs: The spins of the two electrons, for each block of doubles.
        exchange: For each pair (σ, τ), (kd|lc) as [k,c,l,d], where k and d have spin σ.
    """

    def __init__(
        self, basis: Basis, fitting: Fitting, determinant: Determinant, ladder: Ladder
    ) -> None:
        self.basis, self._fitting, self._determinant = basis, fitting, determinant
        self.ladder = ladder
        self.occupancy = determinant.occupancy
        self.spin_pairs = [(0, 0)] if determinant.restricted else [(0, 0), (1, 1), (0, 1)]
        self.channels = [self._channel(spin) for spin in determinant.spins]
        self.exchange = {
            (s, t): contract("Qkd,Qlc->kcld", self.channels[s].ov, self.channels[t].ov).packed()
            for s, t in self.spin_pairs
        }

    def _channel(self, spin: Orbitals) -> Channel:
        factor, cores = self.ladder.factor, self.basis.molecule.cores
        coefficients = (self.basis.to_orthonormal @ spin.coefficients).astype(factor.value.dtype)
        energies = spin.energies.astype(factor.value.dtype)
        holes, particles = slice(cores, spin.count), slice(spin.count, None)
        occupied, virtual = (Tensor(coefficients[:, part].copy()) for part in (holes, particles))
        with_occupied = contract("Qpq,qi->Qip", factor, occupied).packed()
        with_virtual = contract("Qpq,qa->Qap", factor, virtual)
        return Channel(
            occupied=occupied,
            virtual=virtual,
            fock_oo=Tensor(np.diag(energies[holes])),
            fock_vv=Tensor(np.diag(energies[particles])),
            oo=contract("Qip,pj->Qij", with_occupied, occupied),
            ov=contract("Qip,pa->Qia", with_occupied, virtual),
            vv=contract("Qap,pb->Qab", with_virtual, virtual),
        )

    def differentiate(self, energy: float, seeds: Sequence[tuple[Tensor, Floats]]) -> Correlation:
        """The derivatives of a stationary Lagrangian, given as Σ ⟨seed, tensor⟩."""
        inputs = [x for c in self.channels for x in (c.occupied, c.virtual, c.fock_oo, c.fock_vv)]
        factor, *adjoints = backward(seeds, [self.ladder.factor, *inputs])
        cores, frame = self.basis.molecule.cores, self.basis.orthonormal
        focks, pulls = [], []
        for index, spin in enumerate(self._determinant.spins):
            occupied, virtual, holes, particles = adjoints[4 * index : 4 * index + 4]
            fock = block_diag(np.zeros((cores, cores)), holes, particles)
            focks.append((fock + fock.T) / (2 * self.occupancy))
            pull = np.hstack([np.zeros((len(frame), cores)), occupied, virtual])
            pulls.append(spin.coefficients.T @ self.basis.to_orthonormal @ pull / self.occupancy)
        right = np.tensordot(factor, frame, 1)
        fitted = self._fitting.density(frame, right, self._fitting.half(frame))
        return Correlation(energy, tuple(focks), tuple(pulls), fitted)
