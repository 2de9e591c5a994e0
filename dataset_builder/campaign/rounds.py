"""One round's choice of structures: sampling on the workers, then selection."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from ase import Atoms

from dataset_builder.campaign import costs
from dataset_builder.campaign.dispatch import Dispatcher
from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.reading import Plan, seeds_of, size_of
from dataset_builder.campaign.recipe import Quota, Stage
from dataset_builder.campaign.selection import Candidate, Known, select
from dataset_builder.campaign.store import Store, Tally
from dataset_builder.campaign.tasks import Sampling
from dataset_builder.campaign.workers import CampaignError
from dataset_builder.sampling.structure import Structure

_CHUNK = 100  # candidates from one task
_SPARE = 3  # attempts allowed for each candidate wanted


@dataclass(frozen=True)
class Round:
    plan: Plan
    stage: Stage
    index: int
    store: Store
    dispatcher: Dispatcher

    def choose(self, model: Callable[[], str | None]) -> list[Entry]:
        """What the round's quotas and budget still lack. `model` is called only if any does."""
        stage, tallies = self.stage, self.store.tallies()
        own = [t for t in tallies if (t.stage, t.level) == (stage.name, stage.level)]
        counts = [quota.count - self._chosen(quota, own) for quota in stage.sample]
        seconds = math.inf
        if stage.core_hours is not None:
            allowed = 3600 * stage.core_hours * (self.index + 1) / stage.rounds
            slowness = costs.slowness(tallies, stage.level)
            spent = sum(t.estimate * slowness if t.state == "pending" else t.seconds for t in own)
            seconds = (allowed - spent) / slowness
        if seconds <= 0 or not any(count > 0 for count in counts):
            return []
        known = Known(partial(self.store.structures, stage.level))
        chosen = select(
            self._offers(counts, model()), counts, known, stage.selection, seconds=seconds
        )
        return [self._entry(structure, stage.level) for structure in chosen]

    def extras(self) -> list[Entry]:
        """The given structures, and other levels for stationary points and a share of the rest."""
        stage = self.stage
        entries = [self._entry(structure, stage.level) for structure in self.plan.given[stage.name]]
        finished = self.store.entries(level=stage.level) if stage.compare else ()
        sound = [entry.structure for entry in finished if entry.label and entry.label.training]
        ends = {key for structure in sound for key in structure.reactants + structure.products}
        for structure in sound:
            drawn = int(structure.key, 16) < stage.compare_share * 16 ** len(structure.key)
            if structure.role or structure.key in ends or drawn:
                entries += [self._entry(structure, level) for level in stage.compare]
        return entries

    def _entry(self, structure: Structure, level: str) -> Entry:
        estimate = costs.estimate_seconds(structure, level)
        return Entry(
            structure=structure,
            level=level,
            stage=self.stage.name,
            round=self.index,
            estimate=estimate,
        )

    def _chosen(self, quota: Quota, tallies: list[Tally]) -> int:
        return sum(
            tally.count
            for tally in tallies
            if (tally.round, tally.sampler) == (self.index, quota.sampler)
            and size_of(quota).allows(Atoms(tally.formula).numbers)
        )

    def _offers(self, counts: list[int], model: str | None) -> list[list[Candidate]]:
        tasks = [
            (place, task)
            for place, count in enumerate(counts)
            if count > 0
            for task in self._tasks(place, count, model)
        ]
        offers: list[list[Candidate]] = [[] for _ in counts]
        results = self.dispatcher.run([task for _, task in tasks])
        for (place, _), found in zip(tasks, results, strict=True):
            fits = partial(self.dispatcher.fits, level=self.stage.level)
            offers[place] += [candidate for candidate in found if fits(candidate.group[-1].formula)]
        return offers

    def _tasks(self, place: int, count: int, model: str | None) -> Iterator[Sampling]:
        recipe, quota = self.plan.recipe, self.stage.sample[place]
        if model is None and quota.needs_model:
            raise CampaignError(f"{quota.sampler} needs a model, but no label is fit to train one")
        entropy = recipe.random_seed, zlib.crc32(self.stage.name.encode()), self.index, place
        rng = np.random.default_rng(entropy)
        seeds = seeds_of(quota, self.plan.pool)
        wanted = count * self.stage.selection.candidates
        if quota.sampler == "stationary":  # a seed has one answer, so each is tried once
            used = self.store.origins(self.stage.level, quota.sampler)
            seeds = [seed for seed in seeds if seed.origin not in used]
            wanted = min(wanted, 2 * count)
            order = rng.permutation(len(seeds))[: _SPARE * wanted]
        else:
            order = rng.permutation(np.resize(rng.permutation(len(seeds)), _SPARE * wanted))
        chunks = 1 if quota.sampler == "pairs" else math.ceil(wanted / _CHUNK)
        for chunk in range(chunks):
            yield Sampling(
                sampler=quota.sampler,
                seeds=[seeds[index] for index in order[chunk::chunks] if seeds],
                radicals=self.plan.pool.radicals,
                size=size_of(quota),
                steps=quota.steps,
                grow=quota.grow,
                wanted=math.ceil(wanted / chunks),
                level=self.stage.level,
                model=model,
                members=recipe.explorer.members,
                entropy=(*entropy, chunk + 1),
            )
