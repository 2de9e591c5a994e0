import json
import subprocess
import sys
import time

import ase.io
import numpy as np
import pytest
import torch
from ase.constraints import FixAtoms
from click.testing import CliRunner

import pyccreact
from pyccreact.cli import main
from pyccreact.errors import DeviceError, InputError
from pyccreact.training import NetworkConfig, Settings
from pyccreact.training.data import labelled_frames
from pyccreact.training.differences import Differences
from tests.training.test_gradients import DEVICES

SMALL = NetworkConfig(n_features=16, n_atom_layers=1)


def train(data, out, *, steps=5, rate=1e-3, n_members=1, **options):
    options.setdefault("config", None if "start" in options else SMALL)
    settings = Settings(steps=steps, batch_size=10, rate=rate)
    return pyccreact.train(
        data, out, n_members=n_members, settings=settings, threads=1, progress=False, **options
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("config", [SMALL, NetworkConfig(kind="hip-nn-ts", l_max=2, n_features=16)])
def test_a_new_model_learns_unseen_geometries(labelled, tmp_path, config, device):
    model = train(labelled(200), tmp_path, steps=300, rate=1e-2, config=config, device=device)
    unseen = labelled(30, seed=1)
    report = pyccreact.evaluate(unseen, model=pyccreact.load(tmp_path))
    assert report.forces.rmse < 0.25 * labelled_frames(unseen).forces.std()
    assert report.energy.rmse < 0.2
    assert model.config == config


def test_fine_tuning_takes_up_another_level_s_atomic_energies(labelled, tmp_path):
    shifts, start = {"H": 0.4, "C": -30.0, "N": 12.0, "O": -55.0}, pyccreact.load().members([0])
    model = train(labelled(20, shifts=shifts), tmp_path, start=start, rate=1e-6, n_members=2)
    moved = np.subtract(model.weights.atomic_energies, start.weights.atomic_energies)
    np.testing.assert_allclose(moved, list(shifts.values()), atol=1e-3)
    assert pyccreact.evaluate(labelled(10, seed=1, shifts=shifts), model=model).energy.rmse < 0.01
    assert model.n_members == 2
    assert model.weights.spread_limit > 0


def test_a_difference_is_fitted(labelled, tmp_path):
    pair = labelled_frames(labelled(6, seed=3)[::5])
    pair.positions[1] *= 1.8  # far from the other data, which leave its energy free
    start, signs = pyccreact.load().members([0]), np.array([1.0, -1.0])
    now = start.evaluate_packed(pair.numbers, pair.positions, pair.offsets).energies @ signs
    wanted = Differences(pair, signs, np.array([2]), np.array([now + 0.5]))
    model = train(labelled(20), tmp_path, start=start, differences=wanted, steps=40)
    assert pyccreact.evaluate(wanted, model=model).differences.rmse < 0.1


def test_a_killed_command_resumes_to_the_same_weights(labelled, tmp_path):
    ase.io.write(tmp_path / "data.xyz", labelled(30))
    line = ["train", str(tmp_path / "data.xyz"), "--n-features", "16", "--members", "2", "--json"]
    line += ["--steps", "120", "--batch-size", "5", "--threads", "1", "-o"]
    eager = "from pyccreact.training import member; member.CHECKPOINT_SECONDS = 0"
    program = f"{eager}; from pyccreact.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", program, *line, tmp_path / "killed"]) as process:
        while not (tmp_path / "killed/checkpoints/member1.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "killed/config.json").exists()
    for name in ("killed", "whole"):
        result = CliRunner().invoke(main, [*line, str(tmp_path / name)], catch_exceptions=False)
        assert json.loads(result.stdout)["training"]["structures"] == 30
    found, expected = (tmp_path / name / "weights.safetensors" for name in ("killed", "whole"))
    assert found.read_bytes() == expected.read_bytes()


def test_nothing_in_the_output_folder_is_overwritten(labelled, tmp_path):
    train(labelled(10), tmp_path)
    before = (tmp_path / "weights.safetensors").read_bytes()
    with pytest.raises(InputError, match="other data or settings"):
        train(labelled(10, seed=1), tmp_path)
    assert (tmp_path / "weights.safetensors").read_bytes() == before


def test_a_constraint_does_not_zero_the_forces(labelled, tmp_path):
    (atoms,) = labelled(1)
    raw = atoms.get_forces()
    ase.io.write(tmp_path / "data.xyz", atoms)
    atoms.set_constraint(FixAtoms([0]))
    assert np.abs(raw[0]).max() > 0.1
    for data in ([atoms], tmp_path / "data.xyz"):
        np.testing.assert_allclose(labelled_frames(data).forces, raw, atol=1e-7)


def test_bad_data_are_named_before_anything_is_written(labelled, tmp_path):
    missing, moved, broken = labelled(3), labelled(3), labelled(3)
    del missing[2].calc.results["forces"]
    moved[1].positions[0] += 0.1
    broken[0].calc.results["energy"] = np.nan
    cases = {"frame 2 has no forces": missing, "frame 1 has changed": moved, "finite": broken}
    for message, data in cases.items():
        with pytest.raises(InputError, match=message):
            train(data, tmp_path / "out")
    with pytest.raises(DeviceError, match="cuda:9"):
        train(labelled(3), tmp_path / "out", device="cuda:9")
    with pytest.raises(InputError, match="steps"):
        Settings(steps=0)
    assert not (tmp_path / "out").exists()


def test_torch_is_left_as_it_was(labelled, tmp_path):
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    train(labelled(5), tmp_path)
    assert (torch.get_num_threads(), torch.get_default_dtype()) == (threads, torch.float32)
    assert torch.equal(torch.get_rng_state(), state)
