"""The training stages. Each is a resumable `pyccreact.train` into a folder of its own."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from dataset_builder.pretraining.recipe import Training
from pyccreact.potential import Potential
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames
from pyccreact.training.initial import fit_atomic_energies
from pyccreact.training.trainer import train

ENOUGH_LABELS = 4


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


def not_superseded(frames: Frames, labels: Frames) -> Frames:
    """Without the formulas that have enough `labels`, which the teacher would only contradict.

    Atoms and diatomics stay, since theirs are anchors and walls already.
    """
    known = Counter(map(tuple, labels.compositions().tolist()))
    rare = [known[tuple(row)] < ENOUGH_LABELS for row in frames.compositions().tolist()]
    return frames.select(np.array(rare) | (frames.sizes <= 2))


def fine_tune(
    frames: Frames,
    validation: Frames,
    labels: Frames,
    barriers: Differences,
    plan: Training,
    folder: Path,
    *,
    device: str,
) -> Potential:
    """Fit barriers and coupled-cluster labels. The teacher's frames prevent forgetting."""
    frames = not_superseded(frames, labels)
    copies = round(plan.label_share * len(frames) / len(labels))
    return train(
        Frames.join([frames, *[labels] * copies]),
        folder / "ccreact",
        start=folder / "ccreact-pretrained",
        differences=barriers,
        validation=validation,
        atomic_energies=_lone_atoms(frames),
        settings=plan.fine_tuning,
        device=device,
    )
