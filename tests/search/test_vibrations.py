import numpy as np
import pytest
from ase import Atoms
from ase.constraints import FixAtoms
from ase.vibrations import Vibrations

from pyccreact import InputError, find_ts, optimize, vibrations
from tests.search.molecules import hcn_guess, moved, on_axis, water, xtb


def test_frequencies_and_modes_match_ase(tmp_path):
    atoms = optimize(water(), model=xtb(), fmax=1e-4).atoms
    result = vibrations(atoms, model=xtb())
    atoms.calc = xtb()
    peer = Vibrations(atoms, name=tmp_path / "vib", delta=0.005)
    peer.run()
    assert result.is_minimum and not result.linear
    np.testing.assert_allclose(result.frequencies, peer.get_frequencies()[6:].real, atol=0.5)
    for mode, index in zip(result.modes, range(6, 9), strict=True):
        expected = peer.get_mode(index)
        assert abs(np.vdot(mode, expected)) == pytest.approx(np.linalg.norm(expected), rel=1e-3)


def test_linear_water_has_two_imaginary_modes_of_four():
    result = vibrations(on_axis("OH2", 0, 0.93, -0.93), model=xtb())
    assert len(result.frequencies) == 4 and result.n_imaginary == 2 and not result.is_minimum


@pytest.mark.parametrize(("degrees", "count"), [(0, 4), (0.01, 4), (10, 3)])
def test_carbon_dioxide_is_linear_when_nearly_so(degrees, count):
    atoms = on_axis("CO2", 0, 1.15, -1.15)
    atoms.positions[1] = 1.15 * np.sin(np.radians(degrees)), 0, 1.15 * np.cos(np.radians(degrees))
    result = vibrations(moved(atoms), model=xtb())
    assert result.modes.shape == (count, 3, 3) and result.linear == (count == 4)


def test_hydrogen_has_one_mode_that_scales_with_its_mass():
    atoms = on_axis("H2", 0, 0.777)
    (light,) = vibrations(atoms, model=xtb()).frequencies
    atoms.set_masses(2 * atoms.get_masses())
    (heavy,) = vibrations(atoms, model=xtb()).frequencies
    assert light / heavy == pytest.approx(2**0.5)


def test_an_atom_has_no_modes():
    assert vibrations(Atoms("H"), model=xtb()).modes.shape == (0, 1, 3)


def test_a_saddle_is_not_reported_as_a_minimum():
    saddle = find_ts(hcn_guess(), model=xtb())
    result = vibrations(saddle.atoms, model=xtb())
    assert result.stationary and not result.is_minimum and "saddle" in result.message
    assert result.frequencies[0] == pytest.approx(-saddle.imaginary_frequency, abs=0.5)


def test_a_point_on_a_slope_is_not_reported_as_a_minimum():
    result = vibrations(on_axis("N2", 0, 1.0), model=xtb())
    assert not result.is_minimum and "not a stationary point" in result.message


def test_constraints_are_refused():
    atoms = water()
    atoms.set_constraint(FixAtoms([0]))
    with pytest.raises(InputError, match="constraint"):
        vibrations(atoms, model=xtb())
