"""One suite of invariants, over the torch model and every variant of the CPU engine."""

import pytest
import torch
from pyccreact.training.network import Network

from tests.potential.physics import PhysicalInvariants, Surface
from tests.potential.samples import ensemble


class TestEngine(PhysicalInvariants):
    @pytest.fixture
    def surface(self, variant):
        return Surface.of(variant)


class TestTorch(PhysicalInvariants):
    @pytest.fixture
    def surface(self, kind):
        network = Network.from_weights(ensemble(kind), 0, dtype=torch.float64)
        return Surface(ensemble(kind), network.predict, "float64", bitwise=False)
