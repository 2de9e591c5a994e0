import numpy as np
import pytest
from ase.constraints import FixInternals
from ase.optimize import BFGS
from hypothesis import given, settings
from hypothesis import strategies as st

from pyccreact import InputError, optimize, predict, scan
from pyccreact.search.coordinates import Angle, Dihedral, Distances
from tests.search.molecules import Watched, ethane, from_smiles, hcn, on_axis, water, xtb


def measured(atoms, indices):
    getter = {2: atoms.get_distance, 3: atoms.get_angle, 4: atoms.get_dihedral}
    return getter[len(indices)](*indices)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 2**32 - 1))
def test_coordinates_have_the_gradients_of_their_values(seed):
    rng = np.random.default_rng(seed)
    positions, direction = rng.normal(size=(2, 5, 3))
    pairs = np.array([(0, 1), (1, 4)])
    for coordinate in (
        Distances(pairs, rng.normal(size=2)),
        Angle(np.array([3, 0, 2])),
        Dihedral(np.array([4, 1, 0, 2])),
    ):
        ahead = coordinate.value(positions + 1e-6 * direction)
        slope = coordinate.shortfall(positions - 1e-6 * direction, ahead) / 2e-6
        assert np.vdot(coordinate.gradient(positions), direction) == pytest.approx(slope, rel=1e-4)


@pytest.mark.parametrize(
    ("indices", "value", "keyword"),
    [((0, 1), 1.7, "bonds"), ((0, 1, 5), 130, "angles_deg"), ((2, 0, 1, 5), 25, "dihedrals_deg")],
)
def test_a_relaxed_point_is_the_constrained_minimum_that_ase_finds(indices, value, keyword):
    result = scan(from_smiles("CO"), indices, [value], model=xtb())
    peer = result.images[0].copy()
    assert result.converged and measured(peer, indices) == pytest.approx(value, abs=1e-4)
    peer.rattle(0.01, seed=0)
    peer.set_constraint(FixInternals(**{keyword: [[value, list(indices)]]}))
    peer.calc = xtb()
    with BFGS(peer, logfile=None) as optimiser:
        assert optimiser.run(fmax=0.005, steps=100)
    assert result.energies[0] == pytest.approx(peer.get_potential_energy(), abs=1e-3)


@pytest.mark.parametrize(
    ("indices", "value"), [((0, 1), 2.0), ((2, 0, 1), 130), ((2, 0, 1, 5), 10)]
)
def test_a_rigid_scan_moves_whole_groups_and_lies_above_the_relaxed_one(indices, value):
    start = ethane(60)
    rigid, relaxed = (scan(start, indices, [value], relax=r, model=xtb()) for r in (False, True))
    (image,) = rigid.images
    assert measured(image, indices) == pytest.approx(value) and start == ethane(60)
    for group in ([0, 2, 3, 4], [1, 5, 6, 7]):
        before, after = (atoms[group].get_all_distances() for atoms in (start, image))
        np.testing.assert_allclose(after, before, atol=1e-9)
    assert rigid.energies[0] == pytest.approx(xtb().get_potential_energy(image), abs=1e-5)
    assert rigid.energies[0] > relaxed.energies[0]


def test_a_whole_turn_of_ethane_is_threefold():
    result = scan(ethane(60), (2, 0, 1, 5), model=xtb())
    assert result.converged and np.ptp(result.values) == pytest.approx(360)
    np.testing.assert_allclose(result.energies[:-8], result.energies[8:], atol=1e-3)
    assert 0.08 < np.ptp(result.energies) < 0.15


@pytest.mark.parametrize("relax", [False, True])
def test_an_angle_may_start_and_end_straight(relax):
    result = scan(hcn(), (0, 1, 2), [180, 150, 180], relax=relax, model=xtb())
    assert result.converged and result.images[1].get_angle(0, 1, 2) == pytest.approx(150)
    assert result.energies[0] == pytest.approx(result.energies[2], abs=1e-4)


def test_a_bond_is_pulled_apart_to_its_dissociation_energy():
    methane = optimize(from_smiles("C"))
    result = scan(methane.atoms, (0, 1))
    pieces = optimize(from_smiles("[CH3]")).energy + predict(on_axis("H", 0)).energy
    assert result.bonds_broken == ((0, 1),) and result.values[-1] > 4
    assert result.dissociation_energy == pytest.approx(pieces - methane.energy, abs=1e-3)
    assert result.energies[-1] - methane.energy == pytest.approx(pieces - methane.energy, abs=0.4)


def test_a_spin_forbidden_limit_is_not_given():
    result = scan(from_smiles("C=C=O"), (0, 1), [1.3, 7.0])
    assert result.trusted.tolist() == [True, False] and "high-spin" in result.message
    assert not result.converged and np.isnan(result.dissociation_energy)


@pytest.mark.parametrize("relax", [False, True])
def test_points_outside_the_training_data_are_marked_and_the_rest_go_on(relax):
    surface = Watched(water(), lambda x: np.linalg.norm(x[0] - x[1]) < 0.8)
    result = scan(water(), (0, 1), [0.7, 0.9, 1.0], relax=relax, model=surface)
    assert result.trusted.tolist() == [False, True, True] and result.extrapolating
    assert not result.converged and "0.7 Å" in result.message and "training data" in result.message


@pytest.mark.parametrize(
    ("atoms", "arguments", "cause"),
    [
        (water(), [(0,)], "2 or 3 or 4 different"),
        (water(), [(0, 3)], "from 0 to 2"),
        (water(), [(0, 1), []], "list of 1 to"),
        (water(), [(0, 1), 1.5], "list of 1 to"),
        (water(), [(0, 1), [1, np.nan]], "not nan"),
        (water(), [(1, 0, 2), [190]], "10 to 180 degrees"),
        (on_axis("HC2H", 0, 1.06, 2.26, 3.32), [(0, 1, 2, 3)], "on a line"),
        (from_smiles("C1CC1"), [(0, 1)], "ring"),
    ],
)
def test_bad_input_is_refused(atoms, arguments, cause):
    with pytest.raises(InputError, match=cause):
        scan(atoms, *arguments, relax=False, model=xtb())
