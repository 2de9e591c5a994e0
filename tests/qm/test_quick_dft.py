import numpy as np
import pytest
from ase.build import molecule
from ase.units import Bohr, Hartree
from pyscf import dft

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.quick_dft import quick_label


@pytest.mark.parametrize(("name", "multiplicity"), [("H2O", 1), ("HCO", 2)])
def test_quick_labels_agree_with_pyscf(name, multiplicity):
    atoms = molecule(name)
    atoms.rattle(0.06, seed=1)
    structure = Molecule(atoms.numbers, atoms.positions, multiplicity)
    energy, forces = quick_label(structure, "b97-3", "pcseg-1")
    stock = dft.UKS(structure.in_basis("pcseg-1"), xc="b97-3").density_fit("def2-universal-jfit")
    stock.run(chkfile=None)
    assert energy == pytest.approx(stock.e_tot * Hartree, abs=0.01)
    assert np.std(forces + stock.Gradients().kernel() * Hartree / Bohr) < 0.04


def test_a_stretched_bond_breaks_spin_symmetry():
    def energy(*heights):
        positions = np.outer(heights, [0, 0, 1])
        structure = Molecule(np.ones(len(heights), int), positions, 1 + len(heights) % 2)
        return quick_label(structure, "b97-3", "pcseg-1")[0]

    assert energy(0, 5) == pytest.approx(2 * energy(0), abs=0.01)
