"""`pyccreact-data label`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import dataset_builder
from dataset_builder.cli import main
from pyccreact.structures import read, write


@pytest.fixture
def run(tmp_path, hydrogen):
    write(tmp_path / "h2.xyz", [hydrogen(0.74), hydrogen(1.5)])
    return lambda *words: CliRunner().invoke(main, ["label", str(tmp_path / "h2.xyz"), *words])


def test_json_holds_every_term_and_the_file_the_training_surface(run, tmp_path):
    outcome = run("--json", "-o", str(tmp_path / "out.xyz"))
    assert outcome.exit_code == 0
    near, far = json.loads(outcome.stdout)["results"]
    assert near["accepted"]
    assert near["failure"] is None
    assert len(near["terms"]) == len(far["restricted"]["terms"]) == 5
    assert far["references"]["qz"]["s2"] > 0.5
    for atoms, expected in zip(read(tmp_path / "out.xyz"), [near, far["restricted"]], strict=True):
        assert atoms.get_potential_energy() == expected["energy"]
        np.testing.assert_allclose(atoms.get_forces(), expected["forces"], atol=1e-9)


def test_text_output(run, hydrogen):
    outcome = run("--frame", "0")
    assert outcome.exit_code == 0
    assert f"{dataset_builder.label(hydrogen(0.74)).energy:.5f} eV" in outcome.stdout
    assert "accepted" in outcome.stdout


def test_dft_options(run):
    outcome = run("--level", "pbe0", "--basis", "6-31g", "--unrestricted", "--frame", "0", "--json")
    assert json.loads(outcome.stdout)["results"][0]["level"] == "upbe0/6-31g"


def test_a_failure_is_recorded_and_the_other_frames_go_on(run, monkeypatch):
    real = dataset_builder.label

    def fail_first(atoms, **options):
        if atoms.get_distance(0, 1) < 1:
            raise dataset_builder.LabelError("it diverged")
        return real(atoms, **options)

    monkeypatch.setattr(dataset_builder, "label", fail_first)
    outcome = run("--json")
    failed, finished = json.loads(outcome.stdout)["results"]
    assert outcome.exit_code == 1
    assert failed["failure"] == "it diverged"
    assert "energy" not in failed
    assert finished["accepted"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--memory", "0.01"], "needs about"),
        (["--basis", "6-31g"], "DFT levels"),
        (["--frame", "7"], "no frame 7"),
        (["--level", "hf"], "--level"),
        (["missing.xyz"], "missing.xyz"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, words, cause):
    outcome = run(*words, "--json")
    assert outcome.exit_code == 2
    assert cause in json.loads(outcome.stdout)["error"]
