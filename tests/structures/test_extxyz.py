"""Extended XYZ and trajectories, with ASE as the oracle in both directions."""

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from ase.calculators.singlepoint import SinglePointCalculator
from ase.constraints import FixAtoms
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pyccreact.errors import FileFormatError, InputError, StructureError
from pyccreact.structures import read, validate, write

HEADER = "2\nProperties=species:S:1:pos:R:3"


def labelled_radical():
    atoms = molecule("CH3")
    atoms.cell = [[9, 0, 0], [1, 8, 0], [0, 2, 7]]
    atoms.info = {
        "name": 'a "b" = c', "spin": 1, "ok": True, "weight": 1e-7, "ids": np.array([1, 2]),
        "terms": {"a": [1, 2]},
    }  # fmt: skip
    atoms.arrays["group"] = np.array([1, 2, 2, 3])
    forces = np.random.default_rng(0).normal(size=(4, 3))
    atoms.calc = SinglePointCalculator(atoms, energy=-1083.123456789012, forces=forces)
    return atoms


def assert_same(found, atoms):
    np.testing.assert_allclose(found.positions, atoms.positions, atol=1e-8)
    np.testing.assert_allclose(found.get_forces(), atoms.calc.results["forces"], atol=1e-8)
    np.testing.assert_allclose(found.cell, atoms.cell)
    assert found.get_potential_energy() == atoms.calc.results["energy"]
    assert not found.pbc.any()
    for key in ("numbers", "group", "initial_magmoms"):
        np.testing.assert_array_equal(found.arrays[key], atoms.arrays[key])
    np.testing.assert_equal({key: found.info[key] for key in atoms.info}, atoms.info)


@pytest.mark.parametrize(
    ("writer", "reader", "name"),
    [
        (write, read, "out.xyz"),
        (write, read, "out.extxyz.gz"),
        (write, lambda path: ase.io.read(path, ":"), "out.xyz"),
        (ase.io.write, read, "out.xyz"),
    ],
)
def test_round_trip(tmp_path, writer, reader, name):
    writer(tmp_path / name, [labelled_radical(), molecule("H2O")])
    first, second = reader(tmp_path / name)
    assert_same(first, labelled_radical())
    assert second.calc is None
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["out.xyz", "out.traj"])
def test_constraint_keeps_raw_forces(tmp_path, name):
    atoms = labelled_radical()
    atoms.set_constraint(FixAtoms([0]))
    ase.io.write(tmp_path / name, [atoms, atoms])
    _, found = read(tmp_path / name)
    np.testing.assert_allclose(found.get_forces(), atoms.calc.results["forces"], atol=1e-8)
    assert found.arrays["move_mask"].tolist() == [False, True, True, True]
    assert found.info["multiplicity"] == 2


def test_truncated_trajectory(tmp_path):
    ase.io.write(tmp_path / "run.traj", [labelled_radical()] * 3)
    (tmp_path / "run.traj").write_bytes((tmp_path / "run.traj").read_bytes()[:-40])
    with pytest.raises(FileFormatError, match="frame 2 of the trajectory"):
        read(tmp_path / "run.traj")


@pytest.mark.parametrize(
    ("header", "column", "cause"),
    [
        (" total_charge=-1", "", "charge"),
        (" made with charge -1", "", "charge"),
        (' comment="charge=-1"', "", "charge"),
        (":initial_charges:R:1", "-0.5", "charge"),
        (":charge:R:1", "-0.5", "charge"),
        (":magmoms:R:1", "1.5", "multiplicity"),
        (" mult=4", "", "multiplicity"),
        (' Lattice="9 0 0 0 9 0 0 0 9"', "", "periodic"),
    ],
)
def test_declarations_reach_validation(read_text, header, column, cause):
    (atoms,) = read_text(f"{HEADER}{header}\nO 0 0 0 {column}\nH 0 0 1 {column}\n")
    with pytest.raises(StructureError, match=cause):
        validate(atoms)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{HEADER}:forces:R:3\nO 0 0 0 0 0 0\nH 0 0 1\n", 4, "7 columns, but this line has 4"),
        (f"{HEADER}:forces:R:3\nO 0 0 0 0 0 0\nH 0 0 1 0 nan 0\n", 4, "not a finite number"),
        (f"{HEADER}:forces\nO 0 0 0\nH 0 0 1\n", 2, "name:type:width"),
        (f"{HEADER}\nO 0 0 0\nQq 0 0 1\n", 4, "not an element"),
        (f"{HEADER} energy=1 energy=2\nO 0 0 0\nH 0 0 1\n", 2, "twice"),
        (f"{HEADER} energy=1 units=bohr\nO 0 0 0\nH 0 0 1\n", 2, "must be in Å"),
    ],
)
def test_damaged_frames(read_text, text, line, cause):
    with pytest.raises(FileFormatError, match=f"line {line}: .*{cause}"):
        read_text(text)


def test_stale_results_are_not_written(tmp_path):
    atoms = labelled_radical()
    atoms.positions[0, 0] += 0.1
    write(tmp_path / "out.xyz", atoms)
    assert read(tmp_path / "out.xyz")[0].calc is None


def test_failed_write_leaves_the_old_file(tmp_path):
    def frames():
        yield molecule("H2O")
        raise KeyboardInterrupt

    (tmp_path / "out.xyz").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "out.xyz", frames())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(InputError, match="cannot write"):
        write(tmp_path / "absent" / "out.xyz", molecule("H2O"))


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    name=st.text("ab =\"'\\[]{},é#_", max_size=12) | st.sampled_from(["007", "T", "1e5", "1 2"]),
    number=st.floats(allow_nan=False) | st.integers(-(10**15), 10**15),
)
def test_info_survives(tmp_path, name, number):
    write(tmp_path / "out.xyz", Atoms("H", info={"name": name, "number": number}))
    assert read(tmp_path / "out.xyz")[0].info == {"name": name, "number": number}
