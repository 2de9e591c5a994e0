from dataclasses import replace

import numpy as np
import pytest
from ase.build import molecule
from hypothesis import given

import pyccreact
from dataset_builder.pretraining import anchors, geometries
from dataset_builder.pretraining.apart import GAPS, far_pairs
from dataset_builder.pretraining.recipe import RECIPES, Recipe
from dataset_builder.pretraining.walls import (
    CARBONS,
    diatomic_walls,
    pair_lengths,
    with_smooth_dicarbon,
)
from dataset_builder.sampling.seeds import Reaction, from_smiles
from dataset_builder.teacher.baseline import Baseline
from pyccreact.structures.bonds import bond_lengths, distances
from pyccreact.training.frames import Frames
from tests.potential.samples import SEEDED, SEEDS, acetamide

RECIPE = Recipe.read(RECIPES / "pretraining.toml")
HCN = [[[0, y, z], [0, 0, 0], [0, 0, 1.17]] for y, z in ((0, -1.07), (1.15, 0.3), (0, 2.17))]
SMALL = [from_smiles(smiles) for smiles in ("O", "CO", "C=C", "CC#N")]
RADICALS = [from_smiles(smiles) for smiles in ("[H]", "[OH]", "[CH3]")]
POOL = geometries.Seeds([Reaction(np.array([1, 6, 7]), *np.array(HCN))], SMALL, SMALL, RADICALS)


@SEEDED
@given(SEEDS)
def test_a_seed_gives_the_same_usable_geometries(seed):
    shares = RECIPE.static.shares | RECIPE.light.shares | {"wall": 20, "calm": 20}
    first, second = (geometries.sample(POOL, shares, 30, np.random.default_rng(seed)) for _ in "ab")
    np.testing.assert_array_equal(first.positions, second.positions)
    assert len(first) == 30
    assert all(geometries.usable(first.molecule(index)) for index in range(30))


def test_a_freed_high_spin_fragment_is_not_usable():
    ketene = molecule("H2CCO")
    assert geometries.usable((ketene.numbers, ketene.positions))
    ketene.set_distance(0, 1, 3.0, fix=0, indices=[1, 4])
    assert not geometries.usable((ketene.numbers, ketene.positions))


def test_dynamics_keeps_molecules_usable():
    mix, model = replace(RECIPE.dynamic, bands=1), pyccreact.load().members([0])
    frames = geometries.explore(POOL, mix, 60, model, np.random.default_rng(0))
    assert 40 < len(frames) <= 60


def test_the_stored_anchors_are_all_that_the_recipe_asks_for():
    stored = {atoms.info["name"] for atoms in pyccreact.read(RECIPES / "anchors.xyz")}
    assert stored == {name for name, _ in anchors.geometries()}


def test_far_pairs_keep_their_distance_and_add_their_labels():
    def counted(molecules):
        frames = Frames.unlabelled(molecules)
        energies = np.add.reduceat(frames.numbers, frames.offsets[:-1]).astype(float)
        return replace(frames, energies=energies, forces=frames.numbers[:, None] * np.ones(3))

    pairs = far_pairs(*map(counted, (SMALL, RADICALS, RADICALS)), 50, np.random.default_rng(0))
    expected = counted(map(pairs.molecule, range(50)))
    np.testing.assert_array_equal(pairs.energies, expected.energies)
    np.testing.assert_array_equal(pairs.forces, expected.forces)
    for numbers, positions in map(pairs.molecule, range(50)):
        gaps = distances(positions) - bond_lengths(numbers)
        assert GAPS[0] < max(gaps[:cut, cut:].min() for cut in range(1, len(numbers))) < GAPS[1]


def test_the_baseline_s_force_is_the_slope_of_its_energy():
    atoms = acetamide()
    step = np.random.default_rng(0).normal(0, 2e-3, (len(atoms), 3))
    moved = ((atoms.numbers, atoms.positions + sign * step) for sign in (0, 1, -1))
    labels = Baseline().label(Frames.unlabelled(moved))
    work = (labels.forces[: len(atoms)] * step).sum()
    assert (labels.energies[2] - labels.energies[1]) / 2 == pytest.approx(work, rel=0.01)


def test_diatomic_walls_rise_inwards_and_their_forces_are_their_slopes():
    walls = diatomic_walls(anchors.label_anchors(RECIPES / "anchors.xyz"))
    lengths, pushes = (a[1::2, 2].reshape(10, -1) for a in (walls.positions, walls.forces))
    slopes = np.diff(walls.energies.reshape(10, -1)) / np.diff(lengths)
    assert (slopes[lengths[:, 1:] < 0.7] < 0).all()
    np.testing.assert_allclose(-slopes, (pushes[:, 1:] + pushes[:, :-1]) / 2, rtol=0.1)


def test_the_spline_takes_the_false_well_out_of_dicarbon():
    labels = anchors.label_anchors(RECIPES / "anchors.xyz")

    def outer_steps(frames):
        lengths = pair_lengths(frames, CARBONS)
        outer = np.flatnonzero((lengths > 1.25) & (lengths < 2.5))
        return np.diff(frames.energies[outer[np.argsort(lengths[outer])]])

    smooth = with_smooth_dicarbon(labels, 30)
    assert outer_steps(smooth).min() > -1e-9
    assert (smooth.sizes != 2).sum() == (labels.sizes != 2).sum()
