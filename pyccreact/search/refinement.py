"""The options by which a guess is turned into a saddle."""

from dataclasses import dataclass

from pyccreact.arrays import Floats
from pyccreact.errors import InputError
from pyccreact.search.driver import Search
from pyccreact.search.molecule import check_count, check_positive
from pyccreact.search.saddle import Method, Saddle, find_saddle
from pyccreact.search.surface import Point


@dataclass(frozen=True)
class Refinement:
    """How a guess is turned into a saddle."""

    method: Method
    fmax: float
    max_steps: int

    def of(self, point: Point, masses: Floats, direction: Floats | None = None) -> Search[Saddle]:
        return find_saddle(
            point, masses, direction, method=self.method, fmax=self.fmax, max_steps=self.max_steps
        )


def checked_refinement(method: Method, fmax: float, max_steps: int) -> Refinement:
    """Validate a caller's options."""
    check_positive(fmax=fmax)
    check_count("max_steps", max_steps, 0)
    if method not in ("hessian", "dimer"):
        raise InputError(f"method must be 'hessian' or 'dimer', not {method!r}")
    return Refinement(method, fmax, max_steps)
