"""The searches on the shipped ensemble. Values are loose, so that it can be retrained."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms

from pyccreact import InputError, Potential, find_ts, irc, load, neb, optimize, read, vibrations
from pyccreact.search.driver import point_at, run
from pyccreact.search.molecule import checked
from tests.search.molecules import from_smiles, hcn, hnc, moved, on_axis, water

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def ends():
    return [read(EXAMPLES / name)[0] for name in ("allyl_vinyl_ether.xyz", "pentenal.xyz")]


@pytest.fixture(scope="module")
def claisen(ends):
    return find_ts(ends)


def test_the_example_runs_without_torch():
    script = "import runpy, sys; sys.modules['torch'] = None; "
    script += "runpy.run_path(sys.argv[1], {}, '__main__')"
    command = [sys.executable, "-c", script, EXAMPLES / "transition_states.py"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=EXAMPLES.parent)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("connects the reactant and the product") == 2


@pytest.mark.parametrize("smiles", ["O", "CCO", "CC(=O)NC", "[CH3]"])
def test_float32_converges_to_a_tight_threshold_far_from_the_origin(smiles):
    atoms = moved(from_smiles(smiles), shift=(1000, 0, 0))
    result = optimize(atoms, fmax=1e-3)
    assert result.converged and result.multiplicity == (2 if smiles == "[CH3]" else 1)
    assert np.abs(load().predict(result.atoms).forces).max() < 1e-3


def test_water_has_the_same_frequencies_in_any_orientation():
    atoms = optimize(water()).atoms
    frequencies = vibrations(atoms).frequencies
    np.testing.assert_allclose(vibrations(moved(atoms)).frequencies, frequencies, atol=0.1)
    np.testing.assert_allclose(frequencies, [1650, 3830, 3940], rtol=0.2)


def test_the_claisen_rearrangement(claisen):
    assert claisen.converged and claisen.connects and claisen.multiplicity == 1
    assert 0.9 < claisen.barrier < 2.0 and claisen.reaction_energy < 0
    assert (claisen.bonds_made, claisen.bonds_broken) == (((0, 5),), ((2, 3),))
    assert irc(claisen.atoms).converged


def test_the_barrier_spread_is_that_of_the_members_barriers(claisen):
    model = load()
    members = [model.members([index]) for index in range(model.n_members)]
    pairs = [member.predict([claisen.atoms, claisen.reactant.atoms]) for member in members]
    barriers = [top.energy - bottom.energy for top, bottom in pairs]
    expected = load().weights.spread_scales[0] * np.std(barriers)
    assert claisen.barrier_uncertainty == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("heavy_too", [False, True])
def test_a_shuffled_and_turned_product_gives_the_same_reaction(ends, claisen, heavy_too):
    rng = np.random.default_rng(3)
    order = rng.permutation(14) if heavy_too else np.r_[:6, 6 + rng.permutation(8)]
    result = find_ts(ends[0], moved(ends[1], (0, 0, np.pi))[order])
    assert result.connects and result.bonds_made == claisen.bonds_made
    assert result.barrier == pytest.approx(claisen.barrier, abs=0.01)


def test_the_band_and_the_dimer_agree_with_the_refined_saddle(ends, claisen):
    band = neb(claisen.path.reactant.atoms, claisen.path.product.atoms)
    dimer = find_ts(ends, method="dimer")
    assert band.converged and dimer.connects
    assert band.energies.max() == pytest.approx(claisen.energy, abs=0.02)
    assert dimer.barrier == pytest.approx(claisen.barrier, abs=0.02)


def test_our_calculator_stands_for_its_model():
    result = find_ts(hcn(), hnc(), model=load().calculator())
    assert result.connects and result.multiplicity == 1
    with pytest.raises(InputError, match="element S"):
        optimize(on_axis("SH", 0, 1.3), model=load().calculator())


@pytest.mark.parametrize("search", [neb, find_ts])
@pytest.mark.parametrize("distance", [2.5, 4.0, 30.0])
def test_methane_loses_a_hydrogen_without_a_barrier(search, distance):
    methane = from_smiles("C")
    apart = methane.copy()
    apart.set_distance(0, 1, distance, fix=0)
    result = search(methane, apart)
    assert result.barrierless and "barrierless" in result.message
    assert result.bonds_broken == ((0, 1),) and not result.bonds_made


def test_a_path_of_two_steps_reports_the_intermediate_and_both_saddles():
    result = find_ts(from_smiles("N#CCC#N"), from_smiles("[C-]#[N+]C[N+]#[C-]"))
    first, second = result.steps
    (middle,) = result.intermediates
    assert result.succeeded and not result.connects and "2 steps" in result.message
    assert first.converged and second.converged and middle.converged
    assert second.reactant.energy == pytest.approx(middle.energy, abs=0.01)
    highest = max(first.energy, second.energy)
    assert result.barrier == pytest.approx(highest - result.reactant.energy)


def test_a_singlet_channel_to_methylene_is_reported_as_out_of_reach():
    methylene = Atoms("CH2", [(0, 0, 0), (0.99, 0, 0.42), (-0.99, 0, 0.42)])
    apart = methylene + on_axis("CO", -8, -9.13)
    for result in (
        find_ts(from_smiles("C=C=O"), apart),
        neb(from_smiles("C=C=O"), apart),
        optimize(apart),
    ):
        assert not result.converged
        assert "CH2" in result.message and "high-spin" in result.message


@pytest.mark.parametrize(
    ("atoms", "allowed"),
    [
        (on_axis("O2H", 0, 1.2, 9), True),
        (on_axis("N2", 0, 9), True),
        (on_axis("O2", 0, 9), True),
        (on_axis("OH2", 0, 9, 9.74), False),
        (on_axis("NH2", 0, 9, 9.74), False),
    ],
)
def test_fragments_must_couple_to_the_spin_of_the_whole(atoms, allowed):
    molecule = checked(atoms, None)
    point = run(point_at(atoms.numbers, atoms.positions), molecule.surface)
    assert (not molecule.spin_problem(point)) == allowed


def test_a_search_stops_where_the_ensemble_disagrees_more_than_its_limit(claisen):
    def spread(atoms):
        return np.linalg.norm(load().predict(atoms).forces_std, axis=1).max()

    at_saddle = spread(claisen.atoms)
    wary = Potential(replace(load().weights, spread_limit=0.7 * at_saddle))
    result = find_ts(claisen.atoms, model=wary)
    assert result.extrapolating and not result.converged and "training data" in result.message
    assert np.isnan(result.barrier)


@pytest.mark.parametrize(("product", "mass"), [("C=CO[2H]", 2), ("[2H]C=CO", 1)])
def test_the_products_isotopes_say_which_hydrogen_moves(product, mass):
    result = find_ts(read(f"[2H]CC=O>>{product}"))
    (bond,) = result.bonds_made
    assert result.connects and round(result.atoms.get_masses()[list(bond)].min()) == mass


def test_ends_with_different_isotopes_are_refused():
    heavy = hnc()
    heavy.set_masses([2.014, 12.011, 14.007])
    with pytest.raises(InputError, match="different isotopes"):
        find_ts(hcn(), heavy)


def test_a_declared_charge_is_refused_at_either_end():
    charged = hnc()
    charged.info["charge"] = 1
    with pytest.raises(InputError, match=r"the product.*charge"):
        find_ts(hcn(), charged)
