"""The choice of engine, from a device, a number type and a thread count."""

import operator
import os
import re
from typing import Protocol

from pyccreact import _cpu
from pyccreact.arrays import Floats, Ints
from pyccreact.errors import DeviceError, InputError
from pyccreact.potential.weights import Weights

MAX_THREADS = 1024


class Backend(Protocol):
    """What every engine offers. See `pyccreact._cpu.Engine.evaluate`."""

    def evaluate(
        self, numbers: Ints, positions: Floats, offsets: Ints
    ) -> tuple[Floats, Floats, Floats, Floats]: ...


def thread_count(threads: int | None) -> int:
    """The argument, or else OMP_NUM_THREADS, or else the cores that this process may use."""
    if threads is not None:
        if not hasattr(threads, "__index__") or not 1 <= threads <= MAX_THREADS:
            raise InputError(f"threads must be an integer from 1 to {MAX_THREADS}, not {threads!r}")
        return operator.index(threads)
    setting = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if setting.isdecimal() and int(setting) > 0:
        return min(int(setting), MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def check_options(*, device: str, dtype: str) -> None:
    if not isinstance(device, str) or not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise DeviceError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if not isinstance(dtype, str) or dtype not in ("float32", "float64"):
        raise InputError(f"dtype must be 'float32' or 'float64', not {dtype!r}")


def cpu_engine(weights: Weights, *, dtype: str, threads: int | None) -> _cpu.Engine:
    """Uses the fastest instruction set, unless PYCCREACT_INSTRUCTION_SET names another."""
    chosen, available = os.environ.get("PYCCREACT_INSTRUCTION_SET") or None, _cpu.instruction_sets()
    if chosen and chosen not in available:
        raise DeviceError(
            f"PYCCREACT_INSTRUCTION_SET is {chosen!r}, but this machine has {', '.join(available)}"
        )
    return _cpu.Engine(
        weights.config,
        weights.tensors,
        weights.atomic_energies,
        dtype=dtype,
        threads=thread_count(threads),
        instruction_set=chosen,
    )


def cuda_engine(weights: Weights, *, device: str, dtype: str) -> Backend:
    from pyccreact.potential.cuda import create_engine

    return create_engine(weights, device=device, dtype=dtype)
