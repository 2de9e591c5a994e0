"""The C++ engine. Units are eV and Å; B molecules hold A atoms, packed end to end."""

from collections.abc import Sequence

from pyccreact.arrays import Floats, Ints
from pyccreact.potential.config import NetworkConfig

MAX_ATOMS: int
MAX_HESSIAN_ATOMS: int

def instruction_sets() -> list[str]:
    """Those that this build has and this processor runs, fastest first."""

class Engine:
    def __init__(
        self,
        config: NetworkConfig,
        tensors: dict[str, Floats],
        atomic_energies: Sequence[float],
        *,
        dtype: str = "float32",
        threads: int = 1,
        instruction_set: str | None = None,
    ) -> None:
        """Copy the tensors, each of which has a leading member axis."""

    @property
    def instruction_set(self) -> str: ...
    def set_weights(self, tensors: dict[str, Floats]) -> None:
        """Replace the tensors."""

    def evaluate(
        self, numbers: Ints, positions: Floats, offsets: Ints
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Each member's energy (B, M), mean forces (A, 3), their spread (A, 3), clearances (A,).

        An atom's clearance is the least of its distances to other atoms, each divided by the sum
        of the two covalent radii; infinity if it has no neighbour. All are float64.
        """

    def hessian(self, numbers: Ints, positions: Floats) -> Floats:
        """The ensemble's mean Hessian (3N, 3N) of one molecule."""

    def weight_gradient(
        self,
        numbers: Ints,
        positions: Floats,
        offsets: Ints,
        energy_weights: Floats,
        force_weights: Floats,
    ) -> dict[str, Floats]:
        """The gradient of Σ energy_weights·E + Σ force_weights·F with respect to each tensor.

        For an engine of one member. The arrays have the engine's dtype and no member axis.
        """
