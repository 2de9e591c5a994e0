"""Density functionals and ASE calculators behind `label`."""

import numpy as np
import pytest
from ase import Atoms
from ase.calculators.calculator import CalculationFailed, Calculator
from ase.calculators.emt import EMT
from pyscf import gto

from dataset_builder import Dft, LabelError, label
from pyccreact.errors import InputError


@pytest.mark.parametrize("functional", ["wb97x", "pbe0", "b3lyp"])
def test_functionals_match_pyscf(water, functional):
    mole = gto.M(atom=list(zip("OHH", water.positions, strict=True)), basis="6-31g*", verbose=0)
    expected = mole.RKS(xc=functional).run(chkfile=None).e_tot * 27.211386
    result = label(water, level=functional)
    assert result.energy == pytest.approx(expected, abs=1e-4)
    assert result.level == f"{functional}/6-31g(d)"
    assert result.training is result


@pytest.mark.parametrize("formula", ["H2", "NH"])
def test_dft_forces_are_the_slope_of_the_energy(formula):
    here, ahead, behind = (
        label(Atoms(formula, [[0, 0, 0], [0, 0, 1.1 + step]]), level="wb97x")
        for step in (0, 1e-3, -1e-3)
    )
    assert here.forces[1, 2] == pytest.approx((behind.energy - ahead.energy) / 2e-3, abs=1e-3)


def test_only_unrestricted_dft_dissociates_a_bond(hydrogen):
    atoms = 2 * label(Atoms("H"), level="pbe0").energy
    broken = label(hydrogen(5.0), level=Dft("pbe0", unrestricted=True))
    assert broken.energy == pytest.approx(atoms, abs=1e-3)
    assert label(hydrogen(5.0), level="pbe0").energy > atoms + 2


def test_unknown_functionals_and_bases_are_refused(water):
    with pytest.raises(InputError, match="functional 'lda'"):
        Dft("lda")
    with pytest.raises(InputError, match="no basis 'tiny'"):
        label(water, level=Dft("pbe0", "tiny"))


def test_an_ase_calculator_is_a_level(water):
    result = label(water, level=EMT())
    water.calc = EMT()
    assert result.energy == water.get_potential_energy()
    np.testing.assert_array_equal(result.forces, water.get_forces())


class Failing(Calculator):
    implemented_properties = ("energy", "forces")

    def calculate(self, atoms, *_):
        if self.parameters["loudly"]:
            raise CalculationFailed("no convergence")
        self.results = {"energy": np.nan, "forces": np.zeros((len(atoms), 3))}


@pytest.mark.parametrize(("loudly", "reason"), [(True, "no convergence"), (False, "not finite")])
def test_a_failing_calculator_gives_no_number(water, loudly, reason):
    with pytest.raises(LabelError, match=reason):
        label(water, level=Failing(loudly=loudly))


def test_dft_on_a_huge_molecule_is_refused():
    lattice = Atoms("C1000", 1.5 * np.indices((10, 10, 10)).reshape(3, -1).T)
    with pytest.raises(InputError, match="C1000 needs about"):
        label(lattice, level="b3lyp")
