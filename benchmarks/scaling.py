"""Time and peak memory of `model.predict` against the size of a structure and of a batch.

Run `python benchmarks/scaling.py`. Each row is one call, on one thread, in a process of its own.
"""

import argparse
import resource
import sys
import time
from multiprocessing import get_context

import numpy as np
from ase import Atoms
from ase.build import molecule

import pyccreact

SPACING = 3.1  # Å between water molecules, for the density of the liquid


def water_cube(n_atoms: int) -> Atoms:
    side = round((n_atoms / 3) ** (1 / 3)) + 1
    cube: Atoms = molecule("H2O", cell=[SPACING] * 3).repeat(side)[:n_atoms]
    return cube


def water_molecules(count: int) -> list[Atoms]:
    water, rng = molecule("H2O"), np.random.default_rng(0)
    return [Atoms(water.numbers, x) for x in rng.normal(water.positions, 0.03, (count, 3, 3))]


def measure(source: str, unit: str, size: int) -> tuple[float, float]:
    """CPU seconds of the call, and the peak megabytes of the whole process."""
    model = pyccreact.load(source, threads=1)
    model.predict(water_cube(300))  # pays for the imports
    structures = water_cube(size) if unit == "atom" else water_molecules(size)
    start = time.process_time()
    model.predict(structures)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="ccreact")
    source = parser.parse_args().model
    sizes = {"atom": (1000, 3000, 10_000), "molecule": (1000, 10_000, 100_000)}
    for unit in sizes:
        for size in sizes[unit]:
            with get_context("spawn").Pool(1) as pool:
                seconds, megabytes = pool.apply(measure, (source, unit, size))
            print(
                f"{size:7,} {unit + 's':9} {seconds:6.2f} s {1e3 * seconds / size:6.3f} ms each "
                f"{megabytes:6.0f} MB"
            )


if __name__ == "__main__":
    main()
