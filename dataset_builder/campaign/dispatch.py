"""Keeps the workers supplied with labels, and stores each outcome as it arrives."""

import logging
import shutil
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from dataset_builder.campaign import costs
from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.store import Store
from dataset_builder.campaign.tasks import Labelling
from dataset_builder.campaign.workers import CampaignError, JobLost, WorkerDied, Workers
from dataset_builder.qm.stages import STAGES

T = TypeVar("T")
log = logging.getLogger("dataset_builder")

LONG_LABEL = 120.0  # estimated seconds from which a label keeps checkpoints
SHORT_LABEL = 20.0  # the time limit is never less than that of a label estimated at this
OTHER_TASK_GB = 1.0
_ATTEMPTS = {WorkerDied: 2, JobLost: 10}
_CRASHES_IN_A_ROW = 5  # structures; more than this is no structure's fault


class Dispatcher:
    """Labels run in the background whenever one of these methods waits."""

    def __init__(self, store: Store, workers: Workers, *, patience: float) -> None:
        self._store, self._workers, self._patience = store, workers, patience
        self._queues: dict[float, deque[Entry]] = defaultdict(deque)  # by the worker's memory
        self._running: dict[Future[Entry], Labelling] = {}
        self._losses: Counter[tuple[object, type]] = Counter()
        self._crashes = 0
        self._scratch = store.folder.resolve() / "running"
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(exist_ok=True)

    def fits(self, formula: str, level: str) -> bool:
        return costs.memory_gb(formula, level) <= self._workers.memory_gb

    def enqueue(self, entries: Iterable[Entry]) -> None:
        """Queue entries, the longest first, but each saddle after its ends.

        One that fits no worker stays pending, unless its checkpoints hold all of its terms.
        """
        for entry in sorted(entries, key=lambda e: (e.structure.role != "minimum", -e.estimate)):
            finished = len(list(self._checkpoints(entry).glob("*.json"))) >= len(STAGES)
            if finished or self.fits(entry.structure.formula, entry.level):
                self._queues[self._budget(entry)].append(entry)

    def label_until(self, unfinished: int) -> None:
        """Wait until at most so many labels are queued or running."""
        while sum(map(len, self._queues.values())) + len(self._running) > unfinished:
            self._step([])

    def run(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """The results of other tasks, which go ahead of the queued labels."""
        futures = {self._workers.submit(task, OTHER_TASK_GB): n for n, task in enumerate(tasks)}
        results, call = {}, object()
        while futures:
            for future in self._step(list(futures)):
                place = futures.pop(future)
                try:
                    results[place] = future.result()
                except (WorkerDied, JobLost) as error:
                    if not self._try_again((call, place), error):
                        kind = type(tasks[place]).__name__.lower()
                        raise CampaignError(f"{kind} failed repeatedly: {error}") from error
                    futures[self._workers.submit(tasks[place], OTHER_TASK_GB)] = place
        return [results[place] for place in range(len(tasks))]

    def _step(self, others: list[Future[Any]]) -> list[Future[Any]]:
        """Wait for something to finish, and return those of `others` that have."""
        started = Counter(task.memory_gb for task in self._running.values())
        for budget, queue in self._queues.items():
            for _ in range(min(len(queue), 2 * self._workers.capacity - started[budget])):
                self._start(queue.popleft(), budget)
        done = wait([*others, *self._running], return_when=FIRST_COMPLETED).done
        for future in sorted(done & self._running.keys(), key=lambda f: bool(f.exception())):
            self._finish(future, self._running.pop(future))
        return [future for future in others if future in done]

    def _start(self, entry: Entry, budget: float) -> None:
        checkpoints = self._checkpoints(entry)
        task = Labelling(
            entry=entry,
            memory_gb=budget,
            time_limit=self._patience * max(entry.estimate, SHORT_LABEL),
            trace=self._scratch / checkpoints.name,
            checkpoints=checkpoints
            if entry.estimate > LONG_LABEL or checkpoints.exists()
            else None,
        )
        self._running[self._workers.submit(task, budget)] = task

    def _finish(self, future: Future[Entry], task: Labelling) -> None:
        try:
            entry, self._crashes = future.result(), 0
        except (WorkerDied, JobLost) as error:
            if task.trace.exists() and task.trace.stat().st_size:
                limit = task.time_limit
                entry = replace(task.entry, failure=f"timed out: over {limit:.3g} s", seconds=limit)
            elif self._try_again(task.trace, error):
                self._queues[task.memory_gb].appendleft(task.entry)
                return
            else:
                entry = self._crashed(task.entry, error)
        self._store.add([entry])
        task.trace.unlink(missing_ok=True)
        if task.checkpoints and entry.label:
            shutil.rmtree(task.checkpoints, ignore_errors=True)
        if entry.failure:
            log.warning("%s %s: %s", entry.structure.formula, entry.structure.key, entry.failure)

    def _crashed(self, entry: Entry, error: Exception) -> Entry:
        self._crashes += 1
        if self._crashes > _CRASHES_IN_A_ROW:
            raise CampaignError(f"every worker dies ({error}); check the memory and the set-up")
        return replace(entry, failure=f"crashed: {error}")

    def _try_again(self, task: object, error: WorkerDied | JobLost) -> bool:
        self._losses[task, type(error)] += 1
        log.warning("a task was lost: %s", error)
        return self._losses[task, type(error)] < _ATTEMPTS[type(error)]

    def _budget(self, entry: Entry) -> float:
        needed = costs.memory_gb(entry.structure.formula, entry.level)
        return max(needed, self._workers.budget(needed))

    def _checkpoints(self, entry: Entry) -> Path:
        return self._scratch.parent / "checkpoints" / f"{entry.structure.key}-{entry.level}"
