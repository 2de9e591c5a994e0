"""`train` and `evaluate` on Hugging Face datasets."""

import datasets
import numpy as np
import pytest
from ase.build import molecule
from ase.units import Bohr, Hartree

import pyccreact
from pyccreact.cli import main
from pyccreact.errors import InputError
from pyccreact.potential.config import NetworkConfig
from pyccreact.potential.weights import write_weights
from pyccreact.training.initial import random_weights
from tests.release.samples import every_kind

METHANOL = molecule("CH3OH")
ROW = {
    "atomic_numbers": METHANOL.numbers.tolist(),
    "positions": METHANOL.positions.tolist(),
    "energy": -3144.123456789,
    "forces": np.linspace(-1, 1, 18).reshape(6, 3).tolist(),
}


@pytest.fixture
def model():
    write_weights(random_weights(NetworkConfig(n_features=16), 1, 0), "model")
    return pyccreact.load("model")


def table(*changes):
    return datasets.Dataset.from_list([ROW | change for change in changes or [{}]])


def test_our_default_is_the_training_surface(released):
    labels = [
        each.label
        for each in every_kind()
        if each.level == "uccsdt" and each.label and each.structure.formula not in ("CH4O", "C2H3")
    ]
    surface = pyccreact.read_dataset(released)
    assert set(surface.energies) == {each.training.energy for each in labels if each.training}
    unrestricted = pyccreact.read_dataset(released, config="uccsdt")
    assert set(unrestricted.energies) == {each.energy for each in labels if each.accepted}
    assert len(pyccreact.read_dataset(released, config="dft", level="pbe0")) == 4


def test_evaluate_takes_the_test_split_by_every_route(released, model, run):
    report = pyccreact.evaluate(released / "extxyz/uccsdt-test.xyz", model=model)
    loaded = datasets.load_dataset(str(released))
    for source in (released, loaded, loaded["test"]):
        other = pyccreact.evaluate(source, model=model)
        assert other.forces.rmse == pytest.approx(report.forces.rmse)
    line = f"evaluate {released} --model model --json"
    assert run(line, command=main)["energy"]["rmse"] == pytest.approx(report.energy.rmse)
    assert run(f"{line} --config uccsdt --split train", command=main)["structures"] == 5


def test_fine_tuning_in_one_command(released, model, run):
    line = f"train {released} --start model --steps 3 --json"
    assert run(f"{line} -o tuned", command=main)["training"]["structures"] == 6
    assert pyccreact.load("tuned").weights.provenance["structures"] == 6
    line += " --config dft --level pbe0 -o other"
    assert run(f"{line} --validation-split test", command=main)["validation"]["structures"] == 1
    assert "--validation-split" in run(f"{line} --validation {released}", 2, main)["error"]


def test_datasets_as_people_keep_them(tmp_path):
    flat = {name: np.ravel(ROW[name]).tolist() for name in ("positions", "forces")}
    other = table(flat | {"atomic_numbers": METHANOL.get_chemical_symbols(), "pbc": [False] * 3})
    other = other.rename_columns({"atomic_numbers": "symbols", "forces": "atomic_forces"})
    other.to_parquet("one.parquet")
    other.to_parquet("folder/anything.parquet")
    (tmp_path / "lines").mkdir()
    table().to_json("lines/train.jsonl", double_precision=15)
    table().save_to_disk("saved")
    datasets.DatasetDict(train=table(), test=table({}, {})).save_to_disk("both")
    for source in ("one.parquet", "folder", "lines", "saved", "both", other.with_format("torch")):
        frames = pyccreact.read_dataset(source)
        assert frames.energies == pytest.approx([ROW["energy"]], abs=1e-9)
        np.testing.assert_allclose(frames.positions, METHANOL.positions, atol=1e-9)
        np.testing.assert_allclose(frames.forces, ROW["forces"], atol=1e-9)


def test_a_changed_folder_is_read_afresh():
    for energy in (-3144.0, -3145.0):
        table({"energy": energy}).to_parquet("folder/train.parquet")
        assert pyccreact.read_dataset("folder").energies.tolist() == [energy]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"charge": -1}, "charge of -1"),
        ({"multiplicity": 3}, "multiplicity 3"),
        ({"pbc": [True] * 3}, "periodic"),
        ({"atomic_numbers": [6, 16, 1, 1, 1, 1]}, "element S"),
        ({"atomic_numbers": [6, 8]}, "row 0 .* not a structure"),
        ({"forces": None}, "row 0 .* no forces"),
        ({"forces": [[0.0, 0.0, 0.0]]}, "row 0 .* forces"),
        ({"energy": float("nan")}, "row 0 .* energy"),
        ({"energy": ROW["energy"] / Hartree}, "hartree"),
        ({"energy": ROW["energy"] * 23.06}, "kcal/mol"),
        ({"positions": (METHANOL.positions / Bohr).tolist()}, "bohr"),
    ],
)
def test_bad_rows_are_named(change, message):
    with pytest.raises(InputError, match=message):
        pyccreact.read_dataset(table(change))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": "dft"}, r"mixes levels .*pbe0, wb97x"),
        ({"config": "dft", "level": "hf"}, "no rows of level 'hf'"),
        ({"config": "rejected"}, "was rejected"),
        ({"config": "ccsd"}, "ccsd.* not found.*uccsdt"),
        ({"split": "dev"}, "no split 'dev'; choose from train, validation, test"),
    ],
)
def test_bad_choices_are_named(options, message, released):
    with pytest.raises(InputError, match=message):
        pyccreact.read_dataset(released, **options)


def test_bad_sources_are_named(tmp_path, run):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.parquet").write_text("PAR1")
    for source in ("empty", "cut.parquet", "absent.parquet", "hf:name"):
        assert f"cannot load the dataset {source}" in run(f"evaluate {source}", 2, main)
    assert "not a Hugging Face dataset" in run("evaluate frames.xyz --split test", 2, main)
    with pytest.raises(InputError, match="no column forces"):
        pyccreact.read_dataset(table().remove_columns("forces"))
