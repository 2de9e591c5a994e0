"""Predictions and their gradient by the weights: on the C++ engine, or by torch on a GPU."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from pyccreact import _cpu
from pyccreact.arrays import Floats
from pyccreact.errors import DeviceError
from pyccreact.potential.config import ELEMENTS
from pyccreact.potential.weights import Weights
from pyccreact.training.frames import Frames
from pyccreact.training.network import Inputs, Network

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


class _Passes:
    """The network's two passes on buffers of one shape. A GPU replays each as a CUDA graph."""

    def __init__(self, network: Network, inputs: Inputs) -> None:
        self._network, self._inputs = network, inputs
        self._slopes = network.charges.new_zeros(len(inputs.elements), 4)
        self._steps: list[Callable[[], None]] = []
        if self._slopes.is_cuda:
            with torch.cuda.device(self._slopes.device):
                self._record()

    def predict(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        for buffer, tensor in zip(self._inputs, inputs, strict=True):
            buffer.copy_(tensor)
        self._steps[0]() if self._steps else self._forward()
        return self._outputs

    def differentiate(self, slopes: Floats) -> tuple[Tensor, ...]:
        """`slopes` (A, 4) holds the loss's derivatives by each atom's energy and force."""
        self._slopes.zero_()[: len(slopes)] = torch.from_numpy(slopes).float()
        self._steps[1]() if self._steps else self._backward()
        return self._gradients

    def _forward(self) -> None:
        self._outputs: tuple[Tensor, Tensor] = self._network(*self._inputs)

    def _backward(self) -> None:
        slopes = self._slopes[:, 0], self._slopes[:, 1:]
        parameters = list(self._network.parameters())
        self._gradients = torch.autograd.grad(
            self._outputs, parameters, slopes, materialize_grads=True
        )
        self._outputs = self._outputs[0].detach(), self._outputs[1].detach()

    def _record(self) -> None:
        stream, pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):  # cuBLAS sets itself up here, which a graph may not do
            self._forward()
            self._backward()
        for step in (self._forward, self._backward):
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=pool, stream=stream):
                step()
            self._steps.append(graph.replay)


class TorchModel:
    """The same as NativeModel, on any torch device.

    A step is some two thousand small kernels, so batches are padded to one shape for CUDA graphs.
    The shape changes only when a batch outgrows it.
    """

    def __init__(self, weights: Weights, member: int, *, device: str) -> None:
        self._network = Network.from_weights(weights, member).to(device)
        self.tensors = self._network.tensors
        self._shape = (0, 0)

    def __call__(self, frames: Frames) -> tuple[Floats, Floats, Pullback]:
        inputs = self._pack(frames)
        outputs = self._passes.predict(inputs)
        energies, forces = self._network.collect(*outputs, frames.numbers, frames.offsets)

        def pullback(by_energies: Floats, by_forces: Floats) -> dict[str, Tensor]:
            gradients = self._passes.differentiate(np.c_[by_energies[frames.owners], by_forces])
            return dict(zip(self.tensors, gradients, strict=True))

        return energies, forces, pullback

    def _pack(self, frames: Frames) -> Inputs:
        rows, width = len(frames.numbers) + len(ELEMENTS), int(frames.sizes.max())
        outgrown = rows > self._shape[0] or width > self._shape[1]
        if outgrown:
            roomy = rows + 3 * math.isqrt(rows), 8 * math.ceil(width / 8)
            self._shape = max(roomy[0], self._shape[0]), max(roomy[1], self._shape[1])
        like = self._network.charges
        inputs = Inputs.pack(frames.numbers, frames.positions, frames.sizes, self._shape, like)
        if outgrown:
            self._passes = _Passes(self._network, inputs)
        return inputs


def check_device(device: str) -> None:
    kind, _, index = device.partition(":")
    if device != "cpu" and (kind != "cuda" or not (index or "0").isdigit()):
        raise DeviceError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise DeviceError(
            f"torch {torch.__version__} cannot use {device}: install an NVIDIA driver and a CUDA "
            "build of torch, or train on the CPU"
        )
