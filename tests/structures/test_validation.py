"""What is refused before prediction, and that single and batched checks agree."""

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from hypothesis import given, settings
from hypothesis import strategies as st

from pyccreact.errors import StructureError
from pyccreact.structures import multiplicity, pack, validate, validate_geometry
from pyccreact.structures.overlap import nearest_distances


def declared(name, /, **info):
    atoms = molecule(name)
    atoms.set_initial_magnetic_moments(None)
    atoms.info.update(info)
    return atoms


def water(**changes):
    atoms = molecule("H2O")
    return Atoms(atoms.numbers, **({"positions": atoms.positions} | changes))


def grid(side):
    return Atoms(f"H{side**3}", 1.5 * np.indices((side,) * 3).reshape(3, -1).T)


REFUSED = [
    (Atoms("CH3F", molecule("CH4").positions), r"index 4 is of element F"),
    (Atoms(numbers=[0]), "atomic number 0"),
    (Atoms(), "empty"),
    ("water.xyz", "not a str"),
    (water(cell=[9, 9, 9], pbc=[False, False, True]), "periodic"),
    (water(positions=[[0, 0, 0], [1, np.nan, 0], [0, 1, 0]]), r"index 1 \(H\) is NaN"),
    (water(positions=[[0, 0, 0], [1, 0, 0], [0, np.inf, 0]]), r"index 2 \(H\) is NaN or infinite"),
    (water(positions=[[1e200, 0, 0], [1, 0, 0], [0, 1, 0]]), "beyond the limit"),
    (water(positions=[[0, 0, 0], [1, 0, 0], [1, 0, 0.05]]), r"1 \(H\) and 2 \(H\) overlap"),
    (water(charges=[-1, 0, 0]), "charge of -1"),
    (water(charges=[np.nan, 0, 0]), "charge"),
    (water(magmoms=[2, 0, 0]), "multiplicity 3"),
    (water(magmoms=[[0, 2, 0], [0, 0, 0], [0, 0, 0]]), "multiplicity 3"),
    (Atoms("O2", [[0, 0, 0], [0, 0, 1.2]], magmoms=[1, -1]), "multiplicity 1"),
    *(
        (declared("OH", **{key: -1}), "charge of -1")
        for key in ("charge", "Charge", "total_charge")
    ),
    (declared("OH", charge="-1"), "charge of -1"),
    (declared("OH", charge=np.array([1])), r"charge of \+1"),
    (declared("OH", charge="minus"), "not a number"),
    (declared("OH", charge=True), "not a number"),
    *((declared("C2H4", **{key: 3}), "multiplicity 3") for key in ("mult", "Multiplicity", "spin")),
    *((declared("C2H4", **{key: 2}), "multiplicity 3") for key in ("uhf", "spin", "magmom")),
    (declared("C2H4", multiplicity="triplet"), "multiplicity 3"),
    (declared("O2", multiplicity=1), "O2 with multiplicity 3"),
    (declared("O2", spin=0), "multiplicity 1"),
    (declared("CH3", multiplicity=1), "multiplicity 1"),
]


@pytest.mark.parametrize(("atoms", "cause"), REFUSED)
def test_refusal_names_cause_and_molecule(atoms, cause):
    with pytest.raises(StructureError, match=f"^the product: .*{cause}"):
        validate(atoms, name="the product")
    for before in (1, 20):
        with pytest.raises(StructureError, match=f"^molecule at index {before}: .*{cause}"):
            pack([water()] * before + [atoms, water()])


@pytest.mark.parametrize(
    ("atoms", "expected"),
    [
        (water(cell=[9, 9, 9]), 1),
        (water(charges=[-0.834, 0.417, 0.418], magmoms=[0, 0, 0]), 1),
        (water(magmoms=[0, 1, -1]), 1),
        (declared("H2O", charge=0, spin=0, multiplicity=1.0, name="a charge"), 1),
        (declared("H2O", charge=None, spin=1), 1),
        *((declared("CH3", spin=spin), 2) for spin in (0.5, 1, 2)),
        (declared("CH3"), 2),
        (molecule("CH3"), 2),
        (declared("O2"), 3),
        (molecule("O2"), 3),
    ],
)
def test_accepted(atoms, expected):
    assert validate(atoms) == expected
    assert pack([atoms] * 10).multiplicities.tolist() == [expected] * 10


def test_high_spin_exceptions():
    expected = {"H": 2, "C": 3, "N": 4, "O": 3, "O2": 3, "HN": 3, "HCH": 3, "CH": 2, "O3": 1}
    assert {formula: multiplicity(Atoms(formula).numbers) for formula in expected} == expected


def test_geometry_check_allows_any_chemistry():
    validate_geometry(declared("SH2", charge=1))
    with pytest.raises(StructureError, match="overlap"):
        validate_geometry(Atoms("S2"))


def test_empty_batch():
    with pytest.raises(StructureError, match="empty"):
        pack([])


@pytest.mark.parametrize("gap", [0.0, 0.09])
def test_overlap_in_a_large_structure(gap):
    atoms = grid(22)
    assert validate(atoms) == 1
    atoms.positions[77] = atoms.positions[9000] + [gap, 0, 0]
    with pytest.raises(StructureError, match=r"77 \(H\) and 9000"):
        validate(atoms)


def test_tree_agrees_with_all_pairs():
    positions = np.random.default_rng(0).uniform(0, 9, (300, 3))
    positions[5] = positions[200]
    distances = np.linalg.norm(positions[:, None] - positions, axis=2) + np.diag([np.inf] * 300)
    np.testing.assert_allclose(nearest_distances(positions), distances.min(axis=1))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(seed=st.integers(0, 2**32 - 1), count=st.integers(1, 40))
def test_batch_agrees_with_brute_force(seed, count):
    rng = np.random.default_rng(seed)
    batch = [
        Atoms(rng.choice([1, 6, 7, 8], size), rng.uniform(0, 1, (size, 3)))
        for size in rng.integers(1, 6, count)
    ]
    clashes = [(a.get_all_distances() + np.eye(len(a)) < 0.1).any() for a in batch]
    if any(clashes):
        with pytest.raises(StructureError, match=f"index {clashes.index(True)}: .*overlap"):
            pack(batch)
        return
    packed = pack(batch)
    assert packed.multiplicities.tolist() == [validate(atoms) for atoms in batch]
    for atoms, start, stop in zip(batch, packed.offsets[:-1], packed.offsets[1:], strict=True):
        np.testing.assert_array_equal(packed.numbers[start:stop], atoms.numbers)
        np.testing.assert_array_equal(packed.positions[start:stop], atoms.positions)
