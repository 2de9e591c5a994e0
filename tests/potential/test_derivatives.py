"""Hessians and weight gradients against finite differences."""

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from hypothesis import given, settings
from scipy.spatial.transform import Rotation

from pyccreact import _cpu
from pyccreact.potential import Potential
from tests.potential.samples import (
    CONFIGS,
    SEEDED,
    acetamide,
    assert_close,
    cloud,
    ensemble,
    packed,
    random_weights,
)

STEP = 1e-5


def numerical_hessian(weights, atoms):
    exact = Potential(weights, dtype="float64", threads=1)
    steps = STEP * np.eye(3 * len(atoms)).reshape(-1, len(atoms), 3)
    ahead, behind = (exact.evaluate(atoms.numbers, atoms.positions + s * steps) for s in (1, -1))
    return (behind.forces - ahead.forces).reshape(len(steps), -1) / (2 * STEP)


def test_hessian(variant):
    atoms = acetamide() + Atoms("H", [(0.5, 0.5, 6.0)])  # beyond the cutoff of some atoms only
    hessian = variant.hessian(atoms)
    tolerance = 1e-4 if variant.dtype == "float32" else 1e-6
    assert_close(hessian, numerical_hessian(variant.weights, atoms), tolerance)
    assert_close(hessian, hessian.T, 1e-14)


def test_hessian_of_more_atoms_than_one_tile():
    weights, atoms = ensemble("hip-nn-ts", 1), cloud(50)
    atoms.positions *= 1.6
    hessian = Potential(weights, dtype="float64").hessian(atoms)
    assert_close(hessian, numerical_hessian(weights, atoms), 1e-6)


@pytest.mark.parametrize("atoms", [Atoms("H"), Atoms("CO", [(0, 0, 0), (50, 0, 0)])])
def test_hessian_without_neighbours_is_zero(model, atoms):
    np.testing.assert_array_equal(model.hessian(atoms), np.zeros((3 * len(atoms),) * 2))


def test_hessian_of_water_on_an_axis_and_rotated(variant):
    water = molecule("H2O")
    turn = Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix()
    rotated = variant.hessian(Atoms(water.numbers, water.positions @ turn))
    each_atom = np.kron(np.eye(3), turn)
    assert_close(rotated, each_atom.T @ variant.hessian(water) @ each_atom, 2e-5)


def assert_weight_gradient(weights, tolerance, **options):
    """Along one random direction in each tensor."""
    rng = np.random.default_rng(0)
    batch = packed(acetamide(), cloud(1), cloud(6), cloud(40))
    on_energies, on_forces = rng.normal(size=4), rng.normal(size=batch[1].shape)
    arguments = weights.config, weights.tensors, np.zeros(4)
    gradient = _cpu.Engine(*arguments, **options).weight_gradient(*batch, on_energies, on_forces)
    assert {name: g.shape for name, g in gradient.items()} == weights.config.tensor_shapes()
    exact = _cpu.Engine(*arguments, dtype="float64")

    def objective(name, change):
        exact.set_weights(weights.tensors | {name: weights.tensors[name] + change})
        energies, forces, *_ = exact.evaluate(*batch)
        return on_energies @ energies[:, 0] + np.vdot(on_forces, forces)

    for name, found in gradient.items():
        step = 1e-7 * rng.normal(size=found.shape)
        expected = (objective(name, step) - objective(name, -step)) / 2
        error = tolerance * 1e-7 * max(float(np.linalg.norm(found)), 100)
        assert np.vdot(found, step) == pytest.approx(expected, abs=error), name


def test_weight_gradient(instruction_set, dtype, kind):
    tolerance = 5e-4 if dtype == "float32" else 1e-5
    assert_weight_gradient(
        ensemble(kind, 1), tolerance, dtype=dtype, instruction_set=instruction_set
    )


@settings(SEEDED, max_examples=15)
@given(CONFIGS)
def test_derivatives_of_any_architecture(config):
    weights, atoms = random_weights(config, 1, 5), cloud(5)
    hessian = Potential(weights, dtype="float64").hessian(atoms)
    assert_close(hessian, numerical_hessian(weights, atoms), 1e-5)
    assert_weight_gradient(weights, 1e-5, dtype="float64")


def test_weight_gradient_refuses_an_ensemble_and_wrong_shapes():
    batch = packed(cloud(3))
    for n_members, n_forces, message in (2, 3, "one member"), (1, 2, "per atom"):
        weights = ensemble(n_members=n_members)
        engine = _cpu.Engine(weights.config, weights.tensors, weights.atomic_energies)
        with pytest.raises(ValueError, match=message):
            engine.weight_gradient(*batch, np.ones(1), np.ones((n_forces, 3)))
