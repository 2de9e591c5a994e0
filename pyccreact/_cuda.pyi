"""The CUDA engine. Units are eV and Å; B molecules hold A atoms, packed end to end."""

from collections.abc import Sequence

from pyccreact.arrays import Floats, Ints
from pyccreact.potential.config import NetworkConfig

def require_device(device: int) -> None:
    """Raise DeviceError, with the cause and the remedy, unless this GPU can be used."""

class Engine:
    def __init__(
        self,
        config: NetworkConfig,
        tensors: dict[str, Floats],
        atomic_energies: Sequence[float],
        *,
        device: int = 0,
    ) -> None:
        """Copy the tensors, each of which has a leading member axis, to the GPU."""

    def evaluate(
        self, numbers: Ints, positions: Floats, offsets: Ints
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """As the CPU engine: energies (B, M), forces (A, 3), spread (A, 3), clearances (A,)."""
