"""The real clients against a stand-in. They read their endpoint on import, so each gets a process.

Datasets are always loaded by tag: for the main branch, `datasets` also asks a second host.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from ase.build import molecule

import pyccreact
from dataset_builder.release.build import release
from pyccreact.potential.config import NetworkConfig
from pyccreact.potential.weights import write_weights
from pyccreact.training.initial import random_weights
from tests.release.hub import TOKEN, Hub
from tests.release.samples import campaign, entry, every_kind, structure

PRELUDE = """
import json, pyccreact
from click.testing import CliRunner
from dataset_builder.cli import main

def publish(line):
    result = CliRunner().invoke(main, ["publish", *line.split(), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)
"""


@pytest.fixture
def hub():
    with Hub() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def client(hub, tmp_path):
    """Evaluate an expression in a process that knows only the stand-in."""

    def evaluate(expression, token=TOKEN):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        environment |= {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "home"),
            "HF_TOKEN": token,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "no_proxy": "127.0.0.1",
            "PYTHONPATH": str(Path(pyccreact.__file__).parents[1]),
        }
        program = f"{PRELUDE}\nprint(json.dumps({expression}))"
        done = subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return evaluate


@pytest.fixture
def model():
    write_weights(random_weights(NetworkConfig(n_features=16), 2, 0), "model")
    Path("model/README.md").write_text("# A card\n")
    Path("model/private notes.txt").write_text("not for the Hub")
    return pyccreact.load("model")


def test_a_dataset_is_published_and_loaded_by_tag(hub, client, released):
    shutil.copytree(released, "first", ignore=shutil.ignore_patterns("extxyz"))
    release(campaign("run", every_kind(1)), shutil.copytree(released, "second"))
    release(campaign("unrelated", [entry(structure("H2O", 7))]), "third", version="3.0.0")
    first, moved, second, _, old, new, replaced, labelled = client("""[
        publish("first us/data"),
        publish("second us/data --tag v0.1.0"),
        publish("second us/data"),
        publish("third us/data"),
        *(
            __import__("datasets").load_dataset("us/data", "uccsdt", revision=tag).num_rows
            for tag in ("v0.1.0", "v0.2.0", "v3.0.0")
        ),
        pyccreact.read_dataset("hf:us/data@v0.1.0", split="test").energies.tolist(),
    ]""")
    repo = hub.repos["datasets", "us/data"]
    assert repo.private
    assert first["address"] == "hf:us/data@v0.1.0"
    assert "never moved" in moved["error"]
    assert list(repo.tags.values()) == list(repo.commits)[1:]  # one commit each
    assert (repo.tags["v0.1.0"], repo.tags["v0.2.0"]) == (first["commit"], second["commit"])
    sent = {str(p.relative_to(released)): p.read_bytes() for p in released.rglob("*.*")}
    assert repo.commits[first["commit"]] == sent | {".gitattributes": b""}
    assert old == {"train": 5, "validation": 1, "test": 1}
    assert new == {"train": 10, "validation": 2, "test": 2}
    assert replaced == {"train": 1}
    assert labelled == [entry(structure("C2H3")).label.energy]


def test_a_model_is_published_and_loaded_by_tag(hub, client, model):
    hub.refuse_tags = True
    assert "cannot publish" in client('publish("model us/model --tag v1 --public")')["error"]
    hub.refuse_tags = False
    water = molecule("H2O")
    atoms = f"__import__('ase').Atoms({water.numbers.tolist()}, {water.positions.tolist()})"
    result, energy = client(f"""[
        publish("model us/model --tag v1"),
        pyccreact.load("hf:us/model@v1").predict({atoms}).energy,
    ]""")
    repo = hub.repos["models", "us/model"]
    assert not repo.private
    assert len(repo.commits) == 2  # the second call only added the tag
    assert result["files"] == ["config.json", "weights.safetensors", "README.md"]
    assert energy == model.predict(water).energy


def test_mistakes_send_nothing(hub, client, model, released):
    Path(shutil.copytree(released, "damaged"), "data/dft/test-00000.parquet").write_text("")
    Path(shutil.copytree("model", "cut"), "weights.safetensors").write_text("")
    cases = {
        "model us/model --tag v1": "hf auth login",
        "model us/model": "needs a tag",
        "model model --tag v1": "owner/name",
        "model us/model --tag ../v1": "a tag is made of",
        "absent us/model --tag v1": "is not a release",
        "cut us/model --tag v1": "checksum",
        "damaged us/data": "missing or damaged",
    }
    results = client(f"[publish(line) for line in {list(cases)}]", token="hf_wrong")
    for result, message in zip(results, cases.values(), strict=True):
        assert message in result["error"]
    assert not hub.repos
