from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from dataset_builder.campaign.recipe import Selection
from dataset_builder.campaign.selection import Candidate, Known, select
from dataset_builder.campaign.similarity import NEAR_DUPLICATE, fingerprint, unlikeness
from dataset_builder.sampling.seeds import from_smiles
from tests.campaign.samples import pair, structure


def candidate(*group, energy=1.0, force=1.0, seconds=1.0):
    return Candidate(group=group, energy_spread=energy, force_spread=force, seconds=seconds)


def chosen(offer, count, *, known=(), seconds=np.inf, **how):
    stored = Known(lambda formula: [each for each in known if each.formula == formula])
    return select([offer], [count], stored, Selection(**how), seconds=seconds)


def lengths(structures):
    return [each.positions[1, 2] for each in structures]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**32))
def test_a_fingerprint_ignores_placement_and_order_but_not_a_bond(seed):
    rng, (numbers, positions) = np.random.default_rng(seed), from_smiles("NC=O")
    order = rng.permutation(len(numbers))
    moved = Rotation.random(rng=rng).apply(positions) + rng.normal(size=3)
    own = fingerprint(numbers, positions)
    assert unlikeness(own, fingerprint(numbers[order], moved[order])) < 1e-9
    moved[2] += 0.05 * (moved[2] - moved[1])
    assert unlikeness(own, fingerprint(numbers, moved)) > NEAR_DUPLICATE


@pytest.mark.parametrize(("spread", "expected"), [("energy", 0.6), ("forces", 1.0)])
def test_the_largest_spread_of_the_chosen_kind_wins(spread, expected):
    offer = [candidate(pair(0.6), energy=2), candidate(pair(0.8)), candidate(pair(1.0), force=2)]
    assert lengths(chosen(offer, 1, spread=spread)) == [expected]


def test_a_threshold_leaves_the_quota_unfilled():
    offer = [candidate(pair(0.6), energy=0.01), candidate(pair(1.0), energy=0.03)]
    assert lengths(chosen(offer, 2, threshold=0.02)) == [1.0]


def test_cost_counts_against_a_candidate_unless_told_not_to():
    offer = [candidate(pair(0.6), energy=2, seconds=10), candidate(pair(1.0))]
    assert lengths(chosen(offer, 1)) == [1.0]
    assert lengths(chosen(offer, 1, cost_exponent=0)) == [0.6]
    assert lengths(chosen(offer, 2, cost_exponent=0, seconds=5)) == [1.0]


def test_a_choice_lowers_the_worth_of_its_neighbours():
    offer = [
        candidate(pair(0.7), energy=1.2),
        candidate(pair(0.74), energy=1.1),
        candidate(pair(2)),
    ]
    assert lengths(chosen(offer, 2)) == [0.7, 2.0]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.floats(0.5, 3), max_size=40), st.integers(1, 40))
def test_no_near_duplicate_is_ever_chosen(offered, count):
    known = [pair(0.74)]
    result = chosen([candidate(pair(x), energy=np.nan) for x in offered], count, known=known)
    assert len(result) <= count
    prints = [fingerprint(each.numbers, each.positions) for each in known + result]
    assert all(unlikeness(a, b) >= NEAR_DUPLICATE for a, b in combinations(prints, 2))


def test_a_saddle_shares_the_ends_that_are_there_already():
    known, again = pair(0.741, role="minimum"), pair(0.77, role="minimum")
    atom = structure([1], [[0, 0, 0]], role="minimum")
    saddle = structure([1, 1, 1], np.outer([-0.93, 0, 0.93], [0, 0, 1]), role="saddle")
    saddle = replace(saddle, reactants=(again.key, atom.key), products=(atom.key, again.key))
    first, last = chosen([candidate(again, atom, atom, again, saddle)], 5, known=[known])
    assert first is atom
    assert (last.reactants, last.products) == ((known.key, atom.key), (atom.key, known.key))


def test_a_minimum_is_not_crowded_out_by_its_near_duplicate():
    minimum = pair(0.741, role="minimum")
    offers = [[candidate(pair(0.742), energy=9)], [candidate(minimum)]]
    [only] = select(offers, [1, 1], Known(lambda formula: []), Selection())
    assert only.key == minimum.key
