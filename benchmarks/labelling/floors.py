"""Each stage's CPU time beside its floor, for a closed-shell molecule of molecules.xyz.

    python benchmarks/labelling/floors.py CH3OH

A floor is the time spent inside PySCF's three-centre integrals, plus the stage's leading matrix
products, for the iterations that it took, at the rate that this core reaches on large matrices.
"""

import sys
import time
from collections import Counter
from math import comb
from pathlib import Path
from unittest.mock import patch

import numpy as np
from pyscf.df import incore
from pyscf.gto import moleintor
from threadpoolctl import threadpool_limits

from dataset_builder import label
from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.determinant import MeanField
from dataset_builder.qm.memory import Footprint
from dataset_builder.qm.stages import STAGES
from pyccreact.structures import read


def rate(dtype: str) -> float:
    """Floating-point operations per second."""
    matrix, times = np.ones((2000, 2000), dtype), []
    for _ in range(3):
        start = time.process_time()
        matrix @ matrix
        times.append(time.process_time() - start)
    return 2 * len(matrix) ** 3 / min(times)


def operations(size: Footprint, iterations: dict[str, int], focks: int) -> dict[str, tuple]:
    """Leading float32 and float64 operations by stage."""
    n, jk, ri, holes = (
        size.functions,
        size.mean_field_fitting,
        size.correlation_fitting,
        size.occupied,
    )
    o, v, methods = holes - size.cores, n - holes, size.stage.methods
    ladder, ring, mixed = 2 * o**2 * comb(n + 1, 2) ** 2, 2 * (o * v) ** 3, 2 * (o * v) ** 2 * ri
    steps = [iterations.get(f"{size.stage.name}/{key}", 0) for key in ("amplitudes", "multipliers")]
    clusters, half = len(set(methods) - {"mp2"}), 2 * jk * n**2 * holes
    adjoint = ri * n**4 / 2 + 8 * ri * n**3 + 3 * ladder + 8 * ring + 8 * mixed
    return {
        "integrals": (0, (jk**2 + ri**2) * n**2 / 2),
        "reference": (
            jk * (holes * v) ** 2,
            (1.5 * focks + holes / 2) * half + 2 * holes**2 * n**3,
        ),
        "mp2": (2 * mixed + 2 * o**2 * v**3, 10 * ri * n**2 * o + 4 * ri**2 * o * n),
        "ladder integrals": (ri * n**4 / 4 + 4 * ri * n**3 + mixed, 4 * ri * n**3),
        "amplitudes": (steps[0] * (ladder + 4 * ring + 3 * mixed), 0),
        "multipliers": (steps[1] * (ladder + 4 * ring + 4 * mixed), 0),
        "densities": (clusters * adjoint, clusters * (4 * ri * n**3 + 4 * ri**2 * n**2)),
        "triples": ((comb(o + 2, 3) - o) * 36 * v**3 * (v + o), 0),
        "response": (0, len(methods) * (5 * half + 4 * jk**2 * holes * n)),
        "gradients": (0, 0),
    }


def timed(function, totals: Counter, key: str):
    def wrapper(*arguments, **options):
        start = time.process_time()
        result = function(*arguments, **options)
        totals[key] += time.process_time() - start
        return result

    return wrapper


if __name__ == "__main__":
    frames = read(Path(__file__).with_name("molecules.xyz"))
    (atoms,) = (frame for frame in frames if frame.info["name"] == sys.argv[1])
    floors, seconds, focks, fock = Counter(), Counter(), Counter(), MeanField.fock

    def counted(field: MeanField, occupied: list) -> tuple:
        focks[len(occupied[0])] += 1
        return fock(field, occupied)

    with (
        patch.object(incore, "getints", timed(incore.getints, floors, "integrals")),
        patch.object(moleintor, "getints3c", timed(moleintor.getints3c, floors, "gradients")),
        patch.object(MeanField, "fock", counted),
    ):
        result = label(atoms)
    floors["gradients"] -= floors["integrals"]  # the plain integrals pass through both wrappers
    with threadpool_limits(1):
        rates = np.array([rate("float32"), rate("float64")])
    for stage in STAGES:
        size = Footprint.of(Molecule(atoms.numbers, atoms.positions, 1), stage)
        for name, counts in operations(size, result.iterations, focks[size.functions]).items():
            if f"{stage.name}/{name}" in result.timings:
                seconds[name] += result.timings[f"{stage.name}/{name}"]
                floors[name] += np.sum(counts / rates)
    print("GFLOP/s in float32 and float64:", *np.round(rates / 1e9))
    for name, spent in [*seconds.items(), ("total", seconds.total())]:
        floor = floors.get(name, floors.total())
        print(f"{name:17} {spent:6.2f} s, floor {floor:6.2f} s, {floor / spent:4.0%}")
