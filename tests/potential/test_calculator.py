"""The ASE calculator."""

import ase.io
import pytest
from ase import Atoms
from ase.build import molecule
from numpy.testing import assert_allclose, assert_array_equal

from pyccreact.errors import StructureError
from pyccreact.potential import ExtrapolationWarning


@pytest.fixture
def water(model):
    return molecule("H2O", calculator=model.calculator())


def test_results_are_the_prediction(model, water):
    expected = model.predict(water)
    assert water.get_potential_energy(force_consistent=True) == expected.energy
    for name in "energy", "forces", "energy_std", "forces_std", "multiplicity", "extrapolating":
        assert_array_equal(water.calc.results[name], getattr(expected, name))
    assert "energies" not in water.calc.results


def test_a_move_in_place_gives_a_new_energy_and_a_charge_a_refusal(water):
    first = water.get_potential_energy()
    water.positions[0, 2] += 0.01
    second = water.get_potential_energy()
    assert second != first
    water.info["charge"] = 1
    for _ in range(2):
        with pytest.raises(StructureError, match="charge"):
            water.get_potential_energy()
    del water.info["charge"]
    assert water.get_potential_energy() == second
    water.pbc = True
    with pytest.raises(StructureError, match="periodic"):
        water.get_forces()


def test_one_calculator_serves_several_molecules(model):
    calculator = model.calculator()
    first, _, third = (calculator.get_forces(molecule(name)) for name in ("H2O", "CH4", "H2O"))
    assert_array_equal(first, third)


def test_an_unchanged_structure_is_computed_once(water):
    water.get_potential_energy()
    stored = water.calc.results
    water.get_forces()
    assert water.calc.results is stored


def test_it_warns_once_and_flags_every_time(model):
    atoms = Atoms("N2", [(0, 0, 0), (0, 0, 0.5)], calculator=model.calculator())
    with pytest.warns(ExtrapolationWarning, match="outside the training data"):
        atoms.get_forces()
    atoms.positions[1, 2] = 0.6
    assert atoms.calc.get_property("extrapolating", atoms)


@pytest.mark.parametrize("name", ["water.extxyz", "water.traj", "water.json"])
def test_ase_stores_the_results(water, tmp_path, name):
    forces = water.get_forces()
    ase.io.write(tmp_path / name, water)
    assert_allclose(ase.io.read(tmp_path / name).get_forces(), forces, atol=1e-7)
