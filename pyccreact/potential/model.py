"""The ensemble as a potential energy surface."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from ase import Atoms

from pyccreact import _cpu
from pyccreact.arrays import Floats, Ints
from pyccreact.errors import InputError, StructureError
from pyccreact.potential import backends
from pyccreact.potential.extrapolation import Doubts, ExtrapolationWarning
from pyccreact.potential.results import Evaluation, Prediction
from pyccreact.potential.weights import Weights
from pyccreact.structures import Packed, pack, validate

if TYPE_CHECKING:
    from pyccreact.potential.calculator import EnsembleCalculator

MAX_MOLECULES = 1_000_000  # in one call
MAX_BATCH_ATOMS = 50_000_000


class Potential:
    """An ensemble on one device. Units are eV and Å, and results are float64 whatever `dtype`.

    It can be shared between threads, pickled, and used on the CPU after a fork.
    """

    def __init__(
        self,
        weights: Weights,
        *,
        device: str = "cpu",
        threads: int | None = None,
        dtype: str = "float32",
    ) -> None:
        backends.check_options(device=device, dtype=dtype)
        self.weights, self.config, self.n_members = weights, weights.config, weights.n_members
        self.device, self.dtype, self.threads = device, dtype, backends.thread_count(threads)
        self._options: dict[str, Any] = {"device": device, "threads": threads, "dtype": dtype}
        self._subsets: dict[tuple[int, ...], Potential] = {}
        self._engine: backends.Backend = (
            self._cpu_engine
            if device == "cpu"
            else backends.cuda_engine(weights, device=device, dtype=dtype)
        )

    @cached_property
    def _cpu_engine(self) -> _cpu.Engine:
        return backends.cpu_engine(self.weights, dtype=self.dtype, threads=self.threads)

    @property
    def instruction_set(self) -> str:
        """The CPU kernels in use: "avx512", "avx2" or "baseline"."""
        return self._cpu_engine.instruction_set

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Potential, **self._options), (self.weights,)

    def __repr__(self) -> str:
        return f"<Potential: {self.n_members} × {self.config.kind}, {self.dtype} on {self.device}>"

    @overload
    def predict(self, atoms: Atoms) -> Prediction: ...
    @overload
    def predict(self, atoms: Iterable[Atoms]) -> list[Prediction]: ...
    def predict(self, atoms: Atoms | Iterable[Atoms]) -> Prediction | list[Prediction]:
        """Energy, forces and their spread, for one molecule or for each of a list.

        Constraints are ignored: the forces are those of the surface itself.
        """
        if isinstance(atoms, Iterable) and not isinstance(atoms, Atoms | str | bytes | PathLike):
            return self._predict_packed(pack(_within_limits(atoms)))
        single: Any = atoms  # validate refuses anything but Atoms
        multiplicities = np.array([validate(single)])
        offsets = np.array([0, len(single)])
        packed = Packed(single.numbers, single.positions, offsets, multiplicities)
        return self._predict_packed(packed)[0]

    def hessian(self, atoms: Atoms) -> Floats:
        """The analytic Hessian (3N, 3N) in eV/Å², in the order x₁, y₁, z₁, x₂ and so on."""
        validate(atoms)
        hessian = self.evaluate_hessian(atoms.numbers, atoms.positions)
        if warning := self.predict(atoms).warning:
            warnings.warn(warning, ExtrapolationWarning, stacklevel=2)
        return hessian

    def calculator(self) -> "EnsembleCalculator":
        """A new ASE calculator on this ensemble."""
        from pyccreact.potential.calculator import EnsembleCalculator

        return EnsembleCalculator(self)

    def members(self, indices: Iterable[int]) -> "Potential":
        """A cheaper ensemble of some of the members. One member alone has no spread."""
        chosen = tuple(indices)
        if not chosen or len(set(chosen) & set(range(self.n_members))) != len(chosen):
            raise InputError(
                f"need distinct member indices from 0 to {self.n_members - 1}, not {list(chosen)}"
            )
        if (subset := self._subsets.get(chosen)) is None:
            rows = np.array(chosen, dtype=int)
            tensors = {name: tensor[rows] for name, tensor in self.weights.tensors.items()}
            subset = Potential(replace(self.weights, tensors=tensors), **self._options)
            if len(self._subsets) > self.n_members:
                self._subsets.clear()
            self._subsets[chosen] = subset
        return subset

    def evaluate(self, numbers: Ints, positions: Floats) -> Evaluation:
        """B geometries (B, N, 3) of one molecule (N,).

        Like the other `evaluate` methods, this is for loops whose input was validated once: it
        sees no charge, spin or cell, and overlapping atoms are flagged instead of refused.
        """
        shape = np.shape(positions)
        if shape[1:] != (len(numbers), 3):
            raise StructureError(f"positions must have shape (B, {len(numbers)}, 3), not {shape}")
        offsets = np.arange(shape[0] + 1) * shape[1]
        flat = np.reshape(positions, (-1, 3))
        return self._evaluate(np.tile(numbers, shape[0]), flat, offsets, shape)[0]

    def evaluate_packed(self, numbers: Ints, positions: Floats, offsets: Ints) -> Evaluation:
        """Molecules end to end: numbers (A,), positions (A, 3) and offsets (B + 1,)."""
        return self._evaluate(numbers, positions, offsets)[0]

    def evaluate_hessian(self, numbers: Ints, positions: Floats) -> Floats:
        """The Hessian (3N, 3N) at positions (N, 3). It is computed on the CPU."""
        return self._cpu_engine.hessian(numbers, positions)

    def _evaluate(
        self, numbers: Ints, positions: Floats, offsets: Ints, shape: Sequence[int] = (-1, 3)
    ) -> tuple[Evaluation, Doubts]:
        members, forces, forces_std, clearances = self._engine.evaluate(numbers, positions, offsets)
        doubts = Doubts.gather(clearances, forces_std, self.weights.spread_limit)
        # Measured from the first member, so that members that agree give exactly their value.
        shifts = members - members[:, :1]
        mean_shift = shifts.sum(axis=1) / self.n_members
        variance = ((shifts - mean_shift[:, None]) ** 2).sum(axis=1) / self.n_members
        evaluation = Evaluation(
            energies=members[:, 0] + mean_shift,
            forces=forces.reshape(shape),
            energy_std=np.sqrt(variance),
            forces_std=forces_std.reshape(shape),
            extrapolating=doubts.flags(offsets),
            member_energies=members,
        )
        return evaluation, doubts

    def _predict_packed(self, packed: Packed) -> list[Prediction]:
        result, doubts = self._evaluate(packed.numbers, packed.positions, packed.offsets)
        energy_scale, force_scale = self.weights.spread_scales
        forces_uncertainty = force_scale * result.forces_std
        return [
            Prediction(
                energy=energy,
                forces=result.forces[begin:end],
                energy_std=energy_std,
                forces_std=result.forces_std[begin:end],
                energy_uncertainty=energy_scale * energy_std,
                forces_uncertainty=forces_uncertainty[begin:end],
                multiplicity=multiplicity,
                extrapolating=flagged,
                warning=doubts.explain(packed.numbers, slice(begin, end)) if flagged else None,
            )
            for (begin, end), energy, energy_std, multiplicity, flagged in zip(
                pairwise(packed.offsets.tolist()),
                result.energies.tolist(),
                result.energy_std.tolist(),
                packed.multiplicities.tolist(),
                result.extrapolating.tolist(),
                strict=True,
            )
        ]


def _within_limits(molecules: Iterable[Atoms]) -> list[Atoms]:
    batch = list(islice(molecules, MAX_MOLECULES + 1))
    if (
        len(batch) > MAX_MOLECULES
        or sum(len(atoms) for atoms in batch if isinstance(atoms, Atoms)) > MAX_BATCH_ATOMS
    ):
        raise StructureError(
            f"one call takes at most {MAX_MOLECULES:,} molecules and {MAX_BATCH_ATOMS:,} atoms "
            "in all; split the list"
        )
    return batch
