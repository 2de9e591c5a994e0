"""The calculator under other people's algorithms, which must agree with our own searches."""

import subprocess
import sys

import numpy as np
import pytest
from ase import units
from ase.build import molecule
from ase.constraints import FixBondLengths
from ase.md.verlet import VelocityVerlet
from ase.mep import NEB
from ase.optimize import BFGS, FIRE, LBFGS, BFGSLineSearch
from ase.vibrations import Vibrations

import pyccreact
from tests.search.molecules import ammonia, hcn, hcn_guess, hnc


@pytest.fixture(scope="module")
def calculator():
    return pyccreact.load().calculator


@pytest.mark.parametrize("optimiser", [BFGS, LBFGS, FIRE, BFGSLineSearch])
def test_optimisers(calculator, optimiser):
    atoms = molecule("CH3OH")
    atoms.rattle(0.03)
    expected = pyccreact.optimize(atoms).energy
    atoms.calc = calculator()
    with optimiser(atoms, logfile=None, trajectory="run.traj") as run:
        assert run.run(fmax=0.005, steps=500)
    assert atoms.get_potential_energy() == pytest.approx(expected, abs=1e-3)
    assert pyccreact.read("run.traj")[-1].get_potential_energy() == atoms.get_potential_energy()


def test_a_constraint(calculator, water):
    length = water.get_distance(0, 1)
    water.set_constraint(FixBondLengths([(0, 1)]))
    water.calc = calculator()
    assert BFGS(water, logfile=None).run(fmax=0.01, steps=50)
    assert water.get_distance(0, 1) == pytest.approx(length) and water.get_distance(0, 2) < 1


def test_finite_differences_match_the_analytic_hessian(calculator, water):
    atoms = pyccreact.optimize(water, fmax=1e-3).atoms
    expected = pyccreact.vibrations(atoms).frequencies
    atoms.calc = calculator()
    (modes := Vibrations(atoms, delta=0.004)).run()
    np.testing.assert_allclose(modes.get_frequencies()[6:].real, expected, atol=2)


@pytest.mark.parametrize("shared", [False, True])
def test_neb(calculator, shared):
    start = pyccreact.optimize(ammonia(0.38)).atoms
    end = start.copy()
    end.positions[:, 2] = 2 * start.get_center_of_mass()[2] - start.positions[:, 2]
    images, one = [*(start.copy() for _ in range(5)), end], calculator()
    band = NEB(images, climb=True, method="improvedtangent", allow_shared_calculator=shared)
    band.interpolate()
    for image in images:
        image.calc = one if shared else calculator()
    assert FIRE(band, logfile=None).run(fmax=0.02, steps=300)
    top = max(image.get_potential_energy() for image in images)
    assert top == pytest.approx(pyccreact.find_ts(start, end).energy, abs=2e-3)


def test_dynamics_conserves_energy_and_momentum(calculator):
    atoms = pyccreact.optimize(molecule("CH3CH2OH")).atoms
    spreads = np.sqrt(atoms.get_masses() * units.kB * 1000)[:, None]
    atoms.set_momenta(spreads * np.random.default_rng(0).normal(size=(len(atoms), 3)))
    atoms.calc = calculator()
    before = atoms.get_momenta().sum(axis=0), atoms.get_angular_momentum()
    dynamics = VelocityVerlet(atoms, 0.25 * units.fs)
    total, potential = np.transpose(
        [(atoms.get_total_energy(), atoms.get_potential_energy()) for _ in dynamics.irun(2000)]
    )
    assert total.std() < 0.01 * potential.std()
    assert abs(total[-500:].mean() - total[:500].mean()) < 5e-4
    after = atoms.get_momenta().sum(axis=0), atoms.get_angular_momentum()
    np.testing.assert_allclose(after, before, atol=1e-3)


SELLA = """
import sys, pyccreact, sella
[atoms] = pyccreact.read(sys.argv[1])
atoms.calc = pyccreact.load().calculator()
assert sella.Sella(atoms, order=1, logfile=None).run(fmax=0.005, steps=100)
print(atoms.get_potential_energy())
"""


def test_sella(tmp_path):
    """In a process of its own, since its JAX forbids the forks of later tests."""
    hcn_guess().write(tmp_path / "guess.xyz")
    energy = subprocess.check_output([sys.executable, "-c", SELLA, tmp_path / "guess.xyz"])
    assert float(energy) == pytest.approx(pyccreact.find_ts(hcn(), hnc()).energy, abs=1e-3)
