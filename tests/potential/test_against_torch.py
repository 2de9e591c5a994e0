"""The engine and the torch model share no code, and must give the same numbers."""

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings

from pyccreact import _cpu
from pyccreact.potential.config import NetworkConfig
from pyccreact.training.network import Network
from tests.potential.physics import PhysicalInvariants, Surface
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

LARGEST = {"n_features": 256, "n_sensitivities": 32, "n_interactions": 2, "n_atom_layers": 8}


class TestTorch(PhysicalInvariants):
    @pytest.fixture
    def surface(self, kind):
        network = Network.from_weights(ensemble(kind), 0, dtype=torch.float64)
        return Surface(ensemble(kind), network.predict, "float64", bitwise=False)


def torch_members(weights, batch):
    """Energies (members, B) and forces (members, A, 3)."""
    networks = (
        Network.from_weights(weights, member, dtype=torch.float64)
        for member in range(weights.n_members)
    )
    return map(np.array, zip(*(network.predict(*batch) for network in networks), strict=True))


def test_the_mean_and_spread_are_those_of_the_members(variant):
    batch = packed(acetamide(), cloud(1), cloud(60))
    energies, forces = torch_members(variant.weights, batch)
    result = variant.evaluate_packed(*batch)
    tolerance = 1e-4 if variant.dtype == "float32" else 1e-10
    assert_close(result.member_energies - energies.T, 0, 10 * tolerance)
    assert_close(result.energies - energies.mean(axis=0), 0, 10 * tolerance)
    assert_close(result.energy_std, energies.std(axis=0), tolerance)
    assert_close(result.forces, forces.mean(axis=0), tolerance)
    assert_close(result.forces_std, forces.std(axis=0), tolerance)


def assert_engines_match(weights, batch):
    energies, forces = torch_members(weights, batch)
    arguments = weights.config, weights.tensors, weights.atomic_energies
    for name in _cpu.instruction_sets():
        for dtype, tolerance in ("float32", 3e-4), ("float64", 1e-9):
            found = _cpu.Engine(*arguments, dtype=dtype, instruction_set=name).evaluate(*batch)
            assert_close(found[0].T - energies, 0, tolerance * len(batch[0]))
            assert_close(found[1], forces[0], tolerance)


@settings(SEEDED, max_examples=30)
@given(CONFIGS)
@example(NetworkConfig())
@example(NetworkConfig(**LARGEST))
def test_any_architecture(config):
    assert_engines_match(random_weights(config, 1, 3), packed(acetamide(), cloud(7)))


def test_the_cell_list_finds_every_pair():
    atoms = cloud(270)
    atoms.positions = 1.5 * atoms.positions - 9
    atoms.positions[0] = (1e6, -1e6, 0)
    assert_engines_match(ensemble("hip-nn-ts", 1), packed(cloud(3), atoms))
