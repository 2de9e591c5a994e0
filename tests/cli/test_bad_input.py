"""Bad input gives one line and status 2, and no file is lost."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import pyccreact
from pyccreact.cli import SUMMARIES, options

INPUTS = Path(__file__).parents[1] / "structures" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
del EXPECTED["_about"]


def python(code):
    search_path = {"PYTHONPATH": str(Path(pyccreact.__file__).parents[1])}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | search_path)


@pytest.mark.parametrize("name", EXPECTED)
def test_users_files(run_json, name):
    line = f"predict {shlex.quote(str(INPUTS / name))}"
    if word := EXPECTED[name].get("refused"):
        _, named, cause = run_json(line, 2)["error"].partition(name)
        assert named and word in cause
    else:
        (water,) = run_json("predict water.xyz")["results"]
        energies = [result["energy"] for result in run_json(line)["results"]]
        assert energies == [water["energy"]] * EXPECTED[name]["frames"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict absent.xyz", "absent.xyz: No such file"),
        ("predict .", "directory"),
        ("predict", "Missing argument"),
        ("relax water.xyz", "no command 'relax'"),
        ("predict water.xyz --model absent", "no model 'absent'"),
        ("predict water.xyz --device tpu", "tpu"),
        ("predict water.xyz --threads 0", "--threads"),
        ("predict water.xyz --dtype half", "--dtype"),
        ("predict ends.xyz --frame 2", "no frame 2"),
        ("opt water.xyz --fmax nan", "not a finite number"),
        ("neb hcn.xyz", "a reactant and a product, but found 1"),
        ("neb ends.xyz --images 2", "images"),
        ("ts ends.xyz hcn.xyz", "choose with --frame"),
        ("ts hcn.xyz hcn.xyz", "identical"),
        ("ts hcn.xyz water.xyz", "H2O"),
        ("ts ends.xyz hcn.xyz --pairs consecutive", "2 reactants, but 1 products"),
        ("ts ends.xyz --pairs across", "two files"),
        ("ts ends.xyz --pairs consecutive --guess hcn.xyz", "--guess"),
        ("scan water.xyz 0 3", "from 0 to 2"),
        ("scan water.xyz 0 1 --points 5", "--range"),
        ("scan water.xyz 0 1 --range 1 inf", "finite"),
        ("explore water.xyz --strings 0", "strings"),
        ("irc ends.xyz", "one saddle"),
        ("irc hcn.xyz", "saddle"),
    ],
)
def test_one_line_and_no_file(run, run_json, folder, line, cause):
    before = sorted(folder.iterdir())
    result = run(line, 2)
    assert not result.stdout
    assert len(result.stderr.splitlines()) == 1 and cause in result.stderr
    assert cause in run_json(line, 2)["error"]
    assert sorted(folder.iterdir()) == before


def test_bad_frame_is_named(run):
    Path("mixed.xyz").write_text(Path("ends.xyz").read_text() + "2\n\nH 0 0 0\nF 0 0 1\n")
    assert (
        "mixed.xyz, frame 2: the atom at index 1 is of element F"
        in run("predict mixed.xyz", 2).stderr
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("opt water.xyz -o ./water.xyz --force", "is an input"),
        ("opt water.xyz -o link.xyz --force", "is an input"),
        ("ts ends.xyz --guess bridged.xyz -o bridged.xyz --force", "is an input"),
        ("predict water.xyz -o hcn.xyz", "--force"),
        ("ts ends.xyz -o old.xyz", "old_path.xyz exists"),
        ("neb ends.xyz -o absent/band.xyz", "cannot write"),
        ("irc hcn.xyz -o water.xyz/path.xyz", "cannot write"),
        ("opt water.xyz -o water.pdb", "extended XYZ"),
    ],
)
def test_output_is_checked_before_the_model_loads(run, folder, monkeypatch, line, cause):
    monkeypatch.setattr(options.ModelChoice, "load", lambda _: pytest.fail("work began"))
    Path("link.xyz").symlink_to("water.xyz")
    Path("old_path.xyz").write_text("an earlier path")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in run(line, 2).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_command_has_help_and_json(run, name):
    assert name in run("--help").stdout
    assert "--json" in run(f"{name} --help").stdout


def test_training_without_torch_names_the_extra():
    result = python(
        "import sys; sys.modules['torch'] = None\n"
        "from pyccreact.cli import main; main(['train', 'water.xyz', '-o', 'model'])"
    )
    assert result.returncode == 2
    assert "pyccreact[train]" in result.stderr and "Traceback" not in result.stderr


def test_prediction_imports_nothing_slow():
    result = python(
        "import sys; from pyccreact.cli import main\n"
        "main(['predict', 'water.xyz', '-o', 'out.xyz'], standalone_mode=False)\n"
        "print({'scipy', 'torch', 'ase.io', 'huggingface_hub'} & sys.modules.keys())"
    )
    assert result.stdout.splitlines()[-1] == "set()", result.stderr
