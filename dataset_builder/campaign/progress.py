"""What a campaign has done, what that cost, and what is left."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ase.formula import Formula

from dataset_builder.campaign import costs
from dataset_builder.campaign.lock import has_driver
from dataset_builder.campaign.store import Store, Tally


@dataclass(frozen=True, kw_only=True)
class LevelStatus:
    """Counts at one level of theory. The last two tables count accepted labels."""

    accepted: int
    rejected: int
    failed: int
    pending: int
    core_hours: float
    reasons: dict[str, int]
    samplers: dict[str, int]
    heavy_atoms: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Status:
    """What is left is an estimate for the labels alone; sampling and training come on top.

    Attributes:
        rounds: By stage, the rounds whose structures are chosen, and the rounds in all.
        hours_left: With the workers of the latest run.
    """

    name: str
    running: bool
    rounds: dict[str, tuple[int, int]]
    levels: dict[str, LevelStatus]
    core_hours_left: float
    hours_left: float


def status(folder: str | os.PathLike[str]) -> Status:
    """The state of the campaign in a folder, whether or not it is running."""
    with Store(folder) as store:
        tallies, planned = store.tallies(), store.note("planned") or {}
        name, workers, forecast = map(store.note, ("name", "workers", "forecast"))
    slowness = {level: costs.slowness(tallies, level) for level in {t.level for t in tallies}}
    seconds = sum(t.estimate * slowness[t.level] for t in tallies if t.state == "pending")
    rounds = {}
    for stage in forecast or ():
        rounds[stage["name"]] = done, total = planned.get(stage["name"], 0), stage["rounds"]
        own = [t for t in tallies if t.stage == stage["name"] and t.round < done]
        each = 3600 * stage["core_hours"] / total * slowness.get(stage["level"], 1)
        if own:
            each = sum(t.estimate * slowness[t.level] for t in own) / done
        seconds += each * max(total - done, 0)
    return Status(
        name=name or "",
        running=has_driver(store.folder),
        rounds=rounds,
        levels={each: _level([t for t in tallies if t.level == each]) for each in sorted(slowness)},
        core_hours_left=seconds / 3600,
        hours_left=seconds / 3600 / (workers or 1),
    )


def _level(tallies: list[Tally]) -> LevelStatus:
    states = _counted(tallies, lambda tally: tally.state)
    accepted = [tally for tally in tallies if tally.state == "accepted"]
    return LevelStatus(
        **{state: states.get(state, 0) for state in ("accepted", "rejected", "failed", "pending")},
        core_hours=sum(tally.seconds for tally in tallies) / 3600,
        reasons=_counted((t for t in tallies if t.cause), lambda tally: str(tally.cause)),
        samplers=_counted(accepted, lambda tally: tally.sampler),
        heavy_atoms=_counted(accepted, lambda t: str(sum(s != "H" for s in Formula(t.formula)))),
    )


def _counted(tallies: Iterable[Tally], key: Callable[[Tally], str]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts[key(tally)] += tally.count
    return dict(sorted(counts.items()))
