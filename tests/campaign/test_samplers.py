from collections import Counter

import numpy as np
import pytest
from ase import Atoms

import pyccreact
from dataset_builder.sampling import radicals
from dataset_builder.sampling.bench import Bench
from dataset_builder.sampling.pool import Seed, Size, pieces_of, smiles_seed, species
from dataset_builder.sampling.samplers import sample
from dataset_builder.sampling.soundness import is_sound
from pyccreact.structures.bonds import bond_graph, bond_lengths, bond_list, distances

ANY = Size(0, 9, 30)


@pytest.fixture(scope="module")
def model():
    return pyccreact.load("ccreact-pretrained", threads=1).members(range(2))


def bench(sampler, model=None, *, size=ANY, grow=False, seed=0):
    guests = [smiles_seed("[H]"), smiles_seed("[OH]")]
    rng = np.random.default_rng(seed)
    return Bench(
        sampler=sampler, radicals=guests, size=size, steps=5, grow=grow, model=model, rng=rng
    )


def drawn(bench, smiles, attempts):
    return [group[-1] for group in sample(bench, [smiles_seed(smiles)] * attempts, 1000)]


def named(structure):
    return species((structure.numbers, structure.positions))


@pytest.mark.parametrize(
    ("smiles", "sound"),
    [
        ("[CH3].O=O", True), ("[CH2].[H]", True), ("[N].[N]", True), ("[CH2]", True),
        ("[H].[OH]", True), ("[CH2].[C-]#[O+]", False), ("[O].[H][H]", False),
        ("[O].[O]", False), ("[N].[H][H]", False), ("O=O.O", False),
    ],
)  # fmt: skip
def test_channels_that_spin_forbids_are_left_out(smiles, sound):
    assert is_sound(smiles_seed(smiles).molecule) is sound


def test_a_clash_is_left_out():
    assert not is_sound((np.array([6, 6]), np.array([[0, 0, 0], [0, 0, 0.7]])))


def test_pairs_cover_the_lone_atoms_and_every_bond_from_wall_to_dissociation():
    ratios = {}
    for (each,) in sample(bench("pairs"), [], 1):
        ratio = distances(each.positions)[0, -1] / bond_lengths(each.numbers)[0, -1]
        ratios.setdefault(each.formula, []).append(ratio)
    assert [formula for formula, found in ratios.items() if found == [0]] == list("HCNO")
    curves = [found for found in ratios.values() if len(found) > 1]
    assert len(curves) == 10
    assert all(min(curve) < 0.6 and max(curve) > 1.5 for curve in curves)


def test_bonds_of_each_type_are_compressed_and_broken():
    numbers, positions = smiles_seed("CO").molecule
    seen = set()
    for each in drawn(bench("bonds"), "CO", 100):
        ratios = distances(each.positions) / (distances(positions) + np.eye(6))
        for i, j in bond_list(bond_graph(numbers, positions)):
            if not 0.82 < ratios[i, j] < 2:
                seen.add((numbers[i] * numbers[j], ratios[i, j] > 1))
    assert seen == {(kind, long) for kind in (6, 8, 48) for long in (False, True)}


def test_an_abstraction_has_the_hydrogen_between_its_two_partners():
    own, host, guest = bench("radical"), smiles_seed("C"), smiles_seed("[OH]")
    for _ in range(20):
        (numbers, positions), held = radicals.abstraction(own, host.molecule, guest.molecule)
        assert numbers[held].tolist() == [6, 1, 8]
        (_, first, across), (_, _, second), _ = distances(positions[held])
        assert across > 0.9 * (first + second)
        assert 2.3 < first + second < 3.1


def test_an_addition_to_a_double_bond_comes_from_above_the_plane():
    own, host, guest = bench("radical"), smiles_seed("C=C"), smiles_seed("[H]")
    normal = np.linalg.svd(host.positions - host.positions.mean(axis=0))[2][-1]
    for _ in range(20):
        (numbers, positions), (target, centre) = radicals.addition(
            own, host.molecule, guest.molecule
        )
        arm = positions[centre] - positions[target]
        assert numbers[target] == 6
        assert abs(arm @ normal) > 0.7 * np.linalg.norm(arm)


def test_the_radical_sampler_keeps_to_its_size():
    origins = Counter(s.origin for s in drawn(bench("radical", size=Size(2, 2, 9)), "CO", 40))
    assert origins.keys() == {"CO", "CO.[H]"}


@pytest.mark.parametrize(
    ("sampler", "smiles", "grow"),
    [
        ("thermal", "CO", False), ("bonds", "CO", False), ("radical", "CO", False),
        ("string", "CO", False), ("neb", "C[O]>>[CH2]O", False), ("dimer", "C[O]>>[CH2]O", False),
        ("neb", "CO", True), ("dimer", "CO", True),
    ],
)  # fmt: skip
def test_each_sampler_repeats_with_its_seed_and_never_gives_the_seed_back(
    model, sampler, smiles, grow
):
    first, again, other = (
        drawn(bench(sampler, model, grow=grow, seed=seed), smiles, 4) for seed in (0, 0, 1)
    )
    assert first
    assert [s.key for s in first] == [s.key for s in again] != [s.key for s in other]
    start = distances(smiles_seed(smiles).positions)
    for each in first:
        assert each.sampler == sampler
        assert np.abs(distances(each.positions)[: len(start), : len(start)] - start).max() > 1e-3


def test_a_reaction_gives_a_true_saddle_after_its_separate_ends(model):
    seed = smiles_seed("CC=O>>C=CO")
    [(lower, upper, saddle)] = sample(bench("stationary", model), [seed], 9)
    assert (saddle.reactants, saddle.products) == ((lower.key,), (upper.key,))
    assert named(lower) == species(seed.molecule)
    assert named(upper) == species((seed.numbers, seed.product))
    for each, role, imaginary in ((lower, "minimum", 0), (saddle, "saddle", 1)):
        assert each.role == role
        assert pyccreact.vibrations(each.atoms(), model=model).n_imaginary == imaginary

    # The same saddle as the seed from a public set: it is not stored as it came.
    public = Seed("file:1", seed.numbers, seed.positions, seed.product, saddle.positions)
    [(*_, refined)] = sample(bench("stationary", model), [public], 9)
    assert refined.key != saddle.key
    assert np.allclose(distances(refined.positions), distances(saddle.positions), atol=0.03)


def test_a_reaction_smiles_is_mapped_by_fewest_changes():
    seed = smiles_seed("CO.[H] >> [H][H].[CH2]O")
    graphs = [bond_graph(seed.numbers, x) for x in (seed.positions, seed.product)]
    assert len(bond_list(graphs[0] ^ graphs[1])) == 2
    pieces = pieces_of((seed.numbers, seed.product))
    assert {Atoms(z).get_chemical_formula() for z, _ in pieces} == {"H2", "CH3O"}
