from dataclasses import replace

import numpy as np
import pytest

import pyccreact
from pyccreact.errors import WeightsError
from pyccreact.potential import Potential
from pyccreact.potential.weights import write_weights
from pyccreact.training.calibration import calibrate
from pyccreact.training.data import labelled_frames
from pyccreact.training.differences import Differences
from pyccreact.training.evaluation import run


def noisy(frames, model, factor, seed):
    """Labels that miss the model by `factor` times its spread."""
    rng, result = np.random.default_rng(seed), run(model, frames)
    energies = rng.normal(result.energies, factor * result.energy_std)
    forces = rng.normal(result.forces, factor * result.forces_std)
    return replace(frames, energies=energies, forces=forces)


@pytest.fixture
def raw():
    return Potential(replace(pyccreact.load().weights, spread_scales=(1.0, 1.0)))


def test_calibrated_spreads_cover_fresh_errors_and_survive_saving(raw, labelled, tmp_path):
    frames = labelled_frames(labelled(400))
    write_weights(calibrate(raw.weights, frames, held_out=noisy(frames, raw, 5, 0)), tmp_path)
    model = pyccreact.load(tmp_path)
    assert model.weights.spread_scales == pytest.approx((5, 5), rel=0.15)
    report = pyccreact.evaluate(noisy(frames, raw, 5, 1), model=model)
    assert report.forces.coverage == pytest.approx(0.95, abs=0.02)
    assert report.energy.coverage == pytest.approx(0.95, abs=0.04)
    assert report.extrapolating <= 4

    [atoms] = labelled(1)
    before, after = raw.predict(atoms), model.predict(atoms)
    assert (after.energy, after.energy_std) == (before.energy, before.energy_std)
    energy_scale, force_scale = model.weights.spread_scales
    assert after.energy_uncertainty == pytest.approx(energy_scale * before.energy_std)
    np.testing.assert_allclose(after.forces_uncertainty, force_scale * before.forces_std)


def test_barriers_set_the_scale_of_energies(raw, labelled):
    frames = labelled_frames(labelled(20))
    pairs = Differences(frames, np.tile([1.0, -1.0], 10), np.full(10, 2), np.zeros(10))
    members = pairs.combine(run(raw, frames).member_energies)
    pairs = replace(pairs, references=members.mean(axis=1) + 6 * members.std(axis=1))
    assert calibrate(raw.weights, frames, differences=pairs).spread_scales == pytest.approx((3, 1))


def test_spreads_are_never_narrowed_and_one_member_has_none(raw, labelled):
    frames = noisy(labelled_frames(labelled(20)), raw, 0.1, 0)
    for model in (raw, raw.members([0])):
        assert calibrate(model.weights, frames, held_out=frames).spread_scales == (1, 1)


@pytest.mark.parametrize("scales", [(1.0,), (0.0, 1.0), (1.0, np.nan)])
def test_impossible_scales_are_refused(raw, scales):
    with pytest.raises(WeightsError, match="spread_scales"):
        replace(raw.weights, spread_scales=scales)
