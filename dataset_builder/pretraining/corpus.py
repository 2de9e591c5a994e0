"""The teacher's labels, made shard by shard and kept on disk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from dataset_builder.pretraining import geometries, teaching
from dataset_builder.pretraining.anchors import label_anchors, without_parted_oxygen
from dataset_builder.pretraining.apart import far_pairs
from dataset_builder.pretraining.geometries import Seeds
from dataset_builder.pretraining.recipe import RECIPES, Recipe
from dataset_builder.pretraining.walls import diatomic_walls, within_sight
from dataset_builder.sampling.mechanisms import CLOSED_SHELL
from dataset_builder.sampling.seeds import catalogue, held_out, read_reactions
from dataset_builder.sampling.steering import Steering
from dataset_builder.teacher.baseline import Baseline
from dataset_builder.teacher.networks import AniEnsemble
from pyccreact.arrays import Bools, Floats
from pyccreact.potential import Potential, load
from pyccreact.training.data import read_dataset
from pyccreact.training.differences import Differences, read_differences
from pyccreact.training.frames import Frames

TYPICAL_WIDE_SHARDS = 2


def kept(path: Path, make: Callable[[], Frames]) -> Frames:
    """The frames in this file, which is written first if it is missing."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        make().save(path)
    return Frames.load(path)


@dataclass
class Corpus:
    """`baseline/` holds geometries with xTB's labels, and `taught/` adds the corrected networks.

    After a change to the correction, delete `teacher.npy` and `taught/`: no xTB run is repeated.
    """

    recipe: Recipe
    table: Path  # the reactions and their barriers
    wheel: Path  # MLatom's, for AIQM2's networks
    folder: Path
    bridge: Frames | None = None  # further labels for the teacher, which then lives in `refined/`

    def taught(self, kind: str, index: int = 0) -> Frames:
        """A shard of one kind: a mix of the recipe, validation or stationary."""
        return kept(
            self._own / "taught" / f"{kind}-{index:04d}.npz",
            lambda: teaching.teach(self._networks, self.teacher, self._baseline(kind, index)),
        )

    def training_set(self, *, static: int, dynamic: int) -> Frames:
        """So many shards of these kinds, and all the rest but the validation shard."""
        recipe = self.recipe
        light = Frames.join([self.taught("light", index) for index in range(recipe.light.shards)])
        shards = [self.taught("static", index) for index in range(static)]
        apart = far_pairs(shards[0], light, self.anchors, recipe.apart, recipe.rng("apart"))
        shards += [self.taught("dynamic", index) for index in range(dynamic)]
        shards += [self.taught("walls", index) for index in range(recipe.walls.shards)]
        shards += [self.taught("calm", index) for index in range(recipe.calm.shards)]
        anchors = [self.anchors] * recipe.anchor_copies
        return Frames.join([*shards, light, apart, self.taught("stationary"), *anchors])

    def barriers(self, *, validation: bool) -> Differences:
        return self._barriers.select(self._held == validation)

    @cached_property
    def anchors(self) -> Frames:
        return label_anchors(RECIPES / "anchors.xyz")

    def walled(self, frames: Frames, copies: int) -> Frames:
        """With smooth walls in place of the most compressed diatomics."""
        walls = [diatomic_walls(self.anchors)] * copies
        return Frames.join([within_sight(frames), *walls])

    @cached_property
    def labels(self) -> Frames:
        """Our coupled-cluster labels: the shipped dataset's training split, and the anchors."""
        shipped = without_parted_oxygen(read_dataset("ccreact-data", split="train"))
        return within_sight(Frames.join([shipped, self.anchors]))

    @cached_property
    def teacher(self) -> Floats:
        path = self._own / "teacher.npy"
        if not path.exists():
            barriers = self.barriers(validation=False)
            frames = kept(
                self.folder / "baseline" / "barriers.npz", lambda: self._xtb.label(barriers.frames)
            )
            typical = [
                self._baseline("static", n) for n in range(self.recipe.correction.typical_shards)
            ]
            if self.bridge is not None:
                typical += [self._baseline("wide", n) for n in range(TYPICAL_WIDE_SHARDS)]
            calm = [self._baseline("calm", n) for n in range(self.recipe.calm.shards)]
            coefficients = teaching.fit_teacher(
                self._networks,
                replace(barriers, frames=frames),
                self.anchors,
                Frames.join([*typical, self._baseline("light", 0)]),
                Frames.join(calm),
                self.recipe.correction,
                self.recipe.rng("correction"),
                self.bridge,
            )
            self._own.mkdir(exist_ok=True)
            np.save(partial := path.with_suffix(".partial.npy"), coefficients)
            partial.replace(path)
        return np.asarray(np.load(path))

    def teacher_errors(self) -> Floats:
        """On the validation barriers, in eV."""
        barriers = self.barriers(validation=True)
        frames = self._networks.add(self._xtb.label(barriers.frames), self.teacher)
        return barriers.combine(frames.energies) - barriers.references

    def _baseline(self, kind: str, index: int) -> Frames:
        path = self.folder / "baseline" / f"{kind}-{index:04d}.npz"
        return kept(path, lambda: self._xtb.label(self._geometries(kind, index)))

    def _geometries(self, kind: str, index: int) -> Frames:
        recipe, size = self.recipe, self.recipe.shard_size
        if kind == "stationary":
            reactions = [
                r for r, out in zip(read_reactions(self.table), self._held, strict=True) if not out
            ]
            points = ((r.numbers, x) for r in reactions for x in (r.reactant, r.saddle, r.product))
            return Frames.unlabelled({x.tobytes(): (z, x) for z, x in points}.values())
        rng = recipe.rng(kind, index)
        if kind == "dynamic":
            scout = load(self.folder / "scout", threads=1)
            return geometries.explore(self._seeds, recipe.dynamic, size, scout, rng)
        if kind == "hot":
            return geometries.explore(self._seeds, recipe.hot, size, self._pretrained, rng)
        if kind == "wide":
            return geometries.steer(self._steering, recipe.wide, self._pretrained, rng)
        pool = self._seeds
        if kind == "validation":
            pool = Seeds.load(self.table, recipe.validation_share, validation=True)
        mix = {"light": recipe.light, "walls": recipe.walls, "calm": recipe.calm}.get(
            kind, recipe.static
        )
        return geometries.sample(pool, mix.shares, size, rng)

    @property
    def _own(self) -> Path:
        return self.folder if self.bridge is None else self.folder / "refined"

    @cached_property
    def _pretrained(self) -> Potential:
        return load(self.folder / "ccreact-pretrained", threads=1).members([0])

    @cached_property
    def _steering(self) -> Steering:
        smiles = catalogue(self.table, self.recipe.validation_share)
        return Steering(smiles, CLOSED_SHELL, max_heavy=self.recipe.wide.max_heavy)

    @cached_property
    def _barriers(self) -> Differences:
        return read_differences(self.table)

    @cached_property
    def _held(self) -> Bools:
        return held_out(self.table, self.recipe.validation_share)

    @cached_property
    def _seeds(self) -> Seeds:
        return Seeds.load(self.table, self.recipe.validation_share)

    @cached_property
    def _networks(self) -> AniEnsemble:
        return AniEnsemble(self.wheel)

    @cached_property
    def _xtb(self) -> Baseline:
        return Baseline()
