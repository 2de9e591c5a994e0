import fcntl
import hashlib
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import ase.io
import datasets
import numpy as np
import pytest
from ase import Atoms

import dataset_builder
from dataset_builder.campaign.entry import to_json
from dataset_builder.campaign.store import Store
from dataset_builder.release import build
from dataset_builder.release.build import release
from dataset_builder.release.folder import read_release
from dataset_builder.sampling.structure import Structure
from pyccreact.errors import InputError
from tests.release.samples import campaign, entry, every_kind, structure


def canonical(entries):
    return sorted(json.dumps(json.loads(to_json(each)), sort_keys=True) for each in entries)


def contents(folder, pattern="**/*.*"):
    return {path: path.read_bytes() for path in Path(folder).glob(pattern)}


def test_a_campaign_is_restored_bit_for_bit(released):
    with Store(campaign("restored", read_release(released))) as store:
        assert canonical(store.entries()) == canonical(every_kind())


def test_real_labels_are_kept_whole():
    atoms = Atoms("H2", [[0, 0, 0], [0, 0, 1.4]])
    geometry = Structure(numbers=atoms.numbers, positions=atoms.positions, sampler="a", origin="b")
    entries = [
        replace(entry(geometry, level), label=dataset_builder.label(atoms, level=level))
        for level in ("uccsdt", "pbe0")
    ]
    assert entries[0].label.restricted is not None
    release(campaign("run", entries), "out")
    assert canonical(read_release("out")) == canonical(entries)


def test_configs_and_splits_load(released):
    expected = {
        "uccsdt": {"train": 5, "validation": 1, "test": 1},
        "training": {"train": 6, "validation": 1, "test": 1},
        "dft": {"train": 8, "validation": 2, "test": 2},
        "rejected": {"train": 3},
    }
    loaded = {name: datasets.load_dataset(str(released), name) for name in expected}
    assert {name: each.num_rows for name, each in loaded.items()} == expected
    labels = {(each.structure.key, each.level): each for each in every_kind()}
    for row in loaded["uccsdt"]["train"]:
        source = labels[row["key"], "uccsdt"]
        assert row["positions"] == source.structure.positions.tolist()
        assert (row["energy"], row["forces"]) == (source.label.energy, source.label.forces.tolist())
        assert row["terms"]["mp2_qz"]["energy"] == source.label.terms["mp2_qz"].energy
    for row in loaded["training"]["train"]:
        assert "energy" not in row
        assert row["training_energy"] == labels[row["key"], "uccsdt"].label.training.energy
    reasons = {row["reason"].partition(":")[0] for row in loaded["rejected"]["train"]}
    assert reasons == {"mixed symmetry", "spin spread", "timeout"}


def test_extended_xyz_holds_the_training_surface(released):
    frames = ase.io.read(released / "extxyz/uccsdt-train.xyz", ":")
    labels = {each.structure.key: each.label for each in every_kind() if each.level == "uccsdt"}
    assert len(frames) == 6
    for atoms in frames:
        chosen = labels[atoms.info["name"].partition("-")[2]].training
        assert atoms.get_potential_energy() == chosen.energy
        np.testing.assert_allclose(atoms.get_forces(), chosen.forces, atol=1e-9)
        assert (atoms.info.get("config_type") == "IsolatedAtom") == (len(atoms) == 1)
    assert len(ase.io.read(released / "extxyz/pbe0-test.xyz", ":")) == 1


def test_a_key_that_looks_like_a_number_stays_text():
    geometry = replace(structure("H2"), positions=np.array([[0, 0, 0], [0, 0, 6.602]]))
    assert geometry.key == "524998744e063883"
    release(campaign("run", [entry(geometry)]), "out")
    assert ase.io.read("out/extxyz/uccsdt-train.xyz").info["name"] == f"H2-{geometry.key}"


