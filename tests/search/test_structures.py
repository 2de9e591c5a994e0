"""Bond graphs, alignment and atom mapping."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyccreact.structures.alignment import APPROACH_GAP, aligned, placed_ends, separation
from pyccreact.structures.bonds import bond_graph, bond_lengths, condensed_formula, distances
from pyccreact.structures.mapping import AtomMapper, element_order, isomorphism
from pyccreact.structures.matching import SkeletonMatcher
from pyccreact.structures.nuclides import kinds_of
from tests.search.molecules import from_smiles, moved, on_axis, water

seeded = settings(derandomize=True, deadline=None, max_examples=25)
seeds = st.integers(0, 2**32 - 1)
REACTIONS = [
    (from_smiles(reactant), from_smiles(product), changes)
    for reactant, product, changes in [
        ("CC=O", "C=CO", 2),
        ("C=CCOC=C", "C=CCCC=O", 2),
        ("C1CC1", "C=CC", 3),
        ("CC(C)(C)C#N", "CC(C)(C)[N+]#[C-]", 2),
        ("CC(C)CCCC(C)C1CCC2C1CCC1C2CCC(=O)C1", "CC(C)CCCC(C)C1CCC2C1CCC1C2CC=C(O)C1", 2),
    ]
]


def graph(atoms):
    return bond_graph(atoms.numbers, atoms.positions)


@pytest.mark.parametrize(
    ("atoms", "name"),
    [
        (from_smiles("CC(O)C"), "CH3-CH(OH)-CH3"),
        (from_smiles("C1CO1"), "CH2[1]-O-CH2[1]"),
        (water() + on_axis("H3", 4, 4.74, 9), "H2 + OH2 + H"),
    ],
)
def test_condensed_formulas(atoms, name):
    assert condensed_formula(atoms.numbers, graph(atoms)) == name


def test_the_diagonal_of_a_small_cage_is_no_bond():
    cage = from_smiles("C1C2CC1C2")
    assert graph(cage).sum() == 2 * (6 + 8)


@seeded
@given(seeds)
def test_alignment_undoes_any_rigid_motion_but_never_mirrors(seed):
    rng = np.random.default_rng(seed)
    atoms = REACTIONS[1][0]
    turned = moved(atoms, rng.normal(size=3), 100 * rng.normal(size=3)).positions
    np.testing.assert_allclose(aligned(turned, atoms.positions), atoms.positions, atol=1e-9)
    assert separation(-turned, atoms.positions) > 0.3


@seeded
@given(st.sampled_from(REACTIONS), seeds)
def test_any_order_of_the_product_is_mapped_to_the_fewest_changes(reaction, seed):
    reactant, product, changes = reaction
    product = product[np.random.default_rng(seed).permutation(len(product))]
    product = product[element_order(reactant.numbers, product.numbers)]
    for mapping in AtomMapper(reactant.numbers, reactant.positions, product.positions).best():
        assert sorted(mapping) == list(range(len(product)))
        assert (product.numbers[mapping] == reactant.numbers).all()
        assert (graph(reactant) != graph(product[mapping])).sum() == 2 * changes


@seeded
@given(seeds)
def test_shuffled_hydrogens_of_one_geometry_are_put_back(seed):
    atoms = REACTIONS[1][1]
    order = np.r_[:6, 6 + np.random.default_rng(seed).permutation(8)]
    (mapping,) = AtomMapper(atoms.numbers, atoms.positions, moved(atoms)[order].positions).best()
    np.testing.assert_array_equal(order[mapping], np.arange(14))


@seeded
@given(seeds)
def test_the_matcher_agrees_with_trying_every_pairing(seed):
    first, second = np.triu(np.random.default_rng(seed).random((2, 6, 6)) < 0.4, 1)
    first, second = first | first.T, second | second.T
    costs = {p: (first != second[np.ix_(p, p)]).sum() for p in permutations(range(6))}
    found = SkeletonMatcher(np.full(6, 6), first, second).best()
    assert {costs[tuple(pairing)] for pairing in found} == {min(costs.values())}


@seeded
@given(seeds)
def test_labelled_atoms_are_paired_with_their_own_kind(seed):
    rng, atoms = np.random.default_rng(seed), REACTIONS[1][1].copy()
    atoms.set_masses(atoms.get_masses() + (rng.random(14) < 0.4))
    other = moved(atoms)[rng.permutation(14)]
    other = other[element_order(kinds := kinds_of(atoms), kinds_of(other))]
    best = AtomMapper(kinds, atoms.positions, other.positions).best()[0]
    for mapping in (best, isomorphism(kinds, graph(atoms), graph(other))):
        assert (kinds[mapping] == kinds).all() and (graph(other[mapping]) == graph(atoms)).all()


def test_isomers_are_told_apart_whatever_their_order():
    for reactant, product, _ in REACTIONS:
        for other, same in ((reactant[::-1], True), (product, False)):
            other = other[element_order(reactant.numbers, other.numbers)]
            assert (
                isomorphism(reactant.numbers, graph(reactant), graph(other)) is not None
            ) == same


def test_distant_fragments_are_placed_rigidly_to_face_each_other():
    reactant = on_axis("HCN", -1.07, 0, 1.15) + moved(on_axis("H", 0), shift=(30, 0, 0))
    product = on_axis("HCNH", 40, 0, 1.17, 40.74)
    placed = placed_ends(reactant.numbers, reactant.positions, product.positions)
    wanted = bond_lengths(reactant.numbers) + APPROACH_GAP
    for end, start, pair in zip(placed, (reactant, product), [(0, 3), (0, 1)], strict=True):
        bonds = graph(start)
        np.testing.assert_allclose(distances(end)[bonds], start.get_all_distances()[bonds])
        assert distances(end)[pair] == pytest.approx(wanted[pair], abs=0.1)
        assert (bond_graph(reactant.numbers, end) == bonds).all()
