"""The campaign's overheads.

python benchmarks/campaign.py store NEW_FOLDER    status and a resume, with 300,000 labels
python benchmarks/campaign.py busy NEW_FOLDER     how busy two workers are while they label
python benchmarks/campaign.py costs CAMPAIGN      a campaign's estimates against its timings
"""

import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from dataset_builder.campaign import costs as model
from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.store import FILE_NAME, Store
from dataset_builder.qm.results import Label
from dataset_builder.sampling.structure import Structure

COMMAND = [sys.executable, "-m", "dataset_builder"]
DISTINCT, COPIES, WAITING = 3000, 100, 8  # 300,000 labels, and a round of 24,000 to do
RECIPE = """
name = "busy"
seeds.smiles = ["O", "N", "[NH2]", "[CH3]", "[CH2]"]
[[stage]]
name = "only"
level = "uccsdt"
sample = [{ sampler = "thermal", count = 40 }]
"""


def made_up(index: int, rng: np.random.Generator) -> Entry:
    """An entry of a real one's size: 14 atoms on average, of several hundred formulas."""
    numbers = np.repeat([6, 7, 8, 1], rng.integers([2, 0, 0, 3], [7, 3, 3, 14]))
    positions = (1.3 * np.outer(range(len(numbers)), [1, 0, 0]) + rng.random(3)).round(6)
    label = Label(
        energy=rng.normal(), forces=rng.normal(size=positions.shape), level="wb97x",
        multiplicity=1, settings={}, versions={}, timings={"all": 12.0},
    )  # fmt: skip
    sampler = ("dimer", "neb", "string")[index % 3]
    structure = Structure(numbers=numbers, positions=positions, sampler=sampler, origin="C")
    return Entry(
        structure=structure,
        level="wb97x",
        stage="dft",
        round=0,
        estimate=12,
        seconds=12,
        label=label,
    )


def fill(folder: Path) -> None:
    """The rows are copied inside SQLite, which is quicker than making them all."""
    rng = np.random.default_rng(0)
    with Store(folder, create=True) as stored:
        stored.add(made_up(index, rng) for index in range(DISTINCT))
        stored.set_note("planned", {"initial": 1, "dft": 10})
    with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
        for copy in range(1, COPIES + WAITING):
            new, done = f"id + {copy * DISTINCT}", copy < COPIES
            outcome = (
                f"state, cause, estimate, seconds, {new}"
                if done
                else "'pending', NULL, 12, 0, NULL"
            )
            database.execute(
                f"INSERT INTO entries SELECT {new}, key || {copy}, level, stage, {copy % 10}, "
                f"sampler, formula, {outcome} "
                f"FROM entries WHERE id <= {DISTINCT}"
            )
            database.execute(
                f"INSERT INTO texts SELECT {new}, structure, {'label' if done else 'NULL'}, NULL "
                f"FROM texts WHERE id <= {DISTINCT}"
            )


def store(folder: Path) -> None:
    fill(folder)
    print(f"{(folder / FILE_NAME).stat().st_size / 1e6:.0f} MB")
    start = time.monotonic()
    subprocess.run([*COMMAND, "status", folder], check=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"status: {seconds:.1f} CPU s, {time.monotonic() - start:.1f} s by the clock")
    start = time.monotonic()
    with psutil.Popen([*COMMAND, "run", "paper", "--out", folder, "--workers", "1"]) as driver:
        while not any(folder.glob("running/*")):
            time.sleep(0.05)
        seconds = sum(sum(p.cpu_times()[:2]) for p in (driver, *driver.children()))
        print(
            f"resume, up to a label's start: {seconds:.1f} CPU s, {time.monotonic() - start:.1f} s"
        )
        driver.terminate()


def busy(folder: Path) -> None:
    """From the first label's start to the last one's end. Linux only."""
    folder.mkdir()
    (recipe := folder / "recipe.toml").write_text(RECIPE)
    first, last, span = {}, {}, []
    with psutil.Popen([*COMMAND, "run", recipe, "--out", folder, "--workers", "2"]) as driver:
        while driver.poll() is None:
            if any(folder.glob("running/*")):
                span.append(time.monotonic())
                with suppress(OSError, psutil.Error):
                    for child in driver.children():
                        fields = Path(f"/proc/{child.pid}/schedstat").read_text().split()
                        last[child.pid] = np.array(fields[:2], float) / 1e9
                        first.setdefault(child.pid, last[child.pid])
            time.sleep(0.1)
    running, waiting = sum(last[pid] - first[pid] for pid in last) / (2 * (span[-1] - span[0]))
    print(f"over {span[-1] - span[0]:.0f} s, the two workers were busy {running + waiting:.1%} of")
    print(
        f"the time: {running:.1%} on a core, {waiting:.1%} waiting for other programs to leave one"
    )


def costs(folder: Path) -> None:
    with Store(folder) as stored:
        entries = [entry for entry in stored.entries() if entry.label]
    for level in sorted({entry.level for entry in entries}):
        own = [entry for entry in entries if entry.level == level]
        taken = np.array([entry.seconds for entry in own])
        expected = np.array([model.estimate_seconds(entry.structure, level) for entry in own])
        low, high = np.quantile(taken / expected, [0.05, 0.95])
        print(
            f"{level}: {len(own)} labels took {taken.sum() / expected.sum():.2f} of their "
            f"estimate; nine in ten took {low:.2f} to {high:.2f} of it"
        )


if __name__ == "__main__":
    {"store": store, "busy": busy, "costs": costs}[sys.argv[1]](Path(sys.argv[2]))
