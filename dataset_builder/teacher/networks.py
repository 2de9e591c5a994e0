"""The learned part of AIQM2: eight ANI networks (Smith et al., Chem. Sci. 8, 3192)."""

import hashlib
import io
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ase.units import Hartree
from torch import Tensor

from pyccreact.arrays import Floats
from pyccreact.errors import WeightsError
from pyccreact.training.frames import Frames, element_indices
from pyccreact.training.slots import Slots

WHEEL = "mlatom==3.25.5"
WHEEL_SHA256 = "5faad6801b85639ba41c6045c37454f126e6fec3907d7d8cb7932fc0bee65dbb"
N_NETWORKS = 8
N_HIDDEN = N_NETWORKS * 96  # last hidden layers of one element, side by side
N_FEATURES = 4 * (N_HIDDEN + 1)  # for each element, those layers summed, and its count
CHUNK = 64


class _Unused(torch.nn.Module):
    """Stands in for torchani's classes, whose state the checkpoints repeat as plain tensors."""


def _read_checkpoints(wheel: Path) -> list[dict[str, Any]]:
    content = wheel.read_bytes()
    if hashlib.sha256(content).hexdigest() != WHEEL_SHA256:
        raise WeightsError(f"{wheel} is not the wheel of {WHEEL}: its SHA-256 differs")
    allowed: list[Any] = [torch.nn.GELU, torch.nn.Sequential, torch.nn.Linear, set]
    allowed += [(_Unused, "torchani.aev.AEVComputer"), (_Unused, "torchani.utils.EnergyShifter")]
    names = [f"mlatom/mlatom_models/aiqm2_model/cv{n}.pt" for n in range(N_NETWORKS)]
    with zipfile.ZipFile(io.BytesIO(content)) as archive, torch.serialization.safe_globals(allowed):
        return [torch.load(io.BytesIO(archive.read(n)), "cpu", weights_only=True) for n in names]


def _fade(distances: Tensor, cutoff: float) -> Tensor:
    return 0.5 + 0.5 * torch.cos(distances * (torch.pi / cutoff))


def _gaussians(distances: Tensor, centres: Tensor, sharpness: Tensor) -> Tensor:
    """Floored at e⁻³⁰, since subnormal numbers would slow every later product."""
    exponents = sharpness.flatten() * (distances[:, None] - centres.flatten()) ** 2
    return torch.exp(-exponents.clamp(max=30))


