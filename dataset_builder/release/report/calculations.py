"""The report's own coupled-cluster calculations. Each is kept in a file, and never run twice."""

import json
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from ase import Atoms

import dataset_builder
from dataset_builder.campaign.entry import to_json
from dataset_builder.qm.errors import LabelError, MemoryBudgetError
from dataset_builder.qm.results import Label, Term
from dataset_builder.release.folder import write_whole
from pyccreact.errors import FileFormatError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Computed:
    """A structure, and its results by name. `training` is there if a composite is sound."""

    atoms: Atoms
    terms: dict[str, Term]

    @classmethod
    def of(cls, atoms: Atoms, label: Label) -> "Computed":
        chosen = {"composite": label if label.accepted else None, "training": label.training}
        return cls(atoms, {name: Term(c.energy, c.forces) for name, c in chosen.items() if c})


@dataclass(frozen=True)
class Calculations:
    """The results in `folder`. Those that are missing are computed if their kind is `allowed`."""

    folder: Path
    allowed: Collection[str] = ()
    missing: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def label(self, atoms: Atoms) -> Label:
        """A composite that resumes from its last finished basis."""
        return dataset_builder.label(atoms, checkpoints=self.folder / ".checkpoints")

    def get(self, kind: str, name: str, compute: Callable[[], Computed]) -> Computed | None:
        """`name` must tell apart everything that the result depends on."""
        path = self.folder / f"{kind}-{name}.json"
        if not path.exists() and kind in self.allowed:
            try:
                self._compute(path, compute)
            except (LabelError, MemoryBudgetError) as error:
                self.failures.append(f"{path.stem}: {error}")
        if path.exists():
            return _read(path)
        self.missing.append(kind)
        return None

    def single_point(self, kind: str, name: str, atoms: Atoms) -> Computed | None:
        return self.get(kind, name, lambda: Computed.of(atoms, self.label(atoms)))

    def _compute(self, path: Path, compute: Callable[[], Computed]) -> None:
        start, result = time.process_time(), compute()
        record = {
            "format_version": FORMAT_VERSION,
            "numbers": result.atoms.numbers,
            "positions": result.atoms.positions,
            "terms": result.terms,
            "cpu_seconds": round(time.process_time() - start, 1),
        }
        write_whole(path, (to_json(record) + "\n").encode())


def _read(path: Path) -> Computed:
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format version is not {FORMAT_VERSION}")
        terms = {n: Term(t["energy"], np.array(t["forces"])) for n, t in record["terms"].items()}
        return Computed(Atoms(record["numbers"], record["positions"]), terms)
    except (ValueError, KeyError, TypeError) as error:
        raise FileFormatError(f"cannot read {path} ({error}); delete it to compute anew") from None
