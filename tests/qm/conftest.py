import pytest
from ase import Atoms
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def water():
    return Atoms("OH2", positions=[[0.03, 0.0, 0.12], [0.0, 0.79, -0.5], [0.1, -0.74, -0.45]])


@pytest.fixture
def hydrogen():
    """H2 of a given length. Its reference breaks spin symmetry past 1.21 Å."""
    return lambda length: Atoms("H2", positions=[[0, 0, 0], [0, 0, length]])
