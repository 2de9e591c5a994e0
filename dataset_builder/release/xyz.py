"""A release's labels as extended XYZ, for MACE, NequIP and the like."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from ase import Atoms

from dataset_builder.release.folder import CONFIGS, place_of, read_rows
from dataset_builder.release.splits import SPLITS
from pyccreact.structures import write

XYZ_FOLDER = "extxyz"
_STRUCTURE = ("formula", "key", "atomic_numbers", "positions")
_INFO = ("level", "multiplicity", "sampler")
_LABELS = {"training": ("training_energy", "training_forces"), "dft": ("energy", "forces")}


def write_xyz(folder: Path, shards: Iterable[str], out: Path) -> list[str]:
    """Write extxyz/LEVEL-SPLIT.xyz under `out`, and return those paths.

    The coupled-cluster files hold the training surface.
    """
    places = {shard: place_of(shard) for shard in shards}
    (out / XYZ_FOLDER).mkdir(exist_ok=True)
    names = []
    for config, labels in _LABELS.items():
        for split in SPLITS:
            own = [
                s for s, (part, side) in places.items() if part in CONFIGS[config] and side == split
            ]
            for level in sorted({row["level"] for row in read_rows(folder, own, ["level"])}):
                names.append(f"{XYZ_FOLDER}/{level}-{split}.xyz")
                write(out / names[-1], _frames(folder, own, level, labels))
    return names


def _frames(
    folder: Path, shards: list[str], level: str, labels: tuple[str, str]
) -> Iterator[Atoms]:
    energy, forces = labels
    for row in read_rows(folder, shards, [*_STRUCTURE, *_INFO, *labels]):
        if row["level"] == level:
            info = {name: row[name] for name in _INFO} | {"energy": row[energy]}
            info["name"] = f"{row['formula']}-{row['key']}"  # a bare key may look like a number
            atoms = Atoms(row["atomic_numbers"], row["positions"], info=info)
            atoms.arrays["forces"] = np.array(row[forces])
            if len(atoms) == 1:
                atoms.info["config_type"] = "IsolatedAtom"  # MACE takes its atomic energies here
            yield atoms
