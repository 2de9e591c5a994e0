"""Solving the CCSD amplitude and Λ equations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.diis import Diis
from dataset_builder.qm.equations import restricted_equations, unrestricted_equations
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.hamiltonian import Hamiltonian
from dataset_builder.qm.hints import Hint
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.response import Correlation
from dataset_builder.qm.stopwatch import Stopwatch
from dataset_builder.qm.tape import Tensor, backward
from pyccreact.arrays import Floats

_DIVERGED = 1e3


@dataclass(frozen=True)
class Correction:
    """An energy added to CCSD's, whose derivatives are those of Σ ⟨seed, tensor⟩."""

    energy: float = 0.0
    seeds: Sequence[tuple[Tensor, Floats]] = ()


class CoupledCluster:
    """Converged CCSD amplitudes, with the record of the equations at that point."""

    amplitudes: list[Tensor]

    def __init__(
        self, hamiltonian: Hamiltonian, numerics: Numerics, stopwatch: Stopwatch, hint: Hint | None
    ) -> None:
        self.hamiltonian, self._numerics, self._stopwatch = hamiltonian, numerics, stopwatch
        self._restricted = len(hamiltonian.channels) == 1
        gaps = [channel.gaps for channel in hamiltonian.channels]
        self._gaps = gaps + [np.add.outer(gaps[s], gaps[t]) for s, t in self.hamiltonian.spin_pairs]
        self._residuals: list[Tensor] = []
        with stopwatch("amplitudes"):
            start = self._first_order()
            if hint:
                start = hint.added(hint.amplitudes, start, hamiltonian)
            self._solve("amplitudes", start, self._evaluate)
        with stopwatch("multipliers"):
            self._multipliers = self._transposed()
            if hint:
                self._multipliers = hint.added(hint.multipliers, self._multipliers, hamiltonian)

    def hint(self) -> Hint:
        """What the solution so far can tell a larger basis."""
        return Hint(
            self.hamiltonian.basis,
            [(each.occupied.value, each.virtual.value) for each in self.hamiltonian.channels],
            [
                t.value - start
                for t, start in zip(self.amplitudes, self._first_order(), strict=True)
            ],
            list(map(np.subtract, self._multipliers, self._transposed())),
        )

    @property
    def t1_diagnostic(self) -> float:
        """Lee and Taylor's diagnostic, with the spin-orbital norm scaled to match it."""
        singles = [tensor.value for tensor in self.amplitudes[: len(self.hamiltonian.channels)]]
        electrons = sum(len(block) for block in singles)
        return float(np.sqrt(sum(np.vdot(block, block) for block in singles) / (2 * electrons)))

    def correlation(self, correction: Correction) -> Correlation:
        """Solve the Λ equations for CCSD plus a correction, and differentiate the Lagrangian."""
        seeds = [(self._energy, np.ones_like(self._energy.value)), *correction.seeds]
        with self._stopwatch("multipliers"):
            source = backward(correction.seeds, self.amplitudes) if correction.seeds else None

            def residuals(multipliers: list[Floats]) -> list[Floats]:
                paired = zip(self._residuals, multipliers, strict=True)
                slopes = backward([seeds[0], *paired], self.amplitudes)
                return self._symmetrised(list(map(np.add, slopes, source)) if source else slopes)

            self._multipliers = self._solve("multipliers", self._multipliers, residuals)
        paired = list(zip(self._residuals, self._multipliers, strict=True))
        # What is left of the residuals enters the Lagrangian, whose error is then of second order.
        leftover = sum(float(np.vdot(residual.value, weight)) for residual, weight in paired)
        energy = float(self._energy.value) + leftover + correction.energy
        with self._stopwatch("densities"):
            return self.hamiltonian.differentiate(energy, seeds + paired)

    def _evaluate(self, amplitudes: list[Floats]) -> list[Floats]:
        self._residuals = []  # frees the last record before the next is made
        self.amplitudes = [Tensor(block) for block in amplitudes]
        equations = restricted_equations if self._restricted else unrestricted_equations
        self._energy, self._residuals = equations(self.hamiltonian, self.amplitudes)
        return [residual.value for residual in self._residuals]

    def _first_order(self) -> list[Floats]:
        spins = len(self.hamiltonian.channels)
        blocks = [np.zeros_like(gaps) for gaps in self._gaps[:spins]]
        for pair, gaps in zip(self.hamiltonian.spin_pairs, self._gaps[spins:], strict=True):
            exchange = self.hamiltonian.exchange[pair].value
            integrals = exchange.transpose(0, 3, 2, 1)
            same_spin = pair[0] == pair[1] and not self._restricted
            blocks.append((exchange - integrals if same_spin else -integrals) / gaps)
        return blocks

    def _transposed(self) -> list[Floats]:
        """The multipliers for which the bra is the transpose of the ket."""
        t = [tensor.value for tensor in self.amplitudes]
        if self._restricted:
            return [2 * t[0], 2 * t[1] - t[1].transpose(2, 1, 0, 3)]
        return [t[0], t[1], t[2] / 4, t[3] / 4, t[4]]

    def _symmetrised(self, slopes: list[Floats]) -> list[Floats]:
        """Project derivatives onto the permutational symmetry of the amplitudes."""
        for index in (1,) if self._restricted else (2, 3):
            block = slopes[index] + slopes[index].transpose(2, 3, 0, 1)
            if self._restricted:
                slopes[index] = block / 2
            else:
                slopes[index] = (block - block.transpose(2, 1, 0, 3)) / 4
        return slopes

    def _solve(
        self, name: str, blocks: list[Floats], residuals: Callable[[list[Floats]], list[Floats]]
    ) -> list[Floats]:
        """Jacobi steps with DIIS. The result is one step past the last evaluation."""
        numerics, shapes = self._numerics, [gaps.shape for gaps in self._gaps]
        ends = np.cumsum([gaps.size for gaps in self._gaps])
        damped = _flat([gaps + numerics.level_shift * gaps.ndim / 2 for gaps in self._gaps])
        vector = _flat(blocks)
        diis = Diis(numerics.history, vector)
        for _ in range(numerics.amplitude_steps):
            self._stopwatch.count(name)
            step = _flat(residuals(blocks))
            step /= damped
            size = float(np.linalg.norm(step))
            if not size < _DIVERGED:
                raise LabelError(f"the CCSD {name} diverged")
            vector = diis.extrapolate(vector - step, step)
            blocks = list(map(np.reshape, np.split(vector, ends[:-1]), shapes))
            if size < numerics.amplitude_tolerance:
                return blocks
        raise LabelError(f"the CCSD {name} did not converge in {numerics.amplitude_steps} steps")


def _flat(blocks: Sequence[Floats]) -> Floats:
    return np.concatenate([block.ravel() for block in blocks])
