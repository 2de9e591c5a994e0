"""The kernels against physics and against the float64 engine, emulated and on a GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ase.build import molecule
from hypothesis import example, given
from numpy.testing import assert_allclose, assert_array_equal

from pyccreact import optimize
from pyccreact.errors import StructureError
from pyccreact.potential import Potential, load
from pyccreact.potential.config import NetworkConfig
from tests.potential.physics import PhysicalInvariants, Surface
from tests.potential.samples import (
    CONFIGS,
    KINDS,
    SEEDED,
    acetamide,
    assert_close,
    cloud,
    ensemble,
    packed,
    random_weights,
)

pytestmark = pytest.mark.usefixtures("where")

WIDEST = NetworkConfig(n_features=256, n_sensitivities=32, n_atom_layers=8)


class TestInvariants(PhysicalInvariants):
    @pytest.fixture(params=KINDS)
    def surface(self, request, where):
        return Surface.of(Potential(ensemble(request.param, 2), device="cuda"))


def assert_agrees(weights, batch):
    found = Potential(weights, device="cuda").evaluate_packed(*batch)
    expected = Potential(weights, dtype="float64").evaluate_packed(*batch)
    errors = (found.member_energies - expected.member_energies) / np.diff(batch[2])[:, None]
    # Rounding grows with the outputs, which are large in a deep random network.
    assert_close(errors, 0, max(1e-4, 1e-5 * np.abs(expected.forces).max()))
    assert_close(found.forces, expected.forces, 1e-4)
    assert_close(found.forces_std, expected.forces_std, 1e-4)
    assert_array_equal(found.extrapolating, expected.extrapolating)


def test_the_shipped_ensemble_agrees_with_float64():
    molecules = [molecule(name) for name in ("trans-butane", "C5H5N", "CH3NO2", "CCH", "H2O2")]
    batch = packed(acetamide(), *molecules)
    found = load(device="cuda").evaluate_packed(*batch)
    expected = load(dtype="float64").evaluate_packed(*batch)
    assert np.sqrt(np.mean((found.forces - expected.forces) ** 2)) < 1e-4
    assert_allclose(found.energies, expected.energies, rtol=0, atol=1e-4)
    assert_allclose(found.forces_std, expected.forces_std, rtol=0, atol=1e-4)


def test_every_architecture_agrees_with_float64():
    @SEEDED
    @given(CONFIGS)
    @example(NetworkConfig())
    @example(WIDEST)
    def check(config):
        assert_agrees(random_weights(config, 2, 0), packed(acetamide(), cloud(1), cloud(2)))

    check()


def test_large_molecules_among_small_ones(where):
    large = 10_000 if where == "hardware" else 600
    assert_agrees(ensemble(n_members=1), packed(cloud(3), cloud(large), cloud(256), cloud(257)))


def test_bits_do_not_depend_on_the_batch_or_on_replay(where):
    model, atoms = Potential(ensemble(), device="cuda"), acetamide()
    alone = model.predict(atoms)
    for copies in (1, 1, 3, 20, 3, 1) if where == "emulation" else (1, 1, 100, 10_000, 100, 1):
        batch = model.evaluate(atoms.numbers, np.tile(atoms.positions, (copies, 1, 1)))
        assert (batch.energies == alone.energy).all()
        assert (batch.forces == alone.forces).all()


def test_a_replay_follows_new_elements_and_neighbours():
    on_gpu, on_cpu = Potential(ensemble(), device="cuda"), Potential(ensemble())
    for seed, stretch in enumerate((1, 1, 3, 1, 10, 0.8)):
        atoms = cloud(8, seed)
        atoms.positions *= stretch
        assert_close(on_gpu.predict(atoms).forces, on_cpu.predict(atoms).forces, 1e-4)


def test_close_atoms_are_flagged_and_spoil_no_other_molecule():
    model, close, coincident = Potential(ensemble(), device="cuda"), acetamide(), acetamide()
    close.positions[3] = close.positions[0] + 0.2
    coincident.positions[3] = coincident.positions[0]
    result = model.evaluate_packed(*packed(close, coincident, acetamide()))
    assert result.extrapolating.tolist() == [True, True, False]
    assert result.energies[2] == model.predict(acetamide()).energy
    assert model.predict(close).warning == Potential(ensemble()).predict(close).warning


def test_bad_input_is_refused_before_it_reaches_the_device():
    model = Potential(ensemble(), device="cuda")
    with pytest.raises(StructureError, match="atomic number 16"):
        model.evaluate(np.array([1, 16]), np.eye(3)[None, :2])
    with pytest.raises(StructureError, match="not finite"):
        model.evaluate(np.array([1]), np.full((1, 1, 3), np.nan))


def test_threads_share_one_model():
    model = Potential(ensemble(), device="cuda")
    molecules = [cloud(2 + seed % 3, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        energies = [prediction.energy for prediction in pool.map(model.predict, molecules)]
    assert energies == [prediction.energy for prediction in model.predict(molecules)]


def test_a_search_and_a_hessian_run_unchanged():
    on_gpu, on_cpu, water = load(device="cuda"), load(), molecule("H2O")
    water.rattle(0.05, seed=0)
    minimum = optimize(water, model=on_gpu)
    assert minimum.converged
    assert minimum.energy == pytest.approx(optimize(water, model=on_cpu).energy, abs=1e-4)
    assert_array_equal(on_gpu.hessian(minimum.atoms), on_cpu.hessian(minimum.atoms))
