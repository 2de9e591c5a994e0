"""Small structures, entries and recipes, and a driver in a process of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import psutil

from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.store import Store
from dataset_builder.qm.results import Label
from dataset_builder.sampling.structure import Structure
from pyccreact.errors import InputError

# Real coupled cluster on three hydrogen atoms takes a fraction of a second.
HYDROGEN = """
name = "hydrogen"
[seeds]
smiles = ["[H][H]"]
radicals = ["[H]"]
[[stage]]
name = "first"
level = "uccsdt"
sample = [{ sampler = "radical", count = 6 }]
"""


def structure(numbers, positions, **others):
    fields = {"sampler": "bonds", "origin": "test"} | others
    return Structure(numbers=np.array(numbers), positions=np.array(positions, float), **fields)


def pair(length, numbers=(1, 1), **others):
    return structure(numbers, [[0, 0, 0], [0, 0, length]], **others)


def pending(length, **others):
    fields = {"level": "uccsdt", "stage": "first", "round": 0, "estimate": 1.0} | others
    return Entry(structure=pair(length), **fields)


def labelled(entry, energy=-31.0, reason=None):
    label = Label(
        energy=energy, forces=np.full((2, 3), 0.1), accepted=reason is None, reason=reason,
        level=entry.level, multiplicity=1, settings={}, versions={}, timings={"all": 2.0},
    )  # fmt: skip
    return replace(entry, label=label, seconds=2.0)


def command(*arguments):
    return [sys.executable, "-m", "dataset_builder", *map(str, arguments)]


def finish(*arguments, status=0, **options):
    """Run a command to its end, and give what it printed under --json."""
    line = command(*arguments, "--json")
    result = subprocess.run(line, capture_output=True, text=True, timeout=900, **options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


@contextmanager
def driver(*arguments):
    """`run` in the background, in a session of its own. Nothing of it outlives the block."""
    with psutil.Popen(command("run", *arguments), start_new_session=True) as process:
        try:
            yield process
        finally:
            for each in [process, *helpers_of(process)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


def helpers_of(process):
    """The driver's workers and local jobs: all else in its session."""
    found = []
    for each in psutil.process_iter():
        with suppress(ProcessLookupError):
            if os.getsid(each.pid) == process.pid != each.pid:
                found.append(each)
    return found


def finished(folder):
    try:
        with Store(folder) as store:
            return list(store.entries())
    except InputError:  # it has not started
        return []


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
