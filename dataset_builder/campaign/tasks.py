"""The three kinds of work that a worker does. They run alike under every executor."""

import faulthandler
import hashlib
import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dataset_builder.campaign.costs import estimate_seconds
from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.recipe import Ensemble
from dataset_builder.campaign.selection import Candidate
from dataset_builder.campaign.store import StorageError
from dataset_builder.qm.errors import LabelError, MemoryBudgetError
from dataset_builder.sampling.bench import Bench, Group
from dataset_builder.sampling.pool import Seed, Size
from dataset_builder.sampling.samplers import sample
from pyccreact.errors import InputError
from pyccreact.potential import Potential, load
from pyccreact.training.frames import Frames
from pyccreact.training.settings import Settings

_STEEP = 5.0  # eV/Å; above this force it is the relative spread that counts


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """One label. Past `time_limit` seconds, the worker writes `trace` and ends itself."""

    entry: Entry
    memory_gb: float
    time_limit: float
    trace: Path
    checkpoints: Path | None

    def __call__(self) -> Entry:
        with self.trace.open("w") as stream:
            faulthandler.dump_traceback_later(self.time_limit, exit=True, file=stream)
            try:
                return self._labelled()
            finally:
                faulthandler.cancel_dump_traceback_later()

    def _labelled(self) -> Entry:
        from dataset_builder.qm.labelling import label

        entry, start = self.entry, time.process_time()
        try:
            result = label(
                entry.structure.atoms(),
                level=entry.level,
                memory_gb=self.memory_gb,
                checkpoints=self.checkpoints,
            )
        except LabelError as error:
            failure = f"not converged: {error}"
        except (MemoryBudgetError, MemoryError) as error:
            failure = f"out of memory: {error}"
        except (InputError, OSError) as error:  # the structure was checked, so it is the disk
            raise StorageError(str(error)) from error
        except (ArithmeticError, AssertionError, LookupError, RuntimeError, ValueError) as error:
            failure = f"error: {error!r}"
        else:
            return replace(entry, label=result, seconds=result.cpu_seconds)
        return replace(entry, failure=failure, seconds=time.process_time() - start)


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Candidates from one sampler, with the ensemble's spread on each."""

    sampler: str
    seeds: list[Seed]
    radicals: Sequence[Seed]
    size: Size
    steps: int
    grow: bool
    wanted: int
    level: str
    model: str | None
    members: int
    entropy: tuple[int, ...]

    def __call__(self) -> list[Candidate]:
        model = None
        if self.model is not None:
            # Samplers are meant to leave the training data, so the flag for that is turned off.
            weights = replace(load(self.model, threads=1).weights, spread_limit=None)
            members = range(min(self.members, weights.n_members))
            model = Potential(weights, threads=1).members(members)
        bench = Bench(
            sampler=self.sampler,
            radicals=self.radicals,
            size=self.size,
            steps=self.steps,
            grow=self.grow,
            model=model,
            rng=np.random.default_rng(self.entropy),
        )
        return [self._scored(group, model) for group in sample(bench, self.seeds, self.wanted)]

    def _scored(self, group: Group, model: Potential | None) -> Candidate:
        main, energy, force = group[-1], math.nan, math.nan
        if model is not None and model.n_members > 1:
            result = model.evaluate(main.numbers, main.positions[None])
            steepness = np.maximum(np.linalg.norm(result.forces, axis=2) / _STEEP, 1)
            energy = float(result.energy_std[0]) / len(main.numbers)
            force = float((np.linalg.norm(result.forces_std, axis=2) / steepness).mean())
        seconds = sum(estimate_seconds(structure, self.level) for structure in group)
        return Candidate(group=group, energy_spread=energy, force_spread=force, seconds=seconds)


@dataclass(frozen=True, kw_only=True)
class Training:
    """An ensemble, which appears at `out` only when it is complete."""

    data: Path
    out: Path
    start: str | None
    ensemble: Ensemble
    settings: Settings
    device: str

    def __call__(self) -> None:
        from pyccreact.training.trainer import train

        start = None if self.start is None else load(self.start, threads=1)
        digest = hashlib.sha256(repr((self.ensemble, self.settings)).encode())
        if start is not None:
            digest.update(start.weights.tensors["embedding"].tobytes())
        # An interrupted run goes on from its checkpoints, unless the recipe or the start changed.
        work = self.data.parent / digest.hexdigest()[:16]
        train(
            Frames.load(self.data),
            work,
            start=start,
            config=None if start else self.ensemble.network,
            n_members=self.ensemble.members,
            settings=self.settings,
            device=self.device,
            threads=1,
            progress=False,
        )
        shutil.copytree(work, ready := self.data.parent / "ready", dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("checkpoints"))  # fmt: skip
        ready.rename(self.out)
