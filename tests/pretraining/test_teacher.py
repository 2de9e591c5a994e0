"""These need MLatom's wheel, which is not ours to ship: set MLATOM_WHEEL to its path."""

import os
import re
import shutil
from pathlib import Path

import ase.io
import pytest
from ase import Atoms
from ase.build import molecule
from ase.units import Hartree
from click.testing import CliRunner

import pyccreact
from dataset_builder.pretraining import teaching
from dataset_builder.pretraining.__main__ import main
from dataset_builder.pretraining.recipe import RECIPES
from dataset_builder.sampling import seeds
from dataset_builder.teacher.baseline import Baseline
from dataset_builder.teacher.networks import AniEnsemble
from pyccreact.errors import WeightsError
from pyccreact.training.frames import Frames
from tests.pretraining.test_geometries import HCN


@pytest.fixture
def wheel():
    return Path(os.environ.get("MLATOM_WHEEL") or pytest.skip("MLATOM_WHEEL is not set"))


def test_any_other_wheel_is_refused_unread(tmp_path):
    (tmp_path / "other.whl").write_bytes(b"PK")
    with pytest.raises(WeightsError, match="SHA-256"):
        AniEnsemble(tmp_path / "other.whl")


def test_water_has_the_energy_that_mlatom_documents(wheel):
    water, networks = molecule("H2O"), AniEnsemble(wheel)
    baseline = Baseline().label(Frames.unlabelled([(water.numbers, water.positions)]))
    energy = networks.add(baseline, networks.coefficients).energies[0] / Hartree
    assert energy == pytest.approx(-76.3838, abs=5e-4)


def test_a_shrunken_recipe_makes_both_models_and_resumes(wheel, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "N_APART", 10)
    monkeypatch.setattr(seeds, "QM9_STRIDE", 1000)
    recipe = (RECIPES / "pretraining.toml").read_text()
    sizes = {"shards": 2, "shard_size": 30, "steps": 2, "bands": 1, "members": 2, "apart": 20}
    for key, size in sizes.items():
        recipe = re.sub(rf"{key} = \d+\b(?!\.)", f"{key} = {size}", recipe)
    recipe = re.sub(
        r"(?s)sample = \[.*\]",
        'sample = [{ sampler = "thermal", count = 3, max_heavy = 1 }]',
        recipe,
    )
    recipe = re.sub(
        r"steered = .*",
        "steered = { shards = 1, shard_size = 4, max_heavy = 2, snapshots = [5] }",
        recipe,
    )
    (tmp_path / "recipe.toml").write_text(recipe.replace("share = 0.05", "share = 0.7"))
    rows, structures = ["id,stoichiometry,reference_eV,reactant"], []
    for n, (reactant, barrier) in enumerate([("C#N", 2.07), ("[C-]#[NH+]", 1.43)]):
        rows.append(f"rxn{n},ts{n}:1 r{n}:-1,{barrier},{reactant}")
        for role, positions in zip(("r", "ts", "p"), HCN[:: 1 - 2 * n], strict=True):
            structures.append(Atoms("HCN", positions, info={"name": f"{role}{n}"}))
    (tmp_path / "set.csv").write_text("\n".join(rows))
    ase.io.write(tmp_path / "set.xyz", structures)
    monkeypatch.chdir(tmp_path)
    Path("dft").mkdir()
    shutil.copy(RECIPES.parents[1] / "data" / "bridge" / "gaps.npz", "dft")
    line = ["set.csv", str(wheel), "--out", "run", "--recipe", "recipe.toml", "--bridge", "dft"]
    first, again = (CliRunner().invoke(main, line, catch_exceptions=False) for _ in "ab")
    assert (first.exit_code, first.stdout) == (0, again.stdout)
    model = pyccreact.load("run/ccreact")
    assert (model.n_members, model.weights.provenance["differences"]) == (2, 1)
    assert model.weights.atomic_energies[0] == pytest.approx(-0.5 * Hartree, abs=0.005)
