"""Real worker processes, made to crash, hang and lose their jobs."""

import os
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

import dataset_builder
from dataset_builder.campaign import workers as module
from dataset_builder.campaign.dispatch import Dispatcher
from dataset_builder.campaign.workers import CampaignError, JobLost, LocalWorkers
from tests.campaign.samples import pending

CRASH = partial(os._exit, 1)


class Tampering(LocalWorkers):
    """Runs `change(task)` in place of each task."""

    def __init__(self, count, change, memory_gb=2.0):
        super().__init__(count, memory_gb)
        self.change = change

    def submit(self, task, needed_gb):
        return super().submit(self.change(task), needed_gb)


def outcomes(store, workers, entries):
    with closing(workers):
        dispatcher = Dispatcher(store, workers, patience=30)
        dispatcher.enqueue(store.add(entries))
        dispatcher.label_until(0)
    return {entry.structure.positions[1, 2]: entry.reason for entry in store.entries()}


def test_a_crash_or_a_hang_costs_that_one_structure(store):
    crashes = []

    def change(task):
        length = task.entry.structure.positions[1, 2]
        if length == 0.6 or (length == 0.9 and 0.9 not in crashes):
            crashes.append(length)
            return CRASH
        return replace(task, time_limit=0.001) if length == 0.7 else task

    reasons = outcomes(store, Tampering(2, change), map(pending, (0.6, 0.7, 0.8, 0.9, 1.0)))
    assert reasons.pop(0.6).startswith("crashed")
    assert reasons.pop(0.7).startswith("timed out")
    assert reasons == {0.8: None, 0.9: None, 1.0: None}
    assert sorted(crashes) == [0.6, 0.6, 0.9]


def test_workers_that_always_die_stop_the_campaign_and_spare_the_rest(store):
    with pytest.raises(CampaignError, match="every worker dies"):
        outcomes(store, Tampering(1, lambda task: CRASH), map(pending, range(1, 21)))
    assert len(store.pending()) == 15


def test_a_lost_job_is_not_held_against_its_structure(store):
    losses = [lose_job] * 4
    workers = Tampering(1, lambda task: losses.pop() if losses else task)
    assert outcomes(store, workers, [pending(0.7)]) == {0.7: None}


def lose_job():
    raise JobLost("cancelled")


def test_a_label_too_large_waits_unless_its_terms_are_all_there(store):
    waiting, done = pending(0.7), pending(0.8)
    folder = store.folder / "checkpoints" / f"{done.structure.key}-uccsdt"
    label = dataset_builder.label(done.structure.atoms(), checkpoints=folder)
    assert outcomes(store, LocalWorkers(1, 0.01), [waiting, done]) == {0.8: None}
    assert next(store.entries()).label.timings == label.timings
    assert len(store.pending()) == 1
    assert not folder.exists()


def test_workers_are_single_threaded_and_renewed(monkeypatch):
    monkeypatch.setattr(module, "TASKS_PER_PROCESS", 2)
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    with closing(LocalWorkers(1, 1.0)) as workers:
        first, second, third = (workers.submit(os.getpid, 0).result() for _ in range(3))
        assert workers.submit(partial(os.getenv, "OMP_NUM_THREADS"), 0).result() == "1"
    assert first == second != third
