from collections import Counter
from itertools import product

import pytest
from ase import Atoms
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_builder.release.splits import split_of

SKELETONS = [
    [6] * c + [7] * n + [8] * o for c, n, o in product(range(5), repeat=3) if 2 <= c + n + o <= 4
]


@pytest.mark.parametrize(
    ("split", "formulas"),
    [
        ("train", "H C N O H2 CH4 CH5 NH3 H3O O2 N2 CO CN HCN HNO CO2 C2H2 C2H4 C2H6 CH2O N2H2"),
        ("validation", "CH4O CH2N C2H2O C3H6"),
        ("test", "H3NO C2H3 CHNO C2H5N"),
    ],
)
def test_published_sides_never_move(split, formulas):
    assert {split_of(Atoms(formula).numbers) for formula in formulas.split()} == {split}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([1, 6, 7, 8]), min_size=1, max_size=16), st.randoms())
def test_only_the_formula_counts(numbers, random):
    assert split_of(numbers) == split_of(random.sample(numbers, len(numbers)))


def test_every_skeleton_keeps_four_of_five_hydrogen_counts():
    for skeleton, first in product(SKELETONS, range(8)):
        sides = [split_of(skeleton + [1] * count) for count in range(first, first + 5)]
        assert sides.count("train") >= 4


@pytest.mark.parametrize("unpaired", [0, 1])
def test_closed_and_open_shells_are_both_held_out(unpaired):
    molecules = (s + [1] * n for s in SKELETONS for n in range(2 * s.count(6) + s.count(7) + 4))
    sides = Counter(split_of(each) for each in molecules if sum(each) % 2 == unpaired)
    for split in ("validation", "test"):
        assert 0.05 < sides[split] / sides.total() < 0.15
