"""The versions of the software that a label's numbers depend on."""

import ase
import numpy
import pyscf
import scipy

import pyccreact


def versions() -> dict[str, str]:
    """Package names and versions."""
    return {module.__name__: module.__version__ for module in (pyccreact, pyscf, numpy, scipy, ase)}
