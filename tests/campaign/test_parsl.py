"""Real Parsl workers on this machine, always at 127.0.0.1."""

import os
import signal
from contextlib import suppress

import psutil
import pytest

from dataset_builder.campaign.cluster import executor
from dataset_builder.campaign.loop import run
from dataset_builder.campaign.reading import read_recipe
from pyccreact.errors import InputError
from tests.campaign.samples import (
    HYDROGEN,
    driver,
    finish,
    finished,
    has_ended,
    helpers_of,
    wait_for,
)

PARSL = """
[execution.parsl]
scheduler = "local"
address = "127.0.0.1"
heartbeat_seconds = 1
classes = [{ memory_gb = 2 }]
"""


def test_tiny_through_parsl_with_a_job_killed_on_the_way(recipe, tmp_path):
    # The larger class gets the tasks that the smaller cannot hold.
    classes = PARSL.replace("[{ memory_gb = 2 }]", "[{ memory_gb = 2 }, { memory_gb = 0.5 }]")
    path, out = recipe(read_recipe("tiny")[1] + classes), tmp_path / "campaign"
    with driver(path, "--out", out) as process:
        wait_for(lambda: finished(out))
        for each in helpers_of(process):
            with suppress(psutil.NoSuchProcess):
                if each.ppid() != process.pid:
                    each.kill()
        assert process.wait(900) == 0
    levels = finish("status", out)["levels"]
    assert all(level["failed"] == level["pending"] == 0 for level in levels.values())
    assert levels["wb97x"]["accepted"] >= 12
    assert levels["uccsdt"]["accepted"] >= 5
    assert (out / "models" / "final" / "config.json").exists()
    blocks = {path.parent.name + path.name for path in out.glob("parsl/*/class*/block-*")}
    assert blocks >= {"class0block-0", "class1block-0", "class1block-1"}


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_no_job_outlives_its_driver(recipe, tmp_path, how):
    path, out = recipe(HYDROGEN.replace("count = 6", "count = 60") + PARSL), tmp_path / "campaign"
    with driver(path, "--out", out) as process:
        wait_for(lambda: finished(out))
        others = helpers_of(process) + process.children()
        assert any("process_worker_pool" in " ".join(each.cmdline()) for each in others)
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        assert process.wait(100) != 0
        wait_for(lambda: all(map(has_ended, others)), 100)


def test_jobs_that_cannot_start_are_reported(recipe, tmp_path):
    path = recipe(HYDROGEN + PARSL + 'worker_init = "echo no such module >&2; exit 1"')
    error = finish("run", path, "--out", tmp_path / "campaign", status=1)["error"]
    assert "batch jobs do not start" in error


def test_a_path_that_parsl_would_misread_is_refused(recipe, tmp_path):
    with pytest.raises(InputError, match="plain paths"):
        run(recipe(HYDROGEN + PARSL), tmp_path / "a b; c")


@pytest.mark.parametrize(
    ("scheduler", "submit", "lines"),
    [
        ("slurm", "sbatch", ["--partition=big", "--mem=26g", "--cpus-per-task=4", "--time=90"]),
        ("pbs", "qsub", ["-q big", "-A ours", "ncpus=4:mem=26gb", "walltime=01:30:00"]),
    ],
)
def test_a_job_asks_the_scheduler_for_its_class(
    recipe, tmp_path, monkeypatch, scheduler, submit, lines
):
    stand_in = tmp_path / submit
    stand_in.write_text(
        f'#!/bin/bash\n{{ echo "$@"; cat "${{@: -1}}"; }} > {tmp_path}/asked\n'
        "echo Submitted batch job 1\n"
    )
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    text = PARSL.replace("local", scheduler).replace("= 2 ", '= 6, workers = 4, queue = "big" ')
    text += 'wall_minutes = 90\ndrain_minutes = 10\naccount = "ours"\nworker_init = "module load x"'
    cluster = read_recipe(recipe(HYDROGEN + text))[0].execution.parsl
    own = executor(cluster, cluster.classes[0], "class0")
    own.provider.script_dir = str(tmp_path)
    own.provider.submit("true", 1)
    asked = (tmp_path / "asked").read_text()
    assert [line for line in [*lines, "module load x"] if line not in asked] == []
    assert own.drain_period == 80 * 60
