"""Precision and convergence settings, and the sturdier ones that a failure falls back on."""

from dataclasses import dataclass, replace
from typing import Literal

from pyccreact.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Numerics:
    """How the equations are solved. The defaults hold each force within 1 meV/Å of its limit.

    Attributes:
        dtype: Precision of the amplitudes and the orbital Hessian. The Hartree-Fock equations
            and everything in the atomic-orbital basis are always in float64.
        orbital_tolerance: Norm of the occupied-virtual Fock block at convergence, in hartree.
        amplitude_tolerance: Norm of the last amplitude or multiplier update.
        diis_steps: Hartree-Fock steps by DIIS before Newton's method takes over.
        newton_steps: Limit on Newton steps.
        amplitude_steps: Limit on coupled-cluster iterations.
        history: Vectors kept for extrapolating the amplitudes.
        level_shift: Added to each orbital gap to damp amplitude updates, in hartree.
    """

    dtype: Literal["float32", "float64"] = "float32"
    orbital_tolerance: float = 2e-6
    amplitude_tolerance: float = 1e-4
    diis_steps: int = 30
    newton_steps: int = 100
    amplitude_steps: int = 60
    history: int = 8
    level_shift: float = 0.0

    def __post_init__(self) -> None:
        if self.dtype not in ("float32", "float64"):
            raise InputError(f"dtype must be 'float32' or 'float64', not {self.dtype!r}")
        for name in ("orbital_tolerance", "amplitude_tolerance", "history"):
            if not 0 < getattr(self, name) < float("inf"):
                raise InputError(f"{name} must be positive, not {getattr(self, name)!r}")

    def sturdier(self) -> "Numerics":
        """The same tolerances by a slower route: float64, Newton only, damped amplitudes."""
        return replace(
            self,
            dtype="float64",
            diis_steps=0,
            newton_steps=4 * self.newton_steps,
            amplitude_steps=4 * self.amplitude_steps,
            history=2 * self.history,
            level_shift=self.level_shift + 0.2,
        )
