"""The growing string, its driving coordinates, and the exploration built on them."""

import numpy as np
import pytest
from ase import Atoms

from pyccreact import InputError, explore, find_ts, grow_string, vibrations
from pyccreact.search import random_bond_changes
from pyccreact.structures.bonds import bond_graph, condensed_formula
from pyccreact.structures.mapping import isomorphism
from tests.search.molecules import Watched, from_smiles, hcn, hnc, moved, on_axis, xtb

SHIFT = {"make": [(0, 2)], "cleave": [(1, 0)]}


def graph(atoms):
    return bond_graph(atoms.numbers, atoms.positions)


def name(atoms):
    return condensed_formula(atoms.numbers, graph(atoms))


def test_a_string_from_a_linear_reactant_finds_the_saddle_that_two_ends_give():
    reactant = hcn()
    string = grow_string(reactant, **SHIFT, model=xtb())
    assert string.converged and string.as_driven and string.ts.connects and reactant == hcn()
    assert (string.bonds_made, string.bonds_broken) == (((0, 2),), ((0, 1),))
    assert string.ts.barrier == pytest.approx(find_ts(hcn(), hnc(), model=xtb()).barrier, abs=1e-3)


def test_without_refinement_the_nodes_come_with_their_energies():
    string = grow_string(hcn(), **SHIFT, model=xtb(), refine=False)
    assert string.converged and string.ts is None
    assert 0 < string.top_index == string.energies.argmax() < len(string.images) - 1
    expected = [xtb().get_potential_energy(image) for image in string.images]
    np.testing.assert_allclose(string.energies, expected, atol=1e-4)


def test_a_claisen_rearrangement_from_its_two_bonds():
    string = grow_string(from_smiles("C=CCOC=C"), make=[(0, 5)], cleave=[(2, 3)])
    assert string.as_driven and string.ts.connects and 0.9 < string.ts.barrier < 2.0
    assert vibrations(string.ts.atoms).n_imaginary == 1


def test_distant_fragments_are_brought_together():
    apart = on_axis("CO", 0, 1.13) + moved(on_axis("H2", 0, 0.75), shift=(30, 0, 0))
    string = grow_string(apart, make=[(0, 2), (0, 3)], cleave=[(2, 3)], model=xtb(), refine=False)
    assert string.as_driven and name(string.images[-1]) == "CH2-O"


def test_a_product_that_is_no_minimum_leaves_the_nodes_and_the_reason():
    string = grow_string(on_axis("CO2", 0, 1.16, -1.16), cleave=[(0, 1)], model=xtb())
    assert not string.converged and not string.as_driven and string.ts is None
    assert len(string.images) > 2 and string.energies[-1] > string.energies[0] + 2


def test_another_product_than_the_one_driven_at_is_flagged():
    string = grow_string(hcn(), make=[(0, 2)], model=xtb())
    assert string.converged and string.bonds_broken == ((0, 1),) and not string.as_driven
    assert "not the product that was driven at" in string.message


def test_a_string_that_leaves_the_training_data_stops_and_says_so():
    surface = Watched(hcn(), lambda x: np.linalg.norm(x[0] - x[2]) < 2.1)
    string = grow_string(hcn(), **SHIFT, model=surface)
    assert not string.converged and string.extrapolating and "training data" in string.message
    assert len(string.images) > 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "at least one bond"),
        ({"make": [(0, 1)]}, "H0-C1: bonded already"),
        ({"cleave": [(0, 2)]}, "H0-N2: not bonded"),
        ({"make": [(0, 3)]}, "from 0 to 2"),
        ({"make": [(0, -1)]}, "from 0 to 2"),
        ({"make": [(2, 2)]}, "different"),
        ({"make": (0, 2)}, "each item of make"),
        ({"cleave": 1}, "list of pairs"),
    ],
)
def test_bad_driving_coordinates_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        grow_string(hcn(), model=xtb(), **options)


@pytest.mark.parametrize("smiles", ["CC=O", "NCC#N", "C[CH2]"])
def test_random_changes_are_seeded_and_respect_valence(smiles):
    atoms = from_smiles(smiles)
    changes = random_bond_changes(atoms, 8, seed=1)
    assert len(set(changes)) == 8 and changes == random_bond_changes(atoms, 8, seed=1)
    assert changes != random_bond_changes(atoms, 8, seed=2)
    for change in changes:
        assert len(change.make) <= 2 and len(change.cleave) <= 2
        neighbours = change.applied_to(graph(atoms)).sum(axis=1)
        assert (neighbours <= [{1: 1, 6: 4, 7: 3, 8: 2}[z] for z in atoms.numbers]).all()


def test_changes_that_are_alike_by_symmetry_are_drawn_once():
    (change,) = random_bond_changes(from_smiles("C"), 50)
    assert (len(change.make), len(change.cleave)) == (1, 2)


def test_exploring_formaldehyde_finds_both_channels_in_order():
    found = explore(from_smiles("C=O"), model=xtb())
    assert [name(each.product.atoms) for each in found.reactions] == ["C-O + H2", "CH-OH"]
    lower = explore(from_smiles("C=O"), model=xtb(), max_barrier=found.reactions[0].barrier + 0.1)
    assert len(lower.reactions) == 1


def test_explored_reactions_are_verified_distinct_and_ranked():
    reactant = from_smiles("CC=O")
    found = explore(reactant)
    products = [graph(each.product.atoms) for each in found.reactions]
    assert "CH2-CH-OH" in [name(each.product.atoms) for each in found.reactions]
    assert (np.diff([each.barrier for each in found.reactions]) >= 0).all()
    for index, each in enumerate(found.reactions):
        assert each.connects and vibrations(each.atoms).n_imaginary == 1
        assert (graph(each.path.images[0]) == graph(reactant)).all()
        assert each.barrier == pytest.approx(each.energy - found.reactant.energy)
        for other in products[:index]:
            assert isomorphism(reactant.numbers, products[index], other) is None


def test_a_reactant_that_is_no_minimum_is_not_explored():
    found = explore(on_axis("H2", 0, 1.3), model=xtb())
    assert not found.converged and not found.reactions and "not a minimum" in found.message


def test_an_atom_has_no_reactions():
    found = explore(Atoms("H"))
    assert found.converged and found.reactions == () and found.n_strings == 0
