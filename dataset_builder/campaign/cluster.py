"""Workers in batch jobs, through Parsl's high-throughput executor: one executor to a job class."""

import math
import shlex
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from parsl import Config, DataFlowKernel, HighThroughputExecutor, python_app
from parsl.errors import ParslError
from parsl.executors.high_throughput.errors import ManagerLost, WorkerLost
from parsl.executors.high_throughput.executor import DEFAULT_LAUNCH_CMD
from parsl.jobs.error_handlers import windowed_error_handler
from parsl.launchers import SimpleLauncher
from parsl.providers import LocalProvider, PBSProProvider, SlurmProvider
from parsl.providers.base import ExecutionProvider

from dataset_builder.campaign.recipe import Cluster, JobClass
from dataset_builder.campaign.workers import CampaignError, JobLost, Slot
from pyccreact.errors import InputError

T = TypeVar("T")
_POOL = "parsl.executors.high_throughput.process_worker_pool"
_CLEAN_UP_SECONDS = 120.0
_OVERHEAD_GB = 0.4  # of Parsl's own process beside each worker


class ParslWorkers:
    """Jobs are submitted when there are tasks for them, and end when they have been idle."""

    def __init__(self, cluster: Cluster, folder: Path) -> None:
        for path in (str(folder), sys.executable):
            if shlex.quote(path) != path:  # Parsl writes paths into scripts as they are
                raise InputError(f"Parsl needs plain paths, without spaces or symbols: {path}")
        self._classes = sorted(cluster.classes, key=lambda each: each.memory_gb)
        self.capacity = sum(each.workers * each.max_jobs for each in self._classes)
        self.memory_gb = self._classes[-1].memory_gb
        executors = [executor(cluster, each, f"class{n}") for n, each in enumerate(self._classes)]
        config = Config(
            executors=executors,
            run_dir=str(folder),
            strategy="htex_auto_scale",
            strategy_period=min(5, cluster.heartbeat_seconds),
            usage_tracking=0,
            initialize_logging=False,
        )
        self._kernel = DataFlowKernel(config)
        self._apps = [
            python_app(_in_slot, data_flow_kernel=self._kernel, executors=[each.label])
            for each in executors
        ]

    def budget(self, needed_gb: float) -> float:
        return self._classes[self._place(needed_gb)].memory_gb

    def submit(self, task: Callable[[], T], needed_gb: float) -> Future[T]:
        future: Future[T] = Future()
        self._apps[self._place(needed_gb)](task).add_done_callback(partial(_pass_on, future))
        return future

    def close(self) -> None:
        # Bounded, since Parsl waits without end for an interchange that has died.
        cleaner = threading.Thread(target=self._kernel.cleanup, daemon=True)
        cleaner.start()
        cleaner.join(_CLEAN_UP_SECONDS)

    def _place(self, needed_gb: float) -> int:
        enough = (n for n, each in enumerate(self._classes) if each.memory_gb >= needed_gb)
        return next(enough, len(self._classes) - 1)


def executor(cluster: Cluster, jobs: JobClass, label: str) -> HighThroughputExecutor:
    """Its programs run under this very interpreter, whatever is on the path."""
    options = DEFAULT_LAUNCH_CMD.partition(" ")[2]
    return HighThroughputExecutor(
        label=label,
        provider=_provider(cluster, jobs),
        launch_cmd=f"{sys.executable} -m {_POOL} {options}",
        interchange_launch_cmd=[sys.executable, "-m", "dataset_builder.campaign.interchange"],
        address=cluster.address,
        max_workers_per_node=jobs.workers,
        heartbeat_period=cluster.heartbeat_seconds,
        heartbeat_threshold=max(4 * cluster.heartbeat_seconds, 10),
        drain_period=math.ceil(60 * (cluster.wall_minutes - cluster.drain_minutes)),
        block_error_handler=windowed_error_handler,
    )


def _provider(cluster: Cluster, jobs: JobClass) -> ExecutionProvider:
    shared: dict[str, Any] = {
        "init_blocks": 0,
        "max_blocks": jobs.max_jobs,
        "worker_init": cluster.worker_init,
        "launcher": SimpleLauncher(),
    }
    if cluster.scheduler == "local":
        return LocalProvider(**shared)
    memory = math.ceil(jobs.workers * (jobs.memory_gb + _OVERHEAD_GB))
    shared |= {
        "account": cluster.account,
        "walltime": "{:02}:{:02}:00".format(*divmod(cluster.wall_minutes, 60)),
        "scheduler_options": jobs.options,
        "cmd_timeout": 120,
    }
    if cluster.scheduler == "pbs":
        select = f"mem={memory}gb"
        return PBSProProvider(
            queue=jobs.queue, cpus_per_node=jobs.workers, select_options=select, **shared
        )
    return SlurmProvider(
        partition=jobs.queue,
        cores_per_node=jobs.workers,
        mem_per_node=memory,
        exclusive=False,
        **shared,
    )


def _in_slot(task: Callable[[], T]) -> T:
    """Parsl's workers are never renewed, so each hands its tasks to a process that is."""
    return _own_slot().run(task)


@cache
def _own_slot() -> Slot:
    return Slot()


def _pass_on(future: Future[T], source: Future[T]) -> None:
    error = source.exception()
    if error is None:
        future.set_result(source.result())
    elif isinstance(error, ManagerLost | WorkerLost):
        future.set_exception(JobLost(str(error)))
    elif isinstance(error, ParslError):
        future.set_exception(CampaignError(f"the batch jobs do not start: {error}"))
    else:
        future.set_exception(error)
