import pytest
from ase import Atoms
from click.testing import CliRunner

import pyccreact


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def water():
    """Stretched and without symmetry, so that a wrong sign or order shows."""
    return Atoms("OH2", [(0.02, -0.01, 0.03), (0.85, 0.1, 0.7), (-0.74, 0.03, 0.58)])


@pytest.fixture(scope="session")
def model():
    return pyccreact.load(dtype="float64")


@pytest.fixture
def run():
    def invoke(command, *arguments, status=0):
        result = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
