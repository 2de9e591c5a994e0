"""Whole campaigns with real quantum chemistry, through the command."""

import json
import resource
import shutil

import datasets
import numpy as np
import pytest

import pyccreact
from dataset_builder.campaign.entry import to_json
from dataset_builder.campaign.loop import run
from dataset_builder.campaign.progress import status
from dataset_builder.campaign.store import FILE_NAME
from dataset_builder.release.build import release
from pyccreact.errors import InputError
from tests.campaign.samples import (
    HYDROGEN,
    driver,
    finish,
    finished,
    has_ended,
    helpers_of,
    wait_for,
)

SMALL_MODEL = """
network = { n_features = 16, n_interactions = 1, l_max = 1 }
members = 2
pretraining = { steps = 5 }
"""


def texts(folder):
    """Each holds the CPU times of its calculation, so one that is done again differs."""
    return [json.dumps(json.loads(to_json(entry)), sort_keys=True) for entry in finished(folder)]


def test_tiny_survives_a_kill_and_loads_as_a_dataset(tmp_path, monkeypatch):
    out, released = tmp_path / "campaign", tmp_path / "dataset"
    with driver("tiny", "--out", out, "--workers", 2) as process:
        wait_for(lambda: len(finished(out)) >= 2)
        assert "another driver" in finish("run", "tiny", "--out", out, status=2)["error"]
        wait_for(lambda: any(entry.level == "uccsdt" for entry in finished(out)))
        workers = helpers_of(process)
        assert workers
        process.kill()
        wait_for(lambda: all(map(has_ended, workers)))
    before = texts(out)
    assert not status(out).running

    state = finish("run", "tiny", "--out", out, "--workers", 2)
    after = texts(out)
    assert len(after) > len(before)
    assert after[: len(before)] == before
    assert all(done == total for done, total in state["rounds"].values())
    assert all(level["failed"] == level["pending"] == 0 for level in state["levels"].values())
    samplers = {entry.structure.sampler for entry in finished(out)}
    assert samplers >= {"neb", "dimer", "bonds", "radical", "thermal"}
    model = pyccreact.load(state["model"])
    assert model.config.kind == "hip-hop"
    assert model.weights.provenance["structures"] >= state["levels"]["uccsdt"]["accepted"] >= 5
    assert model.weights.provenance["started_from"]["structures"] >= 12

    finish("release", out, "--out", released)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    rows = datasets.load_dataset(str(released), "uccsdt", cache_dir=str(tmp_path / "cache"))
    stored = [e for e in finished(out) if (e.level, e.state) == ("uccsdt", "accepted")]
    assert sorted(rows["train"]["energy"]) == sorted(entry.label.energy for entry in stored)


def test_a_full_disk_loses_only_what_was_in_flight(recipe, tmp_path):
    path, out = recipe(HYDROGEN), tmp_path / "campaign"
    whole = run(path, tmp_path / "whole", workers=1).folder
    limit = (whole / FILE_NAME).stat().st_size - 12_000

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    error = finish("run", path, "--out", out, "--workers", 1, status=2, preexec_fn=fill)["error"]
    assert FILE_NAME in error
    assert 0 < len(before := texts(out)) < 6
    run(path, out, workers=1)
    assert texts(out)[: len(before)] == before
    keys = [{entry.structure.key for entry in finished(each)} for each in (out, whole)]
    assert keys[0] == keys[1]
    assert len(keys[0]) == 6


def test_a_campaign_goes_on_from_its_release_alone(recipe, tmp_path):
    first, second, released = (tmp_path / name for name in ("first", "second", "dataset"))
    run(recipe(HYDROGEN.replace("count = 6", "count = 3")), first, workers=1)
    release(first, released)
    before = texts(first)
    shutil.rmtree(first)

    # The first round is filled up to its new count, and a second follows.
    longer = HYDROGEN.replace("count = 6", "count = 4") + f"rounds = 2\n[explorer]{SMALL_MODEL}"
    run(recipe(longer), second, workers=1, restore=released)
    assert sorted(texts(second)[:3]) == sorted(before)
    assert np.bincount([entry.round for entry in finished(second)]).tolist() == [4, 4]
    after = texts(second)
    run(recipe(longer), second, workers=1, restore=released)
    assert texts(second) == after


def test_a_budget_limits_a_stage_and_more_labels_renew_the_final_model(recipe, tmp_path):
    text = HYDROGEN.replace("count = 6", "count = 50") + "core_hours = 0.0006\n"
    out, final = tmp_path / "campaign", f"[final]{SMALL_MODEL}"
    model = run(recipe(text + final), out, workers=1).model
    entries = finished(out)
    assert 1 < sum(entry.estimate for entry in entries) <= 0.0006 * 3600
    assert pyccreact.load(model).weights.provenance["structures"] == len(entries)

    (tmp_path / "more.xyz").write_text("2\n\nH 0 0 0\nH 0 0 0.75\n")
    more = '[[stage]]\nname = "more"\nlevel = "uccsdt"\ngiven = ["more.xyz"]\n'
    more += '[[stage]]\nname = "dft"\nlevel = "uccsdt"\ncompare = ["pbe0"]\ncompare_share = 1.0\n'
    run(recipe(text + more + final), out, workers=1)
    assert pyccreact.load(model).weights.provenance["structures"] == len(entries) + 1
    assert model.with_name("final.earlier1").is_dir()
    keys = [{e.structure.key for e in finished(out) if e.level == x} for x in ("uccsdt", "pbe0")]
    assert keys[0] == keys[1]


def test_other_folders_are_left_alone(recipe, tmp_path, store):
    store.set_note("name", "another")
    with pytest.raises(InputError, match="holds the campaign 'another'"):
        run(recipe(HYDROGEN), store.folder)
    (tmp_path / "running").mkdir()
    with pytest.raises(InputError, match="belongs to no campaign"):
        run(recipe(HYDROGEN), tmp_path)
    with pytest.raises(InputError, match="cannot write to"):
        run(recipe(HYDROGEN), tmp_path / "recipe.toml")
    with pytest.raises(InputError, match="workers must be"):
        run(recipe(HYDROGEN), tmp_path / "new", workers=0)
