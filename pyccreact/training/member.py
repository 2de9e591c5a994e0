"""The training loop of one member. A run that is killed and resumed gives the same weights."""

import math
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from tqdm import tqdm

from pyccreact.arrays import Floats, Ints
from pyccreact.errors import InputError
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames
from pyccreact.training.gradients import NativeModel, TorchModel
from pyccreact.training.losses import difference_loss, energy_loss, force_loss
from pyccreact.training.settings import Settings
from pyccreact.training.soap import Soap

CHECKPOINT_SECONDS = 30.0
CLIP = 2.0  # a gradient is cut to this many times the recent typical norm


def batches(total: int, size: int, subset: float, seed: list[int]) -> Iterator[Ints]:
    """Index batches without end, passing through a fixed random subset in ever new orders."""
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(total)[: math.ceil(subset * total)]
    while True:
        yield from np.array_split(rng.permutation(chosen), max(len(chosen) // size, 1))


def loss_and_gradients(
    model: NativeModel | TorchModel,
    frames: Frames,
    differences: Differences | None,
    settings: Settings,
) -> tuple[float, dict[str, Tensor]]:
    both = frames if differences is None else Frames.join([frames, differences.frames])
    energies, forces, pullback = model(both)
    by_energies, by_forces = np.zeros(energies.shape), np.zeros(forces.shape)
    n_frames, n_atoms = len(frames), len(frames.numbers)
    loss, by_forces[:n_atoms] = force_loss(forces[:n_atoms], frames)
    term, slope = energy_loss(energies[:n_frames], frames)
    loss += settings.energy_weight * term
    by_energies[:n_frames] = settings.energy_weight * slope
    if differences is not None:
        term, slope = difference_loss(energies[n_frames:], differences)
        loss += settings.difference_weight * term
        by_energies[n_frames:] = settings.difference_weight * slope
    return loss, pullback(by_energies, by_forces)


def _clip(gradients: dict[str, Tensor], typical: Tensor) -> None:
    norm = torch.nn.utils.get_total_norm(gradients.values())
    kept = torch.where(typical > 0, norm.minimum(CLIP * typical), norm)
    typical.copy_(torch.where(typical > 0, typical.lerp(kept, 0.02), kept))
    torch._foreach_mul_(list(gradients.values()), kept / norm.clamp(min=1e-30))


def train_member(
    model: NativeModel | TorchModel,
    frames: Frames,
    differences: Differences | None,
    settings: Settings,
    *,
    member: int,
    checkpoint: Path,
    progress: bool,
) -> dict[str, Floats]:
    """Train from `checkpoint` if it exists, and return the member's tensors."""
    optimiser = Soap(model.tensors, weight_decay=settings.weight_decay)
    tensors = {name: tensor.detach() for name, tensor in model.tensors.items()}
    done, typical = torch.tensor(0), tensors["embedding"].new_zeros(())
    state = tensors | optimiser.state | {"done": done, "typical_norm": typical}
    if checkpoint.exists():
        for name, tensor in safetensors.torch.load(checkpoint.read_bytes()).items():
            state[name].copy_(tensor)
    seed, subset = [settings.seed, member], settings.subset
    plan = zip(
        count(),
        batches(len(frames), settings.batch_size, subset, [*seed, 0]),
        batches(len(differences or [0]), settings.differences_per_batch, subset, [*seed, 1]),
    )
    saved, recent = time.monotonic(), math.nan
    with tqdm(
        desc=f"member {member}", initial=int(done), total=settings.steps, disable=not progress,
        mininterval=1,
    ) as bar:  # fmt: skip
        for step, rows, difference_rows in islice(plan, int(done), settings.steps):
            chosen = differences and differences.select(difference_rows)
            loss, gradients = loss_and_gradients(model, frames.select(rows), chosen, settings)
            if not math.isfinite(loss):
                raise InputError(f"training diverged at step {step}; lower the learning rate")
            _clip(gradients, typical)
            optimiser.step(gradients, index=step, rate=settings.rate_at(step))
            done += 1
            recent = loss if math.isnan(recent) else recent + 0.01 * (loss - recent)
            bar.set_postfix_str(f"loss {recent:.4f}", refresh=False)
            bar.update()
            if step + 1 == settings.steps or time.monotonic() - saved > CHECKPOINT_SECONDS:
                _save(state, checkpoint)
                saved = time.monotonic()
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}


def _save(state: dict[str, Tensor], checkpoint: Path) -> None:
    partial = checkpoint.with_suffix(".partial")
    partial.write_bytes(safetensors.torch.save(state))
    partial.replace(checkpoint)
