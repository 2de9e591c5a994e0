"""The physical invariants, over every variant of the CPU engine."""

import pytest

from tests.potential.physics import PhysicalInvariants, Surface


class TestEngine(PhysicalInvariants):
    @pytest.fixture
    def surface(self, variant):
        return Surface.of(variant)
