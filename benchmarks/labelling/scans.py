"""Labels on both sides of Coulson-Fischer points: the evidence for the filter's thresholds.

    python benchmarks/labelling/scans.py [PATH ...]

New points go to results/scans.jsonl, and the table judges all of them by the present filter.
"""

import sys

import numpy as np
from journal import composite, recall, record
from paths import PATHS

from dataset_builder import LabelError, label
from dataset_builder.qm.filter import rejection

POINTS = {
    "H-H": [
        1.1,
        1.2,
        1.208,
        1.212,
        1.2155,
        1.217,
        1.22,
        1.23,
        1.25,
        1.3,
        1.4,
        1.5,
        1.6,
        1.7,
        1.8,
        2.2,
    ],
    "O-H": [
        1.3,
        1.34,
        1.345,
        1.3485,
        1.351,
        1.355,
        1.36,
        1.37,
        1.4,
        1.5,
        1.6,
        1.7,
        1.8,
        2,
        2.5,
        3.5,
    ],
    "C-H": [1.65, 1.6567, 1.659, 1.665, 1.68, 1.72, 1.8, 2.0, 2.2, 2.4],
    "C=O": [1.2, 1.224, 1.228, 1.233, 1.237, 1.245, 1.26, 1.32, 1.42, 1.52, 1.7],
    "C=C": [20, 23.3, 24.5, 27, 35, 50, 65, 90],
    "N=O": [0.9, 1.1, 1.13, 1.15, 1.16, 1.17, 1.18, 1.19, 1.2, 1.22, 1.25, 1.3],
    "N#N": [0.8, 0.9, 1.0, 1.1, 1.2, 1.3],
}


def describe(row: dict) -> str:
    if "failure" in row:
        return f"failed: {row['failure']}"
    stable = composite(row)
    references = stable.references.values()
    text = " ".join(f"{each.s2:.3f}" for each in references)
    text += f" {min(each.lowest_eigenvalue for each in references):7.4f}"
    text += f" {max(each.response for each in references):6.2f} {stable.t1_diagnostic:.3f}"
    if not row["restricted"]:
        return f"{text} {'':19} {rejection(stable)}"
    other = composite(row["restricted"])
    gap = np.abs(stable.forces - other.forces).max()
    text += f" {other.t1_diagnostic:.3f} {stable.energy - other.energy:6.3f} {gap:6.3f}"
    return f"{text} {rejection(stable)} | {rejection(other, restricted=True)}"


if __name__ == "__main__":
    print("point, ⟨S²⟩ in three bases, eigenvalue, response, T1 (U, R), U − R (eV, eV/Å), verdicts")
    for path in sys.argv[1:] or POINTS:
        for coordinate in POINTS[path]:
            name = f"{path} {coordinate}"
            if name not in recall("scans"):
                try:
                    record("scans", {"name": name} | vars(label(PATHS[path](coordinate))))
                except LabelError as error:
                    record("scans", {"name": name, "failure": str(error)})
            print(f"{name:11}", describe(recall("scans")[name]), flush=True)
