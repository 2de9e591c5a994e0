"""The dataset inside the package."""

import datasets
import numpy as np

import pyccreact
from dataset_builder.qm.stages import SIGNS
from dataset_builder.release.folder import read_release
from dataset_builder.release.splits import split_of


def test_it_loads_offline_and_matches_its_manifest():
    entries = {
        entry.structure.key: entry
        for entry in read_release(pyccreact.dataset_path())
        if entry.level == "uccsdt" and entry.state == "accepted"
    }
    loaded = datasets.load_dataset(pyccreact.dataset_path(), "uccsdt")
    assert sum(loaded.num_rows.values()) == len(entries) > 0
    for split, rows in loaded.items():
        for row in rows.select_columns(["key", "atomic_numbers", "energy", "forces"]):
            terms = entries[row["key"]].label.terms
            assert split == split_of(row["atomic_numbers"])
            assert abs(row["energy"] - sum(s * terms[n].energy for n, s in SIGNS.items())) < 1e-8
            assert np.abs(np.sum(row["forces"], axis=0)).max() < 1e-3
    assert len(pyccreact.read_dataset("ccreact-data")) >= loaded["train"].num_rows
