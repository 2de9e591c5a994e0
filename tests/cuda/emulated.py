"""Builds and loads the CUDA module over the emulation in emulation/."""

import ctypes
import importlib.util
import subprocess
import sys
from pathlib import Path

import pybind11


class Card(ctypes.Structure):
    """The emulated card's settings and counters, as in emulation/card.cpp."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            "driver_version",
            "n_devices",
            "capability",
            "n_multiprocessors",
            "memory",
            "memory_in_use",
            "n_replays",
        )
    )

    @classmethod
    def of(cls, module):
        return cls.in_dll(ctypes.CDLL(module.__file__), "emulated_card")


def build(folder, target):
    """The path of the "plain" or the "sanitized" module."""
    source = Path(__file__).with_name("emulation")
    options = [
        f"-Dpybind11_DIR={pybind11.get_cmake_dir()}",
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    subprocess.run(["cmake", "-S", source, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", target, "-j", "2"], check=True)
    return folder / target / "_cuda.so"


def load(path):
    spec = importlib.util.spec_from_file_location("_cuda", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
