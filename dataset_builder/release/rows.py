"""A store's entry as a row of a table, and back again with nothing lost."""

import json
from typing import Any, TypeAlias

import pyarrow as pa

from dataset_builder.campaign.entry import Entry, entry_from, to_json
from dataset_builder.qm.stages import SIGNS, STAGES

Row: TypeAlias = dict[str, Any]

COUPLED_CLUSTER = "uccsdt"

_VECTORS = pa.list_(pa.list_(pa.float64()))
_RESULT = {"energy": pa.float64(), "forces": _VECTORS}
_VERDICT = {"accepted": pa.bool_(), "reason": pa.string()}
_REFERENCE = {
    "energy": pa.float64(),
    "s2": pa.float64(),
    "restricted": pa.bool_(),
    "lowest_eigenvalue": pa.float64(),
    "overlap": pa.float64(),
    "response": pa.float64(),
}
_PARTS = {
    "terms": pa.struct(dict.fromkeys(SIGNS, pa.struct(_RESULT))),
    "references": pa.struct({stage.name: pa.struct(_REFERENCE) for stage in STAGES}),
    "t1_diagnostic": pa.float64(),
}
_STRUCTURE = {
    "positions": _VECTORS,
    "sampler": pa.string(),
    "origin": pa.string(),
    "role": pa.string(),
    "reactants": pa.list_(pa.string()),
    "products": pa.list_(pa.string()),
}
_ENTRY = {"level": pa.string(), "stage": pa.string(), "round": pa.int32(), "seconds": pa.float64()}
_LABEL = {**_RESULT, "multiplicity": pa.int32(), **_VERDICT}
_COMPOSITE = {**_PARTS, "restricted": pa.struct(_RESULT | _VERDICT | _PARTS)}
_TRAINING = {"training_energy": pa.float64(), "training_forces": _VECTORS}
_COMMON = {
    "key": pa.string(),
    "formula": pa.string(),
    "atomic_numbers": pa.list_(pa.int32()),
    **_STRUCTURE,
    **_LABEL,
    **_ENTRY,
    "details": pa.string(),
}

DFT_SCHEMA = pa.schema(_COMMON)
FULL_SCHEMA = pa.schema(_COMMON | _TRAINING | _COMPOSITE)
TRAINING_COLUMNS = [
    "key", "formula", "atomic_numbers", "positions", *_TRAINING, "multiplicity", "sampler", "origin"
]  # fmt: skip


def row_of(entry: Entry) -> Row:
    """A finished entry's columns. Whatever has no column of its own is JSON in `details`."""
    record = json.loads(to_json(entry))
    structure, label = record["structure"], record["label"]
    row: Row = {"key": entry.structure.key, "formula": entry.structure.formula}
    row |= {"atomic_numbers": structure.pop("numbers"), "accepted": False, "reason": entry.reason}
    row |= _take(structure, _STRUCTURE) | _take(record, _ENTRY)
    if entry.label is not None:
        row |= _take(label, _LABEL)
        if entry.level == COUPLED_CLUSTER:
            row |= _take(label, _COMPOSITE)
            if (chosen := entry.label.training) is not None:
                row |= {"training_energy": chosen.energy, "training_forces": chosen.forces.tolist()}
    return row | {"details": to_json(record)}


def entry_of(row: Row) -> Entry:
    """The inverse of `row_of`."""
    record = json.loads(row["details"]) | {name: row[name] for name in _ENTRY}
    record["structure"] |= {name: row[name] for name in _STRUCTURE}
    record["structure"]["numbers"] = row["atomic_numbers"]
    if record["label"] is not None:
        columns = _LABEL | _COMPOSITE if row["level"] == COUPLED_CLUSTER else _LABEL
        record["label"] |= {name: row[name] for name in columns}
        for composite in filter(None, (record["label"], record["label"]["restricted"])):
            for part in ("terms", "references"):  # a table holds what is absent as null
                composite[part] = {name: each for name, each in composite[part].items() if each}
    return entry_from(record)


def _take(record: Row, columns: Row) -> Row:
    return {name: record.pop(name) for name in columns}
