"""Contraction of densities with derivative integrals, for any number of methods at once."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from pyscf import gto
from pyscf.grad.rhf import grad_nuc

from dataset_builder.qm.basis import Mole
from dataset_builder.qm.fitting import FittedDensity
from pyccreact.arrays import Floats


def one_electron_gradients(mole: Mole, densities: Floats, weighted: Floats) -> Floats:
    """Nuclear repulsion, core Hamiltonian and overlap terms, (methods, N, 3).

    `densities` and the energy-`weighted` ones are symmetric, (methods, n, n).
    """
    by_function = 2 * np.einsum("xpq,mpq->mpx", mole.intor("int1e_ipovlp"), weighted)
    by_function -= 2 * np.einsum("xpq,mpq->mpx", mole.intor("int1e_ipkin"), densities)
    gradients: Floats = np.tile(grad_nuc(mole), (len(densities), 1, 1))
    for atom, charge in enumerate(mole.atom_charges()):
        with mole.with_rinv_at_nucleus(atom):
            pull = 2 * charge * np.einsum("xpq,mpq->mpx", mole.intor("int1e_iprinv"), densities)
        by_function += pull
        gradients[:, atom] -= pull.sum(axis=1)
    return gradients + by_atom(mole, by_function)


def two_electron_gradients(
    mole: Mole, auxiliary: Mole, densities: Sequence[FittedDensity]
) -> Floats:
    """The terms from one fitting's two- and three-index integrals, (methods, N, 3)."""
    metrics = np.array([density.metric for density in densities])
    by_function = -2 * np.einsum("xpq,mpq->mpx", auxiliary.intor("int2c2e_ip1"), metrics)
    gradients = by_atom(auxiliary, by_function)
    blocks = _ThreeCentreBlocks(mole, auxiliary)
    for centre in range(mole.natm):
        for first, second in combinations_with_replacement(range(mole.natm), 2):
            # Moving all three centres changes nothing, so one atom's derivative is never computed.
            if first == second == centre:
                continue
            moved, fixed = (second, first) if first == centre else (first, second)
            block = np.array([blocks.density(each, moved, fixed, centre) for each in densities])
            if moved != fixed:
                pull = blocks.contract("int3c2e_ip1_sph", block, moved, fixed, centre)
                gradients[:, moved] -= pull
                gradients[:, fixed] += pull
            if centre != fixed:
                pull = blocks.contract("int3c2e_ip2_sph", block, moved, fixed, centre)
                gradients[:, centre] -= pull
                gradients[:, fixed] += pull
    return gradients


def by_atom(mole: Mole, by_function: Floats) -> Floats:
    """(methods, n, 3) summed over each atom's functions."""
    return np.add.reduceat(by_function, mole.aoslice_by_atom()[:, 2], axis=1)


class _ThreeCentreBlocks:
    """Integrals and densities (P|pq) with p on atom `first`, q on `second` and P on `centre`."""

    def __init__(self, mole: Mole, auxiliary: Mole) -> None:
        self._tables = gto.conc_env(
            mole._atm, mole._bas, mole._env, auxiliary._atm, auxiliary._bas, auxiliary._env
        )
        self._offsets = gto.moleintor.make_loc(self._tables[1], "sph")
        self._optimisers = {
            name: gto.moleintor.make_cintopt(*self._tables, name)
            for name in ("int3c2e_ip1_sph", "int3c2e_ip2_sph")
        }
        orbital, fitting = mole.aoslice_by_atom(), auxiliary.aoslice_by_atom()
        self._shells, self._fitting_shells = orbital[:, :2], fitting[:, :2] + mole.nbas
        self._functions = [slice(*bounds) for bounds in orbital[:, 2:]]
        self._fitting_functions = [slice(*bounds) for bounds in fitting[:, 2:]]

    def density(self, density: FittedDensity, first: int, second: int, centre: int) -> Floats:
        """The block [P, q, p], together with its mirror image if that is another block."""
        p, q = self._functions[first], self._functions[second]
        fitted = self._fitting_functions[centre]
        left, right = density.left, density.right[fitted]
        block = left[q] @ right[:, :, p]
        if first != second:
            block += right[:, :, q].transpose(0, 2, 1) @ left[p].T
        if density.coulomb is not None:
            weights, matrix = density.coulomb
            block += weights[fitted, None, None] * (matrix[q, p] * (1 + (first != second)))
        return block

    def contract(self, name: str, blocks: Floats, first: int, second: int, centre: int) -> Floats:
        """Contract `blocks` (methods, P, q, p) with a derivative integral: (methods, 3)."""
        shells = (*self._shells[first], *self._shells[second], *self._fitting_shells[centre])
        integrals: Floats = gto.moleintor.getints3c(
            name, *self._tables, shells, 3, "s1", self._offsets, self._optimisers[name]
        )
        return blocks.reshape(len(blocks), -1) @ integrals.transpose(0, 3, 2, 1).reshape(3, -1).T
