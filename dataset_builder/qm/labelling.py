"""`label`: one structure in, a reference energy and forces out."""

import os
from pathlib import Path
from typing import TypeAlias

from ase import Atoms
from ase.calculators.calculator import BaseCalculator
from threadpoolctl import threadpool_limits

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.checkpoints import Checkpoints
from dataset_builder.qm.composite import LEVEL, composite_label
from dataset_builder.qm.dft import FUNCTIONALS, Dft, dft_label
from dataset_builder.qm.foreign import calculator_label
from dataset_builder.qm.memory import GIGABYTE, default_budget, least_memory, require
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.results import Label
from pyccreact.errors import InputError
from pyccreact.structures import validate

Level: TypeAlias = str | Dft | BaseCalculator


def label(
    atoms: Atoms,
    *,
    level: Level = LEVEL,
    memory_gb: float | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    threads: int = 1,
    numerics: Numerics | None = None,
) -> Label:
    """The energy (eV) and forces (eV/Å) of a neutral C/H/N/O structure, in the model's spin state.

    A label that the filter rejects keeps its numbers: see `accepted`, `reason` and `training`.

    Args:
        level: "uccsdt" for UCCSD(T)/QZ*; "wb97x", "pbe0" or "b3lyp" in 6-31G(d); a `Dft` for
            another basis or broken symmetry; or any ASE calculator.
        memory_gb: The budget; by default 16, or three quarters of the machine's memory if less.
            What the composite does not strictly need, it uses to hold integrals.
        checkpoints: A folder for the composite's finished terms. A second call resumes from them.
        threads: For BLAS and PySCF. Many one-thread processes label more than one threaded one.
        numerics: The composite's precision and tolerances.

    Raises:
        InputError: The structure or an option is unusable. `MemoryBudgetError`, raised before any
            work is done, gives the memory that is needed.
        LabelError: The calculation failed, by the sturdier route too.
    """
    molecule = _molecule(atoms)
    if not isinstance(threads, int) or threads < 1:
        raise InputError(f"threads must be a positive integer, not {threads!r}")
    budget, numerics = _budget(memory_gb), numerics or Numerics()
    if level in FUNCTIONALS:
        level = Dft(str(level))
    with threadpool_limits(threads):
        if isinstance(level, BaseCalculator):
            return calculator_label(molecule, level)
        if isinstance(level, Dft):
            return dft_label(molecule, level, budget=budget)
        if level != LEVEL:
            known = ", ".join([LEVEL, *FUNCTIONALS])
            raise InputError(f"unknown level {level!r}; give {known}, a Dft or an ASE calculator")
        check_memory(atoms, memory_gb=memory_gb, numerics=numerics)
        store = None if checkpoints is None else Checkpoints(Path(checkpoints), molecule, numerics)
        return composite_label(molecule, numerics, budget=budget, checkpoints=store)


def estimate_memory(atoms: Atoms, *, numerics: Numerics | None = None) -> float:
    """The least budget, in GB, with which `label` will compute this structure's composite."""
    return least_memory(_molecule(atoms), numerics or Numerics()) / GIGABYTE


def check_memory(
    atoms: Atoms, *, memory_gb: float | None = None, numerics: Numerics | None = None
) -> None:
    """Raise `MemoryBudgetError` if the composite does not fit the budget."""
    molecule = _molecule(atoms)
    require(least_memory(molecule, numerics or Numerics()), _budget(memory_gb), molecule)


def _molecule(atoms: Atoms) -> Molecule:
    multiplicity = validate(atoms)
    return Molecule(atoms.get_atomic_numbers(), atoms.get_positions(), multiplicity)


def _budget(memory_gb: float | None) -> float:
    if memory_gb is None:
        return default_budget()
    if not 0 < memory_gb < float("inf"):
        raise InputError(f"memory_gb must be a positive number, not {memory_gb!r}")
    return memory_gb * GIGABYTE
