import shutil
import sys

import pytest

from pyccreact.errors import DeviceError
from tests.cuda import emulated


@pytest.fixture(scope="session")
def build_folder(tmp_path_factory):
    if not shutil.which("cmake"):
        pytest.skip("building the emulation needs cmake")
    return tmp_path_factory.mktemp("emulation")


@pytest.fixture(scope="session")
def emulated_module(build_folder):
    return emulated.load(emulated.build(build_folder, "plain"))


@pytest.fixture
def card(emulated_module, monkeypatch):
    """Makes device="cuda" the emulation, and gives its card, which the test may change."""
    monkeypatch.setitem(sys.modules, "pyccreact._cuda", emulated_module)
    card = emulated.Card.of(emulated_module)
    before = emulated.Card.from_buffer_copy(card)
    card.n_multiprocessors = 2  # so that modest batches reach every tiling
    yield card
    for name in ("driver_version", "n_devices", "capability", "memory"):
        setattr(card, name, getattr(before, name))


@pytest.fixture(params=["emulation", "hardware"])
def where(request):
    """Runs a test on the emulation, and again on a GPU if there is one."""
    if request.param == "emulation":
        request.getfixturevalue("card")
        return request.param
    try:
        pytest.importorskip("pyccreact._cuda").require_device(0)
    except DeviceError as error:
        pytest.skip(str(error))
    return request.param
