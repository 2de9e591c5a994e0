import numpy as np
import pytest
from ase import Atoms
from ase.constraints import FixAtoms
from scipy.integrate import solve_ivp

from pyccreact import InputError, find_ts, irc, read, vibrations
from pyccreact.structures import write
from pyccreact.structures.bonds import bond_graph, distances
from tests.search.molecules import (
    Watched,
    ammonia,
    ethane,
    from_smiles,
    hcn,
    hcn_guess,
    hnc,
    moved,
    on_axis,
    xtb,
)


@pytest.fixture(scope="module")
def saddle():
    return find_ts(hcn(), hnc(), model=xtb())


def test_two_ends_give_a_verified_saddle(saddle):
    assert saddle.converged and saddle.connects and saddle.succeeded
    assert np.abs(xtb().get_forces(saddle.atoms)).max() < 0.005
    assert vibrations(saddle.atoms, model=xtb()).n_imaginary == 1
    assert saddle.barrier == pytest.approx(saddle.energy - saddle.reactant.energy)
    assert saddle.barrier - saddle.reverse_barrier == pytest.approx(saddle.reaction_energy)
    assert (saddle.bonds_made, saddle.bonds_broken) == (((0, 2),), ((0, 1),))


def test_the_path_runs_from_the_given_reactant(saddle):
    back = find_ts(hnc(), hcn(), model=xtb())
    assert back.barrier == pytest.approx(saddle.reverse_barrier, abs=1e-3)
    assert back.path.energies[0] == pytest.approx(back.reactant.energy, abs=1e-3)


@pytest.mark.parametrize("method", ["hessian", "dimer"])
@pytest.mark.parametrize("start", [(hcn_guess(),), (hcn(), moved(hnc(), (0, np.pi, 0)))])
def test_every_method_and_start_finds_the_same_saddle(saddle, method, start):
    result = find_ts(*start, model=xtb(), method=method)
    assert result.converged and result.connects is (True if len(start) == 2 else None)
    assert result.barrier == pytest.approx(saddle.barrier, abs=1e-3)
    assert result.imaginary_frequency == pytest.approx(saddle.imaginary_frequency, rel=0.01)


def test_both_ends_as_two_frames_of_one_file(saddle, tmp_path):
    write(tmp_path / "ends.xyz", [hcn(), hnc()])
    ends = read(tmp_path / "ends.xyz")
    before = [atoms.copy() for atoms in ends]
    assert find_ts(ends, model=xtb()).barrier == pytest.approx(saddle.barrier, abs=1e-3)
    assert ends == before


def test_a_shuffled_product_is_mapped_by_fewest_bond_changes():
    reactant, product = from_smiles("C=O"), Atoms("COH2")
    product.positions = [(0, 0, 0), (1.31, 0, 0), (-0.25, 1.09, 0), (1.62, -0.92, 0)]
    results = [
        find_ts(reactant, product[order], model=xtb())
        for order in ([0, 1, 2, 3], [0, 1, 3, 2], [3, 1, 2, 0])
    ]
    for result in results:
        assert result.connects and len(result.bonds_made) == len(result.bonds_broken) == 1
        assert result.barrier == pytest.approx(results[0].barrier, abs=1e-3)
    mapped = product[[3, 1, 2, 0]][results[2].mapping]
    end = results[2].path.images[-1]
    assert (
        bond_graph(mapped.numbers, mapped.positions) == bond_graph(end.numbers, end.positions)
    ).all()


def test_a_guess_that_slides_to_a_methyl_rotation_says_so():
    result = find_ts(ethane(15), model=xtb())
    assert result.converged and not result.connects
    assert not result.bonds_made and not result.bonds_broken
    assert "CH3-CH3" in result.message and "no bond is made or broken" in result.message


def test_a_guess_for_another_reaction_is_flagged_as_a_mismatch():
    products = from_smiles("C=C") + on_axis("H2", 5, 5.75)
    result = find_ts(ethane(60), products, guess=ethane(15), model=xtb())
    assert result.converged and result.connects is False and not result.succeeded
    assert np.isnan(result.barrier)
    assert "two forms of CH3-CH3" in result.message and "does not connect" in result.message


@pytest.mark.parametrize("method", ["hessian", "dimer"])
@pytest.mark.parametrize("length", [1.1, 6.0])
def test_nitrogen_has_no_saddle(method, length):
    result = find_ts(on_axis("N2", 0, length), model=xtb(), method=method)
    assert not result.converged and not result.succeeded and "no saddle" in result.message


