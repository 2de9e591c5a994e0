"""Local workers: spawned, single-threaded processes, one task at a time in each."""

import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Protocol, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
TASKS_PER_PROCESS = 100  # PySCF's memory creeps, so a process is replaced after so many


class CampaignError(RuntimeError):
    """The campaign cannot go on. The same command resumes it once the cause is mended."""


class WorkerDied(RuntimeError):
    """The process ended in the middle of a task, perhaps by that task's fault."""


class JobLost(RuntimeError):
    """The batch job around a task was cancelled, or ran out of time."""


class Workers(Protocol):
    """`memory_gb` is the most that any one task can have."""

    capacity: int
    memory_gb: float

    def budget(self, needed_gb: float) -> float:
        """The memory of the worker that would get a task with this need."""

    def submit(self, task: Callable[[], T], needed_gb: float) -> Future[T]:
        """Queue a task. Its future may raise `WorkerDied` or `JobLost`."""

    def close(self) -> None:
        """End all workers, whatever they are doing."""


class Slot:
    """One process, which is started again when it has died or grown old."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._pid, self._tasks, self._busy, self._closed = 0, 0, False, False

    def run(self, task: Callable[[], T]) -> T:
        self._busy = True
        try:
            if self._pool is None:
                self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
                self._pid, self._tasks = self._pool.submit(_prepare).result(), 0
            if self._closed:
                raise BrokenProcessPool
            self._tasks += 1
            return self._pool.submit(task).result()
        except BrokenProcessPool:
            self._tasks = TASKS_PER_PROCESS
            raise WorkerDied("the worker's process ended") from None
        finally:
            self._busy = False
            if self._tasks >= TASKS_PER_PROCESS:
                self.release()

    def kill(self) -> None:
        """End the task in hand, from another thread."""
        self._closed = True
        if self._busy and (pid := self._pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def release(self) -> None:
        self._pid = 0
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None


class LocalWorkers:
    """Each process has a pool of its own, so that its death fails no other's task."""

    def __init__(self, count: int, memory_gb: float) -> None:
        self.capacity, self.memory_gb = count, memory_gb
        self._slots = [Slot() for _ in range(count)]
        self._idle: queue.LifoQueue[Slot] = queue.LifoQueue()
        for slot in self._slots:
            self._idle.put(slot)
        self._threads = ThreadPoolExecutor(count)

    def budget(self, needed_gb: float) -> float:
        return self.memory_gb

    def submit(self, task: Callable[[], T], needed_gb: float) -> Future[T]:
        return self._threads.submit(self._run, task)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for slot in self._slots:
            slot.kill()
        self._threads.shutdown()
        for slot in self._slots:
            slot.release()

    def _run(self, task: Callable[[], T]) -> T:
        slot = self._idle.get()
        try:
            return slot.run(task)
        finally:
            self._idle.put(slot)


def _prepare() -> int:
    """Keep this process to one thread, and end it with its parent."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    return os.getpid()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
