"""A small network for what a cheap method lacks against coupled cluster."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dataset_builder.pretraining.walls import bare_repulsion
from pyccreact.potential import Potential
from pyccreact.potential.config import NetworkConfig
from pyccreact.training.frames import Frames
from pyccreact.training.settings import Settings
from pyccreact.training.trainer import train

# Local and plain: a larger network fits the gaps better, and new formulas worse.
CONFIG = NetworkConfig(
    n_features=32,
    n_sensitivities=12,
    n_interactions=1,
    n_atom_layers=1,
    l_max=2,
    n_max=2,
    cutoff=4,
    soft_max=3.5,
)
MEMBERS = 4


def shifted(frames: Frames, model: Potential, sign: float = 1.0) -> Frames:
    """With the model's energies and forces added to the labels."""
    result = model.evaluate_packed(frames.numbers, frames.positions, frames.offsets)
    return replace(
        frames,
        energies=frames.energies + sign * result.energies,
        forces=frames.forces + sign * result.forces,
    )


def gaps_between(exact: Frames, cheap: Frames) -> Frames:
    """The differences between two labels of the same structures, where there are two."""
    gaps = replace(
        exact, energies=exact.energies - cheap.energies, forces=exact.forces - cheap.forces
    )
    return gaps.select(np.isfinite(gaps.energies))


def corrected(cheap: Frames, gaps: Frames, settings: Settings, out: Path, device: str) -> Frames:
    """Every network holds the fixed repulsion, so the gaps are learned on top of it."""
    repulsion = bare_repulsion()
    model = train(
        shifted(gaps, repulsion),
        out,
        config=CONFIG,
        n_members=MEMBERS,
        settings=settings,
        device=device,
    )
    return shifted(shifted(cheap, model), repulsion, -1)
