"""Plain XYZ in its ordinary spellings, and the files that are ambiguous."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from ase.build import molecule
from ase.collections import g2

from pyccreact.errors import FileFormatError, InputError
from pyccreact.structures import pack, read
from pyccreact.structures.formats import source
from pyccreact.structures.formats.fields import BOHR

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
del EXPECTED["_about"]
WATER = np.array([[0, 0, 0.1173], [0, 0.7572, -0.4692], [0, -0.7572, -0.4692]])


def rows(pattern="{s} {x:.4f} {y:.4f} {z:.4f}", symbols="OHH", positions=WATER):
    numbers = {"O": 8, "H": 1}
    return "".join(
        pattern.format(s=s, x=x, y=y, z=z, i=i + 1, n=numbers.get(s)) + "\n"
        for i, (s, (x, y, z)) in enumerate(zip(symbols, positions, strict=True))
    )


def frame(atoms, comment=""):
    return f"{len(atoms)}\n{comment}\n" + rows(symbols=atoms.symbols, positions=atoms.positions)


def assert_water(frames, count=1):
    assert len(frames) == count
    for atoms in frames:
        assert atoms.numbers.tolist() == [8, 1, 1]
        np.testing.assert_allclose(atoms.positions, WATER, atol=1e-4)
    pack(frames)


@pytest.mark.parametrize("name", EXPECTED)
def test_users_files(name):
    if "frames" in EXPECTED[name]:
        assert_water(read(INPUTS / name), EXPECTED[name]["frames"])
        return
    with pytest.raises(InputError) as error:
        pack(read(INPUTS / name))
    assert EXPECTED[name]["refused"] in str(error.value).replace(str(INPUTS / name), "")


@pytest.mark.parametrize(
    "pattern",
    [
        "\t{s}\t{x}\t{y}\t{z}\t", "{s},{x},{y},{z}", "{s}, {x}, {y}, {z}", "{s};{x};{y};{z}",
        "{s}\u00a0{x}\u00a0{y}\u00a0{z}", "{s} {x:+e} {y:+E} {z:+e}", "{s} {x}*^0 {y} {z}",
        "{i} {s} {x} {y} {z}", "{s} {n}.0 {x} {y} {z}", "{n}.0 {x} {y} {z}", "{s}_{i} {x} {y} {z}",
        "{s}({i}) {x} {y} {z}", "{s} {x} {y} {z} -0.25", "{s} {x} {y} {z} 0.1 0.2 0.3",
        "{s} {x} {y} {z} {i}", "{s} {x} {y} {z} # 1 2 3", "{s} {x} {y} {z} WAT",
        "{s} {x} {y} {z}\n",
    ],
)  # fmt: skip
def test_atom_line_spellings(read_text, pattern):
    assert_water(read_text("3\nwater\n" + rows(pattern)))


@pytest.mark.parametrize(
    "text",
    [
        "3\n\n" + rows().lower(),
        "3\n\n" + rows().replace(".", ","),
        "3\n\n" + rows().replace("2 -0.4", "2-0.4"),
        "3\n\n" + rows().rstrip(),
        ("3\nwater\n" + rows()).replace("\n", "\r"),
        "3\n" + rows(),
        "3 atoms\nwater\n" + rows(),
        "3\n7\n" + rows(),
        "3\n1 0.5 -76.4 0.001\n" + rows(),
        "# made by hand\n3\nwater\n" + rows() + "\n\nEND\n",
        "3\ngdb 3\n" + rows() + "1671.4222\t3803.6305\t3907.698\nO\tO\nInChI=1S/H2O/h1H2\n",
        "water\n" + rows(),
        "0 1\n" + rows(),
        "3\nunits=bohr\n" + rows(positions=WATER / BOHR),
        "3 au\n\n" + rows(positions=WATER / BOHR),
        "3\nUnits: nm\n" + rows("{s} {x} {y} {z}", positions=WATER / 10),
    ],
)
def test_layouts(read_text, text):
    assert_water(read_text(text))


@pytest.mark.parametrize(
    ("comment", "charge", "multiplicity"),
    [
        ("Charge = -1, Multiplicity = 2", -1, 2), ("charge: +1; mult: 2", 1, 2),
        ("charge −1", -1, None), ("total charge 2+", 2, None), ("net_charge=1.0", 1, None),
        ("water with a -1 charge", -1, None), ("charge/mult = 1 2", 1, 2), ("1 2", 1, 2),
        ("xtb --chrg 1 --uhf 1", 1, 2), ('{"charge": 1, "spin": 2}', 1, 2), ("0 3", 0, 3),
        ("charge=1 spin=1", 1, 2), ("charge=0 spin=1", 0, 1), ("2S+1=3", None, 3),
        ("triplet water", None, 3), ("cation geometry, charge=0", 0, None),
        ("-1 2 water", -1, 2), ("water (0,3)", 0, 3), ("Q=1 M=2", 1, 2), ("q=0.25", None, None),
        ("H2O+", 1, None), ("smiles=[OH2+]", 1, None), ("H+ transfer", None, None),
        ("charge=neutral", 0, None), ("singlet-triplet gap", None, None), ("3 1", None, None),
        ("discharge 1, multi-step", None, None), ("it's a \"test", None, None),
        ("gnorm 0.01 Eh/bohr", None, None), ("E = -76.4 = minimum", None, None),
        ("lattice=none", None, None), ("Properties: none, pbc = no", None, None),
    ],
)  # fmt: skip
def test_comment(read_text, comment, charge, multiplicity):
    (atoms,) = read_text(f"3\n{comment}\n{rows()}")
    assert (atoms.info.get("charge"), atoms.info.get("multiplicity")) == (charge, multiplicity)
    assert atoms.info["comment"] == comment
    assert not atoms.pbc.any()


def test_lattice_without_properties_is_periodic(read_text):
    assert read_text('3\nLattice="9 0 0 0 9 0 0 0 9"\n' + rows())[0].pbc.all()


def test_deuterium_has_its_mass(read_text):
    (atoms,) = read_text("3\n\n" + rows(symbols="OHD"))
    np.testing.assert_allclose(atoms.get_masses(), [15.999, 1.008, 2.0141], atol=1e-4)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("2\nwater\n" + rows(), 5, "count too small"),
        ("2\n" + rows(), 4, "count too small"),
        ("4\nwater\n" + rows(), 6, "3 of the 4 atoms"),
        ("4\nwater\n" + rows() + "3\nwater\n" + rows(), 6, "expected an element"),
        ("999999999999\nwater\n" + rows(), 6, "3 of the 999999999999"),
        ("0\nnothing\n", 1, "no atoms"),
        ("3\nwater\n" + rows()[:-3], 5, "truncated number"),
        ("3\nwater\n" + rows().replace("0.1173", "nan"), 3, "'nan' is not a finite number"),
        ("3\nwater\n" + rows().replace("O", "Qq"), 3, "not an element"),
        ("3\nwater\n" + rows().replace("O", "O-"), 3, "not an element"),
        ("3\nwater\n" + rows("{s} 0 {x} {y} {z}"), 3, "flag or x"),
        ("3\nwater\n" + rows().replace("0 0.7572", "0 0 .7572"), 4, "has 4 numbers"),
        ("3\nwater\n" + rows() + "VEC1 9.0 0.0 0.0\n", 6, "VEC1"),
        ("3\nwater\n" + rows() + "$chrg 1\n", 6, "outside any frame"),
        ("3\nhydroxide anion\n" + rows(), 2, "'anion' but gives no charge"),
        ("3\nmult=1 uhf=2\n" + rows(), 2, "both 1 and 3"),
        ("3\ncharge=one\n" + rows(), 2, "not a number"),
        ("3\nin bohr\n" + rows(), 2, "units=bohr"),
        (rows() + "\n" + rows(), 4, "frames or fragments"),
        ("O 0.0 **** 0.1\n" + rows(), 1, "not a finite number"),
        ("PM7\n\n" + rows("{s} {x} 1 {y} 1 {z} 1"), 1, "expected an XYZ file's atom count"),
        ("Dear reader,\nthis is prose.\n", 1, "found no atoms"),
        ("3\0\n\0", 1, "UTF-16"),
    ],
)
def test_ambiguous_file_gets_file_line_and_cause(read_text, text, line, cause):
    with pytest.raises(FileFormatError, match=rf"input\.xyz, line {line}: .*{cause}"):
        read_text(text)


def test_unreadable_paths(tmp_path, monkeypatch):
    (tmp_path / "empty.xyz").touch()
    (tmp_path / "cut.xyz.gz").write_bytes(gzip.compress(rows().encode())[:-9])
    (tmp_path / "long.xyz").write_text(rows() * 100)
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    for name in ("absent.xyz", "absent.traj", "empty.xyz", "cut.xyz.gz", "long.xyz", ""):
        with pytest.raises(FileFormatError, match=name or "directory"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    ("suffix", "module", "count"), [("gz", gzip, 30_000), ("bz2", bz2, 2), ("xz", lzma, 2)]
)
def test_compressed(tmp_path, suffix, module, count):
    text = "".join(f"3\nstep {index}\n{rows()}" for index in range(count))
    (tmp_path / f"run.xyz.{suffix}").write_bytes(module.compress(text.encode()))
    frames = read(tmp_path / f"run.xyz.{suffix}")
    assert [atoms.info["comment"] for atoms in frames] == [f"step {i}" for i in range(count)]
    assert_water(frames[-1:])


def test_bohr_is_recognised_in_every_polyatomic_g2_molecule(read_text):
    for atoms in g2:
        if len(atoms) > 2 and set(atoms.numbers) <= {1, 6, 7, 8}:
            assert len(read_text(frame(atoms))) == 1
            atoms.positions /= BOHR
            with pytest.raises(FileFormatError, match="in bohr"):
                read_text(frame(atoms))
            assert len(read_text(frame(atoms, "units=angstrom"))) == 1


@pytest.mark.parametrize("name", ["H2", "N2", "H2O", "CH4"])
def test_dissociation_is_not_taken_for_bohr(read_text, name):
    one_bond, all_bonds = [], []
    for factor in np.arange(1.5, 4, 0.13):
        atoms = molecule(name)
        atoms.set_distance(0, 1, factor * atoms.get_distance(0, 1), fix=0)
        one_bond += read_text(frame(atoms))
        atoms.positions = factor * molecule(name).positions
        all_bonds.append(frame(atoms))
    assert len(read_text("".join(all_bonds))) == len(one_bond) == 20
