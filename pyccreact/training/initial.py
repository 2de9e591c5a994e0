"""The weights and atomic energies from which training starts."""

import numpy as np

from pyccreact.arrays import Floats
from pyccreact.potential import Potential
from pyccreact.potential.config import ELEMENTS, NetworkConfig
from pyccreact.potential.weights import Weights
from pyccreact.training.frames import Frames


def _deviation(name: str, shape: tuple[int, ...]) -> float:
    """Sizes that keep features, and the tensors T, of order one."""
    kind = name.rpartition(".")[2]
    if "bias" in kind:
        return 0.0
    if kind in ("embedding", "scales"):
        return 0.5
    if kind == "readout":
        return float(0.5 * shape[0] ** -0.5)
    if kind in ("interaction", "self_weight"):
        return 0.5 if name.startswith("block0") else float(0.5 * shape[0] ** -0.5)
    inputs = shape[0] * shape[1] if kind == "mixing" else shape[-2]
    return float((0.7 if kind == "mixing" else 0.5) * inputs**-0.5)


def random_weights(config: NetworkConfig, n_members: int = 1, seed: int = 0) -> Weights:
    """An untrained ensemble, with atomic energies of zero."""
    rng = np.random.default_rng(seed)
    tensors: dict[str, Floats] = {
        name: rng.normal(0, _deviation(name, shape), (n_members, *shape)).astype(np.float32)
        for name, shape in config.tensor_shapes().items()
    }
    return Weights(config=config, tensors=tensors, atomic_energies=(0.0,) * len(ELEMENTS))


def fit_atomic_energies(frames: Frames, start: Potential | None) -> tuple[float, ...]:
    """Reference energies for the level of theory of `frames`.

    A lone atom among the frames fixes its element's. The others are fitted by least squares: as
    shifts that bring the starting model onto the labels, or else to the total energies.
    """
    counts = frames.compositions()
    reference, residuals = np.zeros(len(ELEMENTS)), frames.energies
    if start is not None:
        reference = np.array(start.weights.atomic_energies)
        predicted = start.evaluate_packed(frames.numbers, frames.positions, frames.offsets)
        residuals = residuals - predicted.energies
    lone = frames.sizes == 1
    fixed = counts[lone].any(axis=0)
    shifts = residuals[lone] @ counts[lone] / np.maximum(counts[lone].sum(axis=0), 1)
    shifts[~fixed] = np.linalg.lstsq(counts[:, ~fixed], residuals - counts @ shifts)[0]
    return tuple((reference + shifts).tolist())