def test_growth_only_adds_shards_and_is_seen_through_the_cache(run):
    campaign("run", every_kind())
    first = run("release run --out out --json")
    before = contents("out")
    assert (first["version"], first["added"]) == ("0.1.0", 22)
    assert datasets.load_dataset("out", "uccsdt")["test"].num_rows == 1
    assert "Rows added    0" in run("release run --out out")
    assert contents("out") == before

    campaign("elsewhere", every_kind(1))
    second = run("release elsewhere --out out --json")
    assert (second["version"], second["added"]) == ("0.2.0", 22)
    assert all(
        path.read_bytes() == old for path, old in before.items() if path.suffix == ".parquet"
    )
    assert datasets.load_dataset("out", "uccsdt")["test"].num_rows == 2
    shards = sorted(contents("out", "data/*/*").items(), key=lambda item: str(item[0]))
    listing = "".join(
        f"{hashlib.sha256(blob).hexdigest()}  {path.relative_to('out')}\n" for path, blob in shards
    )
    assert second["content_hash"] == hashlib.sha256(listing.encode()).hexdigest()


def test_a_failure_can_be_followed_by_its_label_but_not_the_reverse():
    good, bad = entry(structure("H2O")), entry(structure("H2O"), failure="crash: signal 9")
    added = [
        release(campaign(f"run{index}", [each]), "out").added
        for index, each in enumerate([bad, bad, good, bad, good])
    ]
    assert added == [1, 0, 1, 0, 0]
    with Store(campaign("restored", read_release("out"))) as store:
        assert canonical(store.entries()) == canonical([good])


def test_a_version_never_names_two_contents(released):
    assert release(released, "out", version="1.2.0").version == "1.2.0"
    before = contents("out")
    for version in ("1.2.0", "1.1.9", "v2.0.0", "2.0", "2.00.0"):
        with pytest.raises(InputError, match="version"):
            release(campaign("more", every_kind(1)), "out", version=version)
    assert contents("out") == before
    assert release(released, "out", version="1.10.0").version == "1.10.0"


@pytest.mark.parametrize("step", ["add_shard", "write_xyz", "write_whole"])
def test_a_full_disk_loses_nothing(step, released, monkeypatch):
    real = getattr(build, step)

    def then_fail(*arguments):
        real(*arguments)
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(build, step, then_fail)
        release(released, "out")
    with pytest.raises(InputError, match="unfinished"):
        read_release("out")
    release(released, "out")
    assert canonical(read_release("out")) == canonical(every_kind())


def test_the_card_has_real_counts_and_keeps_text_as_text():
    ends = [structure("HCN", seed) for seed in (1, 2)]
    sides = {"reactants": (ends[0].key,), "products": (ends[1].key,)}
    saddles = [
        structure("HCN", 3, origin="<b>|${x}:rxn1", role="saddle", **sides),
        structure("HCN", 4, origin="[CH:1]#N", role="saddle", **sides | {"products": ("absent",)}),
    ]
    result = release(campaign("run", map(entry, ends + saddles)), "out")
    card = Path("out/README.md").read_text()
    assert "forces of 4 neutral" in card
    assert "products of 1 reactions" in card
    assert r"| \<b\>\|\${x} | 1 |" in card
    assert len(result.census.seed_files) == 1
    assert result.content_hash in card
    assert datasets.get_dataset_config_names("out") == ["training", "uccsdt"]


def test_refusals(run, released):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("my notes")
    assert "holds other files" in run(f"release {released} --out mine", 2)
    assert "cannot write" in run(f"release {released} --out mine/README.md", 2)
    assert contents("mine") == {Path("mine/README.md"): b"my notes"}
    assert "neither a campaign nor" in run("release mine --out out --json", 2)["error"]
    assert "no finished label" in run(f"release {campaign('empty', [])} --out out", 2)
    assert not Path("out").exists()

    handle = os.open(shutil.copytree(released, "out"), os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    assert "another release is being written" in run(f"release {released} --out out", 2)
    os.close(handle)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data/dft/test-00000.parquet", "PAR1", r"test-00000\.parquet is missing or damaged"),
        ("manifest.json", '{"format_version": 2}', "upgrade pyccreact"),
        ("manifest.json", '{"format_ver', "is damaged"),
    ],
)
def test_damage_is_named(name, content, message, released):
    Path(shutil.copytree(released, "out"), name).write_text(content)
    for use in (read_release, lambda folder: release(released, folder)):
        with pytest.raises(InputError, match=message):
            use("out")
