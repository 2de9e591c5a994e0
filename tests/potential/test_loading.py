"""Sources of models, damaged ones, and the options of `load`."""

import json

import huggingface_hub
import pytest

import pyccreact
from pyccreact.errors import DeviceError, InputError, WeightsError
from pyccreact.potential.weights import write_weights
from tests.potential.samples import acetamide, ensemble


@pytest.fixture
def folder(tmp_path):
    write_weights(ensemble(), tmp_path / "model")
    return tmp_path / "model"


def test_a_folder_gives_the_model_that_was_written(model, folder):
    for source in folder, str(folder):
        loaded = pyccreact.load(source)
        assert (loaded.n_members, loaded.config) == (3, model.config)
        assert loaded.predict(acetamide()).energy == model.predict(acetamide()).energy


def test_a_truncated_weights_file(folder):
    path = folder / "weights.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(WeightsError, match="truncated"):
        pyccreact.load(folder)


def test_a_newer_format(folder):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(WeightsError, match=r"version is 99.*upgrade"):
        pyccreact.load(folder)


@pytest.mark.parametrize("source", ["ccreakt", "hf:", "hf:repo", "hf:owner/repo@"])
def test_an_unknown_source(source):
    with pytest.raises(WeightsError, match="hf:owner/repo@tag"):
        pyccreact.load(source)


def test_a_hub_address(folder, monkeypatch):
    def download(repo_id, *, revision, allow_patterns):
        if (repo_id, revision) != ("owner/repo", "v1"):
            raise FileNotFoundError("no such revision")
        assert sorted(allow_patterns) == sorted(path.name for path in folder.iterdir())
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert pyccreact.load("hf:owner/repo@v1").n_members == 3
    with pytest.raises(WeightsError, match="cannot download hf:owner/repo@v2: no such revision"):
        pyccreact.load("hf:owner/repo@v2")


@pytest.mark.parametrize(
    ("option", "value"),
    [("device", "gpu"), ("dtype", "float16"), ("threads", 0), ("threads", 1.5), ("threads", 10**6)],
)
def test_bad_options(folder, option, value):
    with pytest.raises(InputError, match=f"{option} must be"):
        pyccreact.load(folder, **{option: value})


def test_a_gpu_that_is_not_there(folder):
    with pytest.raises(DeviceError):
        pyccreact.load(folder, device="cuda:4096")


def test_an_instruction_set_that_is_not_there(folder, monkeypatch):
    monkeypatch.setenv("PYCCREACT_INSTRUCTION_SET", "mmx")
    with pytest.raises(DeviceError, match="baseline"):
        pyccreact.load(folder)


def test_threads_follow_the_argument_then_the_environment(folder, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert (pyccreact.load(folder, threads=3).threads, pyccreact.load(folder).threads) == (3, 5)
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(7), raising=False)
    assert pyccreact.load(folder).threads == 7
