"""The training stages. Each is a resumable `pyccreact.train` into a folder of its own."""

from functools import partial
from pathlib import Path

import numpy as np

from dataset_builder.pretraining.recipe import Training
from pyccreact.potential import Potential
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames
from pyccreact.training.initial import fit_atomic_energies
from pyccreact.training.trainer import train


def _lone_atoms(frames: Frames) -> tuple[float, ...]:
    return fit_atomic_energies(frames.select(np.flatnonzero(frames.sizes == 1)), None)


def train_scout(frames: Frames, plan: Training, folder: Path, *, device: str) -> Potential:
    """One quickly trained member, on which the dynamic geometries are sampled."""
    return train(frames, folder / "scout", n_members=1, settings=plan.scout, device=device)


def train_ensembles(
    frames: Frames,
    validation: Frames,
    barriers: Differences,
    plan: Training,
    folder: Path,
    *,
    device: str,
) -> dict[str, Potential]:
    """A trunk, the members that branch from it, and those members fitted to the barriers too."""
    stage = partial(
        train, frames, validation=validation, atomic_energies=_lone_atoms(frames), device=device
    )
    trunk = stage(folder / "trunk", n_members=1, settings=plan.trunk)
    pretrained = stage(
        folder / "ccreact-pretrained", start=trunk, n_members=plan.members, settings=plan.branches
    )
    fitted = stage(
        folder / "ccreact", start=pretrained, differences=barriers, settings=plan.barriers
    )
    return {"ccreact-pretrained": pretrained, "ccreact": fitted}
