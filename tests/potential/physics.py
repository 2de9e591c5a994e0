"""The physical invariants that every implementation of the network must keep.

To run them on a backend, subclass `PhysicalInvariants` and give it a fixture `surface`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from ase import Atoms
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_array_less
from scipy.spatial.transform import Rotation

from pyccreact.potential.config import ELEMENTS
from pyccreact.potential.weights import Weights
from tests.potential.samples import SEEDED, SEEDS, acetamide, assert_close, cloud, packed


@dataclass(frozen=True)
class Surface:
    weights: Weights
    evaluate: Callable  # (numbers, positions, offsets) -> energies (B,), forces (A, 3)
    dtype: str
    bitwise: bool = True  # a molecule's result is the same to the last bit in any batch

    @classmethod
    def of(cls, model):
        """The surface of a Potential."""

        def evaluate(*batch):
            result = model.evaluate_packed(*batch)
            return result.energies, result.forces

        return cls(model.weights, evaluate, model.dtype)

    @property
    def rounding(self):
        return 1e-4 if self.dtype == "float32" else 1e-10

    def __call__(self, *molecules):
        """Energies less those of the lone atoms, and forces."""
        numbers, positions, offsets = packed(*molecules)
        energies, forces = self.evaluate(numbers, positions, offsets)
        lone = np.array(self.weights.atomic_energies)[np.searchsorted(ELEMENTS, numbers)]
        return energies - np.add.reduceat(lone, offsets[:-1]), forces


def moved(atoms, displacement):
    return Atoms(atoms.numbers, atoms.positions + displacement)


def dimers(distance):
    """All ten pairs of elements."""
    pairs = combinations_with_replacement(ELEMENTS, 2)
    return [Atoms(pair, [(0, 0, 0), (0, 0, distance)]) for pair in pairs]


class PhysicalInvariants:
    def test_rotation_reflection_and_permutation(self, surface):
        @SEEDED
        @given(st.integers(2, 12), SEEDS, st.sampled_from([1, -1]))
        def check(n_atoms, seed, handedness):
            atoms, rng = cloud(n_atoms, seed), np.random.default_rng(seed)
            turn = handedness * Rotation.from_quat(rng.normal(size=4)).as_matrix()
            order = rng.permutation(n_atoms)
            energy, forces = surface(atoms)
            image = surface(Atoms(atoms.numbers[order], atoms.positions[order] @ turn))
            assert_close(image[0], energy, surface.rounding)
            assert_close(image[1], forces[order] @ turn, surface.rounding)

        check()

    def test_a_shift_of_1000_angstrom_changes_nothing(self, surface):
        shifted = surface(moved(acetamide(), 1000.0))
        for found, expected in zip(shifted, surface(acetamide()), strict=True):
            assert_close(found, expected, surface.rounding / 10)

    def test_no_net_force_or_torque(self, surface):
        atoms = acetamide()
        forces = surface(atoms)[1]
        net = [forces.sum(axis=0), np.cross(atoms.positions, forces).sum(axis=0)]
        assert_array_less(np.abs(net), surface.rounding * np.abs(forces).max())

    def test_forces_match_finite_differences(self, surface):
        step, tolerance = (2e-3, 5e-3) if surface.dtype == "float32" else (1e-5, 1e-6)
        atoms = acetamide()
        steps = step * np.eye(3 * len(atoms)).reshape(-1, len(atoms), 3)
        ahead, behind = (surface(*(moved(atoms, s * d) for d in steps))[0] for s in (1, -1))
        assert_close((behind - ahead) / (2 * step), surface(atoms)[1].ravel(), tolerance)

    def test_alone_and_in_a_batch(self, surface):
        @SEEDED
        @given(st.lists(st.integers(1, 20), min_size=2, max_size=6), SEEDS)
        def check(sizes, seed):
            molecules = [cloud(size, seed + n) for n, size in enumerate(sizes)]
            alone = map(np.concatenate, zip(*map(surface, molecules), strict=True))
            for found, expected in zip(surface(*molecules), alone, strict=True):
                assert_close(found, expected, 0 if surface.bitwise else surface.rounding)

        check()

    def test_distant_fragments_add_up(self, surface):
        parts = acetamide(), moved(cloud(5), (100, 0, 0))
        energies, forces = surface(*parts)
        together = surface(parts[0] + parts[1])
        assert_close(together[0], energies.sum(), surface.rounding)
        assert_close(together[1], forces, surface.rounding)

    def test_lone_atoms_have_their_reference_energy_and_no_force(self, surface):
        energies, forces = surface(*(Atoms([number]) for number in ELEMENTS), *dimers(50))
        assert_close(energies, 0, 1e-11 if surface.bitwise else surface.rounding)
        assert_array_equal(forces, 0)

    def test_the_cutoff_is_smooth(self, surface):
        cutoff = surface.weights.config.cutoff
        for found in surface(*dimers(cutoff - 1e-7), *dimers(cutoff), *dimers(cutoff + 1e-7)):
            assert_close(found, 0, max(surface.rounding, 1e-5))

    def test_close_atoms_meet_a_rising_wall(self, surface):
        curves = [surface(*dimers(distance)) for distance in (0.1, 0.2, 0.3)]
        assert_array_less(np.diff([energies for energies, _ in curves], axis=0), 0)
        assert_array_less(0, np.array([forces[1::2, 2] for _, forces in curves]))

    def test_strided_and_read_only_arrays(self, surface):
        numbers, positions, offsets = packed(acetamide(), cloud(4))
        strided = numbers.repeat(2)[::2], np.asfortranarray(positions), offsets.astype(np.int32)
        strided[1].flags.writeable = False
        expected = surface.evaluate(numbers, positions, offsets)
        for found, plain in zip(surface.evaluate(*strided), expected, strict=True):
            assert_close(found, plain, 0 if surface.bitwise else 1e-3 * surface.rounding)
