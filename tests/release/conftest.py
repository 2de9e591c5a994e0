import json
import shlex

import datasets
import pytest
from click.testing import CliRunner

from dataset_builder.cli import main
from dataset_builder.release.build import release
from tests.release.samples import campaign, every_kind


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Work in a new folder, with a cache of our own and no contact with the Hub."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A release of `every_kind()`, not to be changed."""
    folder = tmp_path_factory.mktemp("released")
    return release(campaign(folder / "run", every_kind()), folder / "out").folder


@pytest.fixture
def run():
    """Run a command line, check its exit status, and give its output, parsed if it is JSON."""

    def invoke(line, status=0, command=main):
        result = CliRunner().invoke(command, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return invoke
