"""What the shipped weights must get right, whichever training run made them."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from ase.build import molecule

import pyccreact
from pyccreact.potential.config import ELEMENTS
from pyccreact.potential.loading import SHIPPED


@pytest.fixture(scope="module", params=SHIPPED)
def model(request):
    return pyccreact.load(request.param)


def assert_one_well(distances, energies):
    """A wall that rises all the way in, and past the minimum no dip of more than 0.15 eV."""
    lowest = energies.argmin()
    assert distances[lowest] > 0.7
    assert (np.diff(energies[: lowest + 1]) < 0).all()
    assert energies[0] > energies[-1] + 2
    assert (np.maximum.accumulate(energies[lowest:]) - energies[lowest:]).max() < 0.15


@pytest.mark.parametrize("pair", list(combinations_with_replacement(ELEMENTS, 2)))
def test_a_pair_has_a_wall_one_well_and_a_smooth_end(model, pair):
    distances = np.arange(0.3, model.config.cutoff + 0.5, 0.02)
    curve = model.evaluate(np.array(pair), distances[:, None, None] * [[0, 0, 0], [0, 0, 1]])
    assert_one_well(distances, curve.energies)
    atoms = sum(model.weights.atomic_energies[ELEMENTS.index(number)] for number in pair)
    near_cutoff = distances > model.config.cutoff - 0.05
    np.testing.assert_allclose(curve.energies[near_cutoff], atoms, atol=2e-3, rtol=0)


def test_hydrogen_pushed_into_methane_meets_a_wall(model):
    methane, distances = molecule("CH4"), np.arange(0.3, 6.0, 0.05)
    inward = -methane.positions[1] / np.linalg.norm(methane.positions[1])
    geometries = np.array([[*methane.positions, distance * inward] for distance in distances])
    energies = model.evaluate(np.array([*methane.numbers, 1]), geometries).energies
    assert (np.diff(energies[distances < 2.2]) < 0).all()
    assert energies.min() > energies[-1] - 0.1


def test_water_has_its_known_shape_and_frequencies(model):
    """Harmonic values from experiment: Benedict, Gailar and Plyler, J. Chem. Phys. 24, 1139."""
    relaxed = pyccreact.optimize(molecule("H2O"), model=model, fmax=1e-3)
    assert relaxed.converged
    assert relaxed.atoms.get_distance(0, 1) == pytest.approx(0.957, abs=0.01)
    frequencies = pyccreact.vibrations(relaxed.atoms, model=model).frequencies
    np.testing.assert_allclose(frequencies, [1648, 3832, 3943], rtol=0.05)


def test_ordinary_molecules_are_trusted_and_a_crowded_cluster_is_not(model):
    names = ("H2O", "H2", "CO2", "CH3", "C6H6", "CH3CONH2", "CH3NO2")
    assert not any(result.extrapolating for result in model.predict(map(molecule, names)))
    cube = 1.05 * np.array(list(np.ndindex(2, 2, 2)), dtype=float)
    assert model.evaluate(np.full(8, 8), cube[None]).extrapolating.all()
