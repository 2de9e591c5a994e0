"""Memory, graphs and refusals, on an emulated card that each test sets up."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pyccreact.errors import DeviceError
from pyccreact.potential import Potential
from tests.potential.samples import cloud, ensemble, packed


@pytest.fixture
def model(card):
    return Potential(ensemble(n_members=1), device="cuda")


@pytest.mark.parametrize("spare_bytes", [700_000, 1_500_000])
def test_a_batch_larger_than_the_memory_is_split(card, model, spare_bytes):
    batch = packed(*(cloud(size, size) for size in (3, 20, 1, 19, 18, 2, 7, 12, 17, 16, 5)))
    memory, card.memory = card.memory, card.memory_in_use + spare_bytes
    split = model.evaluate_packed(*batch)
    limit, card.memory = card.memory, memory
    whole = model.evaluate_packed(*batch)
    assert card.memory_in_use > limit
    assert_array_equal(split.member_energies, whole.member_energies)
    assert_array_equal(split.forces, whole.forces)


def test_a_molecule_larger_than_the_memory_is_refused(card, model):
    before = model.predict(cloud(4)).energy
    card.memory = card.memory_in_use + 500_000
    with pytest.raises(DeviceError, match=r"structure 1 needs \d+ MB of GPU memory"):
        model.predict([cloud(4), cloud(200), cloud(4)])
    assert model.predict(cloud(4)).energy == before


def test_memory_is_linear_in_the_atoms_and_is_given_back(card):
    used = []
    for n_atoms in (300, 1200):
        idle, model = card.memory_in_use, Potential(ensemble(n_members=1), device="cuda")
        chain = np.outer(np.arange(n_atoms), [2.0, 0, 0])
        model.evaluate(np.full(n_atoms, 6), chain[None])
        used.append(card.memory_in_use - idle)
        del model
        assert card.memory_in_use <= idle
    assert used[1] < 4 * used[0]


def test_a_repeated_shape_is_replayed(card, model):
    before = card.n_replays
    for seed in range(4):
        model.predict(cloud(5, seed))
    assert card.n_replays == before + 3


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("driver_version", 0, "no NVIDIA driver .* install an NVIDIA driver for CUDA 13.0"),
        ("driver_version", 12020, "runs CUDA up to 12.2; install"),
        ("n_devices", 0, "no GPU number 0"),
        ("capability", 70, "below 7.5"),
        ("memory", 0, "out of memory"),
    ],
)
def test_an_unusable_card_is_refused_with_the_cause(card, setting, value, message):
    setattr(card, setting, value)
    with pytest.raises(DeviceError, match=message):
        Potential(ensemble(), device="cuda")


@pytest.mark.parametrize("index", [1, 10**30])
def test_an_absent_gpu_is_refused(card, index):
    with pytest.raises(DeviceError, match=f"no GPU number {index}"):
        Potential(ensemble(), device=f"cuda:{index}")


def test_float64_is_refused(card):
    with pytest.raises(DeviceError, match="compute in float32"):
        Potential(ensemble(), device="cuda", dtype="float64")


def test_an_install_without_kernels_names_nvcc(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyccreact._cuda", None)
    with pytest.raises(DeviceError, match="reinstall it with nvcc"):
        Potential(ensemble(), device="cuda")


@pytest.mark.parametrize("factor", [1.05, np.nan])
def test_kernels_that_disagree_with_the_cpu_are_refused(card, emulated_module, monkeypatch, factor):
    def faulty_engine(config, tensors, *arguments, **options):
        altered = tensors | {"block1.readout": factor * tensors["block1.readout"]}
        return emulated_module.Engine(config, altered, *arguments, **options)

    monkeypatch.setitem(sys.modules, "pyccreact._cuda", SimpleNamespace(Engine=faulty_engine))
    with pytest.raises(DeviceError, match="disagrees with the CPU engine"):
        Potential(ensemble(), device="cuda")
