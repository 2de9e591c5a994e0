"""Hartree-Fock references and their stability analysis."""

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule as g2

from dataset_builder import Numerics
from dataset_builder.qm.basis import Basis, Molecule
from dataset_builder.qm.determinant import MeanField
from dataset_builder.qm.fitting import Fitting
from dataset_builder.qm.reference import restricted_solution, stable_solution
from pyccreact.structures import multiplicity

DOUBLE = Numerics(dtype="float64")


def mean_field(atoms):
    basis = Basis(Molecule(atoms.numbers, atoms.positions, multiplicity(atoms.numbers)), "cc-pvdz")
    return MeanField(basis, Fitting(basis, "cc-pvdz-jkfit"))


def energy(atoms):
    return stable_solution(mean_field(atoms), None, Numerics()).determinant.energy


@pytest.mark.parametrize("name", ["C2H4", "HCN", "CH3", "NO", "O3"])
def test_davidson_finds_the_lowest_mode_of_symmetric_molecules(name):
    solution = stable_solution(mean_field(g2(name)), None, Numerics())
    hessian = solution.hessian.triplet() if solution.determinant.restricted else solution.hessian
    dense = np.linalg.eigvalsh(hessian.apply(np.eye(len(hessian.gaps))))
    assert solution.curvature == pytest.approx(dense[0], abs=5e-6)
    assert dense[0] > -1e-5


@pytest.mark.parametrize("name", ["H2O", "CH3"])
def test_the_hessian_is_the_curvature_of_the_energy(name):
    field = mean_field(g2(name))
    solution = stable_solution(field, None, DOUBLE)
    start = solution.determinant
    step = 1e-4 * np.random.default_rng(0).standard_normal(len(start.gradient))
    ahead, behind = (field.rotate(start.spins, start.split(s)).energy for s in (step, -step))
    expected = 2 * start.occupancy * step @ solution.hessian.apply(step)
    assert ahead + behind - 2 * start.energy == pytest.approx(expected, rel=1e-5)


def test_a_symmetric_start_still_breaks_symmetry(hydrogen):
    field = mean_field(hydrogen(2.0))
    restricted = restricted_solution(field, None, Numerics()).determinant
    span = field.basis.to_orthonormal @ restricted.spins[0].occupied
    solution = stable_solution(field, [span, span], Numerics())
    assert solution.s2 == pytest.approx(0.904, abs=0.001)
    assert solution.determinant.energy < restricted.energy - 0.05


def test_a_broken_start_that_heals_is_held_as_restricted(hydrogen):
    stretched = mean_field(hydrogen(2.0))
    spins = stable_solution(stretched, None, Numerics()).determinant.spins
    guess = [stretched.basis.to_orthonormal @ spin.occupied for spin in spins]
    assert stable_solution(mean_field(hydrogen(0.8)), guess, Numerics()).determinant.restricted


@pytest.mark.parametrize("names", [("CH3", "H"), ("OH", "OH"), ("N", "N"), ("CH3", "O2")], ids=str)
def test_distant_fragments_have_the_energies_of_their_own_ground_states(names):
    first, second = (Atoms(g2(name).numbers, g2(name).positions) for name in names)
    second.translate([20.0, 3.0, 1.0])
    assert energy(first + second) == pytest.approx(energy(first) + energy(second), abs=5e-5)


@pytest.mark.parametrize("name", ["H2O", "HCO", "O3"])
def test_newton_alone_reaches_the_same_solution(name):
    newton = stable_solution(mean_field(g2(name)), None, Numerics().sturdier())
    assert newton.determinant.energy == pytest.approx(energy(g2(name)), abs=1e-8)