def test_a_flat_region_is_not_convergence():
    result = find_ts(on_axis("H2N2", 0, 0.777, 12, 13.1), model=xtb(), fmax=0.5)
    assert not result.converged and "no saddle" in result.message


def test_too_few_steps_leave_the_reason_and_the_last_path():
    result = find_ts(hcn(), hnc(), model=xtb(), max_steps=1)
    assert not result.converged and not result.connects and "limit of 1 steps" in result.message
    assert len(result.path.images) > 2 and np.isnan(result.barrier)


def test_an_inversion_is_found_although_no_bond_changes():
    result = find_ts(ammonia(0.38), ammonia(-0.38), model=xtb())
    assert result.connects and abs(np.linalg.det(np.diff(result.atoms.positions, axis=0))) < 0.01


def test_a_path_through_a_straight_angle_completes():
    def imine(side):
        positions = [(0, 0, 0), (0, 0, 1.27), (0.94, 0, -0.57), (-0.94, 0, -0.57), (side, 0, 1.64)]
        return Atoms("CNH3", positions)

    result = find_ts(imine(0.95), imine(-0.95), model=xtb())
    assert result.connects and result.atoms.get_angle(0, 1, 4) == pytest.approx(180, abs=1)


@pytest.mark.parametrize("gap", [3.5, 40.0])
def test_a_reactant_of_two_fragments_completes(gap):
    fragments = on_axis("CO", 0, 1.13) + moved(on_axis("H2", 0, 0.75), shift=(gap, 0, 0))
    result = find_ts(fragments, from_smiles("C=O"), model=xtb())
    assert result.succeeded and result.converged and 1 < result.barrier < 5


def test_a_saddle_outside_the_training_data_is_never_converged(saddle):
    def near_saddle(positions):
        return (
            abs(np.linalg.norm(positions[0] - positions[2]) - saddle.atoms.get_distance(0, 2))
            < 0.05
        )

    result = find_ts(hcn(), hnc(), model=Watched(hcn(), near_saddle), max_steps=20)
    assert not result.converged and not result.connects and result.extrapolating
    assert "training data" in result.message and np.isnan(result.barrier)


def test_an_end_outside_the_training_data_stops_the_search():
    surface = Watched(hcn(), lambda x: np.linalg.norm(x[0] - x[1]) > 2)
    result = find_ts(hcn(), hnc(), model=surface)
    assert not result.succeeded and result.extrapolating and "product" in result.message


def test_constraints_and_unknown_methods_are_refused():
    pinned = hnc()
    pinned.set_constraint(FixAtoms([1]))
    with pytest.raises(InputError, match="the product has fixed atoms"):
        find_ts(hcn(), pinned, model=xtb())
    with pytest.raises(InputError, match="method"):
        find_ts(hcn_guess(), model=xtb(), method="newton")


def test_the_irc_leaves_a_tight_saddle_both_ways():
    tight = find_ts(hcn_guess(), model=xtb(), fmax=1e-4)
    path = irc(tight.atoms, model=xtb())
    top = path.saddle_index
    assert path.converged and (path.bonds_made, path.bonds_broken) == (((0, 2),), ((0, 1),))
    assert (np.diff(path.energies[: top + 1]) > 0).all() and (
        np.diff(path.energies[top:]) < 0
    ).all()


def test_the_irc_lies_on_a_finely_integrated_descent(saddle):
    def flow(_, coordinates):
        atoms = Atoms("HCN", coordinates.reshape(3, 3))
        return (calculator.get_forces(atoms) / atoms.get_masses()[:, None]).ravel()

    calculator, path = xtb(), irc(saddle.atoms, model=xtb())
    start = (saddle.atoms.positions + 0.01 * saddle.mode).ravel()
    exact = solve_ivp(flow, (0, 3), start, method="LSODA", rtol=1e-5, dense_output=True)
    curve = distances(exact.sol(np.linspace(0, 3, 2000)).T.reshape(-1, 3, 3))
    sides = path.images[: path.saddle_index], path.images[path.saddle_index + 1 :]
    errors = [
        [np.abs(curve - image.get_all_distances()).max(axis=(1, 2)).min() for image in side]
        for side in sides
    ]
    assert min(max(side) for side in errors) < 0.02


def test_the_irc_refuses_what_is_not_a_saddle(saddle):
    slope = Atoms("HCN", [(0.9, 0, -0.5), (0, 0, 0), (0, 0, 1.16)])
    for atoms in (saddle.reactant.atoms, slope, on_axis("N2", 0, 1.1)):
        with pytest.raises(InputError, match="must start at a saddle"):
            irc(atoms, model=xtb())
