"""The training stages. Each is a resumable `pyccreact.train` into a folder of its own."""

from functools import partial
from pathlib import Path

import numpy as np

from dataset_builder.pretraining.recipe import Recipe, Training
from dataset_builder.pretraining.walls import with_smooth_dicarbon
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


def pretrain(
    frames: Frames, walled: Frames, validation: Frames, plan: Training, folder: Path, *, device: str
) -> Potential:
    """A trunk on `frames`, and the members that branch from it on `walled`."""
    stage = partial(
        train, validation=validation, atomic_energies=_lone_atoms(frames), device=device
    )
    trunk = stage(frames, folder / "trunk", n_members=1, settings=plan.trunk)
    return stage(
        walled,
        folder / "ccreact-pretrained",
        start=trunk,
        n_members=plan.members,
        settings=plan.branches,
    )


def refine(
    frames: Frames,
    validation: Frames,
    barriers: Differences,
    recipe: Recipe,
    folder: Path,
    *,
    device: str,
) -> Potential:
    """Trunks that grow from pretrained members and fit the barriers too, and their branches."""
    plan, pretrained = recipe.refinement, folder / "ccreact-pretrained"
    stage = partial(
        train,
        differences=barriers,
        validation=validation,
        atomic_energies=_lone_atoms(frames),
        device=device,
    )
    own, members = folder / "refined", recipe.training.members
    model = stage(
        frames, own / "trunks", start=pretrained, n_members=plan.n_trunks, settings=plan.trunks
    )
    model = stage(frames, own / "branches", start=model, n_members=members, settings=plan.branches)
    smooth = with_smooth_dicarbon(frames, plan.dicarbon)
    return stage(smooth, folder / "ccreact", start=model, settings=plan.finish)
