"""What `predict` accepts, refuses and flags."""

from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from numpy.testing import assert_allclose, assert_array_equal

import pyccreact
from pyccreact import _cpu
from pyccreact.errors import InputError, StructureError
from pyccreact.potential import ExtrapolationWarning, Potential
from pyccreact.potential.model import MAX_MOLECULES
from tests.potential.samples import acetamide, cloud, ensemble, packed


def diatomic(formula, distance):
    return Atoms(formula, [(0, 0, 0), (0, 0, distance)])


REFUSED = {
    "element F": molecule("CH3Cl")[:1] + Atoms("F", [(0, 0, 1.4)]),
    "atomic number 0": Atoms([0]),
    "charge": molecule("OH", info={"charge": -1}),
    "charges?": molecule("OH", charges=[-1, 0]),
    "multiplicity": molecule("C2H4", info={"multiplicity": 3}),
    "multiplicity|singlet": Atoms(diatomic("O2", 1.2), info={"multiplicity": 1}),
    "periodic": molecule("H2O", cell=[9, 9, 9], pbc=True),
    "empty": Atoms(),
    "overlap": diatomic("H2", 0),
    "NaN": diatomic("H2", np.nan),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_every_route_refuses_and_names_the_cause(model, cause):
    for route in model.predict, model.hessian, model.calculator().get_forces:
        with pytest.raises(StructureError, match=cause):
            route(REFUSED[cause])
    with pytest.raises(StructureError, match=f"molecule at index 9.*({cause})"):
        model.predict([molecule("H2O")] * 9 + [REFUSED[cause]])


@pytest.mark.parametrize("wrong", ["water.xyz", None, 3, [], ["H2O"], np.zeros((3, 3))])
def test_other_arguments_are_refused(model, wrong):
    with pytest.raises(StructureError):
        model.predict(wrong)


def test_multiplicity_is_reported_and_a_cell_without_pbc_is_ignored(model):
    molecules = [molecule(name) for name in ("H2O", "CH3", "O2")]
    assert [p.multiplicity for p in model.predict(molecules)] == [1, 2, 3]
    boxed = pyccreact.predict(molecule("H2O", cell=[2, 2, 2]), model=model)
    assert boxed.energy == model.predict(molecules[0]).energy


def test_a_list_or_an_iterator_gives_what_single_calls_give(model):
    molecules = [cloud(size, size) for size in range(1, 15)]
    for batched, atoms in zip(model.predict(iter(molecules)), molecules, strict=True):
        single = model.predict(atoms)
        for field in "energy", "forces", "energy_std", "forces_std", "multiplicity", "warning":
            assert_array_equal(getattr(batched, field), getattr(single, field))


def test_the_spread_is_that_of_the_members(model):
    whole = model.predict(acetamide())
    members = [model.members([index]).predict(acetamide()) for index in range(model.n_members)]
    assert whole.energy_std == pytest.approx(np.std([p.energy for p in members]))
    assert_allclose(whole.forces_std, np.std([p.forces for p in members], axis=0), atol=1e-12)
    assert whole.energy_std > 0 == members[0].energy_std
    assert model.members([1]) is model.members([1])


@pytest.mark.parametrize("indices", [[], [3], [-1], [0, 0], [0.5]])
def test_bad_member_indices(model, indices):
    with pytest.raises(InputError, match="from 0 to 2"):
        model.members(indices)


def test_evaluate_keeps_the_shape_of_the_positions(model):
    atoms = acetamide()
    result = model.evaluate(atoms.numbers, np.stack([1.1 * atoms.positions, atoms.positions]))
    assert result.forces_std.shape == (2, 9, 3)
    assert result.member_energies.shape == (2, 3)
    assert_array_equal(result.forces[1], model.predict(atoms).forces)
    assert model.evaluate(atoms.numbers, np.empty((0, 9, 3))).forces.shape == (0, 9, 3)
    with pytest.raises(StructureError, match="shape"):
        model.evaluate(atoms.numbers, atoms.positions)


@pytest.mark.parametrize(
    ("numbers", "positions", "offsets", "cause"),
    [
        ([1, 9], np.eye(2, 3), [0, 2], "index 1 .* atomic number 9"),
        ([1, 1], np.full((2, 3), np.inf), [0, 2], "not finite"),
        ([1, 1], np.eye(3), [0, 2], "three coordinates"),
        ([1, 1], np.eye(2, 3), [0, 3], "offsets"),
        ([1, 1], np.eye(2, 3), [0, 5, 2], "offsets"),
        ([1, 1], np.eye(2, 3), [], "offsets"),
        ([1, 1], np.eye(2, 3), [0, 0, 2], "has 0 atoms"),
    ],
)
def test_the_fast_path_refuses_what_it_cannot_compute(model, numbers, positions, offsets, cause):
    with pytest.raises(StructureError, match=cause):
        model.evaluate_packed(numbers, positions, offsets)


def test_short_bonds_pass_but_crushed_ones_are_flagged(model):
    short = [diatomic("H2", 0.63), diatomic("N2", 0.9), diatomic("CO", 0.9)]
    assert [(p.extrapolating, p.warning) for p in model.predict(short)] == [(False, None)] * 3
    crushed = Atoms("H", [(0, 3, 0)]) + diatomic("CO", 0.6)
    flagged = model.predict([*short, crushed])[-1]
    assert flagged.extrapolating
    assert "index 1 (C) is much closer to another atom" in flagged.warning
    assert model.evaluate_packed(*packed(diatomic("H2", 0))).extrapolating.all()
    with pytest.warns(ExtrapolationWarning, match="much closer"):
        model.hessian(crushed)


def test_a_spread_past_the_limit_is_flagged(model):
    spreads = np.linalg.norm(model.predict(acetamide()).forces_std, axis=1)
    under, over = (
        Potential(replace(ensemble(), spread_limit=factor * spreads.max())).predict(acetamide())
        for factor in (1.01, 0.99)
    )
    assert (under.extrapolating, over.extrapolating) == (False, True)
    assert f"index {spreads.argmax()} " in over.warning


def test_sizes_past_the_limits_are_refused(model):
    with pytest.raises(StructureError, match="limits are 1 and 50000"):
        model.predict(cloud(_cpu.MAX_ATOMS + 1))
    with pytest.raises(StructureError, match="limit of 1000"):
        model.hessian(cloud(_cpu.MAX_HESSIAN_ATOMS + 1))
    with pytest.raises(StructureError, match=f"{MAX_MOLECULES:,} molecules"):
        model.predict(repeat(Atoms("H")))
    dense = cloud(3000)
    dense.positions *= 0.12
    with pytest.raises(StructureError, match="pairs of atoms"):
        model.predict(dense)
