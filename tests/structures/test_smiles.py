import sys

import numpy as np
import pytest
from rdkit import Chem

from pyccreact import InputError, from_reaction_smiles, from_smiles, read
from pyccreact.structures import validate
from pyccreact.structures.bonds import bond_changes, bond_graph, condensed_formula


def graph(atoms):
    return bond_graph(atoms.numbers, atoms.positions)


@pytest.mark.parametrize(
    "smiles",
    ["O", "[H][H]", "[H]", "[CH3]", "O=O", "CO[O]", "c1ccncc1", "C[N+](=O)[O-]", "C1C2CC12", "O.C"],
)
def test_the_geometry_has_the_bonds_written(smiles):
    atoms, molecule = from_smiles(smiles), Chem.AddHs(Chem.MolFromSmiles(smiles, sanitize=True))
    validate(atoms)
    assert atoms.numbers.tolist() == [atom.GetAtomicNum() for atom in molecule.GetAtoms()]
    np.testing.assert_array_equal(graph(atoms), Chem.GetAdjacencyMatrix(molecule))
    assert from_smiles(smiles) == atoms


@pytest.mark.parametrize(
    ("smiles", "length"),
    [("N#N", 1.10), ("O=C=O", 1.16), ("[N]=O", 1.15), ("[C]#N", 1.17), ("[N-]=[N+]=O", 1.13)],
)
def test_bonds_that_a_force_field_mistypes(smiles, length):
    assert from_smiles(smiles).get_distance(0, 1) == pytest.approx(length, abs=0.13)


def test_stereochemistry_and_the_lowest_conformer():
    def twist(smiles):
        return np.cos(np.radians(from_smiles(smiles).get_dihedral(0, 1, 2, 3)))

    def volume(smiles):
        positions = from_smiles(smiles).positions
        return np.linalg.det(positions[[0, 2, 3]] - positions[1])

    assert twist("C/C=C/C") < -0.99 and twist(r"C/C=C\C") > 0.99 and twist("CCCC") < -0.99
    assert volume("C[C@H](N)O") * volume("C[C@@H](N)O") < 0


def test_separate_molecules_do_not_feel_each_other():
    assert from_smiles("N#N.N#N").get_all_distances()[:2, 2:].min() >= 10


def test_a_charge_reaches_validation():
    with pytest.raises(InputError, match="charge of -1"):
        validate(from_smiles("[OH-]"))


@pytest.mark.parametrize(
    ("smiles", "made", "broken"),
    [
        ("[H:1][C:2]#[N:3]>>[C-:2]#[N+:3][H:1]", ((0, 2),), ((0, 1),)),
        ("[CH2:1]=[CH:2][O:3][CH2:4][CH:5]=[CH2:6]>>[CH2:4]=[CH:5][CH2:6][CH2:1][CH:2]=[O:3]",
         ((0, 5),), ((2, 3),)),
        ("[CH3:2][CH:1]=[O:3]>>[OH:3][CH:1]=[CH2:2]", ((2, 5),), ((1, 5),)),
    ],
)  # fmt: skip
def test_map_numbers_pair_the_atoms(smiles, made, broken):
    reactant, product = from_reaction_smiles(smiles)
    assert reactant.numbers.tolist() == product.numbers.tolist()
    assert bond_changes(graph(reactant), graph(product)) == (made, broken)


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("C1CC", "not a valid SMILES"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("CC O", "may not hold ' '"),
        ("", "empty"),
        ("C" * 200, "300 atoms"),
        ("C" * 20_000, "characters"),
        ("[NH4+].[OH-]", "ions"),
        ("CCO>>C=C", "not balanced: C2H6O gives C2H4"),
        ("[2H]C#N>>[C-]#[NH+]", "not balanced"),
        ("CC=O>O>C=CO", "agent"),
        ("CC>>", "reactants>>products"),
        ("[CH3:1][OH:1]", "used twice"),
        ("[CH3:1][OH:2]>>[CH3:2][OH:1]", "the product has no"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_smiles(smiles, cause, capfd):
    with pytest.raises(InputError, match=cause):
        read(f"smiles:{smiles}")
    assert not capfd.readouterr().err


@pytest.mark.parametrize("name", ["CO", "CC(=O)O", "[CH3]"])
def test_a_bare_smiles_is_not_guessed_at(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="write 'smiles:"):
        read(name)


def test_a_file_of_smiles(read_text):
    text = "\ufeffSMILES\tName\r\n# two\r\nO water, pure\r\n\r\nC#N>>[C-]#[NH+]"
    frames = read_text(text, "set.smi")
    names = [condensed_formula(atoms.numbers, graph(atoms)) for atoms in frames]
    assert names == ["OH2", "CH-N", "C-NH"] and frames[0].info["name"] == "water, pure"
    for line in ("C1", "CC=O >> C=CO", "C[CH2] |^1:1|"):
        with pytest.raises(InputError, match=r"set\.smi, line 2"):
            read_text(f"O\n{line}\n", "set.smi")


def test_without_rdkit_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(InputError, match=r"pyccreact\[smiles\]"):
        from_smiles("O")
