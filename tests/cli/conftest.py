import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from pyccreact.cli import main

MOLECULES = {
    "water": "O 0 0 0.1173\nH 0 0.7572 -0.4692\nH 0 -0.7572 -0.4692",
    "squashed": "O 0 0 0\nH 0 0 0.4\nH 0 0.95 0",
    "hcn": "H 0 0 -1.07\nC 0 0 0\nN 0 0 1.16",
    "hnc": "H 0 0 2.17\nC 0 0 0\nN 0 0 1.17",
    "bridged": "H 0 1.15 0.3\nC 0 0 0\nN 0 0 1.19",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in a new folder that holds a few molecules."""
    monkeypatch.chdir(tmp_path)
    for name, atoms in MOLECULES.items():
        Path(f"{name}.xyz").write_text(f"3\n{name}\n{atoms}\n")
    Path("ends.xyz").write_text(Path("hcn.xyz").read_text() + Path("hnc.xyz").read_text())
    return tmp_path


@pytest.fixture
def run():
    """Run a command line, and check its exit status. An uncaught exception fails the test."""

    def invoke(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def run_json(run):
    """Run with --json, and parse the whole of standard output strictly."""
    return lambda line, status=0: json.loads(
        run(f"{line} --json", status).stdout, parse_constant=pytest.fail
    )
