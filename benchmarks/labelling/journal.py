"""Results that are kept as they arrive, one JSON object per line, so that a benchmark resumes."""

import json
from pathlib import Path

import numpy as np

from dataset_builder.qm.results import Composite, Reference, Term
from pyccreact.cli.printing import plain

RESULTS = Path(__file__).resolve().parent / "results"


def recall(journal: str) -> dict[str, dict]:
    """The rows so far, by name."""
    path = RESULTS / f"{journal}.jsonl"
    rows = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {row["name"]: row for row in rows}


def record(journal: str, row: dict) -> None:
    with (RESULTS / f"{journal}.jsonl").open("a") as stream:
        print(json.dumps(plain(row)), file=stream)


def composite(row: dict) -> Composite:
    """A stored composite, without the verdict that the filter gave it at the time."""
    return Composite(
        energy=row["energy"],
        forces=np.array(row["forces"]),
        terms={k: Term(t["energy"], np.array(t["forces"])) for k, t in row["terms"].items()},
        references={name: Reference(**each) for name, each in row["references"].items()},
        t1_diagnostic=row["t1_diagnostic"],
    )
