import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from hypothesis import given, settings
from hypothesis import strategies as st

from pyccreact import from_smiles
from pyccreact.kinetics.symmetry import congruent, is_chiral, symmetry_number
from tests.search.molecules import ethane, moved

KNOWN = {
    "H": 1, "H2": 2, "CO": 1, "CO2": 2, "HCN": 1, "C2H2": 2, "H2O": 2, "NH3": 3, "CH3": 6,
    "CH4": 12, "C2H4": 4, "C2H6": 6, "C3H4_D2d": 4, "C3H6_D3h": 6, "CH3OH": 1, "H2O2": 2,
    "C6H6": 12, "isobutane": 3, "cyclobutane": 4,
}  # fmt: skip


@pytest.mark.parametrize("name", KNOWN)
@settings(derandomize=True, deadline=None, database=None, max_examples=4)
@given(seed=st.integers(0, 2**32 - 1))
def test_any_orientation_order_and_slight_noise(name, seed):
    rng = np.random.default_rng(seed)
    atoms = moved(molecule(name), rng.normal(size=3))
    atoms = atoms[rng.permutation(len(atoms))]
    atoms.positions += rng.uniform(-0.01, 0.01, atoms.positions.shape)
    assert symmetry_number(atoms) == KNOWN[name]
    assert is_chiral(atoms) == (name == "H2O2")
    assert congruent(atoms, molecule(name))


def test_the_icosahedral_group():
    assert symmetry_number(molecule("C60")) == 60


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [("[2H]C", 3), ("[2H]C[2H]", 2), ("[2H]O", 1), ("[2H][H]", 1), ("[13CH4]", 12), ("[1H]O", 2)],
)
def test_isotopes_lower_the_symmetry(smiles, expected):
    assert symmetry_number(from_smiles(smiles)) == expected


@pytest.mark.parametrize("noise", np.linspace(0.01, 0.06, 11))
def test_at_the_edge_of_the_tolerance_the_result_is_still_a_subgroup(noise):
    benzene = molecule("C6H6")
    benzene.rattle(noise / 2, seed=2)
    assert 12 % symmetry_number(benzene) == 0


def test_mirror_images_are_congruent_but_other_shapes_are_not():
    assert is_chiral(ethane(20)) and congruent(ethane(20), ethane(-20))
    assert not congruent(ethane(0), ethane(60))
    assert not congruent(molecule("H2O"), Atoms("OH2", [(0, 0, 0), (0, 0, 1), (0, 0, -1)]))
    assert not congruent(molecule("CO"), molecule("N2"))
