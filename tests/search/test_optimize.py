import numpy as np
import pytest
from ase import Atoms
from ase.calculators.calculator import CalculationFailed
from ase.calculators.lj import LennardJones
from ase.cluster import Icosahedron
from ase.constraints import FixAtoms, FixBondLength
from ase.optimize import BFGS

from pyccreact import InputError, optimize, vibrations
from tests.search.molecules import Watched, ammonia, ethane, from_smiles, on_axis, water, xtb


def span(positions):
    return np.linalg.norm(positions[0] - positions[1])


def test_reaches_the_minimum_of_ase_in_fewer_steps():
    atoms = from_smiles("CCO")
    atoms.rattle(0.05, seed=1)
    result = optimize(atoms, model=xtb(), fmax=1e-3)
    atoms.calc = xtb()
    with BFGS(atoms, logfile=None) as peer:
        peer.run(fmax=1e-3)
    assert result.converged and result.multiplicity is None
    assert result.energy == pytest.approx(atoms.get_potential_energy(), abs=1e-4)
    assert result.n_steps < peer.nsteps


@pytest.mark.parametrize("start", [on_axis("OH2", 0, 0.93, -0.93), ammonia(0), ethane(0)])
def test_a_symmetric_saddle_is_left_for_a_minimum(start):
    result = optimize(start, model=xtb())
    assert result.converged
    assert vibrations(result.atoms, model=xtb()).is_minimum


def test_a_saddle_is_not_converged_when_no_step_is_left():
    linear = on_axis("OH2", 0, 0.93, -0.93)
    result = optimize(linear, model=xtb(), fmax=2.0, max_steps=0)
    assert not result.converged and "saddle" in result.message


def test_the_step_limit_keeps_the_last_state():
    atoms = from_smiles("CO")
    atoms.rattle(0.1, seed=2)
    result = optimize(atoms, model=xtb(), max_steps=2)
    assert not result.converged and "2 steps" in result.message
    assert result.energy < xtb().get_potential_energy(atoms)
    assert result.energy == pytest.approx(xtb().get_potential_energy(result.atoms), abs=1e-5)


def test_the_input_is_untouched_and_stale_labels_are_dropped():
    atoms = water()
    atoms.info = {"name": "water", "energy": -1.0}
    atoms.arrays["forces"] = np.ones((3, 3))
    before = atoms.copy()
    result = optimize(atoms, model=xtb())
    assert atoms == before and atoms.calc is None and atoms.info == before.info
    assert result.atoms.info == {"name": "water"} and "forces" not in result.atoms.arrays


@pytest.mark.parametrize("by_mask", [False, True])
def test_fixed_atoms_stay_where_they_are(by_mask):
    atoms = water()
    atoms.positions[1] *= 1.2
    if by_mask:
        atoms.arrays["move_mask"] = np.array([False, False, True])
    else:
        atoms.set_constraint(FixAtoms([0, 1]))
    result = optimize(atoms, model=xtb())
    assert result.converged
    np.testing.assert_array_equal(result.atoms.positions[:2], atoms.positions[:2])
    forces = np.linalg.norm(xtb().get_forces(result.atoms), axis=1)
    assert forces[2] < 0.005 and forces[1] > 1


def test_other_constraints_are_refused():
    atoms = water()
    atoms.set_constraint(FixBondLength(0, 1))
    with pytest.raises(InputError, match="FixBondLength"):
        optimize(atoms, model=xtb())


@pytest.mark.parametrize(
    "options",
    [{"fmax": 0}, {"fmax": np.nan}, {"max_steps": -1}, {"max_steps": 2.5}, {"model": "x"}],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        optimize(water(), **{"model": xtb()} | options)


def test_a_lone_atom_is_already_relaxed():
    assert optimize(Atoms("H"), model=xtb()).converged


def test_a_large_cluster_is_relaxed_without_dense_matrices():
    cluster = Icosahedron("Ar", 5, latticeconstant=5.3)[:160]
    cluster.set_constraint(FixAtoms([0]))
    result = optimize(
        cluster, model=LennardJones(sigma=3.4, epsilon=0.5, rc=6, smooth=True), fmax=0.02
    )
    assert result.converged and result.max_force < 0.02
    np.testing.assert_array_equal(result.atoms.positions[0], cluster.positions[0])


def test_stops_at_the_edge_of_the_training_data():
    atoms = on_axis("N2", 0, 1.4)
    result = optimize(atoms, model=Watched(atoms, lambda x: span(x) < 1.25))
    assert not result.converged and result.extrapolating and "training data" in result.message
    assert 1.25 <= span(result.atoms.positions) < 1.4


def test_a_minimum_outside_the_training_data_is_not_converged():
    result = optimize(water(), model=Watched(water(), lambda _: True))
    assert not result.converged and result.extrapolating


def test_recovers_from_a_start_outside_the_training_data():
    atoms = on_axis("N2", 0, 0.8)
    assert optimize(atoms, model=Watched(atoms, lambda x: span(x) < 1.0)).converged


def test_backs_off_from_a_trial_step_outside_the_training_data():
    atoms, flags = on_axis("N2", 0, 1.3), iter([False, True, True])
    assert optimize(atoms, model=Watched(atoms, lambda _: next(flags, False))).converged


def test_a_failing_calculator_gives_a_failed_result():
    class Failing(LennardJones):
        def calculate(self, *args, **kwargs):
            raise CalculationFailed

    result = optimize(water(), model=Failing())
    assert not result.converged and np.isnan(result.energy) and "fails" in result.message
