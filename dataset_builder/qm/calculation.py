"""Everything that is computed in one basis, from the references to the forces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from ase.units import Bohr, Hartree

from dataset_builder.qm.basis import Basis, Molecule
from dataset_builder.qm.ccsd import Correction, CoupledCluster
from dataset_builder.qm.determinant import MeanField
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.filter import wants_restricted
from dataset_builder.qm.fitting import Fitting
from dataset_builder.qm.hamiltonian import Hamiltonian, orthonormal_factor
from dataset_builder.qm.hints import Hint
from dataset_builder.qm.ladder import Ladder
from dataset_builder.qm.memory import Footprint
from dataset_builder.qm.mp2 import mp2
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.reference import (
    Solution,
    restricted_solution,
    stable_solution,
    state_overlap,
)
from dataset_builder.qm.response import Correlation, Relaxed, gradients, relax
from dataset_builder.qm.results import Reference, Term
from dataset_builder.qm.stages import STAGES, Branch, Record, Stage
from dataset_builder.qm.stopwatch import Stopwatch
from dataset_builder.qm.triples import triples
from pyccreact.arrays import Floats

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Unfinished:
    """A branch that has its densities but not yet its forces."""

    branch: Branch
    methods: dict[str, Relaxed]


class Calculation:
    """One basis of the composite.

    `budget` is in bytes. `hints`, keyed by whether the reference is restricted, is shared by the
    bases: the smallest leaves its hints there, and the next takes them.
    """

    def __init__(
        self,
        molecule: Molecule,
        stage: Stage,
        numerics: Numerics,
        budget: float,
        hints: dict[bool, Hint],
    ) -> None:
        self._molecule, self._stage = molecule, stage
        self._numerics, self._budget, self._hints = numerics, budget, hints
        self._footprint = Footprint.of(molecule, stage)
        self._stopwatch = Stopwatch()
        self._retries: list[str] = []
        self._ladder: Ladder | None = None
        with self._stopwatch("integrals"):
            basis = Basis(molecule, stage.basis)
            self._field = MeanField(basis, Fitting(basis, stage.mean_field_fitting))
            self._fitting = Fitting(basis, stage.correlation_fitting)

    def run(self, earlier: Sequence[Record]) -> Record:
        """Compute the stage's terms, staying in the states of the `earlier` bases."""
        last = earlier[-1] if earlier else None
        branches = [self._branch(stable_solution, last.stable if last else None, len(earlier))]
        reference = branches[0].branch.reference
        first = earlier[0].stable.reference if earlier else reference
        failure = last.restricted_failure if last else None
        wanted = wants_restricted(self._molecule.multiplicity, first.s2)
        if wanted and not reference.restricted and failure is None:
            start = (last.restricted or last.stable) if last else None
            try:
                branches.append(self._branch(restricted_solution, start, len(earlier)))
            except LabelError as error:
                failure = str(error)
        self._ladder = None
        with self._stopwatch("gradients"):
            stable, *restricted = self._add_forces(branches)
        name = self._stage.name
        return Record(
            stable=stable,
            restricted=restricted[0] if restricted else None,
            restricted_failure=failure,
            timings={f"{name}/{key}": value for key, value in self._stopwatch.seconds.items()},
            iterations={f"{name}/{key}": n for key, n in self._stopwatch.iterations.items()},
            retries=self._retries,
        )

    def _branch(
        self,
        search: Callable[[MeanField, Sequence[Floats] | None, Numerics], Solution],
        start: Branch | None,
        position: int,
    ) -> _Unfinished:
        with self._stopwatch("reference"):
            guess = self._project(start, STAGES[position - 1]) if start else None
            solution = self._attempt(partial(search, self._field, guess))
        determinant = solution.determinant
        methods, t1_diagnostic = self._attempt(partial(self._correlate, solution))
        reference = Reference(
            energy=determinant.energy * Hartree,
            s2=solution.s2,
            restricted=determinant.restricted,
            lowest_eigenvalue=2 * solution.curvature,
            overlap=state_overlap(self._field, determinant, guess) if guess else 1.0,
            response=max(method.response for method in methods.values()),
        )
        occupied = [spin.occupied for spin in determinant.spins]
        return _Unfinished(Branch({}, reference, t1_diagnostic, occupied), methods)

    def _project(self, start: Branch, source: Stage) -> list[Floats]:
        mole = self._molecule.in_basis(source.basis)
        return [np.linalg.qr(self._field.basis.project(mole, c))[0] for c in start.occupied]

    def _attempt(self, solve: Callable[[Numerics], Result]) -> Result:
        """Solve quickly, and failing that by the sturdier route."""
        try:
            return solve(self._numerics)
        except (LabelError, np.linalg.LinAlgError) as error:
            self._retries.append(f"{self._stage.basis}: {error}")
        sturdier = self._numerics.sturdier()
        if self._footprint.least(sturdier, spins=2) > self._budget:
            sturdier = replace(sturdier, dtype=self._numerics.dtype, history=self._numerics.history)
        self._ladder = None
        try:
            return solve(sturdier)
        except (LabelError, np.linalg.LinAlgError) as error:
            raise LabelError(f"{self._stage.basis}: {error}") from None

    def _correlate(
        self, solution: Solution, numerics: Numerics
    ) -> tuple[dict[str, Relaxed], float | None]:
        """Each method's relaxed densities, and the T1 diagnostic if there are amplitudes."""
        correlations: dict[str, Correlation] = {}
        t1_diagnostic, cores = None, self._molecule.cores
        if "ccsd" in self._stage.methods:
            correlations, t1_diagnostic = self._coupled_cluster(solution, numerics)
        if "mp2" in self._stage.methods:
            with self._stopwatch("mp2"):
                correlations["mp2"] = mp2(
                    solution.determinant, self._fitting, cores=cores, dtype=numerics.dtype
                )
        with self._stopwatch("response"):
            respond = partial(relax, self._field, solution, tolerance=numerics.orbital_tolerance)
            relaxed = {f"{k}_{self._stage.name}": respond(c) for k, c in correlations.items()}
        return relaxed, t1_diagnostic

    def _coupled_cluster(
        self, solution: Solution, numerics: Numerics
    ) -> tuple[dict[str, Correlation], float]:
        restricted = solution.determinant.restricted
        hint = self._hints.pop(restricted, None)  # so that a retry starts afresh
        hamiltonian = self._hamiltonian(solution, numerics)
        cluster = CoupledCluster(hamiltonian, numerics, self._stopwatch, hint)
        correlations = {"ccsd": cluster.correlation(Correction())}
        if "ccsd_t" in self._stage.methods:
            with self._stopwatch("triples"):
                hint, correction = cluster.hint(), triples(cluster)
            correlations["ccsd_t"] = cluster.correlation(correction)
            self._hints[restricted] = hint
        return correlations, cluster.t1_diagnostic

    def _hamiltonian(self, solution: Solution, numerics: Numerics) -> Hamiltonian:
        basis, determinant = self._field.basis, solution.determinant
        with self._stopwatch("ladder integrals"):
            if self._ladder is None or self._ladder.factor.value.dtype != numerics.dtype:
                self._ladder = None
                spare = self._budget - self._footprint.least(numerics, spins=len(determinant.spins))
                factor = orthonormal_factor(basis, self._fitting, numerics.dtype)
                self._ladder = Ladder(factor, memory=spare)
            return Hamiltonian(basis, self._fitting, determinant, self._ladder)

    def _add_forces(self, branches: Sequence[_Unfinished]) -> list[Branch]:
        """Contract every branch's densities in one pass over the derivative integrals."""
        methods = [method for each in branches for method in each.methods.values()]
        bases = self._field.basis.mole, self._field.fitting.auxiliary, self._fitting.auxiliary
        forces = -Hartree / Bohr * gradients(*bases, methods)
        if not (np.isfinite(forces).all() and np.isfinite([m.energy for m in methods]).all()):
            raise LabelError(f"{self._stage.basis}: the result is not finite")
        terms = iter(Term(m.energy * Hartree, f) for m, f in zip(methods, forces, strict=True))
        return [
            replace(each.branch, terms={name: next(terms) for name in each.methods})
            for each in branches
        ]
