"""A head start for CCSD from its solution in a smaller basis, worth a fifth of the iterations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.basis import Basis
from dataset_builder.qm.hamiltonian import Hamiltonian
from pyccreact.arrays import Floats


@dataclass(frozen=True)
class Hint:
    """How far the amplitudes and multipliers ended from their usual starting values.

    `orbitals` holds the correlated occupied and the virtual ones per spin, in the Löwdin orbitals
    of `basis`.
    """

    basis: Basis
    orbitals: Sequence[tuple[Floats, Floats]]
    amplitudes: Sequence[Floats]
    multipliers: Sequence[Floats]

    def added(
        self, changes: Sequence[Floats], start: Sequence[Floats], hamiltonian: Hamiltonian
    ) -> list[Floats]:
        """`start` plus this hint's amplitudes or multipliers, projected onto new orbitals."""
        bridge = hamiltonian.basis.project(self.basis.mole, self.basis.orthonormal)
        bridge = bridge.astype(start[0].dtype)
        overlaps = [
            (new.occupied.value.T @ bridge @ occupied, new.virtual.value.T @ bridge @ virtual)
            for new, (occupied, virtual) in zip(hamiltonian.channels, self.orbitals, strict=True)
        ]
        spins = [(spin,) for spin in range(len(overlaps))] + list(hamiltonian.spin_pairs)
        blocks: list[Floats] = []
        for block, change, electrons in zip(start, changes, spins, strict=True):
            for overlap in (overlap for spin in electrons for overlap in overlaps[spin]):
                change = np.tensordot(change, overlap.astype(block.dtype), (0, 1))  # axes cycle
            blocks.append(block + change)
        return blocks
