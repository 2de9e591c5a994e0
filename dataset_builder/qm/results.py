"""What a label holds. Energies are in eV and forces, (N, 3), in eV/Å."""

from dataclasses import dataclass, field
from typing import Any

from pyccreact.arrays import Floats


@dataclass(frozen=True)
class Term:
    """One method's total energy and forces in one basis."""

    energy: float
    forces: Floats


@dataclass(frozen=True, kw_only=True)
class Reference:
    """The Hartree-Fock solution in one basis.

    Attributes:
        energy: Its total energy.
        s2: ⟨S²⟩.
        restricted: Whether α and β electrons share their orbitals.
        lowest_eigenvalue: Of the real orbital Hessian 2(A + B), in hartree, as PySCF prints it.
            Where the reference is held restricted against an instability, it covers only the
            rotations that keep it so.
        overlap: The cosine of the largest angle between its occupied orbitals and those of the
            basis before; 1 for the first basis.
        response: The norm of the orbitals' relaxation under correlation, the largest of the terms.
    """

    energy: float
    s2: float
    restricted: bool
    lowest_eigenvalue: float
    overlap: float
    response: float


@dataclass(frozen=True, kw_only=True)
class Composite:
    """An energy and forces, with the filter's verdict and what they were made from.

    Attributes:
        reason: Why the filter rejects them, as "cause: detail"; None if it accepts them.
        terms: `ccsd_t_dz`, `ccsd_dz`, `ccsd_tz`, `mp2_tz` and `mp2_qz`.
        references: `dz`, `tz` and `qz`.
        t1_diagnostic: From CCSD in the triple-zeta basis.
    """

    energy: float
    forces: Floats
    accepted: bool = True
    reason: str | None = None
    terms: dict[str, Term] = field(default_factory=dict)
    references: dict[str, Reference] = field(default_factory=dict)
    t1_diagnostic: float | None = None


@dataclass(frozen=True, kw_only=True)
class Label(Composite):
    """A structure's label. Levels other than the composite have no terms or references.

    Attributes:
        restricted: The composite on a restricted reference, where symmetry is weakly broken.
        restricted_failure: Why that composite is missing, if it was tried and failed.
        timings: CPU seconds by stage, including those of an interrupted run that this one resumed.
        iterations: Counts for the iterative stages.
        retries: The failures that a sturdier route overcame.
    """

    level: str
    multiplicity: int
    settings: dict[str, Any]
    versions: dict[str, str]
    timings: dict[str, float]
    iterations: dict[str, int] = field(default_factory=dict)
    retries: tuple[str, ...] = ()
    restricted: Composite | None = None
    restricted_failure: str | None = None

    @property
    def training(self) -> Composite | None:
        """What to train on: the restricted composite if sound, else this one if accepted."""
        if self.restricted is not None and self.restricted.accepted:
            return self.restricted
        return self if self.accepted else None

    @property
    def cpu_seconds(self) -> float:
        return sum(self.timings.values())
