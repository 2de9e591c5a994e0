"""Quick DFT labels where the teacher fails: small molecules, radicals and broken bonds."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from dataset_builder.campaign.reading import read_plan, seeds_of, size_of
from dataset_builder.campaign.recipe import Quota
from dataset_builder.pretraining import geometries
from dataset_builder.pretraining.corpus import kept
from dataset_builder.pretraining.delta import gaps_between
from dataset_builder.pretraining.recipe import Bridge, Recipe
from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.quick_dft import quick_label
from dataset_builder.sampling import moves, seeds
from dataset_builder.sampling.bench import Bench
from dataset_builder.sampling.mechanisms import OPEN_SHELL
from dataset_builder.sampling.pool import Pool, Seed, smiles_seed, species
from dataset_builder.sampling.samplers import sample
from dataset_builder.sampling.steering import Steering
from pyccreact.potential import Potential, load
from pyccreact.structures import multiplicity
from pyccreact.training.differences import read_table
from pyccreact.training.frames import Frames

LARGEST_CLOSED_SHELL = 4  # heavy atoms; the teacher is good enough for larger ones
ATTEMPTS = 30  # seeds for each wanted structure
POOL_STREAM = 10000  # past any shard's


@dataclass
class BridgeLabels:
    """The DFT labels in `folder`, which are calculated where they are missing."""

    recipe: Recipe
    table: Path  # the reactions whose ends are among the seeds
    folder: Path

    def sampled(self, index: int) -> Frames:
        """One round of the campaign's samplers."""

        def draw(rng: Generator) -> Frames:
            quotas = self.recipe.bridge.sample
            return Frames.unlabelled(
                each for quota in quotas for each in _sampled(self._pool, quota, self._model, rng)
            )

        return self._shard("sampled", index, draw)

    def steered(self, index: int) -> Frames:
        """Radicals as they abstract, add and rearrange."""
        plan = self.recipe.bridge.steered
        return self._shard(
            "steered", index, lambda rng: geometries.steer(self._steering, plan, self._model, rng)
        )

    def gaps(self, exact: Frames) -> Frames:
        """What DFT lacks against these labels, or against those that the file was made from."""
        return kept(
            self.folder / "gaps.npz",
            lambda: gaps_between(exact, dft_labels(exact, self.recipe.bridge)),
        )

    def _shard(self, kind: str, index: int, draw: Callable[[Generator], Frames]) -> Frames:
        def make() -> Frames:
            labelled = dft_labels(draw(self.recipe.rng(kind, index)), self.recipe.bridge)
            return labelled.select(np.isfinite(labelled.energies))

        return kept(self.folder / f"{kind}-{index:04d}.npz", make)

    @cached_property
    def _model(self) -> Potential:
        return Potential(replace(load().weights, spread_limit=None), threads=1).members([0])

    @cached_property
    def _pool(self) -> Pool:
        rng = self.recipe.rng("sampled", POOL_STREAM)
        return _seed_pool(self.table, self.recipe.validation_share, rng)

    @cached_property
    def _steering(self) -> Steering:
        smiles = seeds.catalogue(self.table, self.recipe.validation_share)
        return Steering(smiles, OPEN_SHELL, max_heavy=self.recipe.bridge.steered.max_heavy)


def _seed_pool(table: Path, validation_share: float, rng: Generator) -> Pool:
    """The dataset's seeds, the table's smaller reactants built anew, and radicals of them all."""
    pool, held = read_plan("release").pool, seeds.held_out(table, validation_share)
    reactants = [
        row["reactant"]
        for row, out in zip(read_table(table), held, strict=True)
        if not out and sum(map(row["reactant"].upper().count, "CNO")) <= 6
    ]
    found = [*pool.molecules, *map(smiles_seed, dict.fromkeys(seeds.SMALL_MOLECULES + reactants))]
    parents = [seed for seed in found if len(seed.numbers) > 3 and not seed.numbers.sum() % 2]
    found += [
        Seed(f"{s.origin}-{n}", *moves.radical(s.molecule, rng)) for s in parents for n in "ab"
    ]
    distinct = {species(seed.molecule): seed for seed in reversed(found)}
    guests = [*map(smiles_seed, [*seeds.RADICALS, "[H]", "[H]", "[H]", "[OH]", "[CH3]"])]
    return Pool([*distinct.values()], pool.reactions, guests)


def dft_labels(frames: Frames, plan: Bridge) -> Frames:
    """A structure that does not converge gets NaN."""
    energies, forces = np.full(len(frames), np.nan), np.full(frames.positions.shape, np.nan)
    for index in range(len(frames)):
        numbers, positions = frames.molecule(index)
        with suppress(LabelError):
            energies[index], forces[frames.owners == index] = quick_label(
                Molecule(numbers, positions, multiplicity(numbers)), plan.functional, plan.basis
            )
    return replace(frames, energies=energies, forces=forces)


def _sampled(
    pool: Pool, quota: Quota, model: Potential, rng: Generator
) -> Iterator[seeds.Molecule]:
    suited = seeds_of(quota, pool)
    radical = np.array([seed.numbers.sum() % 2 for seed in suited])
    if quota.sampler == "radical":
        odds = np.where(radical, 0.15, 1)
    else:
        odds = np.where(radical, 0.6, quota.min_heavy <= LARGEST_CLOSED_SHELL)
    chosen = rng.choice(len(suited), ATTEMPTS * quota.count, p=odds / odds.sum())
    bench = Bench(
        sampler=quota.sampler,
        radicals=pool.radicals,
        size=size_of(quota),
        steps=quota.steps,
        grow=quota.grow,
        model=model,
        rng=rng,
    )
    for *_, structure in sample(bench, [suited[index] for index in chosen], quota.count):
        yield structure.numbers, structure.positions
