"""`train`: labelled structures in, a model folder out."""

import hashlib
import os
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from pyccreact.errors import InputError
from pyccreact.potential import Potential, load
from pyccreact.potential.config import NetworkConfig
from pyccreact.potential.weights import Weights, write_weights
from pyccreact.training.calibration import calibrate
from pyccreact.training.data import Data, labelled_frames
from pyccreact.training.differences import Differences, read_differences
from pyccreact.training.frames import Frames
from pyccreact.training.gradients import NativeModel, TorchModel, check_device
from pyccreact.training.initial import fit_atomic_energies, random_weights
from pyccreact.training.member import train_member
from pyccreact.training.settings import Settings

CHECKPOINT_FORMAT = 1


def train(
    data: Data,
    out: str | os.PathLike[str],
    *,
    start: Potential | str | os.PathLike[str] | None = None,
    config: NetworkConfig | None = None,
    n_members: int | None = None,
    differences: Differences | str | os.PathLike[str] | None = None,
    validation: Data | None = None,
    atomic_energies: tuple[float, ...] | None = None,
    settings: Settings | None = None,
    device: str = "cpu",
    threads: int | None = None,
    progress: bool = True,
) -> Potential:
    """Train an ensemble into the folder `out`. The same call again resumes it.

    Args:
        data: Structures with energies (eV) and forces (eV/Å), at one level of theory.
        start: A model to fine-tune; without one, the weights start at random.
        config: The architecture, when starting at random.
        n_members: By default as many as `start` has, or 4. If more, its members branch in turn.
        differences: Barriers or reaction energies to fit as well; see `read_differences`.
        validation: Held-out structures, on which the spreads and the flag are calibrated.
        atomic_energies: Of lone H, C, N and O at this level; see `fit_atomic_energies` if not.
    """
    check_device(device)
    settings, out, frames = settings or Settings(), Path(out), labelled_frames(data)
    checks = frames if validation is None else labelled_frames(validation, purpose="validation")
    if not isinstance(differences, Differences | None):
        differences = read_differences(Path(differences))
    if not isinstance(start, Potential | None):
        start = load(os.fspath(start), threads=threads)
    weights = _starting_weights(start, config, n_members, settings.seed)
    weights = replace(
        weights, atomic_energies=atomic_energies or fit_atomic_energies(frames, start)
    )
    threads = Potential(weights, threads=threads).threads
    provenance = {
        "structures": len(frames),
        "differences": len(differences or ()),
        "settings": asdict(settings),
        "started_from": None if start is None else start.weights.provenance,
    }
    folder = _claim(out, _fingerprint(weights, frames, differences, settings))
    members, torch_threads = [], torch.get_num_threads()
    torch.set_num_threads(1)  # the optimiser's matrices are small, and idle threads would spin
    try:
        for member in range(weights.n_members):
            model = (
                NativeModel(weights, member, threads=threads)
                if device == "cpu"
                else TorchModel(weights, member, device=device)
            )
            checkpoint = folder / f"member{member}.safetensors"
            members.append(
                train_member(
                    model,
                    frames,
                    differences,
                    settings,
                    member=member,
                    checkpoint=checkpoint,
                    progress=progress,
                )
            )
    finally:
        torch.set_num_threads(torch_threads)
    tensors = {name: np.stack([m[name] for m in members]) for name in weights.tensors}
    weights = replace(weights, tensors=tensors, provenance=provenance)
    held_out = None if validation is None else checks
    write_weights(calibrate(weights, checks, held_out=held_out, threads=threads), out)
    return load(out, threads=threads)


def _starting_weights(
    start: Potential | None, config: NetworkConfig | None, n_members: int | None, seed: int
) -> Weights:
    if n_members is not None and not (isinstance(n_members, int) and 1 <= n_members <= 64):
        raise InputError(f"n_members must be an integer from 1 to 64, not {n_members!r}")
    if start is None:
        return random_weights(config or NetworkConfig(), n_members or 4, seed)
    if config not in (None, start.config):
        raise InputError("fine-tuning keeps the starting model's architecture; give no other")
    parents = np.arange(n_members or start.n_members) % start.n_members
    return replace(start.weights, tensors={n: t[parents] for n, t in start.weights.tensors.items()})


def _fingerprint(
    weights: Weights, frames: Frames, differences: Differences | None, settings: Settings
) -> str:
    digest = hashlib.sha256(repr((weights.config, settings)).encode())
    arrays = [weights.tensors[name] for name in sorted(weights.tensors)]
    arrays += [np.round(weights.atomic_energies, 2), frames.numbers, frames.positions]
    arrays += [frames.energies, frames.forces]
    if differences is not None:
        arrays += [differences.frames.positions, differences.coefficients, differences.references]
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


def _claim(out: Path, fingerprint: str) -> Path:
    """The folder for checkpoints. Nothing that another run left in `out` is ever overwritten."""
    folder = out / "checkpoints"
    marker = folder / f"run-{CHECKPOINT_FORMAT}-{fingerprint[:32]}"
    if marker.exists():
        return folder
    try:
        if out.exists() and any(path != folder or any(path.iterdir()) for path in out.iterdir()):
            raise InputError(
                f"{out} holds other files, or a run with other data or settings; name another"
            )
        folder.mkdir(parents=True, exist_ok=True)
        marker.touch()
    except OSError as error:
        raise InputError(f"cannot write the model to {out}: {error.strerror}") from None
    return folder
