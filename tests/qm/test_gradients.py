"""Analytic forces against finite differences of the same energies."""

import numpy as np
import pytest
from ase import Atoms

from dataset_builder import Numerics, label
from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.calculation import Calculation
from dataset_builder.qm.stages import Stage
from pyccreact.structures import multiplicity

TIGHT = Numerics(dtype="float64", orbital_tolerance=1e-9, amplitude_tolerance=1e-8)
EVERY_METHOD = Stage("dz", ("mp2", "ccsd", "ccsd_t"))
STEP = 2e-4
TETRAHEDRON = 0.64 * np.array([[0, 0, 0], [1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]])
CASES = {
    "closed shell": Atoms("OH2", [[0.03, 0, 0.12], [0, 0.79, -0.5], [0.1, -0.74, -0.45]]),
    "degenerate orbitals": Atoms("CH4", TETRAHEDRON),
    "two cores, degenerate": Atoms("CO", [[0, 0, 0], [0, 0, 1.1]]),
    "radical": Atoms("NH2", [[0, 0.02, 0.14], [0, 0.8, -0.5], [0.1, -0.84, -0.45]]),
    "zero mode": Atoms("OH", [[0, 0, 0], [0.1, 0.2, 0.98]]),
    "weakly broken": Atoms("OH2", [[0, 0, 0.12], [0, 1.2, -0.8], [0.1, -0.74, -0.45]]),
    "triplet": Atoms("NH", [[0, 0, 0], [0, 0.3, 1.0]]),
    "one beta electron": Atoms("H3", [[0, 0, 0], [0, 0.1, 0.9], [0.3, 0, 1.9]]),
}


def double_zeta_terms(atoms, numerics):
    molecule = Molecule(atoms.numbers, atoms.positions, multiplicity(atoms.numbers))
    record = Calculation(molecule, EVERY_METHOD, numerics, 2e9, {}).run([])
    assert not record.retries
    restricted = record.restricted.terms if record.restricted else {}
    return record.stable.terms | {f"restricted {name}": t for name, t in restricted.items()}


def assert_forces_are_slopes(atoms, terms_of):
    direction = np.random.default_rng(1).standard_normal((len(atoms), 3))
    direction /= np.linalg.norm(direction)
    here, ahead, behind = (
        terms_of(Atoms(atoms.numbers, atoms.positions + step * direction))
        for step in (0, STEP, -STEP)
    )
    for name, term in here.items():
        slope = (ahead[name].energy - behind[name].energy) / (2 * STEP)
        assert -np.vdot(term.forces, direction) == pytest.approx(slope, abs=2e-5), name
        np.testing.assert_allclose(term.forces.sum(axis=0), 0, atol=1e-7)
        np.testing.assert_allclose(np.cross(atoms.positions, term.forces).sum(0), 0, atol=2e-5)
    return here


@pytest.mark.parametrize("name", CASES)
def test_each_method_matches_finite_differences(name):
    exact = assert_forces_are_slopes(CASES[name], lambda atoms: double_zeta_terms(atoms, TIGHT))
    assert len(exact) == (6 if name == "weakly broken" else 3)

    for term, quick in double_zeta_terms(CASES[name], Numerics()).items():
        assert quick.energy == pytest.approx(exact[term].energy, abs=5e-5)
        np.testing.assert_allclose(quick.forces, exact[term].forces, atol=1e-3)


@pytest.mark.parametrize("name", ["closed shell", "zero mode"])
def test_all_five_terms_match_finite_differences(name):
    terms = assert_forces_are_slopes(CASES[name], lambda atoms: label(atoms, numerics=TIGHT).terms)
    assert len(terms) == 5
