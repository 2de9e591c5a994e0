"""The store's record: one structure at one level of theory, and its form as JSON."""

import json
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

import numpy as np

from dataset_builder.qm.results import Composite, Label, Reference, Term
from dataset_builder.sampling.structure import Structure

State: TypeAlias = Literal["pending", "accepted", "rejected", "failed"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """A calculation that was chosen, and its outcome once it has one.

    Attributes:
        level: "uccsdt", "wb97x", "pbe0" or "b3lyp".
        stage: The name of the recipe's stage that chose it.
        round: Counts from 0 within the stage.
        estimate: The CPU seconds that it was expected to take.
        seconds: The CPU seconds that it took, or the time until it failed.
        failure: Why it has no label, as "cause: detail".
    """

    structure: Structure
    level: str
    stage: str
    round: int
    estimate: float = 0.0
    seconds: float = 0.0
    label: Label | None = None
    failure: str | None = None

    @property
    def state(self) -> State:
        if self.label is None:
            return "pending" if self.failure is None else "failed"
        return "accepted" if self.label.accepted else "rejected"

    @property
    def reason(self) -> str | None:
        """Why it was rejected, or why it failed."""
        return self.failure if self.label is None else self.label.reason


def to_json(value: object) -> str:
    """An entry, structure or label on one line. Every float reads back exactly."""
    return json.dumps(value, default=_plain, separators=(",", ":"))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def entry_from(record: dict[str, Any]) -> Entry:
    """The inverse of `to_json`, after `json.loads`."""
    parts: dict[str, Any] = {
        "structure": structure_from(record["structure"]),
        "label": record["label"] and label_from(record["label"]),
    }
    return Entry(**record | parts)


def structure_from(record: dict[str, Any]) -> Structure:
    parts: dict[str, Any] = {
        "numbers": np.array(record["numbers"], np.int64),
        "positions": np.array(record["positions"], float),
        "reactants": tuple(record["reactants"]),
        "products": tuple(record["products"]),
    }
    return Structure(**record | parts)


def label_from(record: dict[str, Any]) -> Label:
    parts: dict[str, Any] = {
        "restricted": record["restricted"] and Composite(**_composite(record["restricted"])),
        "retries": tuple(record["retries"]),
    }
    return Label(**_composite(record) | parts)


def _composite(record: dict[str, Any]) -> dict[str, Any]:
    terms = record["terms"].items()
    return record | {
        "forces": np.array(record["forces"], float),
        "terms": {name: Term(t["energy"], np.array(t["forces"], float)) for name, t in terms},
        "references": {name: Reference(**each) for name, each in record["references"].items()},
    }
