"""HIP-HOP-NN and HIP-NN-TS in torch: one member, as docs/network.md defines it."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm, one_hot, softplus

from pyccreact.arrays import Floats, Ints
from pyccreact.potential.config import ELEMENTS, REPULSION_RADII, NetworkConfig
from pyccreact.potential.weights import Weights
from pyccreact.training.frames import element_indices
from pyccreact.training.slots import Slots
from pyccreact.training.tensors import angular_factors, invariants, split_ranks, traceless_basis

_SCREENING = ((0.18175, 3.19980), (0.50986, 0.94229), (0.28022, 0.40290), (0.02817, 0.20162))


class Inputs(NamedTuple):
    """A batch of A atoms. It ends with lone H, C, N and O, whose energies are subtracted."""

    elements: Tensor  # (A,), 0 to 3
    positions: Tensor  # (A, 3), float64
    partner: Tensor  # these three are the fields of Slots
    mirror: Tensor
    filled: Tensor

    @classmethod
    def pack(
        cls, numbers: Ints, positions: Floats, sizes: Ints, shape: tuple[int, int], like: Tensor
    ) -> Self:
        """Pad with lone atoms to `shape`, which is at least (atoms + 4, largest molecule)."""
        spare = shape[0] - len(numbers)
        elements = np.r_[element_indices(numbers), np.arange(-spare, 0) % len(ELEMENTS)]
        sizes = np.r_[sizes, np.ones(spare, int)]
        per_atom = [elements, np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)]
        kinds, first, size = like.new_tensor(np.array(per_atom), dtype=torch.int64)
        points = like.new_tensor(np.r_[positions, np.zeros((spare, 3))], dtype=torch.float64)
        slots = Slots.build(first, size, shape[1])
        return cls(kinds, points, slots.partner, slots.mirror, slots.filled)


class Network(torch.nn.Module):
    """Time and memory grow as atoms × the largest molecule: this is for training sizes.

    `forward` copies nothing to or from the host, so a CUDA graph can record it.
    """

    charges: Tensor
    radii: Tensor
    centres: Tensor

    def __init__(
        self, config: NetworkConfig, tensors: dict[str, Tensor], atomic_energies: tuple[float, ...]
    ) -> None:
        super().__init__()
        self.config, self.atomic_energies = config, atomic_energies
        self._names = list(tensors)
        self._tensors = torch.nn.ParameterList(tensors.values())
        centres = np.linspace(1 / config.soft_max, 1 / config.soft_min, config.n_sensitivities)
        constants = {"charges": ELEMENTS, "radii": REPULSION_RADII, "centres": centres}
        constants |= {f"basis{rank}": traceless_basis(rank) for rank in range(config.l_max + 1)}
        for name, values in constants.items():
            self.register_buffer(name, tensors["embedding"].new_tensor(values))

    @classmethod
    def from_weights(
        cls, weights: Weights, member: int = 0, *, dtype: torch.dtype = torch.float32
    ) -> Self:
        tensors = {n: torch.tensor(t[member], dtype=dtype) for n, t in weights.tensors.items()}
        return cls(weights.config, tensors, weights.atomic_energies)

    @property
    def tensors(self) -> dict[str, Tensor]:
        """The parameters, by their names in the weights file."""
        return dict(zip(self._names, self._tensors, strict=True))

    def predict(self, numbers: Ints, positions: Floats, offsets: Ints) -> tuple[Floats, Floats]:
        """Energies (B,) in eV and forces (A, 3) in eV/Å of packed molecules."""
        sizes = np.diff(offsets)
        shape = len(numbers) + len(ELEMENTS), int(sizes.max())
        inputs = Inputs.pack(numbers, positions, sizes, shape, self.charges)
        energies, forces = self.forward(*inputs, create_graph=False)
        return self.collect(energies, forces, numbers, offsets)

    def collect(
        self, energies: Tensor, forces: Tensor, numbers: Ints, offsets: Ints
    ) -> tuple[Floats, Floats]:
        """From the result of `forward` to that of `predict`."""
        own, pulls = (t.numpy(force=True)[: len(numbers)].astype(float) for t in (energies, forces))
        own += np.array(self.atomic_energies)[element_indices(numbers)]
        return np.add.reduceat(own, offsets[:-1]), pulls

    def forward(self, *inputs: Tensor, create_graph: bool = True) -> tuple[Tensor, Tensor]:
        """From the fields of Inputs: each atom's energy (A,) above a lone atom's, and its force."""
        elements, positions, *layout = inputs
        slots, kinds = Slots(*layout), one_hot(elements, len(ELEMENTS)).to(self.charges)
        with torch.enable_grad():
            vectors = slots.vectors(positions).to(kinds).requires_grad_()
            learned = self.atom_energies(elements, slots, vectors)
            walls = self._repulsion(elements, elements[slots.partner], vectors.norm(dim=2))
            energies = learned - kinds @ learned[-len(ELEMENTS) :] + walls
            (gradient,) = torch.autograd.grad(energies.sum(), vectors, create_graph=create_graph)
        return energies, slots.forces(gradient)

    def _repulsion(self, elements: Tensor, partners: Tensor, lengths: Tensor) -> Tensor:
        """(A,) half of the screened nuclear repulsion between each atom and its (A, K) partners."""
        own, other = self.charges[elements, None], self.charges[partners]
        reduced = lengths * (own**0.23 + other**0.23) / 0.46850
        screening = sum(weight * torch.exp(-rate * reduced) for weight, rate in _SCREENING)
        reach = self.radii[elements, None] + self.radii[partners]
        switch = (1 - (lengths / reach) ** 2).clamp(min=0) ** 3
        core = 12 * (own * other > 1) * (0.6 / lengths).clamp(min=0.1) ** 12
        return (0.5 * (14.399645 * own * other / lengths * screening + core) * switch).sum(1)

    def atom_energies(self, elements: Tensor, slots: Slots, vectors: Tensor) -> Tensor:
        """ε (A,): the network proper, without repulsion or reference energies."""
        tensors = self.tensors
        bases = [self.get_buffer(f"basis{rank}") for rank in range(self.config.l_max + 1)]
        lengths = vectors.norm(dim=2, keepdim=True)
        radial, angular = self._sensitivities(lengths), angular_factors(vectors / lengths, bases)
        z, energies = one_hot(elements, len(ELEMENTS)).to(vectors), vectors.new_zeros(len(vectors))
        for block in range(self.config.n_interactions):
            prefix = f"block{block}."
            w = {n.removeprefix(prefix): t for n, t in tensors.items() if n.startswith(prefix)}
            filters = (z @ w["interaction"].flatten(1)).unflatten(1, w["interaction"].shape[1:])
            tensor = angular.mT @ slots.flip(radial @ filters)
            hidden = self._scalars(tensor, bases, w) + z @ w["self_weight"] + w["self_bias"]
            z = z if block else z @ tensors["embedding"]
            z = z + _softplus(hidden) @ w["out_weight"] + w["out_bias"]
            for weight, bias in zip(w["layer_weights"], w["layer_biases"], strict=True):
                z = z + _softplus(z @ weight[0] + bias[0]) @ weight[1] + bias[1]
            energies = energies + z @ w["readout"]
        return energies

    def _sensitivities(self, lengths: Tensor) -> Tensor:
        c = self.config
        exponents = 0.5 * ((1 / lengths - self.centres) / c.sensitivity_width) ** 2
        envelope = torch.cos(lengths * (torch.pi / 2 / c.cutoff)) ** 2 * (lengths < c.cutoff)
        return torch.exp(-exponents.clamp(max=40)) * envelope  # the clamp avoids subnormals

    def _scalars(self, tensor: Tensor, bases: list[Tensor], w: dict[str, Tensor]) -> Tensor:
        c = self.config
        if c.kind == "hip-hop":
            normal = layer_norm(
                invariants(tensor, bases, c.invariants), [c.n_features], eps=c.epsilon
            )
            return normal.flatten(1) @ w["mixing"].flatten(0, 1)
        scalar, *higher = split_ranks(tensor, c.l_max)
        norms = [(part.square().sum(1) + c.epsilon).sqrt() for part in higher]
        return sum((s * norm for s, norm in zip(w["scales"], norms, strict=True)), scalar[:, 0])


def _softplus(values: Tensor) -> Tensor:
    return softplus(values, threshold=40)  # torch's default of 20 is visible in float64
