import pytest

from pyccreact import _cpu
from pyccreact.potential import Potential
from tests.potential.samples import ensemble


@pytest.fixture(params=_cpu.instruction_sets())
def instruction_set(request, monkeypatch):
    """Each Potential that the test makes uses these kernels."""
    monkeypatch.setenv("PYCCREACT_INSTRUCTION_SET", request.param)
    return request.param


@pytest.fixture(params=["float32", "float64"])
def dtype(request):
    return request.param


@pytest.fixture(params=["hip-hop", "hip-nn-ts"])
def kind(request):
    return request.param


@pytest.fixture
def variant(instruction_set, dtype, kind):
    """Every variant of the CPU engine in turn."""
    model = Potential(ensemble(kind), dtype=dtype, threads=1)
    assert model.instruction_set == instruction_set
    return model


@pytest.fixture
def model():
    return Potential(ensemble(), threads=1)
