"""Gaussian, ORCA, mol, SDF and PDB files."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import AllChem

from pyccreact.errors import FileFormatError
from pyccreact.structures import read, validate
from pyccreact.structures.formats.fields import BOHR

SAMPLES = {
    path.name: path.read_text() for path in sorted((Path(__file__).parent / "samples").iterdir())
}
GJF, INP, MOL, SDF, PDB = (f"formaldehyde.{end}" for end in ("gjf", "inp", "mol", "sdf", "pdb"))
LOG, OUT = "formaldehyde-gaussian.log", "formaldehyde-orca.out"
POSITIONS = np.array([[1, 2, -53], [1, 2, 68], [1, 96, -111], [1, -92, -111]]) / 100


def states(frames):
    return [(atoms.info.get("charge"), atoms.info.get("multiplicity")) for atoms in frames]


def embedded(smiles):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(molecule, randomSeed=1)
    return molecule


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "resave",
    [
        str,
        str.rstrip,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n") + "\n\n",
        lambda text: "\n" + text,
    ],
)
def test_samples_by_name_and_by_content(read_text, name, resave):
    for saved_as in (name, "unnamed.txt"):
        (atoms,) = read_text(resave(SAMPLES[name]), saved_as)
        assert atoms.numbers.tolist() == [6, 8, 1, 1]
        np.testing.assert_allclose(atoms.positions, POSITIONS)
        assert validate(atoms) == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "joint"),
    [
        (GJF, "\n0 1\n", "\n-1,2 0,1 -1,2\n", "--Link1--\n"),
        (INP, "* xyz 0 1", "*XYZ -1 2 # anion", "$new_job\n"),
        (
            LOG,
            "0 Multiplicity = 1",
            "-1 Multiplicity = 2\n Charge = 0 Multiplicity = 1 in fragment 1",
            "",
        ),
        (
            OUT,
            "0\n Multiplicity           Mult            ....    1",
            "-1\n Multiplicity Mult .... 2",
            "",
        ),
        (MOL, "M  END", "M  CHG  1   3  -1\nM  RAD  1   1   2\nM  END", "$$$$\n"),
    ],
)
def test_each_job_keeps_its_own_state(read_text, name, old, new, joint):
    frames = read_text(SAMPLES[name] + joint + SAMPLES[name].replace(old, new), name)
    assert states(frames) in ([(0, 1), (-1, 2)], [(0, None), (-1, 2)])


@pytest.mark.parametrize(
    ("name", "old", "new"), [(GJF, "opt", "units=(bohr)"), (INP, "Opt", "Bohrs")]
)
def test_declared_bohr_is_converted(read_text, name, old, new):
    (atoms,) = read_text(SAMPLES[name].replace(old, new), name)
    np.testing.assert_allclose(atoms.positions, POSITIONS * BOHR)


@pytest.mark.parametrize(
    "text",
    [
        "# hf\n\nt\n\n0 1\nO\nO 1 roo\nH 1 0.97 2 a\nH 2 0.97 1 a 3 -d 0\n"
        "\nroo=1.46\na 100.\nd = 115.\n",
        "# hf\n\nt\n\n0 1\nO1\nO2,O1,1.46\nH3,O1,r,O2,100.\nH4,O2,r,O1,100.,H3,-115.\n"
        "Variables:\nr=0.97\n",
        "* gzmt 0 1\nO\nO 1 1.46\nH 1 0.97 2 100\nH 2 0.97 1 100 3 -115\n*\n",
        "* int 0 1\nO 0 0 0 0 0 0\nO 1 0 0 1.46 0 0\nH 1 2 0 0.97 100 0\nH 2 1 3 0.97 100 245\n*\n",
    ],
)
def test_z_matrices(read_text, text):
    (atoms,) = read_text(text, "peroxide.in")
    measured = [atoms.get_distance(0, 1), atoms.get_distance(1, 3), atoms.get_angle(3, 1, 0)]
    np.testing.assert_allclose([*measured, atoms.get_dihedral(3, 1, 0, 2)], [1.46, 0.97, 100, 245])


def test_dummy_atoms_are_dropped(read_text):
    (atoms,) = read_text(
        "#\n\nt\n\n0 1\nC\nN 1 1.15\nX 1 1. 2 90.\nH 1 1.07 3 90. 2 180.\n", "a.com"
    )
    assert str(atoms.symbols) == "CNH"
    assert atoms.get_distance(1, 2) == pytest.approx(2.22)


def test_gaussian_qst_isotopes_and_frozen_atoms(read_text):
    (first, second) = read_text(
        "# opt=qst2\n\nfrom\n\n0 1\nO(Fragment=1) -1 0. 0. 0. H\nH(Iso=2) 0 0. 0. 1. L\n\n"
        "to\n\n0 2\n8 0. 0. 0.\nH-HO-0.4 0. 0. 2. ! stretched\n\n",
        "a.gjf",
    )
    assert first.arrays["move_mask"].tolist() == [False, True]
    assert first.get_masses()[1] == pytest.approx(2.014102)
    assert (second.get_distance(0, 1), second.info["multiplicity"]) == (2, 2)


@pytest.mark.parametrize(
    "section",
    ["B 1 2 1.0 F\nD 3 1 2 4 S 10 5.0", "C H O 0\n6-31g\n****", "1 2\n2", "1 2 0\nS 1 1.0"],
)
def test_gaussian_later_sections_are_not_atoms(read_text, section):
    (atoms,) = read_text(f"{SAMPLES[GJF]}{section}\n\n", GJF)
    np.testing.assert_allclose(atoms.positions, POSITIONS)


def test_orca_isotopes_and_frozen_coordinates(read_text):
    (atoms,) = read_text("* xyz 0 2\nO(1) 0$ 0$ 0 $\nH(2) 0 0$ 1 M = 2.014 *\n", "a.inp")
    assert atoms.arrays["move_mask"].tolist() == [[False, False, False], [True, False, True]]
    assert atoms.get_masses()[1] == 2.014


def test_orca_geometry_in_another_file(read_text, tmp_path):
    (tmp_path / "oh.xyz").write_text("2\n\nO 0 0 0\nH 0 0 1\n")
    assert states(read_text("! HF\n* xyzfile -1 1 oh.xyz\n", "a.inp")) == [(-1, 1)]


@pytest.mark.parametrize(
    "write_block", [Chem.MolToMolBlock, Chem.MolToV3KMolBlock, Chem.MolToPDBBlock]
)
@pytest.mark.parametrize(
    "smiles", ["[OH-]", "[NH4+]", "C[N+](=O)[O-]", "[CH3]", "[CH2]", "c1cc[nH]c1", "[CH2]C[CH2]"]
)
def test_agrees_with_rdkit(read_text, write_block, smiles):
    molecule = embedded(smiles)
    (atoms,) = read_text(write_block(molecule), "molecule")
    assert atoms.numbers.tolist() == [atom.GetAtomicNum() for atom in molecule.GetAtoms()]
    np.testing.assert_allclose(atoms.positions, molecule.GetConformer().GetPositions(), atol=1e-3)
    assert atoms.info.get("charge", 0) == Chem.GetFormalCharge(molecule)
    if write_block is not Chem.MolToPDBBlock:
        assert atoms.info.get("multiplicity") == {"[CH3]": 2, "[CH2]": 3}.get(smiles)


@pytest.mark.parametrize(
    "write_block", [Chem.MolToMolBlock, Chem.MolToV3KMolBlock, Chem.MolToPDBBlock]
)
def test_missing_hydrogens_are_refused(read_text, write_block):
    with pytest.raises(FileFormatError, match="hydrogen"):
        read_text(write_block(Chem.RemoveHs(embedded("CCO"))), "molecule")


def test_drawing_is_refused(read_text):
    with pytest.raises(FileFormatError, match="line 2: this is a 2D drawing"):
        read_text(Chem.MolToMolBlock(Chem.AddHs(Chem.MolFromSmiles("CO"))), "a.mol")


def test_pdb_models_and_cells(read_text):
    model = SAMPLES[PDB].replace("END", "ENDMDL")
    assert len(read_text(f"MODEL 1\n{model}MODEL 2\n{model}END\n", PDB)) == 2
    cell = "CRYST1 {0:8.3f} {0:8.3f} {0:8.3f}  90.00  90.00  90.00 P 1\n"
    assert [read_text(cell.format(a) + model, PDB)[0].pbc.any() for a in (1, 20)] == [False, True]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (GJF, "\n0 1\n", "\n", "charge and multiplicity"),
        (GJF, "0.680000\n", "0.680000\n\n", "do not follow"),
        (GJF, " O ", " O-Bq ", "ghost"),
        (GJF, " O ", " Tv ", "periodic"),
        (GJF, "0.680000", "zo", "defined variable"),
        (INP, "\n*\n", "\n", "truncated"),
        (INP, "xyz 0 1", "xyz", "charge and multiplicity"),
        (INP, " O ", " O: ", "ghost"),
        (INP, "* xyz 0 1", "%coords", "not supported"),
        (LOG, "0.680000", "********", "not a finite number"),
        (MOL, "  4  3", "  5  3", "fewer atoms"),
        (MOL, "  4  3", "  4  2", "more atoms or bonds"),
        (MOL, "M  END", "", "truncated"),
        (SDF, "COUNTS 4", "COUNTS 5", "5 atoms are announced"),
        (PDB, "O1  UNL", "O1 BUNL", "alternative locations"),
        (PDB, "  0.680", "0.68", "columns 31 to 54"),
    ],
)
def test_damage_gets_line_and_cause(read_text, name, old, new, cause):
    assert old in SAMPLES[name]
    with pytest.raises(FileFormatError, match=rf"{name}, line \d+: .*{cause}"):
        read_text(SAMPLES[name].replace(old, new), name)


# Those two formats do not say where their atoms end.
@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {GJF, PDB}))
def test_truncation_never_gives_another_molecule(read_text, name):
    text = SAMPLES[name]
    for length in range(len(text)):
        try:
            (atoms,) = read_text(text[:length], name)
        except FileFormatError:
            continue
        np.testing.assert_allclose(atoms.positions, POSITIONS, err_msg=text[:length])


@pytest.mark.parametrize("name", SAMPLES)
@settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_any_edit_is_read_or_refused_in_one_line(tmp_path, name, data):
    text = SAMPLES[name]
    start = data.draw(st.integers(0, len(text)))
    stop = start + data.draw(st.integers(0, 30))
    edited = text[:start] + data.draw(st.text('019.-e HX*,=("\n$', max_size=4)) + text[stop:]
    (tmp_path / name).write_text(edited)
    try:
        frames = read(tmp_path / name)
    except FileFormatError as error:
        assert name in str(error) and "\n" not in str(error)
    else:
        assert all(np.isfinite(atoms.positions).all() for atoms in frames)
