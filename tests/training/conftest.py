import numpy as np
import pytest
from ase.build import molecule
from ase.calculators.singlepoint import SinglePointCalculator

import pyccreact


@pytest.fixture(scope="session")
def labelled():
    """Makes shaken molecules with the shipped model's labels, plus a shift for each element."""
    model = pyccreact.load().members([0])

    def make(count, *, seed=0, shifts=None):
        rng, structures = np.random.default_rng(seed), []
        for index in range(count):
            atoms = molecule(("H2O", "NH3", "CH4", "H2CO", "HCN")[index % 5])
            atoms.rattle(0.06, rng=rng)
            result = model.predict(atoms)
            energy = result.energy + sum((shifts or {}).get(s, 0) for s in atoms.symbols)
            atoms.calc = SinglePointCalculator(atoms, energy=energy, forces=result.forces)
            structures.append(atoms)
        return structures

    return make