class AniEnsemble:
    """The networks' mean is linear in `features`, so a correction is only other coefficients."""

    def __init__(self, wheel: Path) -> None:
        checkpoints = _read_checkpoints(wheel)
        self._settings = checkpoints[0]["args"]

        def stacked(name: str) -> Tensor:
            return torch.stack([checkpoint["nn"][name] for checkpoint in checkpoints])

        self._layers = [
            [(stacked(f"{e}.{n}.weight").mT, stacked(f"{e}.{n}.bias")[:, None]) for n in (0, 2, 4)]
            for e in "HCNO"
        ]
        slopes = torch.stack([stacked(f"{e}.6.weight").flatten() for e in "HCNO"]) / N_NETWORKS
        biases = torch.stack([stacked(f"{e}.6.bias").mean() for e in "HCNO"])
        constants = biases + self._settings["self_energies"]
        self.coefficients: Floats = (
            torch.cat([slopes.double(), constants[:, None]], 1).flatten().numpy() * Hartree
        )

    def features(self, frames: Frames) -> Floats:
        """(B, N_FEATURES)"""
        with torch.no_grad():
            return np.concatenate([self._forward(c)[0].numpy() for c in frames.chunks(CHUNK)])

    def add(self, baseline: Frames, coefficients: Floats) -> Frames:
        """Add the networks' energies and forces to those of the baseline."""
        parts = []
        for chunk in baseline.chunks(CHUNK):
            features, slots, vectors = self._forward(chunk)
            energies = features @ torch.from_numpy(coefficients)
            (gradient,) = torch.autograd.grad(energies.sum(), vectors)
            total = chunk.energies + energies.detach().numpy()
            forces = chunk.forces + slots.forces(gradient).numpy()
            parts.append(replace(chunk, energies=total, forces=forces))
        return Frames.join(parts)

    def _forward(self, frames: Frames) -> tuple[Tensor, Slots, Tensor]:
        slots = Slots.from_sizes(torch.from_numpy(frames.sizes))
        vectors = slots.vectors(torch.from_numpy(frames.positions)).float().requires_grad_()
        elements = torch.from_numpy(element_indices(frames.numbers))
        neighbours = elements[slots.partner]
        environment = torch.cat(
            [self._radial(vectors, neighbours), self._angular(vectors, neighbours)], 1
        )
        owners, blocks = torch.from_numpy(frames.owners), []
        for element, layers in enumerate(self._layers):
            atoms = (elements == element).nonzero()[:, 0]
            hidden = environment.index_select(0, atoms).expand(N_NETWORKS, -1, -1)
            for weight, bias in layers:
                hidden = torch.nn.functional.gelu(torch.baddbmm(bias, hidden, weight))
            rows = torch.cat([hidden.transpose(0, 1).flatten(1), torch.ones(len(atoms), 1)], 1)
            blocks.append(_sum_into(len(frames), owners[atoms], rows))
        return torch.cat(blocks, 1).double(), slots, vectors

    def _radial(self, vectors: Tensor, neighbours: Tensor) -> Tensor:
        settings = self._settings
        lengths = vectors.norm(dim=2)
        atom, slot = (lengths < settings["Rcr"]).nonzero().T
        lengths = lengths[atom, slot]
        terms = _gaussians(lengths, settings["ShfR"], settings["EtaR"])
        terms = terms * (0.25 * _fade(lengths, settings["Rcr"]))[:, None]
        sums = _sum_into(4 * len(vectors), 4 * atom + neighbours[atom, slot], terms)
        return sums.view(len(vectors), -1)

    def _angular(self, vectors: Tensor, neighbours: Tensor) -> Tensor:
        settings = self._settings
        lengths = vectors.norm(dim=2)
        near = lengths < settings["Rca"]
        atom, j, k = (near[:, :, None] & near[:, None]).triu(1).nonzero().T
        first, second = atom * near.shape[1] + j, atom * near.shape[1] + k
        per_pair = torch.cat([vectors, lengths[..., None]], 2).flatten(0, 1)
        a, b = per_pair.index_select(0, first), per_pair.index_select(0, second)
        cosine = (0.95 * (a[:, :3] * b[:, :3]).sum(1) / (a[:, 3] * b[:, 3]))[:, None]
        shifts = settings["ShfZ"].flatten()
        shifted = cosine * shifts.cos() + (1 - cosine**2).sqrt() * shifts.sin()
        angles = (settings["Zeta"].flatten() * (0.5 + 0.5 * shifted).clamp(min=0.4).log()).exp()
        radii = _gaussians((a[:, 3] + b[:, 3]) / 2, settings["ShfA"], settings["EtaA"])
        fade = 2 * _fade(a[:, 3], settings["Rca"]) * _fade(b[:, 3], settings["Rca"])
        terms = ((radii * fade[:, None])[:, :, None] * angles[:, None]).flatten(1)
        low, high = torch.stack([neighbours[atom, j], neighbours[atom, k]]).aminmax(dim=0)
        element_pair = low * (7 - low) // 2 + high  # row-major index in the upper triangle
        return _sum_into(10 * len(vectors), 10 * atom + element_pair, terms).view(len(vectors), -1)


def _sum_into(n_rows: int, rows: Tensor, terms: Tensor) -> Tensor:
    return terms.new_zeros(n_rows, terms.shape[1]).index_add(0, rows, terms)
