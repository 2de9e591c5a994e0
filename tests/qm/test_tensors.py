"""The differentiation tape and the packed ladder against plain einsum."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_builder.qm.ladder import Ladder
from dataset_builder.qm.products import add_product
from dataset_builder.qm.tape import Tensor, backward, contract


@st.composite
def contractions(draw):
    rows, summed, columns = (name[: draw(st.integers(0, 2))] for name in ("ab", "cd", "ef"))
    groups = (rows + summed, summed + columns, rows + columns)
    left, right, out = ("".join(draw(st.permutations(group))) for group in groups)
    return left, right, out, {index: draw(st.integers(0, 3)) for index in "abcdef"}


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(contractions())
def test_contractions_and_their_adjoints_match_einsum(case):
    left, right, out, sizes = case
    random = np.random.default_rng(0)
    a, b, seed = (random.standard_normal([sizes[i] for i in side]) for side in (left, right, out))
    first, second = Tensor(a), Tensor(b)
    result = contract(f"{left},{right}->{out}", first, second)
    to_first, to_second = backward([(result, seed)], [first, second])

    np.testing.assert_allclose(result.value, np.einsum(f"{left},{right}->{out}", a, b))
    np.testing.assert_allclose(to_first, np.einsum(f"{out},{right}->{left}", seed, b))
    np.testing.assert_allclose(to_second, np.einsum(f"{out},{left}->{right}", seed, a))


@pytest.mark.parametrize("memory", [0, 3000, 1e9], ids=["rebuilt", "partly held", "held"])
def test_ladder_and_its_adjoints_match_einsum(memory):
    random = np.random.default_rng(0)
    b = random.standard_normal((11, 7, 7))
    b += b.transpose(0, 2, 1)
    t, seed = random.standard_normal((2, 7, 3, 7))
    for array in (t, seed):
        array[:, 0] += array[:, 0].T.copy()
        array[:, 2] -= array[:, 2].T.copy()
    factor, pairs = Tensor(b), Tensor(t)
    result = Ladder(factor, memory=memory)(pairs, (slice(2), slice(1, 3)))
    to_factor, to_pairs = backward([(result, seed)], [factor, pairs])

    expected = np.einsum("pxq,Qqs,rxs->Qpr", seed, b, t) + np.einsum("pxq,Qpr,rxs->Qqs", seed, b, t)
    np.testing.assert_allclose(result.value, np.einsum("Qpr,Qqs,rxs->pxq", b, b, t), atol=1e-10)
    np.testing.assert_allclose(to_pairs, np.einsum("Qpr,Qqs,pxq->rxs", b, b, seed), atol=1e-10)
    np.testing.assert_allclose(to_factor, (expected + expected.transpose(0, 2, 1)) / 2, atol=1e-10)


def test_a_product_refuses_a_result_that_blas_would_copy():
    with pytest.raises(ValueError, match="C-ordered"):
        add_product(np.zeros((3, 2)).T, np.ones((2, 4)), np.ones((4, 3)))
