"""SOAP (Vyas et al., arXiv:2409.11321): Adam in the eigenbases of the gradient's covariances."""

import math

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.95, 0.99
REFRESH = 40  # steps between eigendecompositions
STACKED = ("layer_weights", "layer_biases")  # their first two axes count separate layers


def _turn(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    """Multiply each axis of (layers, *axes) by its (layers, n, n) matrix."""
    shape = tensor.shape
    for basis in bases:  # each product moves the leading axis to the end
        tensor = tensor.reshape(*basis.shape[:2], -1).mT @ basis
    return tensor.view(shape)


class Soap:
    """Updates `tensors` in place. `state` holds all that a checkpoint needs."""

    def __init__(self, tensors: dict[str, Tensor], *, weight_decay: float) -> None:
        self._weight_decay = weight_decay
        self._tensors = {
            name: t.detach().flatten(0, 1) if name.endswith(STACKED) else t.detach()[None]
            for name, t in tensors.items()
            if t.numel()
        }
        self.state: dict[str, Tensor] = {}
        for name, tensor in self._tensors.items():
            self.state |= {f"{name}/{key}": torch.zeros_like(tensor) for key in ("mean", "square")}
            for axis, size in enumerate(tensor.shape[1:]):
                identity = torch.eye(size, device=tensor.device).repeat(len(tensor), 1, 1)
                self.state[f"{name}/basis{axis}"] = identity
                self.state[f"{name}/covariance{axis}"] = torch.zeros_like(identity)

    def step(self, gradients: dict[str, Tensor], *, index: int, rate: float) -> None:
        """Take step number `index`, counted from 0."""
        correction = math.sqrt(1 - MEMORY ** (index + 1)) / (1 - MOMENTUM ** (index + 1))
        for name, tensor in self._tensors.items():
            gradient = gradients[name].reshape(tensor.shape)
            if index % 2 == 0:  # neighbouring steps say much the same
                self._accumulate(name, gradient)
            if index % REFRESH == 0 or index in (4, 10, 20):
                self._refresh(name)
            bases = self._per_axis(name, "basis")
            mean, square = self.state[f"{name}/mean"], self.state[f"{name}/square"]
            turned = _turn(gradient, bases)
            mean.lerp_(turned, 1 - MOMENTUM)
            square.mul_(MEMORY).addcmul_(turned, turned, value=1 - MEMORY)
            update = _turn(mean / square.sqrt().add_(1e-8), [basis.mT for basis in bases])
            tensor.mul_(1 - rate * self._weight_decay).sub_(update, alpha=rate * correction)

    def _per_axis(self, name: str, key: str) -> list[Tensor]:
        return [self.state[f"{name}/{key}{axis}"] for axis in range(self._tensors[name].ndim - 1)]

    def _accumulate(self, name: str, gradient: Tensor) -> None:
        for axis, covariance in enumerate(self._per_axis(name, "covariance")):
            rows = gradient.movedim(axis + 1, 1).reshape(*covariance.shape[:2], -1)
            covariance.baddbmm_(rows, rows.mT, beta=MEMORY, alpha=1 - MEMORY)

    def _refresh(self, name: str) -> None:
        """Move to the current eigenvectors, and carry both moments across."""
        changes = []
        for axis, basis in enumerate(self._per_axis(name, "basis")):
            covariance = self.state[f"{name}/covariance{axis}"]
            vectors = torch.linalg.eigh(covariance.cpu().double()).eigenvectors.to(basis)
            changes.append(basis.mT @ vectors)
            basis.copy_(vectors)
        mean, square = self.state[f"{name}/mean"], self.state[f"{name}/square"]
        mean.copy_(_turn(mean, changes))
        square.copy_(_turn(square, [change.square() for change in changes]))
