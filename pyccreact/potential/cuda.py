"""The CUDA backend, which checks itself against the CPU engine before it is used."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from pyccreact import _cpu
from pyccreact.errors import DeviceError
from pyccreact.potential.weights import Weights

if TYPE_CHECKING:
    from pyccreact._cuda import Engine

# Formamide, bent out of its plane: all four elements, and no symmetry to hide an error.
_NUMBERS = np.array([6, 8, 7, 1, 1, 1])
_POSITIONS = np.array(
    [
        [0.00, 0.42, 0.03],
        [1.20, 0.23, -0.06],
        [-0.94, -0.56, 0.08],
        [-0.45, 1.43, -0.11],
        [-0.64, -1.52, -0.09],
        [-1.91, -0.35, 0.27],
    ]
)
_OFFSETS = np.array([0, len(_NUMBERS)])
_MAX_INDEX = 2**31 - 1
_TOLERANCE = 1e-3  # eV and eV/Å, for each eV/Å of the largest force; rounding is 100 times less


def create_engine(weights: Weights, *, device: str, dtype: str) -> "Engine":
    """Put an ensemble on "cuda" or "cuda:N", or raise DeviceError with the cause and remedy."""
    if dtype != "float32":
        raise DeviceError(f"the CUDA kernels compute in float32; for {dtype} use the device 'cpu'")
    try:
        module = import_module("pyccreact._cuda")
    except ModuleNotFoundError:
        raise DeviceError(
            "pyccreact was installed without its CUDA kernels; reinstall it with nvcc 12 or later "
            "on the PATH, or use the device 'cpu'"
        ) from None
    index = int(device.partition(":")[2] or 0)
    if index > _MAX_INDEX:
        raise DeviceError(f"there is no GPU number {index}")
    engine: Engine = module.Engine(
        weights.config, weights.tensors, weights.atomic_energies, device=index
    )
    _check_against_cpu(engine, weights)
    return engine


def _check_against_cpu(engine: "Engine", weights: Weights) -> None:
    reference = _cpu.Engine(weights.config, weights.tensors, weights.atomic_energies)
    expected = reference.evaluate(_NUMBERS, _POSITIONS, _OFFSETS)
    found = engine.evaluate(_NUMBERS, _POSITIONS, _OFFSETS)
    error = np.max([np.abs(a - b).max() for a, b in zip(found, expected, strict=True)])
    if not error <= _TOLERANCE * max(1.0, np.abs(expected[1]).max()):
        raise DeviceError(
            f"the GPU disagrees with the CPU engine on a built-in molecule (by {error:.2g} eV or "
            "eV/Å), so it is not used; check the card and its driver, or use the device 'cpu'"
        )
