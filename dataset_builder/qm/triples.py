"""The (T) energy and its derivatives, holding one occupied triple's amplitudes at a time.

Off-diagonal Fock derivatives follow from the energy's invariance to rotations among occupied or
among virtual orbitals, which divides by their energy differences. The densities themselves are
smooth in the orbital energies, so degenerate levels are first moved slightly apart; the energy is
then corrected to first order, and the derivatives keep a relative error of about that spacing.
"""

from collections.abc import Sequence

import numpy as np

from dataset_builder.qm.ccsd import Correction, CoupledCluster
from dataset_builder.qm.products import add_product
from dataset_builder.qm.triples_cases import (
    Operand,
    Product,
    Triple,
    restricted_triples,
    unrestricted_triples,
)
from pyccreact.arrays import Floats


def triples(solution: CoupledCluster) -> Correction:
    """The perturbative triples correction to converged CCSD amplitudes."""
    channels, amplitudes = solution.hamiltonian.channels, solution.amplitudes
    focks = [block for channel in channels for block in (channel.fock_oo, channel.fock_vv)]
    sums = _Sums([_separated(block.value.diagonal()) for block in focks])
    if len(channels) == 1:
        cases = restricted_triples(channels[0], *amplitudes)
    else:
        cases = unrestricted_triples(channels, amplitudes)
    for triple in cases:
        sums.add(triple)
    densities = sums.fock_derivatives()
    energy = sums.energy + sum(
        float(density.diagonal() @ (block.value.diagonal() - levels))
        for density, block, levels in zip(densities, focks, sums.levels, strict=True)
    )
    seeds = [(operand.tensor, adjoint) for operand, adjoint in sums.adjoints.items()]
    seeds += [(f, d.astype(f.value.dtype)) for f, d in zip(focks, densities, strict=True)]
    return Correction(energy, seeds)


def _separated(levels: Floats) -> Floats:
    """Raise ascending levels until neighbours differ by about the square root of the precision."""
    ramp = 0.5 * np.sqrt(np.finfo(levels.dtype).eps) * np.arange(len(levels))
    spread: Floats = (np.maximum.accumulate(levels - ramp) + ramp).astype(levels.dtype)
    return spread


class _Sums:
    """Running totals. Lists over spaces go: occupied, then virtual, for each spin in turn."""

    def __init__(self, levels: Sequence[Floats]) -> None:
        self.levels = levels
        self.energy = 0.0
        self.adjoints: dict[Operand, Floats] = {}
        self._diagonals = [np.zeros(len(space)) for space in levels]
        self._particle_sums: dict[tuple[int, ...], Floats] = {}
        self._particle_weights: dict[tuple[int, ...], Floats] = {}

    def add(self, triple: Triple) -> None:
        """Add one occupied triple's energy and derivatives."""
        spins = triple.spins
        if spins not in self._particle_sums:
            a, b, c = (self.levels[2 * spin + 1] for spin in spins)
            self._particle_sums[spins] = a[:, None, None] + b[:, None] + c
            self._particle_weights[spins] = np.zeros_like(self._particle_sums[spins])
        holes = sum(self.levels[2 * s][i] for s, i in zip(spins, triple.holes, strict=True))
        inverse = triple.weight / (holes - self._particle_sums[spins])
        connected = _assemble(triple.connected, np.zeros_like(inverse))
        whole = _assemble(triple.disconnected, connected.copy())
        amplitudes = triple.permute(connected)
        amplitudes *= inverse
        self.energy += float(np.vdot(whole, amplitudes))
        adjoint = triple.permute(whole)
        adjoint *= inverse
        adjoint += amplitudes
        self._distribute(triple.connected, adjoint)
        self._distribute(triple.disconnected, amplitudes)

        whole *= amplitudes
        whole *= inverse
        if triple.weight != 1:
            whole /= triple.weight
        self._particle_weights[spins] += whole
        total = float(whole.sum())
        for spin, hole in zip(spins, triple.holes, strict=True):
            self._diagonals[2 * spin][hole] -= total

    def _distribute(self, products: Sequence[Product], adjoint: Floats) -> None:
        """Pass the derivative with respect to a sum of products on to their operands."""
        middle = any(term.axis == 1 for term in products)
        turned = np.ascontiguousarray(adjoint.transpose(1, 0, 2)) if middle else adjoint
        for term in products:
            for operand in (term.wide, term.narrow):
                if operand not in self.adjoints:
                    self.adjoints[operand] = np.zeros_like(operand.tensor.value)
            wide, narrow = _matrices(term, term.wide.tensor.value, term.narrow.tensor.value)
            to_wide, to_narrow = _matrices(
                term, self.adjoints[term.wide], self.adjoints[term.narrow]
            )
            if term.axis == 2:
                matrix = adjoint.reshape(len(wide), -1)
            else:
                matrix = (turned if term.axis else adjoint).reshape(len(narrow), -1).T
            add_product(to_wide, matrix, narrow, scale=term.sign)
            add_product(to_narrow, matrix.T, wide, scale=term.sign)

    def fock_derivatives(self) -> list[Floats]:
        """The derivative with respect to each diagonal block of the Fock matrix."""
        torques = [np.zeros((len(space),) * 2) for space in self.levels]
        for operand, adjoint in self.adjoints.items():
            value, wide_adjoint = operand.tensor.value.astype(float), adjoint.astype(float)
            for axis, spin in enumerate(operand.spins):
                others = [other for other in range(value.ndim) if other != axis]
                space = 2 * spin + (axis >= operand.holes)
                torques[space] += np.tensordot(value, wide_adjoint, (others, others))
        diagonals = [diagonal.copy() for diagonal in self._diagonals]
        for spins, weights in self._particle_weights.items():
            for spin, summed in zip(spins, [(1, 2), (0, 2), (0, 1)], strict=True):
                diagonals[2 * spin + 1] += weights.sum(axis=summed, dtype=float)
        return [
            (torque - torque.T) / (2 * (levels - levels[:, None]) + np.eye(len(levels)))
            + np.diag(d)
            for torque, levels, d in zip(torques, self.levels, diagonals, strict=True)
        ]


def _matrices(term: Product, wide: Floats, narrow: Floats) -> tuple[Floats, Floats]:
    """The term's slices of two arrays shaped like its operands, as [pq, e] and [r, e]."""
    return wide[term.wide_at].reshape(-1, wide.shape[-1]), narrow[term.narrow_at]


def _assemble(products: Sequence[Product], total: Floats) -> Floats:
    """Add the products to `total` [a,b,c]. Only those on the middle axis need a transposition."""
    turned = None
    for term in products:
        wide, narrow = _matrices(term, term.wide.tensor.value, term.narrow.tensor.value)
        if term.axis == 2:
            add_product(total.reshape(len(wide), -1), wide, narrow.T, scale=term.sign)
        elif term.axis == 0:
            add_product(total.reshape(len(narrow), -1), narrow, wide.T, scale=term.sign)
        else:
            if turned is None:
                turned = np.zeros_like(total.transpose(1, 0, 2), order="C")
            add_product(turned.reshape(len(narrow), -1), narrow, wide.T, scale=term.sign)
    if turned is not None:
        total += turned.transpose(1, 0, 2)
    return total
