"""Finished bases on disk, as JSON, so that an interrupted label resumes."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.results import Reference, Term
from dataset_builder.qm.stages import Branch, Record, Stage
from pyccreact.errors import FileFormatError, InputError

FORMAT_VERSION = 1


class Checkpoints:
    """One label's files in a folder that many may share: their names hash what they depend on."""

    def __init__(self, folder: Path, molecule: Molecule, numerics: Numerics) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot keep checkpoints in {folder}: {error.strerror}") from error
        identity = _to_json([asdict(molecule), asdict(numerics)])
        self._folder, self._key = folder, hashlib.sha256(identity.encode()).hexdigest()[:24]

    def load(self, stage: Stage) -> Record | None:
        """The stage's record, or None if it is missing or damaged and so must be computed."""
        path = self._path(stage)
        try:
            stored = json.loads(path.read_bytes())
            version = stored["format_version"]
            if version == FORMAT_VERSION:
                return _record(**stored["record"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        raise FileFormatError(f"{path} has format version {version}; this is {FORMAT_VERSION}")

    def save(self, stage: Stage, record: Record) -> None:
        """Write the stage's record whole or not at all."""
        path = self._path(stage)
        unfinished = path.with_suffix(f".{os.getpid()}.tmp")
        content = _to_json({"format_version": FORMAT_VERSION, "record": asdict(record)})
        try:
            unfinished.write_text(content)
            unfinished.replace(path)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error

    def _path(self, stage: Stage) -> Path:
        return self._folder / f"{self._key}-{stage.name}.json"


def _to_json(content: object) -> str:
    return json.dumps(content, default=lambda array: array.tolist())


def _record(stable: dict[str, Any], restricted: dict[str, Any] | None, **rest: Any) -> Record:
    other = _branch(**restricted) if restricted else None
    return Record(stable=_branch(**stable), restricted=other, **rest)


def _branch(
    terms: dict[str, Any], reference: dict[str, Any], t1_diagnostic: float | None, occupied: Any
) -> Branch:
    return Branch(
        {name: Term(term["energy"], np.array(term["forces"])) for name, term in terms.items()},
        Reference(**reference),
        t1_diagnostic,
        [np.array(orbitals, dtype=float) for orbitals in occupied],
    )
