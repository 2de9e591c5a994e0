"""Training on energies and forces, in structures per second, against hippynn.

Run `OMP_NUM_THREADS=1 python benchmarks/training.py`. Both train one member of the shipped
architecture on the same molecules. Ours is a whole call of `pyccreact.train` with its optimiser,
checkpoint and saving; hippynn's is its bare loop of forward pass, backward pass and Adam.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import replace

import numpy as np
import torch
from gpu import alkane, shaken
from gpu_peers import hippynn_member

from pyccreact.potential import load
from pyccreact.training import NetworkConfig, Settings
from pyccreact.training.frames import Frames
from pyccreact.training.trainer import train


def labelled(n_carbons: int, count: int) -> Frames:
    atoms = alkane(n_carbons)
    frames = Frames.unlabelled((atoms.numbers, x) for x in shaken(atoms, count))
    labels = load().members([0]).evaluate_packed(frames.numbers, frames.positions, frames.offsets)
    return replace(frames, energies=labels.energies, forces=labels.forces)


def ours(frames: Frames, steps: int, device: str) -> float:
    settings = Settings(steps=steps, batch_size=len(frames))
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        train(frames, out, n_members=1, settings=settings, device=device, threads=1, progress=False)
        return steps * len(frames) / (time.perf_counter() - start)


def hippynn(frames: Frames, steps: int, device: str) -> float:
    torch.compiler.reset()  # or its kernels reach the limit of recompilations and run slower
    module = hippynn_member(NetworkConfig()).to(device)
    optimiser = torch.optim.Adam(module.parameters())
    species = torch.tensor(frames.numbers, device=device).view(len(frames), -1)
    positions, forces = (
        torch.tensor(array, dtype=torch.float32, device=device).view(len(frames), -1, 3)
        for array in (frames.positions, frames.forces)
    )
    times = []
    for _ in range(steps):
        start = time.perf_counter()
        optimiser.zero_grad()
        energies, predicted = module(species, positions.clone().requires_grad_())
        loss = energies.square().mean() + (predicted - forces).square().mean()
        loss.backward()
        optimiser.step()
        loss.item()
        times.append(time.perf_counter() - start)
    return len(frames) / float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch-size", type=int, default=32)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", module="hippynn")
    for name, n_carbons in (("butane", 4), ("hexane", 6)):
        frames = labelled(n_carbons, options.batch_size)
        ours(frames, 2, options.device)  # the first call loads libraries
        own, peer = ours(frames, 300, options.device), hippynn(frames, 7, options.device)
        print(f"{name}: ours {own:,.0f} a second, hippynn {peer:,.1f}, ratio {own / peer:.1f}")


if __name__ == "__main__":
    main()
