"""Small ensembles with random weights, and geometries to run them on."""

from functools import cache

import numpy as np
from ase import Atoms
from ase.build import molecule
from hypothesis import settings
from hypothesis import strategies as st

from pyccreact.potential.config import ELEMENTS, NetworkConfig
from pyccreact.potential.weights import Weights

KINDS = {
    "hip-hop": NetworkConfig(n_features=32, n_atom_layers=1),
    "hip-nn-ts": NetworkConfig(kind="hip-nn-ts", l_max=2, n_features=32, n_atom_layers=1),
}
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=10)
SEEDS = st.integers(0, 2**32 - 1)

CONFIGS = st.sampled_from([("hip-hop", 3), ("hip-nn-ts", 2)]).flatmap(
    lambda kind: st.builds(
        NetworkConfig,
        kind=st.just(kind[0]),
        n_features=st.sampled_from([16, 48, 80]),
        n_sensitivities=st.integers(2, 32),
        n_interactions=st.integers(1, 4),
        n_atom_layers=st.integers(0, 3),
        l_max=st.integers(0, kind[1]),
        n_max=st.integers(1, 4),
        cutoff=st.floats(5, 7),
    )
)


def random_weights(config, n_members, seed):
    """No tensor is zero or uniform, as some are before training, so each one is put to the test."""
    rng, tensors = np.random.default_rng(seed), {}
    for name, shape in config.tensor_shapes().items():
        inputs = np.prod(shape[:-1]) if name.endswith("mixing") else config.n_features
        tensors[name] = rng.normal(0, inputs**-0.5, (n_members, *shape)).astype(np.float32)
    return Weights(config=config, tensors=tensors, atomic_energies=(-13.6, -1029, -1484, -2041))


@cache
def ensemble(kind="hip-hop", n_members=3):
    return random_weights(KINDS[kind], n_members, 0)


def acetamide():
    """All four elements, with no symmetry."""
    atoms = molecule("CH3CONH2")
    atoms.rattle(0.08, seed=1)
    return atoms


def cloud(n_atoms, seed=0):
    """Random elements on a shaken grid, about as dense as a liquid."""
    rng = np.random.default_rng(seed)
    side = int(np.ceil(n_atoms ** (1 / 3))) + 1
    sites = np.column_stack(np.unravel_index(rng.permutation(side**3)[:n_atoms], (side,) * 3))
    positions = 1.6 * sites + rng.uniform(-0.3, 0.3, (n_atoms, 3))
    return Atoms(rng.choice(ELEMENTS, n_atoms), positions)


def packed(*molecules):
    """Numbers, positions and offsets."""
    return (
        np.concatenate([atoms.numbers for atoms in molecules]),
        np.concatenate([atoms.positions for atoms in molecules]),
        np.cumsum([0, *map(len, molecules)]),
    )


def assert_close(found, expected, tolerance):
    """To within `tolerance` of the largest expected value, or of 1."""
    scale = max(1.0, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale, equal_nan=False)
