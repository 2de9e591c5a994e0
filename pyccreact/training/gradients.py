"""Predictions and their gradient by the weights: on the C++ engine, or by torch on a GPU."""

from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor

from pyccreact import _cpu
from pyccreact.arrays import Floats
from pyccreact.errors import DeviceError
from pyccreact.potential.weights import Weights
from pyccreact.training.frames import Frames
from pyccreact.training.network import Network

# Maps the loss's derivatives by the energies (B,) and forces (A, 3) to those by the tensors.
Pullback: TypeAlias = Callable[[Floats, Floats], dict[str, Tensor]]


class NativeModel:
    """One member. `tensors` may be changed in place between calls."""

    def __init__(self, weights: Weights, member: int, *, threads: int) -> None:
        self._arrays = {name: t[[member]] for name, t in weights.tensors.items()}
        self.tensors = {name: torch.from_numpy(t[0]) for name, t in self._arrays.items()}
        self._engine = _cpu.Engine(
            weights.config, self._arrays, weights.atomic_energies, threads=threads
        )

    def __call__(self, frames: Frames) -> tuple[Floats, Floats, Pullback]:
        batch = frames.numbers, frames.positions, frames.offsets
        self._engine.set_weights(self._arrays)
        energies, forces, _, _ = self._engine.evaluate(*batch)

        def pullback(by_energies: Floats, by_forces: Floats) -> dict[str, Tensor]:
            gradients = self._engine.weight_gradient(*batch, by_energies, by_forces)
            return {name: torch.from_numpy(g).float() for name, g in gradients.items()}

        return energies[:, 0], forces, pullback


class TorchModel:
    """The same on any torch device."""

    def __init__(self, weights: Weights, member: int, *, device: str) -> None:
        self._network = Network.from_weights(weights, member).to(device)
        self.tensors = self._network.tensors

    def __call__(self, frames: Frames) -> tuple[Floats, Floats, Pullback]:
        energies, forces = self._network(frames.numbers, frames.positions, frames.offsets)

        def pullback(by_energies: Floats, by_forces: Floats) -> dict[str, Tensor]:
            gradients = torch.autograd.grad(
                [energies, forces],
                list(self.tensors.values()),
                [energies.new_tensor(by_energies), forces.new_tensor(by_forces)],
                materialize_grads=True,
            )
            return dict(zip(self.tensors, gradients, strict=True))

        return energies.numpy(force=True), forces.numpy(force=True), pullback


def check_device(device: str) -> None:
    kind, _, index = device.partition(":")
    if device != "cpu" and (kind != "cuda" or not (index or "0").isdigit()):
        raise DeviceError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise DeviceError(
            f"torch {torch.__version__} cannot use {device}: install an NVIDIA driver and a CUDA "
            "build of torch, or train on the CPU"
        )
