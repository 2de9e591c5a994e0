"""Wall time of each command from process start to exit, and the speed of files and validation.

Run `python benchmarks/commands.py`. Each figure is the best of several runs on one thread.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.build import molecule

from pyccreact.structures import pack, read, validate, write

FRAMES = 30_000
COMMANDS = (
    "--version",
    "info",
    "predict water.xyz",
    "predict thousand.xyz --json",
    "opt butane.xyz -o relaxed.xyz --force",
    "freq relaxed.xyz",
    "neb hcn.xyz hnc.xyz --force",
    "ts hcn.xyz hnc.xyz --force",
    "irc hcn_ts.xyz --force",
)


def write_inputs() -> None:
    butane = molecule("trans-butane")
    write("water.xyz", molecule("H2O"))
    write("butane.xyz", butane)
    write("thousand.xyz", [butane] * 1000)
    write("hcn.xyz", Atoms("HCN", [[0, 0, -1.07], [0, 0, 0], [0, 0, 1.16]]))
    write("hnc.xyz", Atoms("HCN", [[0, 0, 2.17], [0, 0, 0], [0, 0, 1.17]]))
    rows = Path("butane.xyz").read_text().split("\n", 2)[2]
    Path("plain.xyz").write_text(f"{len(butane)}\nbutane\n{rows}" * FRAMES)


def command_jobs() -> dict[str, Callable[[], object]]:
    # An installation by pip has its bytecode cached, so let the first run write that cache.
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(Path("bytecode").resolve()),
    }
    run = partial(subprocess.run, env=environment, check=True, stdout=subprocess.DEVNULL)
    return {
        f"`pyccreact {line}`": partial(run, [sys.executable, "-m", "pyccreact", *line.split()])
        for line in COMMANDS
    }


def library_jobs() -> dict[str, Callable[[], object]]:
    butane = molecule("trans-butane")
    labelled = butane.copy()
    labelled.info["energy"], labelled.arrays["forces"] = -4305.0, butane.positions / 10
    crystal = Atoms("H10648", 1.5 * np.indices((22, 22, 22)).reshape(3, -1).T)
    return {
        f"`read`, {FRAMES:,} plain frames": partial(read, "plain.xyz"),
        f"`write`, {FRAMES:,} with forces": partial(write, "forces.xyz", [labelled] * FRAMES),
        f"`read`, {FRAMES:,} with forces": partial(read, "forces.xyz"),
        "`validate`, butane": partial(validate, butane),
        "`validate`, 10,648 atoms": partial(validate, crystal),
        "`pack`, 100,000 butanes": partial(pack, [butane] * 100_000),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        print("| Job | Seconds |\n| --- | --- |")
        for name, job in (command_jobs() | library_jobs()).items():
            seconds = min(timeit.repeat(job, "gc.enable()", repeat=repeats, number=1))
            print(f"| {name} | {seconds:.2g} |", flush=True)


if __name__ == "__main__":
    main()
