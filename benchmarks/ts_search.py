"""Transition states of RDB7 reactions from their two ends alone: share found, and time.

    python benchmarks/ts_search.py DATA/rdb7_test.xyz [--count 100] [--model ccreact]

The table of reactions is read from the CSV file of the same name. Only reactions with a single
product count. A success is a converged saddle that connects the ends, at most 0.4 eV above the
reference barrier.
"""

import argparse
import csv
import random
import time
from collections import Counter
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import pyccreact
from pyccreact.search import TransitionState

TOLERANCE = 0.4  # eV


def verdict(result: TransitionState, reference: float) -> str:
    if result.connects:
        return "success" if result.barrier <= reference + TOLERANCE else "connects, but too high"
    if result.steps:
        return "several steps"
    if "is not a minimum" in result.message:
        return "an end is not a minimum of the model"
    return "outside the training data" if result.extrapolating else "no connecting saddle"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("structures", type=Path)
    parser.add_argument("--count", type=int, help="a seeded random sample of this many reactions")
    parser.add_argument("--model", default="ccreact")
    parser.add_argument("--method", default="hessian", choices=["hessian", "dimer"])
    options = parser.parse_args()

    structures = {atoms.info["name"]: atoms for atoms in pyccreact.read(options.structures)}
    with options.structures.with_suffix(".csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["n_products"] == "1"]
    random.Random(0).shuffle(rows)
    model = pyccreact.load(options.model, threads=1)

    verdicts, seconds = Counter(), []
    for row in rows[: options.count]:
        ends = [structures[row["id"].replace("rxn", prefix)] for prefix in "rp"]
        start = time.process_time()
        result = pyccreact.find_ts(*ends, model=model, method=options.method)
        seconds.append(time.process_time() - start)
        verdicts[verdict(result, float(row["reference_eV"]))] += 1

    print(f"{len(seconds)} reactions of {options.structures.name}, model {options.model}")
    for name, count in verdicts.most_common():
        print(f"  {name:<40}{count:>5}{count / len(seconds):>8.1%}")
    print(f"core-seconds: median {np.median(seconds):.2f}, mean {np.mean(seconds):.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
