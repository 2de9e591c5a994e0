"""`label` as its users meet it: odd structures, failures, budgets and resumption."""

import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule as g2
from ase.constraints import FixAtoms
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from dataset_builder import LabelError, MemoryBudgetError, Numerics, estimate_memory, label
from dataset_builder.qm import calculation
from pyccreact.errors import FileFormatError, InputError, StructureError


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, dataset_builder.cli; assert not {'pyscf', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_one_electron_has_no_correlation():
    result = label(Atoms("H"))
    assert result.accepted
    assert result.energy == pytest.approx(result.references["qz"].energy, abs=1e-6)
    assert result.energy == pytest.approx(-13.6042, abs=2e-4)
    assert result.references["qz"].s2 == pytest.approx(0.75)
    np.testing.assert_allclose(result.forces, 0, atol=1e-12)


@pytest.mark.parametrize(
    ("symbol", "multiplicity", "hartree"), [("C", 3, -37.787), ("N", 4, -54.525), ("O", 3, -74.994)]
)
def test_lone_atoms_are_in_their_high_spin_ground_states(symbol, multiplicity, hartree):
    result = label(Atoms(symbol))
    assert result.accepted, result.reason
    assert result.multiplicity == multiplicity
    assert result.references["qz"].s2 == pytest.approx((multiplicity**2 - 1) / 4, abs=0.02)
    assert result.energy / 27.211386 == pytest.approx(hartree, abs=0.004)  # CCSD(T)/cc-pVQZ
    np.testing.assert_allclose(result.forces, 0, atol=1e-9)


def test_a_broken_bond_ends_in_two_atoms(hydrogen):
    result = label(hydrogen(12.0))
    assert result.accepted, result.reason
    assert result.restricted is None
    assert result.energy == pytest.approx(2 * label(Atoms("H")).energy, abs=1e-4)


@settings(derandomize=True, deadline=None, max_examples=4, database=None)
@given(st.integers(0, 2**16))
def test_rotation_translation_and_order_change_nothing(seed):
    random = np.random.default_rng(seed)
    positions = np.array([[0, 0, 0], [0, 0, 0.9], [0, 0.5, 1.9]]) + random.normal(0, 0.05, (3, 3))
    turn, order = Rotation.random(None, random), random.permutation(3)
    before = label(Atoms("H3", positions))
    after = label(Atoms("H3", turn.apply(positions)[order] + 1000))
    assert after.energy == pytest.approx(before.energy, abs=2e-5)
    np.testing.assert_allclose(after.forces, turn.apply(before.forces)[order], atol=5e-4)


def test_constraints_do_not_mask_forces_and_the_input_is_untouched(hydrogen):
    atoms = hydrogen(0.9)
    atoms.set_constraint(FixAtoms([0]))
    assert label(atoms).forces[0, 2] > 1
    assert atoms == hydrogen(0.9)
    assert atoms.calc is None


def test_two_electron_restricted_and_unrestricted_ccsd_are_both_exact(hydrogen):
    result = label(hydrogen(1.5))
    assert result.training is result.restricted
    assert result.references["dz"].s2 > 0.5
    assert result.restricted.references["dz"].s2 == 0
    # They are fitted differently, since the references' own energies come from another basis.
    assert result.restricted.terms["ccsd_tz"].energy == pytest.approx(
        result.terms["ccsd_tz"].energy, abs=2e-3
    )


def test_a_label_records_how_it_was_made(hydrogen):
    result = label(hydrogen(0.74))
    assert (result.level, result.multiplicity) == ("uccsdt", 1)
    assert result.training is result
    assert {"pyscf", "pyccreact"} <= result.versions.keys()
    assert result.settings["dtype"] == "float32"
    assert {"dz/triples", "tz/amplitudes", "qz/gradients"} <= result.timings.keys()
    assert 0.003 < result.t1_diagnostic < 0.01


def test_what_does_not_converge_is_retried(water):
    result = label(water, numerics=Numerics(amplitude_steps=4))
    assert "did not converge in 4 steps" in result.retries[0]
    np.testing.assert_allclose(result.forces, label(water).forces, atol=1e-3)


@pytest.mark.parametrize(
    ("numerics", "reason"),
    [
        (Numerics(amplitude_steps=1), "cc-pvdz: the CCSD amplitudes did not converge"),
        (Numerics(diis_steps=1, newton_steps=0), "cc-pvdz: Hartree-Fock did not converge"),
    ],
)
def test_what_never_converges_gives_a_reason_and_no_number(water, numerics, reason):
    with pytest.raises(LabelError, match=reason):
        label(water, numerics=numerics)


def test_a_failed_restricted_composite_leaves_the_label(hydrogen, monkeypatch):
    def fail(*_):
        raise LabelError("no minimum")

    monkeypatch.setattr(calculation, "restricted_solution", fail)
    result = label(hydrogen(1.5))
    assert (result.restricted, result.restricted_failure) == (None, "cc-pvdz: no minimum")
    assert result.training is result


def test_a_job_beyond_its_budget_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.delattr(calculation.Calculation, "__init__")
    with pytest.raises(
        MemoryBudgetError, match=rf"C6H6 needs about {estimate_memory(g2('C6H6')):.2f}"
    ):
        label(g2("C6H6"), memory_gb=2)
    with pytest.raises(MemoryBudgetError, match="C60"):
        label(g2("C60"))


def test_the_budget_admits_methanol_in_2_gb_and_16_atoms_in_16():
    assert estimate_memory(g2("CH3OH")) < 2
    assert estimate_memory(Atoms("C4NH11", np.indices((4, 4, 1)).reshape(3, -1).T * 1.5)) < 16


def test_the_least_budget_holds_and_changes_no_result():
    atoms = g2("NH2")
    budget = estimate_memory(atoms)
    tracemalloc.start()
    tight = label(atoms, memory_gb=budget)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / 1e9 < budget - estimate_memory(Atoms("H")) + 0.005
    np.testing.assert_allclose(tight.forces, label(atoms).forces, atol=1e-5)


def test_an_interrupted_label_resumes_from_its_finished_terms(hydrogen, tmp_path, monkeypatch):
    run, started = calculation.Calculation.run, []

    def interrupted_once(self, earlier):
        started.append(len(earlier))
        if started == [0, 1, 2]:
            raise KeyboardInterrupt
        return run(self, earlier)

    expected = label(hydrogen(1.5))
    monkeypatch.setattr(calculation.Calculation, "run", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        label(hydrogen(1.5), checkpoints=tmp_path)
    resumed = label(hydrogen(1.5), checkpoints=tmp_path)
    assert started == [0, 1, 2, 2]
    for ours, theirs in [(resumed, expected), (resumed.restricted, expected.restricted)]:
        assert ours.energy == pytest.approx(theirs.energy, abs=1e-7)
        np.testing.assert_allclose(ours.forces, theirs.forces, atol=1e-6)


def test_checkpoints_belong_to_one_structure_and_one_set_of_tolerances(hydrogen, tmp_path):
    first = label(hydrogen(0.7), checkpoints=tmp_path)
    assert label(hydrogen(0.7001), checkpoints=tmp_path).energy != first.energy
    label(hydrogen(0.7), checkpoints=tmp_path, numerics=replace(Numerics(), dtype="float64"))
    assert len(list(tmp_path.iterdir())) == 9


def test_a_damaged_checkpoint_is_recomputed_and_a_newer_one_refused(hydrogen, tmp_path):
    expected = label(hydrogen(0.7), checkpoints=tmp_path)
    (path,) = tmp_path.glob("*-tz.json")
    path.write_text(path.read_text()[:200])
    assert label(hydrogen(0.7), checkpoints=tmp_path).energy == pytest.approx(expected.energy)
    path.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(FileFormatError, match="format version 99"):
        label(hydrogen(0.7), checkpoints=tmp_path)


@pytest.mark.parametrize(
    "atoms",
    [
        Atoms(),
        Atoms("HF", [[0, 0, 0], [0, 0, 1]]),
        Atoms("H2", [[0, 0, 0], [0, 0, 0]]),
        Atoms("H2", [[0, 0, 0], [0, 0, np.nan]]),
        Atoms("H", cell=[5, 5, 5], pbc=True),
        Atoms("OH", [[0, 0, 0], [0, 0, 1]], info={"charge": -1}),
    ],
)
def test_structures_outside_the_dataset_are_refused(atoms):
    with pytest.raises(StructureError):
        label(atoms)


@pytest.mark.parametrize(
    "option",
    [{"level": "ccsdtq"}, {"memory_gb": 0}, {"memory_gb": np.nan}, {"threads": 0}],
    ids=str,
)
def test_bad_options_are_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        label(Atoms("H"), **option)


@pytest.mark.parametrize("option", [{"dtype": "float16"}, {"amplitude_tolerance": np.nan}], ids=str)
def test_bad_numerics_are_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        Numerics(**option)
