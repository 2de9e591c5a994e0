"""Faults that users have met in other potentials, sought in the shipped weights."""

import os
import subprocess
import sys
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest
from ase.build import molecule
from ase.data import atomic_numbers, covalent_radii

import pyccreact
from pyccreact.potential.loading import SHIPPED

RIPPLE = 0.15  # eV; a hollow this shallow holds nothing


@pytest.fixture(scope="module", params=SHIPPED)
def shipped(request):
    return pyccreact.load(request.param)


def check_single_well(distances, energies, bond_length):
    bottom = energies.argmin()
    assert distances[bottom] == pytest.approx(bond_length, rel=0.25)
    assert (np.diff(energies[: bottom + 1]) < 0).all(), "the wall does not rise all the way"
    outer = energies[bottom:]
    assert (np.maximum.accumulate(outer) - outer).max() < RIPPLE, "a false well, or a hump"
    assert np.abs(np.diff(outer[-60:])).max() < 2e-3, "the cutoff is not smooth"


@pytest.mark.parametrize("pair", [a + b for a, b in combinations_with_replacement("HCNO", 2)])
def test_each_pair_has_a_wall_one_well_and_a_smooth_cutoff(shipped, pair):
    numbers = np.array([atomic_numbers[symbol] for symbol in pair])
    distances = np.arange(0.3, shipped.config.cutoff + 0.3, 0.01)
    positions = np.zeros((len(distances), 2, 3))
    positions[:, 1, 2] = distances
    energies = shipped.evaluate(numbers, positions).energies
    check_single_well(distances, energies, covalent_radii[numbers].sum())


def test_a_hydrogen_of_methane_has_a_wall_and_one_well(shipped):
    methane = molecule("CH4")
    distances = np.arange(0.3, shipped.config.cutoff + 0.3, 0.01)
    positions = np.repeat(methane.positions[None], len(distances), axis=0)
    positions[:, 1] *= distances[:, None] / methane.get_distance(0, 1)
    check_single_well(distances, shipped.evaluate(methane.numbers, positions).energies, 1.09)


@pytest.mark.parametrize("direction", [(-1, -1, -1), (1, 0, 0), (1, 1, 1)])
def test_a_hydrogen_pushed_into_methane_finds_no_hole(shipped, direction):
    """Towards a face, an edge and a hydrogen."""
    methane = molecule("CH4")
    distances = np.arange(0.3, 8, 0.02)
    positions = np.repeat(np.vstack([methane.positions, [0, 0, 0]])[None], len(distances), axis=0)
    positions[:, -1] = np.outer(distances, direction) / np.linalg.norm(direction)
    energies = shipped.evaluate(np.append(methane.numbers, 1), positions).energies
    assert energies.min() > energies[-1] - RIPPLE and energies[0] > energies[-1] + 20


def test_hydrogen_pushed_into_methane_meets_a_wall(shipped):
    methane, distances = molecule("CH4"), np.arange(0.3, 6.0, 0.05)
    inward = -methane.positions[1] / np.linalg.norm(methane.positions[1])
    geometries = np.array([[*methane.positions, distance * inward] for distance in distances])
    energies = shipped.evaluate(np.array([*methane.numbers, 1]), geometries).energies
    assert (np.diff(energies[distances < 2.2]) < 0).all()
    assert energies.min() > energies[-1] - 0.1


def test_water_has_its_known_shape_and_frequencies(shipped):
    """Harmonic values from experiment: Benedict, Gailar and Plyler, J. Chem. Phys. 24, 1139."""
    relaxed = pyccreact.optimize(molecule("H2O"), model=shipped, fmax=1e-3)
    assert relaxed.converged
    assert relaxed.atoms.get_distance(0, 1) == pytest.approx(0.957, abs=0.01)
    frequencies = pyccreact.vibrations(relaxed.atoms, model=shipped).frequencies
    np.testing.assert_allclose(frequencies, [1648, 3832, 3943], rtol=0.05)


def test_ordinary_molecules_are_trusted_and_a_crowded_cluster_is_not(shipped):
    names = ("H2O", "H2", "CO2", "CH3", "C6H6", "CH3CONH2", "CH3NO2")
    assert not any(result.extrapolating for result in shipped.predict(map(molecule, names)))
    cube = 1.05 * np.array(list(np.ndindex(2, 2, 2)), dtype=float)
    assert shipped.evaluate(np.full(8, 8), cube[None]).extrapolating.all()


def test_a_tiny_move_far_from_the_origin_matches_the_force(shipped):
    atoms = molecule("CH3CH2OH")
    atoms.rattle(0.05)
    here = shipped.predict(atoms)
    step = 1e-3 * here.forces / np.linalg.norm(here.forces)
    down, up = shipped.evaluate(atoms.numbers, atoms.positions + 1000 + [step, -step]).energies
    assert (up - down) / 2 == pytest.approx(np.vdot(here.forces, step), rel=0.01)


def test_the_default_model_needs_no_network_and_writes_nothing(tmp_path):
    code = """
import os, sys
events = []
def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith(("socket.connect", "socket.getaddr", "os.mkdir")):
        events.append((event, arguments[0]))
        raise PermissionError(event)
sys.addaudithook(watch)
import pyccreact
from ase import Atoms
pyccreact.predict(Atoms("H"))
print(events)
"""
    source = str(Path(pyccreact.__file__).parents[1])
    environment = os.environ | {"HOME": str(tmp_path / "absent"), "PYTHONPATH": source}
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.stdout == "[]\n", done.stdout + done.stderr
