"""The campaign's ensembles, each trained when it is first needed. All can be made again."""

import logging
import shutil
from collections.abc import Collection
from itertools import count

import numpy as np

from dataset_builder.campaign.dispatch import Dispatcher
from dataset_builder.campaign.recipe import Ensemble, Level, Recipe
from dataset_builder.campaign.store import Store
from dataset_builder.campaign.tasks import Training
from dataset_builder.release.splits import split_of
from pyccreact.training.frames import Frames

log = logging.getLogger("dataset_builder")


def training_frames(store: Store, level: str, splits: Collection[str]) -> Frames | None:
    """The training surface of a level's labels in these splits; None if there are none."""
    molecules, energies, forces = [], [], []
    for entry in store.entries(level=level):
        structure, result = entry.structure, entry.label and entry.label.training
        if result and split_of(structure.numbers) in splits:
            molecules.append((structure.numbers, structure.positions))
            energies.append(result.energy)
            forces.append(result.forces)
    if not molecules:
        return None
    bare = Frames.unlabelled(molecules)
    return Frames(bare.numbers, bare.positions, bare.sizes, np.array(energies), np.vstack(forces))


class Models:
    """A model learns the recipe's levels in turn: from scratch, or by fine-tuning what it has."""

    def __init__(self, recipe: Recipe, store: Store, dispatcher: Dispatcher) -> None:
        self._recipe, self._store, self._dispatcher = recipe, store, dispatcher
        self._folder = store.folder.resolve() / "models"

    def explorer(self, name: str, level: Level) -> str | None:
        """The exploratory ensemble on the labels so far; None if there is nothing to learn from."""
        return self._chain(self._recipe.explorer, "explorer", name, level, ("train", "validation"))

    def final(self) -> str | None:
        """The product. One that has missed later labels or settings is set aside first."""
        if (ensemble := self._recipe.final) is None:
            return None
        levels, tallies = self._recipe.levels, self._store.tallies()
        basis: list[object] = [ensemble.model_dump_json()]
        for level in levels:
            name = "final" if level == levels[-1] else f"pretrained.{level}"
            basis.append(sum(t.count for t in tallies if t.level == level and t.state != "pending"))
            if self._store.note(f"basis of {name}") != basis:
                self._set_aside(name)
                self._store.set_note(f"basis of {name}", basis)
        return self._chain(ensemble, "pretrained", "final", levels[-1], ("train",))

    def _set_aside(self, name: str) -> None:
        shutil.rmtree(self._folder / f"{name}.unfinished", ignore_errors=True)
        if (self._folder / name).exists():
            others = (self._folder / f"{name}.earlier{n}" for n in count(1))
            (self._folder / name).rename(next(path for path in others if not path.exists()))

    def _chain(
        self, ensemble: Ensemble, prefix: str, name: str, level: Level, splits: Collection[str]
    ) -> str | None:
        source, levels = ensemble.start, self._recipe.levels
        for earlier in levels[: levels.index(level)]:
            source = self._trained(ensemble, f"{prefix}.{earlier}", source, earlier, splits)
        return self._trained(ensemble, name, source, level, splits)

    def _trained(
        self, ensemble: Ensemble, name: str, start: str | None, level: str, splits: Collection[str]
    ) -> str | None:
        out, work = self._folder / name, self._folder / f"{name}.unfinished"
        if not out.exists():
            if not (data := work / "data.npz").exists():
                if (frames := training_frames(self._store, level, splits)) is None:
                    return start
                work.mkdir(parents=True, exist_ok=True)
                frames.save(data)
            log.info("training %s", name)
            task = Training(
                data=data,
                out=out,
                start=start,
                ensemble=ensemble,
                settings=ensemble.fine_tuning if start else ensemble.pretraining,
                device=self._recipe.execution.training_device,
            )
            self._dispatcher.run([task])
        shutil.rmtree(work, ignore_errors=True)
        return str(out)
