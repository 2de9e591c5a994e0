"""Transition states of RDB7 reactions: the share found, and the time on one core.

    python benchmarks/searches/rdb7.py DATA/rdb7_test.xyz find_ts
    python benchmarks/searches/rdb7.py DATA/rdb7_test.xyz ase_sella --count 50
    python benchmarks/searches/rdb7.py DATA/rdb7_test.xyz grow_string --count 50

Reactions with a single product are taken in a seeded random order, so that runs with one `--count`
share their reactions. Each result is kept at once under the weights' hash, and a rerun resumes.
A success is a converged saddle that connects the ends, at most 0.4 eV above the reference barrier.
"""

import argparse
import csv
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
from methods import METHODS, Attempt, audit
from threadpoolctl import threadpool_limits

import pyccreact
from pyccreact.potential.loading import model_folder

TOLERANCE = 0.4  # eV


def verdict(attempt: Attempt, reference: float) -> str:
    result = attempt.result
    if attempt.connects:
        return "success" if attempt.barrier <= reference + TOLERANCE else "connects, but too high"
    if result is None:
        return "no connecting saddle"
    if "is not a minimum" in result.message:
        return "an end is not a minimum of the model"
    if result.steps:
        return "several steps"
    return "outside the training data" if result.extrapolating else "no connecting saddle"


def recalled(journal: Path) -> dict[str, dict]:
    """The complete rows so far."""
    lines = journal.read_text().splitlines() if journal.exists() else []
    return {row["id"]: row for row in (json.loads(line) for line in lines if line.endswith("}"))}


def summarise(title: str, rows: list[dict]) -> None:
    print(f"{title}, {len(rows)} reactions")
    for name, count in Counter(row["verdict"] for row in rows).most_common():
        print(f"  {name:<40}{count:>5}{count / len(rows):>8.1%}")
    seconds = [row["seconds"] for row in rows]
    print(f"  core-seconds: median {np.median(seconds):.2f}, mean {np.mean(seconds):.2f}")
    doubted = [row["id"] for row in rows if row["confirmed"] is False]
    print(f"  connections that the audit does not confirm: {len(doubted)}", *doubted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("structures", type=Path, help="beside the CSV table of the same name")
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("--count", type=int)
    parser.add_argument("--model", default="ccreact")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results"))
    options = parser.parse_args()

    structures = {atoms.info["name"]: atoms for atoms in pyccreact.read(options.structures)}
    with options.structures.with_suffix(".csv").open(newline="") as file:
        table = [row for row in csv.DictReader(file) if row["n_products"] == "1"]
    random.Random(0).shuffle(table)
    table = table[: options.count]
    model = pyccreact.load(options.model, threads=1)
    digest = json.loads((model_folder(options.model) / "config.json").read_text())["sha256"][:8]
    options.results.mkdir(parents=True, exist_ok=True)
    journals = {
        m: options.results / f"{options.structures.stem}-{m}-{digest}.jsonl" for m in METHODS
    }

    done = recalled(journals[options.method])
    journals[options.method].write_text("".join(json.dumps(row) + "\n" for row in done.values()))
    for row in (row for row in table if row["id"] not in done):
        ends = [structures[row["id"].replace("rxn", prefix)] for prefix in "rp"]
        attempt = METHODS[options.method](*ends, model)
        record = {
            "id": row["id"],
            "verdict": verdict(attempt, float(row["reference_eV"])),
            "barrier": round(attempt.barrier, 3) if attempt.connects else None,
            "seconds": round(attempt.seconds, 3),
            "confirmed": audit(attempt.result, ends) if attempt.connects else None,
        }
        with journals[options.method].open("a") as stream:
            print(json.dumps(record), file=stream)

    for method, journal in journals.items():
        done = recalled(journal)
        if all(row["id"] in done for row in table):
            summarise(f"{method} on weights {digest}", [done[row["id"]] for row in table])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
