"""A molecule in one orbital basis, with its one-electron integrals."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from pyscf import gto

from dataset_builder.qm.errors import LabelError
from pyccreact.arrays import Floats, Ints

Mole: TypeAlias = Any
"""A `pyscf.gto.Mole`; PySCF has no type annotations."""

_SMALLEST_OVERLAP = 1e-9


@cache
def _shells(name: str, number: int) -> Any:
    """PySCF parses the basis set's file at each request."""
    return gto.format_basis({number: name}).popitem()[1]


@dataclass(frozen=True)
class Molecule:
    """Atomic numbers (N,), positions (N, 3) in Å, and the multiplicity of a neutral molecule."""

    numbers: Ints
    positions: Floats
    multiplicity: int

    @property
    def electrons(self) -> tuple[int, int]:
        """Counts of α and β electrons."""
        beta = (int(self.numbers.sum()) - self.multiplicity + 1) // 2
        return beta + self.multiplicity - 1, beta

    @property
    def cores(self) -> int:
        """Frozen orbitals of each spin: the 1s of every heavy atom."""
        return int(np.count_nonzero(self.numbers > 2))

    def in_basis(self, name: str) -> Mole:
        """PySCF's description of the molecule in an orbital or auxiliary basis."""
        centred = self.positions - self.positions.mean(axis=0)
        atoms = list(zip(self.numbers.tolist(), centred.tolist(), strict=True))
        shells = {number: _shells(name, number) for number, _ in atoms}
        return gto.M(
            atom=atoms, basis=shells, spin=self.multiplicity - 1, verbose=0, parse_arg=False
        )


class Basis:
    """One-electron matrices, each (n, n).

    Attributes:
        overlap, core_hamiltonian: In the atomic-orbital basis.
        orthonormal: Löwdin's orbitals S^-1/2, as columns.
        to_orthonormal: S^1/2, which expresses orbital coefficients in Löwdin's orbitals.
    """

    def __init__(self, molecule: Molecule, name: str) -> None:
        self.molecule = molecule
        self.mole = molecule.in_basis(name)
        self.overlap: Floats = self.mole.intor_symmetric("int1e_ovlp")
        self.core_hamiltonian: Floats = self.mole.intor_symmetric(
            "int1e_kin"
        ) + self.mole.intor_symmetric("int1e_nuc")
        self.nuclear_repulsion = float(self.mole.energy_nuc())
        values, vectors = np.linalg.eigh(self.overlap)
        if values[0] < _SMALLEST_OVERLAP:
            raise LabelError(f"{name} is linearly dependent here (overlap {values[0]:.1e})")
        self.orthonormal: Floats = (vectors / np.sqrt(values)) @ vectors.T
        self.to_orthonormal: Floats = (vectors * np.sqrt(values)) @ vectors.T

    def project(self, source: Mole, orbitals: Floats) -> Floats:
        """Orbitals (m, k) of another basis, in this one's Löwdin orbitals: (n, k)."""
        cross: Floats = gto.intor_cross("int1e_ovlp", self.mole, source)
        return self.orthonormal @ (cross @ orbitals)
