"""HIP-HOP-NN and HIP-NN-TS in torch: one member, as docs/network.md defines it."""

from typing import Self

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


def repulsion(elements: Tensor, partners: Tensor, lengths: Tensor) -> Tensor:
    """(A,) half of the screened nuclear repulsion between each atom and its (A, K) partners."""
    charges, radii = lengths.new_tensor(ELEMENTS), lengths.new_tensor(REPULSION_RADII)
    own, other = charges[elements, None], charges[partners]
    reduced = lengths * (own**0.23 + other**0.23) / 0.46850
    screening = sum(weight * torch.exp(-rate * reduced) for weight, rate in _SCREENING)
    switch = (1 - (lengths / (radii[elements, None] + radii[partners])) ** 2).clamp(min=0) ** 3
    return (0.5 * 14.399645 * own * other / lengths * screening * switch).sum(1)


class Network(torch.nn.Module):
    """Time and memory grow as atoms × the largest molecule: this is for training sizes."""

    def __init__(
        self, config: NetworkConfig, tensors: dict[str, Tensor], atomic_energies: tuple[float, ...]
    ) -> None:
        super().__init__()
        self.config, self.atomic_energies = config, atomic_energies
        self._names = list(tensors)
        self._tensors = torch.nn.ParameterList(tensors.values())
        self._bases = [torch.from_numpy(traceless_basis(n)) for n in range(config.l_max + 1)]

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
        energies, forces = self(numbers, positions, offsets, create_graph=False)
        return energies.detach().cpu().numpy(), forces.double().cpu().numpy()

    def forward(
        self, numbers: Ints, positions: Floats, offsets: Ints, *, create_graph: bool = True
    ) -> tuple[Tensor, Tensor]:
        """As `predict`, but as tensors that can be differentiated by the parameters."""
        like, n_atoms, lone = self._tensors[0], len(numbers), len(ELEMENTS)
        # One lone atom of each element rides along, to give the energies that are subtracted.
        elements = like.new_tensor(np.r_[element_indices(numbers), :lone], dtype=torch.int64)
        sizes = elements.new_tensor(np.r_[np.diff(offsets), [1] * lone])
        points = like.new_tensor(np.r_[positions, np.zeros((lone, 3))], dtype=torch.float64)
        slots = Slots.from_sizes(sizes)
        with torch.enable_grad():
            vectors = slots.vectors(points).to(like.dtype).requires_grad_()
            learned = self.atom_energies(elements, slots, vectors)
            walls = repulsion(elements, elements[slots.partner], vectors.norm(dim=2))
            per_atom = (learned - learned[n_atoms:][elements] + walls).double()
            (gradient,) = torch.autograd.grad(per_atom.sum(), vectors, create_graph=create_graph)
        per_atom = per_atom + points.new_tensor(self.atomic_energies)[elements]
        energies = points.new_zeros(len(sizes)).index_add(0, torch.repeat_interleave(sizes), per_atom)
        return energies[:-lone], slots.forces(gradient)[:n_atoms]

    def atom_energies(self, elements: Tensor, slots: Slots, vectors: Tensor) -> Tensor:
        """ε (A,): the network proper, without repulsion or reference energies."""
        tensors, bases = self.tensors, [basis.to(vectors) for basis in self._bases]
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
        centres = lengths.new_tensor(np.linspace(1 / c.soft_max, 1 / c.soft_min, c.n_sensitivities))
        exponents = 0.5 * ((1 / lengths - centres) / c.sensitivity_width) ** 2
        envelope = torch.cos(lengths * (torch.pi / 2 / c.cutoff)) ** 2 * (lengths < c.cutoff)
        return torch.exp(-exponents.clamp(max=40)) * envelope  # the clamp avoids subnormals

    def _scalars(self, tensor: Tensor, bases: list[Tensor], w: dict[str, Tensor]) -> Tensor:
        c = self.config
        if c.kind == "hip-hop":
            normal = layer_norm(invariants(tensor, bases, c.invariants), [c.n_features], eps=c.epsilon)
            return normal.flatten(1) @ w["mixing"].flatten(0, 1)
        scalar, *higher = split_ranks(tensor, c.l_max)
        norms = [(part.square().sum(1) + c.epsilon).sqrt() for part in higher]
        return sum((s * norm for s, norm in zip(w["scales"], norms, strict=True)), scalar[:, 0])


def _softplus(values: Tensor) -> Tensor:
    return softplus(values, threshold=40)  # torch's default of 20 is visible in float64
