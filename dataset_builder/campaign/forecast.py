"""A recipe's labels, core-hours and memory, estimated before any work."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from heapq import nlargest

import numpy as np
from ase import Atoms

from dataset_builder.campaign import costs
from dataset_builder.campaign.reading import Plan, seeds_of, size_of
from dataset_builder.campaign.recipe import Quota, Stage
from pyccreact.arrays import Ints
from pyccreact.potential.config import ELEMENTS
from pyccreact.structures.spin import multiplicity

_DRAWS = 200  # seeds that stand for a quota
_PAIRS = 110  # structures that `pairs` can give
_BROKEN = ("bonds", "radical", "string", "dimer", "neb", "pairs")  # mostly break spin symmetry


@dataclass(frozen=True, kw_only=True)
class StageForecast:
    """`labels` assumes that every quota is filled; `memory_gb` is for one worker."""

    name: str
    level: str
    rounds: int
    labels: int
    core_hours: float
    memory_gb: float


@dataclass(frozen=True)
class _Lot:
    """Labels of one kind, whose sizes `examples` stand for."""

    count: float
    examples: list[Ints]
    broken: bool = False
    stationary: bool = False

    def seconds(self, level: str, cost_exponent: float = 0.0) -> float:
        """In all. Selection by cost is taken to weigh each example by half its exponent."""
        broken = self.broken and level == "uccsdt"
        each = np.array([
            costs.label_seconds(z, level, unrestricted=broken or multiplicity(z) > 1)
            for z in self.examples
        ])  # fmt: skip
        return self.count * float(np.average(each, weights=each ** (-cost_exponent / 2)))


def forecast(plan: Plan) -> list[StageForecast]:
    """One estimate for each stage. Sampling and training are not counted."""
    stages, earlier, compared = [], dict[str, list[_Lot]](), dict[tuple[int, str], float]()
    for stage in plan.recipe.stage:
        lots = [_lot(plan, stage, quota) for quota in stage.sample]
        exponent = stage.selection.cost_exponent if stage.selection.candidates > 1 else 0
        seconds = sum(lot.seconds(stage.level, exponent) for lot in lots)
        labels = sum(lot.count for lot in lots)
        if stage.core_hours is not None and seconds > 3600 * stage.core_hours:
            labels, seconds = labels * 3600 * stage.core_hours / seconds, 3600 * stage.core_hours
        given = [_Lot(1, [structure.numbers]) for structure in plan.given[stage.name]]
        seconds, labels = seconds + sum(g.seconds(stage.level) for g in given), labels + len(given)
        for share, lot, level in _comparisons(stage, earlier.get(stage.level, []), compared):
            seconds, labels = seconds + share * lot.seconds(level), labels + share * lot.count
        earlier.setdefault(stage.level, []).extend(lots + given)
        stages.append(
            StageForecast(
                name=stage.name,
                level=stage.level,
                rounds=stage.rounds,
                labels=round(labels),
                core_hours=seconds / 3600,
                memory_gb=_memory_gb(lots + given, stage.level),
            )
        )
    return stages


def _memory_gb(lots: list[_Lot], level: str) -> float:
    """The most among the few slowest examples, since each estimate builds its basis sets."""
    examples = (numbers for lot in lots for numbers in lot.examples)
    slowest = nlargest(
        5, examples, key=partial(costs.label_seconds, level=level, unrestricted=True)
    )
    needs = (costs.memory_gb(Atoms(numbers).get_chemical_formula(), level) for numbers in slowest)
    return max(needs, default=costs.DFT_MEMORY_GB)


def _comparisons(
    stage: Stage, lots: list[_Lot], compared: dict[tuple[int, str], float]
) -> Iterator[tuple[float, _Lot, str]]:
    """The share of each earlier lot that this stage adds at each other level."""
    for lot in lots:
        for level in stage.compare:
            before = compared.get((id(lot), level), 0.0)
            compared[id(lot), level] = max(before, 1 if lot.stationary else stage.compare_share)
            yield compared[id(lot), level] - before, lot, level


def _lot(plan: Plan, stage: Stage, quota: Quota) -> _Lot:
    count, size, rng = quota.count * stage.rounds, size_of(quota), np.random.default_rng(0)
    seeds = seeds_of(quota, plan.pool)
    examples = [seeds[index].numbers for index in rng.permutation(len(seeds))[:_DRAWS]]
    if quota.sampler == "pairs":
        count, examples = min(count, _PAIRS), [np.array([a, b]) for a in ELEMENTS for b in ELEMENTS]
    elif quota.sampler == "stationary":
        count = min(count, len(seeds) * (3 if quota.grow else 2))
    elif quota.sampler == "radical":
        examples += [np.r_[z, guest.numbers] for z in examples for guest in plan.pool.radicals]
    examples = [numbers for numbers in examples if size.allows(numbers)] or [np.array([1])]
    return _Lot(count, examples, quota.sampler in _BROKEN, quota.sampler == "stationary")
