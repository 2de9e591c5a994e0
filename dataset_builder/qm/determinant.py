"""A Slater determinant with its Fock matrix, and the ways of making one from another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pyscf.scf.hf import init_guess_by_minao

from dataset_builder.qm.basis import Basis
from dataset_builder.qm.fitting import Fitting
from pyccreact.arrays import Floats


@dataclass(frozen=True)
class Orbitals:
    """The orbitals of one spin, which diagonalise the occupied and the virtual Fock blocks.

    Attributes:
        coefficients: (n, n), occupied columns first.
        energies: (n,).
        count: The number that are occupied.
        gradient: The occupied-virtual Fock block.
        half: The Coulomb-exchange fitting's `half` of the occupied orbitals.
    """

    coefficients: Floats
    energies: Floats
    count: int
    gradient: Floats
    half: Floats

    @property
    def occupied(self) -> Floats:
        return self.coefficients[:, : self.count]

    @property
    def virtual(self) -> Floats:
        return self.coefficients[:, self.count :]

    @property
    def gaps(self) -> Floats:
        """Virtual minus occupied energies, (occupied, virtual)."""
        return self.energies[self.count :] - self.energies[: self.count, None]


@dataclass(frozen=True)
class Determinant:
    """Orbitals per spin and their Hartree-Fock energy."""

    spins: tuple[Orbitals, ...]
    energy: float

    @property
    def restricted(self) -> bool:
        return len(self.spins) == 1

    @property
    def occupancy(self) -> int:
        """Electrons in each occupied orbital of `spins`."""
        return 2 // len(self.spins)

    @property
    def gradient(self) -> Floats:
        """The occupied-virtual Fock blocks as one vector, the layout of every rotation."""
        return np.concatenate([spin.gradient.ravel() for spin in self.spins])

    def split(self, rotation: Floats) -> list[Floats]:
        """A rotation vector as (occupied, virtual) blocks per spin."""
        blocks = np.split(rotation, [self.spins[0].gradient.size])
        return [b.reshape(s.gradient.shape) for s, b in zip(self.spins, blocks, strict=False)]


@dataclass(frozen=True)
class MeanField:
    """The density-fitted Hartree-Fock energy in one basis."""

    basis: Basis
    fitting: Fitting
    exact_share: float = 1.0  # of the exchange

    def fock(self, occupied: Sequence[Floats]) -> tuple[list[Floats], list[Floats], float]:
        """For occupied orbitals per spin: Fock matrices, half-transformed factors, the energy."""
        occupancy, core = 2 // len(occupied), self.basis.core_hamiltonian
        together = self.fitting.half(np.hstack(occupied))
        parts = np.split(together, [occupied[0].shape[1]], axis=1)[: len(occupied)]
        halves: list[Floats] = [np.ascontiguousarray(part) for part in parts]
        charge = occupancy * np.tensordot(together, np.hstack(occupied).T, 2)
        coulomb = core + self.fitting.potential(charge)
        flat = [half.reshape(-1, len(core)) for half in halves]
        focks: list[Floats] = [coulomb - self.exact_share * (rows.T @ rows) for rows in flat]
        electronic = sum(np.vdot(c, (core + f) @ c) for c, f in zip(occupied, focks, strict=True))
        return focks, halves, self.basis.nuclear_repulsion + 0.5 * occupancy * float(electronic)

    def determinant(self, spans: Sequence[Floats]) -> Determinant:
        """The determinant whose occupied spaces are spanned by columns in Löwdin's orbitals."""
        frames = [self.basis.orthonormal @ np.linalg.qr(span, "complete")[0] for span in spans]
        counts = [span.shape[1] for span in spans]
        focks, halves, energy = self.fock([c[:, :k] for c, k in zip(frames, counts, strict=True)])
        return Determinant(tuple(map(_semicanonical, frames, counts, focks, halves)), energy)

    def spans(self, determinant: Determinant) -> list[Floats]:
        """The occupied orbitals per spin, in Löwdin's orbitals."""
        return [self.basis.to_orthonormal @ spin.occupied for spin in determinant.spins]

    def rotate(self, spins: Sequence[Orbitals], rotations: Sequence[Floats]) -> Determinant:
        """Apply the exponential of an (occupied, virtual) rotation to each spin."""
        spans = []
        for spin, rotation in zip(spins, rotations, strict=True):
            holes, angles, particles = np.linalg.svd(rotation, full_matrices=False)
            kept = spin.occupied + (spin.occupied @ holes * (np.cos(angles) - 1)) @ holes.T
            turned = (spin.virtual @ particles.T * np.sin(angles)) @ holes.T
            spans.append(self.basis.to_orthonormal @ (kept + turned))
        return self.determinant(spans)

    def atomic_guess(self, counts: Sequence[int]) -> list[Floats]:
        """Occupied spans per spin, from the Fock matrix of superposed atomic densities."""
        values, vectors = np.linalg.eigh(np.asarray(init_guess_by_minao(self.basis.mole)) / 2)
        filled = values > 1e-8
        (fock,), _, _ = self.fock([vectors[:, filled] * np.sqrt(values[filled])])
        orbitals = np.linalg.eigh(self.basis.orthonormal @ fock @ self.basis.orthonormal)[1]
        return [orbitals[:, :count] for count in counts]

    def spin_squared(self, determinant: Determinant) -> float:
        """⟨S²⟩."""
        if determinant.restricted:
            return 0.0
        alpha, beta = determinant.spins
        projection = (alpha.count - beta.count) / 2
        paired = np.sum((alpha.occupied.T @ self.basis.overlap @ beta.occupied) ** 2)
        return projection * (projection + 1) + beta.count - float(paired)


def _semicanonical(frame: Floats, count: int, fock: Floats, half: Floats) -> Orbitals:
    fock = frame.T @ fock @ frame
    low, holes = np.linalg.eigh(fock[:count, :count])
    high, particles = np.linalg.eigh(fock[count:, count:])
    return Orbitals(
        coefficients=np.hstack([frame[:, :count] @ holes, frame[:, count:] @ particles]),
        energies=np.concatenate([low, high]),
        count=count,
        gradient=holes.T @ fock[:count, count:] @ particles,
        half=holes.T @ half,
    )
