"""Kohn-Sham labels from PySCF, with exact integrals."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from ase.units import Bohr, Hartree
from pyscf import dft
from pyscf.lib.exceptions import BasisNotFoundError

from dataset_builder.qm.basis import Basis, Molecule
from dataset_builder.qm.determinant import MeanField
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.fitting import Fitting
from dataset_builder.qm.memory import INTERPRETER, count_functions, require
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.provenance import versions
from dataset_builder.qm.reference import stable_solution
from dataset_builder.qm.results import Label
from dataset_builder.qm.stopwatch import Stopwatch
from pyccreact.arrays import Floats
from pyccreact.errors import InputError

FUNCTIONALS = ("wb97x", "pbe0", "b3lyp")
_GUESS_FITTING = "cc-pvdz-jkfit"
_ENERGY_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Dft:
    """A density-functional level.

    Attributes:
        functional: "wb97x", "pbe0" or "b3lyp" (with VWN-RPA correlation, as in Gaussian).
        basis: A name that PySCF knows. Its functions are spherical.
        unrestricted: Let singlets break spin symmetry. Other states are always unrestricted.
    """

    functional: str = "wb97x"
    basis: str = "6-31g(d)"
    unrestricted: bool = False

    def __post_init__(self) -> None:
        if self.functional not in FUNCTIONALS:
            known = ", ".join(FUNCTIONALS)
            raise InputError(f"unknown functional {self.functional!r}; choose from {known}")

    @property
    def name(self) -> str:
        return f"{'u' * self.unrestricted}{self.functional}/{self.basis}"


def dft_label(molecule: Molecule, level: Dft, *, budget: float) -> Label:
    """The energy and its exact derivative, grid motion included. `budget` is in bytes."""
    stopwatch, retries = Stopwatch(), []
    with stopwatch("reference"):
        solver, guess = _prepare(molecule, level, budget)
        solver.kernel(guess)
        if not solver.converged:
            retries.append("the Kohn-Sham iterations did not converge")
            solver = solver.newton()
            solver.kernel(guess)
        if not solver.converged:
            raise LabelError(f"{level.name} did not converge, even by Newton's method")
    with stopwatch("gradients"):
        gradient = solver.nuc_grad_method().set(grid_response=True).kernel()
    return Label(
        energy=float(solver.e_tot) * Hartree,
        forces=-gradient * Hartree / Bohr,
        level=level.name,
        multiplicity=molecule.multiplicity,
        settings=asdict(level) | {"grid_level": solver.grids.level},
        versions=versions(),
        timings=stopwatch.seconds,
        retries=tuple(retries),
    )


def _prepare(molecule: Molecule, level: Dft, budget: float) -> tuple[Any, Floats | None]:
    """PySCF's solver and a starting density.

    Unrestricted runs start from the stable Hartree-Fock solution, which breaks spin symmetry
    sooner than any of the functionals; from a symmetric start they could never break it.
    """
    unrestricted = level.unrestricted or molecule.multiplicity > 1
    require(_least_memory(molecule, level.basis, unrestricted=unrestricted), budget, molecule)
    basis = Basis(molecule, level.basis)
    basis.mole.max_memory = budget / 1e6
    guess, kind = None, dft.rks.RKS
    if unrestricted:
        field = MeanField(basis, Fitting(basis, _GUESS_FITTING))
        spins = stable_solution(field, None, Numerics(newton_steps=400)).determinant.spins
        guess = np.array([spins[side].occupied @ spins[side].occupied.T for side in (0, -1)])
        kind = dft.uks.UKS
    solver = kind(basis.mole, xc=level.functional)
    return solver.set(conv_tol=_ENERGY_TOLERANCE, chkfile=None), guess


def _least_memory(molecule: Molecule, basis: str, *, unrestricted: bool) -> float:
    """Bytes for PySCF's matrices, and for the Hartree-Fock start's integrals and Hessians."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # advice to install
            n = count_functions(molecule, basis)
    except (BasisNotFoundError, KeyError) as error:
        raise InputError(f"PySCF has no basis {basis!r} for these elements") from error
    matrices = 100
    if unrestricted:
        matrices += 4 * count_functions(molecule, _GUESS_FITTING) + 5 * molecule.electrons[0] ** 2
    return INTERPRETER + 8 * matrices * n**2
