"""Energies and forces of the whole ensemble on a GPU, beside the torch model and hippynn.

benchmarks/gpu.sh runs this. Each figure is a median wall time, from host arrays to host arrays.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import torch
from ase import Atoms
from gpu_peers import PEERS, Peer
from scaling import water_cube

import pyccreact
from pyccreact.arrays import Floats


def alkane(n_carbons: int) -> Atoms:
    """A zigzag chain of 3 n + 2 atoms."""
    carbons = np.array([(1.27 * n, 0.43 * (-1) ** n, 0) for n in range(-1, n_carbons + 1)])
    sides = [carbons[1:-1] * (1, 2.5, 1) + (0, 0, height) for height in (-0.88, 0.88)]
    ends = 0.71 * carbons[[0, -1]] + 0.29 * carbons[[1, -2]]
    return Atoms(f"C{n_carbons}H{2 * n_carbons + 2}", np.concatenate([carbons[1:-1], *sides, ends]))


def shaken(atoms: Atoms, count: int) -> Floats:
    return np.random.default_rng(0).normal(atoms.positions, 0.03, (count, len(atoms), 3))


def seconds(call: Callable[[], object]) -> float:
    """The median of three calls or more, which follow two that are not timed."""
    call(), call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.4:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def report(name: str, evaluate: Peer, batch_sizes: tuple[int, ...]) -> None:
    hexane, butane = alkane(6), alkane(4)
    latency = seconds(partial(evaluate, hexane.numbers, shaken(hexane, 1)))
    print(f"{name:10} one 20-atom molecule    {1e3 * latency:10.3f} ms")
    for size in batch_sizes:
        with suppress(torch.OutOfMemoryError):
            rate = size / seconds(partial(evaluate, butane.numbers, shaken(butane, size)))
            print(f"{name:10} {size:6,} of 14 atoms      {rate:10,.0f} molecules/s")


def report_predict(model: pyccreact.Potential) -> None:
    """`predict` also validates its input, and makes a result object for each molecule."""
    butane = alkane(4)
    molecules = [Atoms(butane.numbers, positions) for positions in shaken(butane, 20_000)]
    rate = len(molecules) / seconds(partial(model.predict, molecules))
    print(f"predict    20,000 of 14 atoms      {rate:10,.0f} molecules/s")
    for atoms in (alkane(6), water_cube(1000), water_cube(10_000)):
        latency = seconds(partial(model.predict, atoms))
        print(f"predict    one of {len(atoms):6,} atoms     {1e3 * latency:10.3f} ms")


def report_error(model: pyccreact.Potential) -> None:
    batch = alkane(4).numbers, shaken(alkane(4), 100)
    exact = pyccreact.Potential(model.weights, dtype="float64").evaluate(*batch).forces
    size, error = (np.sqrt(np.mean(f**2)) for f in (exact, model.evaluate(*batch).forces - exact))
    print(f"RMS force {size:.2g} eV/Å; RMS difference from the float64 engine {error:.1e} eV/Å")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="ccreact")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--compile-only", action="store_true", help="fill Triton's cache, and stop")
    options = parser.parse_args()
    model = pyccreact.load(options.model, device="cuda")
    if options.compile_only:
        for name in options.peers:
            PEERS[name](model.weights, "cuda")(alkane(4).numbers, shaken(alkane(4), 512))
        return
    print(f"{torch.cuda.get_device_name()}, {model}, torch {torch.__version__}")
    report_error(model)
    report("evaluate", model.evaluate, (16, 512, 2048, 20_000))
    report_predict(model)
    for name in options.peers:
        peer = PEERS[name](model.weights, "cuda")
        peer(alkane(4).numbers, shaken(alkane(4), 512))  # Triton tunes itself on the first batch
        report(name, peer, (512, 2048))


if __name__ == "__main__":
    main()
