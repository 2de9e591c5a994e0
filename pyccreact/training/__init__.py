"""Training and evaluation; see docs/training.md. Only training itself needs torch."""

from pyccreact.potential.config import NetworkConfig
from pyccreact.training.differences import read_differences
from pyccreact.training.settings import Settings

__all__ = ["NetworkConfig", "Settings", "read_differences"]
