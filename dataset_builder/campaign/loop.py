"""The active-learning loop. All of its state is in the store, so running it again resumes it."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from dataset_builder.campaign.dispatch import Dispatcher
from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.forecast import forecast
from dataset_builder.campaign.lock import sole_driver
from dataset_builder.campaign.models import Models
from dataset_builder.campaign.reading import Plan, RecipeError, read_plan
from dataset_builder.campaign.recipe import Execution, Stage
from dataset_builder.campaign.rounds import Round
from dataset_builder.campaign.store import FILE_NAME, StorageError, Store
from dataset_builder.campaign.workers import LocalWorkers, Workers
from dataset_builder.qm.memory import GIGABYTE, default_budget
from pyccreact.errors import InputError

log = logging.getLogger("dataset_builder")


@dataclass(frozen=True)
class Outcome:
    """`model` is the final ensemble's folder, if the recipe has one."""

    folder: Path
    model: Path | None


def run(
    recipe: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    memory_gb: float | None = None,
    restore: str | os.PathLike[str] | None = None,
    retry_failed: bool = False,
) -> Outcome:
    """Carry out a recipe in the folder `out`, or go on with it. Progress goes to `logging`.

    Workers are spawned, so a script must call this under `if __name__ == "__main__":`.

    Args:
        recipe: "tiny", "release", "paper" or a TOML file.
        workers: The number of local processes, in place of the recipe's.
        memory_gb: The budget of each, in place of the recipe's.
        restore: A released dataset of this recipe, whose labels are taken over first.
        retry_failed: Try the calculations that failed once more.
    """
    plan, folder = read_plan(recipe), Path(out)
    execution = _execution(plan.recipe.execution, workers, memory_gb)
    _check_unused(folder)
    with _disk_errors(folder), sole_driver(folder), Store(folder, create=True) as store:
        _claim(store, plan)
        if restore is not None:
            _restore(store, Path(restore))
        if retry_failed:
            store.forget_failures()
        with closing(_workers(execution, folder)) as pool:
            store.set_note("workers", pool.capacity)
            store.set_note("memory_gb", pool.memory_gb)
            model = _Campaign(plan, store, pool).run()
    return Outcome(folder, None if model is None else Path(model))


class _Campaign:
    def __init__(self, plan: Plan, store: Store, workers: Workers) -> None:
        self._plan, self._store = plan, store
        self._dispatcher = Dispatcher(store, workers, patience=plan.recipe.execution.patience)
        self._models = Models(plan.recipe, store, self._dispatcher)

    def run(self) -> str | None:
        recipe, store, dispatcher = self._plan.recipe, self._store, self._dispatcher
        dispatcher.enqueue(store.pending())
        planned: dict[str, int] = store.note("planned") or _planned_before(store)
        level = None
        for stage in recipe.stage:
            for index in range(planned.get(stage.name, 0), stage.rounds):
                # The next model may do without the last few labels, so that no worker waits.
                overlap = recipe.execution.overlap * sum(quota.count for quota in stage.sample)
                whole = (
                    stage.compare or stage.level != level or not (index or recipe.explorer.start)
                )
                dispatcher.label_until(0 if whole else int(overlap))
                self._plan_round(stage, index)
                planned[stage.name] = index + 1
                store.set_note("planned", planned)
                level = stage.level
            level = stage.level
        dispatcher.label_until(0)
        return self._models.final()

    def _plan_round(self, stage: Stage, index: int) -> None:
        this = Round(self._plan, stage, index, self._store, self._dispatcher)
        added = self._add(this.extras())
        model = partial(self._models.explorer, f"{stage.name}.{index}", stage.level)
        added += self._add(this.choose(model))
        log.info("%s, round %d of %d: %d to label", stage.name, index + 1, stage.rounds, added)

    def _add(self, entries: list[Entry]) -> int:
        new = self._store.add(entries)
        self._dispatcher.enqueue(new)
        return len(new)


def _planned_before(store: Store) -> dict[str, int]:
    """For restored labels: the last round that each stage reached is filled up, not skipped."""
    return {tally.stage: tally.round for tally in sorted(store.tallies(), key=lambda t: t.round)}


def _execution(given: Execution, workers: int | None, memory_gb: float | None) -> Execution:
    options = {"workers": workers, "memory_gb": memory_gb}
    chosen = {name: value for name, value in options.items() if value is not None}
    if chosen and given.parsl:
        raise InputError("this recipe's workers and memory are set by execution.parsl.classes")
    try:
        Execution.model_validate(chosen)
    except ValueError:
        raise InputError(f"workers must be 1 to 4096, and memory positive, not {chosen}") from None
    return given.model_copy(update=chosen)


def _workers(execution: Execution, folder: Path) -> Workers:
    if execution.parsl:
        from dataset_builder.campaign.cluster import ParslWorkers

        return ParslWorkers(execution.parsl, folder.resolve() / "parsl")
    memory = 0.75 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / GIGABYTE
    cores = _cores()
    count = execution.workers or max(1, min(cores, int(memory / (execution.memory_gb or 2))))
    return LocalWorkers(
        count, execution.memory_gb or min(default_budget() / GIGABYTE, memory / count)
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_unused(folder: Path) -> None:
    """A new campaign must not take someone's folders for its own."""
    for name in () if (folder / FILE_NAME).exists() else ("running", "models", "parsl"):
        if (folder / name).exists():
            raise InputError(f"{folder / name} belongs to no campaign; choose another folder")


def _claim(store: Store, plan: Plan) -> None:
    if (name := store.note("name")) not in (None, plan.recipe.name):
        raise RecipeError(f"{store.folder} holds the campaign {name!r}; choose another folder")
    store.set_note("name", plan.recipe.name)
    store.set_note("recipe", plan.text)
    store.set_note("forecast", [asdict(stage) for stage in forecast(plan)])


def _restore(store: Store, release: Path) -> None:
    from dataset_builder.release.folder import read_release

    if new := store.add(read_release(release)):
        store.set_note("planned", None)
    log.info("restored %d labels from %s", len(new), release)


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write to {folder}: {error}") from error
