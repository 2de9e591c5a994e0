"""The Coulson-Fischer filter, on real labels and on altered copies of one."""

from dataclasses import replace

import numpy as np
import pytest
from ase import Atoms

from dataset_builder import label
from dataset_builder.qm.filter import rejection


def cause(reason):
    return reason and reason.partition(":")[0]


@pytest.mark.parametrize(
    ("length", "expected"),
    [
        (1.2, None),
        (1.21, "near instability"),
        (1.212, "mixed symmetry"),
        (1.2155, "mixed symmetry"),
        (1.217, "near instability"),
        (1.23, None),
    ],
)
def test_a_scan_through_the_point_of_h2(hydrogen, length, expected):
    result = label(hydrogen(length))
    assert cause(result.reason) == expected
    assert result.accepted == (expected is None)
    assert np.isfinite(result.forces).all()


def test_the_restricted_composite_is_smooth_where_the_unrestricted_one_jumps(hydrogen):
    before, at = label(hydrogen(1.205)), label(hydrogen(1.2155))
    assert abs(at.forces - before.forces).max() > 3
    assert at.training is at.restricted
    np.testing.assert_allclose(at.training.forces, before.forces, atol=0.03)


def test_the_large_corrections_of_a_compressed_bond_are_sound():
    result = label(Atoms("N2", [[0, 0, 0], [0, 0, 0.8]]))
    assert abs(result.terms["ccsd_tz"].forces - result.terms["ccsd_dz"].forces).max() > 10
    assert result.accepted


@pytest.fixture(scope="module")
def sound():
    return label(Atoms("H2", [[0, 0, 0], [0, 0, 1.5]]))


def with_references(composite, **columns):
    references = {
        name: replace(reference, **{key: values[index] for key, values in columns.items()})
        for index, (name, reference) in enumerate(composite.references.items())
    }
    return replace(composite, references=references)


def test_the_papers_rejected_example_is_rejected(sound):
    assert cause(rejection(with_references(sound, s2=(0.51, 0.22, 0.13)))) == "spin spread"


def test_a_change_of_state_between_bases_is_rejected(sound):
    assert cause(rejection(with_references(sound, overlap=(1, 1, 0.3)))) == "state change"


@pytest.mark.parametrize("name", ["ccsd_tz", "mp2_qz"])
def test_a_jump_in_one_term_is_rejected(sound, name):
    jumped = replace(sound.terms[name], forces=sound.terms[name].forces + 3)
    reason = rejection(replace(sound, terms=sound.terms | {name: jumped}))
    assert reason.startswith(f"large correction: {name}")


def test_large_singles_spoil_only_a_restricted_reference(sound):
    assert sound.t1_diagnostic > 0.2
    assert sound.accepted
    reason = rejection(replace(sound.restricted, t1_diagnostic=0.06), restricted=True)
    assert cause(reason) == "large singles"
    unsound = replace(sound.restricted, accepted=False, reason=reason)
    assert replace(sound, restricted=unsound).training.energy == sound.energy
    assert replace(sound, restricted=unsound, accepted=False).training is None
