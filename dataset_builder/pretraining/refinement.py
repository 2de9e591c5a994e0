"""The data on which the pretrained model is refined into the default one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from dataset_builder.campaign.similarity import NEAR_DUPLICATE, fingerprint, unlikeness
from dataset_builder.pretraining.apart import far_pairs
from dataset_builder.pretraining.bridge import BridgeLabels
from dataset_builder.pretraining.corpus import Corpus
from dataset_builder.pretraining.delta import corrected
from dataset_builder.pretraining.walls import within_sight
from pyccreact.training.data import read_dataset
from pyccreact.training.frames import Frames

ENOUGH_HEAVY = 4  # atoms, and one more in a radical; on less the teacher is doubtful


def thinned(taught: Frames, share: float, rng: Generator) -> Frames:
    """With only this share of the frames on which the teacher is doubtful."""
    counts = taught.compositions()
    radical = (counts[:, 0] + counts[:, 2]) % 2
    trusted = counts[:, 1:].sum(axis=1) >= ENOUGH_HEAVY + radical
    return taught.select(trusted | (rng.uniform(size=len(taught)) < share))


def unlike(frames: Frames, held_out: Frames) -> Frames:
    """Without the near-duplicates of held-out structures."""
    kept, formulas = np.ones(len(frames), bool), frames.compositions()
    for index, formula in enumerate(held_out.compositions()):
        held = fingerprint(*held_out.molecule(index))
        for other in np.flatnonzero((formulas == formula).all(axis=1)).tolist():
            kept[other] &= unlikeness(held, fingerprint(*frames.molecule(other))) > NEAR_DUPLICATE
    return frames.select(kept)


@dataclass
class Refinement:
    """`first` is the corpus of the pretraining."""

    first: Corpus
    dft: BridgeLabels
    device: str = "cpu"

    @cached_property
    def corpus(self) -> Corpus:
        """That of a second teacher, which is fitted to the first shards of the bridge as well."""
        recipe = replace(self.first.recipe, correction=self.first.recipe.refinement.correction)
        return replace(self.first, recipe=recipe, bridge=self.bridge(recipe.bridge.teacher_shards))

    def bridge(self, most_shards: int | None = None) -> Frames:
        """The DFT labels, corrected towards coupled cluster."""
        plan, dft = self.first.recipe.bridge, self.dft
        shards = [dft.sampled(index) for index in range(plan.shards)[:most_shards]]
        shards += [dft.steered(index) for index in range(plan.steered.shards)[:most_shards]]
        held = [read_dataset("ccreact-data", split=split) for split in ("validation", "test")]
        cheap = unlike(within_sight(Frames.join(shards)), Frames.join(held))
        gaps, out = dft.gaps(self.first.labels), self.first.folder / "delta"
        return corrected(cheap, gaps, plan.delta, out, self.device)

    def training_set(self) -> Frames:
        """The better labels are repeated, so that they prevail where the teacher disagrees."""
        corpus, recipe, bridge = self.corpus, self.first.recipe, self.bridge()
        plan, rng = recipe.refinement, recipe.rng("refinement")
        shards = {"static": plan.static_shards, "stationary": 1}
        shards |= {kind: getattr(recipe, kind).shards for kind in ("hot", "wide", "calm")}
        taught = [corpus.taught(kind, n) for kind, count in shards.items() for n in range(count)]
        small = Frames.join([bridge, corpus.labels])
        parts = [
            thinned(Frames.join(taught), plan.doubtful_share, rng),
            *(corpus.taught("walls", index) for index in range(recipe.walls.shards)),
            far_pairs(taught[0], small.select(small.sizes > 1), corpus.anchors, plan.apart, rng),
            *[bridge] * plan.bridge_copies,
            *[corpus.labels] * plan.label_copies,
        ]
        return corpus.walled(Frames.join(parts), plan.wall_copies)
