"""Takes every kernel down every path, for a sanitizer to watch. It does not import torch.

`python -m tests.cuda.exercise` uses the GPU; the path of an emulated module may follow.
"""

import importlib
import sys

import numpy as np

from pyccreact import _cpu
from pyccreact.potential.config import ELEMENTS, NetworkConfig
from tests.cuda import emulated

PADDED = NetworkConfig(n_features=80, n_sensitivities=20, n_interactions=3, l_max=2, n_max=3)
NORMS = NetworkConfig(kind="hip-nn-ts", l_max=2, n_features=16, n_interactions=1, n_atom_layers=0)


def exercise(module, config, batches):
    rng = np.random.default_rng(0)
    shapes = config.tensor_shapes().items()
    tensors = {name: rng.normal(0, 0.05, (2, *shape)) for name, shape in shapes}
    engine = module.Engine(config, tensors, [0] * 4)
    reference = _cpu.Engine(config, tensors, [0] * 4)
    for sizes in batches:
        lattices = [np.column_stack(np.unravel_index(range(size), (99, 3, 3))) for size in sizes]
        positions = 1.7 * np.concatenate(lattices) + rng.uniform(-0.3, 0.3, (sum(sizes), 3))
        batch = rng.choice(ELEMENTS, sum(sizes)), positions, np.cumsum([0, *sizes])
        for found, expected in zip(
            engine.evaluate(*batch), reference.evaluate(*batch), strict=True
        ):
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


def main():
    if len(sys.argv) > 1:
        module, n_multiprocessors = emulated.load(sys.argv[1]), 1
        emulated.Card.of(module).n_multiprocessors = n_multiprocessors
    else:
        module, n_multiprocessors = importlib.import_module("pyccreact._cuda"), 150
    replayed = [[1, 4]] * 3
    exercise(module, NetworkConfig(), [*replayed, [1], [9]])
    exercise(module, PADDED, [[2, 1, 2]])
    # A small network keeps the batches that reach the larger tilings affordable.
    crowds = [[3] * count * n_multiprocessors for count in (3, 45)]
    exercise(module, NORMS, [[41], [259], *crowds])
    print("every result agrees with the CPU engine")


if __name__ == "__main__":
    main()
