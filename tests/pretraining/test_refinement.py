from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

import pyccreact
from dataset_builder.pretraining import delta
from dataset_builder.pretraining.refinement import thinned, unlike
from dataset_builder.sampling import mechanisms, moves
from dataset_builder.sampling.dynamics import Springs
from dataset_builder.sampling.mechanisms import Mechanism
from dataset_builder.sampling.seeds import from_smiles
from dataset_builder.sampling.steering import Steering
from pyccreact.structures.bonds import bond_graph, distances, fragments
from pyccreact.training.frames import Frames
from pyccreact.training.settings import Settings
from tests.potential.samples import SEEDED, SEEDS


@pytest.fixture(scope="module")
def model():
    return pyccreact.load("ccreact-pretrained", threads=1).members([0])


def frames_of(smiles):
    return Frames.unlabelled(map(from_smiles, smiles.split()))


def test_the_teacher_is_doubted_on_small_molecules_and_radicals():
    frames = frames_of("CCO CCCO CCC[O] CCCC[O]")
    assert thinned(frames, 0, np.random.default_rng(0)).sizes.tolist() == [12, 14]


def test_a_held_out_structure_is_dropped_however_it_is_placed():
    frames = frames_of("CCO COC O")
    numbers, positions = frames.molecule(1)
    held = Frames.unlabelled([(numbers[::-1], 1 - positions[::-1])])
    assert np.array_equal(unlike(frames, held).positions, frames.select(np.array([0, 2])).positions)


def test_the_correction_carries_cheap_labels_to_the_exact_level(model, tmp_path):
    rng = np.random.default_rng(0)
    water = from_smiles("O")
    frames = Frames.unlabelled(moves.shaken(water, 1500, rng) for _ in range(60))
    exact = delta.shifted(replace(frames, energies=np.zeros(60), forces=np.zeros((180, 3))), model)
    cheap = replace(exact, energies=0.9 * exact.energies, forces=0.9 * exact.forces)
    seen, new = np.arange(50), np.arange(50, 60)
    gaps = delta.gaps_between(exact.select(seen), cheap.select(seen))
    settings = Settings(steps=150, batch_size=8, rate=5e-3)
    better = delta.corrected(cheap.select(new), gaps, settings, tmp_path / "delta", "cpu")
    before, after = (delta.gaps_between(exact.select(new), f) for f in (cheap.select(new), better))
    assert np.abs(after.forces).mean() < 0.3 * np.abs(before.forces).mean()
    assert np.abs(after.energies).max() < 0.03


@SEEDED
@given(SEEDS)
def test_springs_pull_towards_their_lengths_and_add_no_net_force(seed):
    rng = np.random.default_rng(seed)
    positions, wanted = rng.normal(size=(4, 3)), rng.uniform(1, 2, 2)
    springs = Springs(np.array([[0, 1], [1, 2]]), wanted)
    forces = springs.forces(positions)
    misfit = [distances(x)[[0, 1], [1, 2]] - wanted for x in (positions, positions + 1e-4 * forces)]
    assert np.sum(misfit[1] ** 2) < np.sum(misfit[0] ** 2)
    assert np.abs([forces.sum(axis=0), forces[3]]).max() < 1e-12


def test_a_steered_abstraction_holds_the_hydrogen_between_the_carbons(model):
    abstraction = Mechanism("[#1:9][#6:1].[#1:2][#6:3]", "12", "23")
    drawn = [
        *Steering(["C"], [abstraction], max_heavy=2).sample(
            model, 8, [90], np.random.default_rng(0)
        )
    ]
    assert [len(numbers) for numbers, _ in drawn] == [9] * 8
    for numbers, positions in drawn:
        assert distances(positions)[numbers == 6].max(axis=0)[numbers == 1].min() < 2.2


def test_molecules_that_fit_no_mechanism_are_left_whole(model):
    steering = Steering(["C", "CC"], mechanisms.CLOSED_SHELL, max_heavy=2)
    drawn = [*steering.sample(model, 4, [10, 20], np.random.default_rng(0))]
    assert [len(fragments(bond_graph(*molecule))) for molecule in drawn] == [1] * 8


@pytest.mark.parametrize("mechanism", mechanisms.CLOSED_SHELL + mechanisms.OPEN_SHELL)
def test_each_bond_of_a_mechanism_joins_labelled_atoms(mechanism):
    for label in (mechanism.made + mechanism.broken).replace(" ", ""):
        assert mechanism.smarts.count(f":{label}]") == 1
