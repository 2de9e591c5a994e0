"""`pyccreact-data run`."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from dataset_builder.cli.status import print_status
from pyccreact.cli import options, printing


@click.command("run")
@click.argument("recipe")
@click.option("--out", type=options.FILE, metavar="FOLDER", help="The campaign's folder.")
@click.option(
    "--workers", type=click.IntRange(min=1), help="Local processes.  [default: all cores]"
)
@click.option("--memory", type=options.PositiveFloat(), help="Budget of each worker in GB.")
@click.option(
    "--restore", type=options.FILE, metavar="FOLDER", help="Go on from a released dataset."
)
@click.option("--retry-failed", is_flag=True, help="Try the failed calculations once more.")
@click.option("--dry-run", is_flag=True, help="Check the recipe, and estimate its cost.")
@options.json_option
def command(
    recipe: str,
    out: Path | None,
    workers: int | None,
    memory: float | None,
    restore: Path | None,
    retry_failed: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Build a dataset by active learning. RECIPE is tiny, release, paper or a TOML file.

    Stop it at any time: the same command goes on where it was.
    """
    from dataset_builder.campaign.loop import run
    from dataset_builder.campaign.progress import status
    from dataset_builder.campaign.workers import CampaignError

    if dry_run:
        return _estimate(recipe, as_json)
    if out is None:
        raise click.UsageError("give --out, the folder for the campaign")
    try:
        with _attended():
            outcome = run(
                recipe,
                out,
                workers=workers,
                memory_gb=memory,
                restore=restore,
                retry_failed=retry_failed,
            )
    except CampaignError as error:
        if as_json:
            printing.print_json({"error": str(error)})
        return printing.exit_if_failed([str(error)])
    state = status(out)
    if waiting := sum(level.pending for level in state.levels.values()):
        printing.warn(f"{waiting} labels need more memory than any worker has; see --dry-run")
    if as_json:
        return printing.print_json(printing.as_record(state) | {"model": outcome.model})
    print_status(state)
    if outcome.model:
        click.echo(f"\nThe final ensemble is in {outcome.model}")


def _estimate(recipe: str, as_json: bool) -> None:
    from dataset_builder.campaign.forecast import forecast
    from dataset_builder.campaign.reading import read_plan

    stages = forecast(read_plan(recipe))
    labels, hours = sum(s.labels for s in stages), sum(s.core_hours for s in stages)
    memory = max(stage.memory_gb for stage in stages)
    if as_json:
        totals = {"labels": labels, "core_hours": hours, "memory_gb": memory}
        return printing.print_json({"stages": stages} | totals)
    rows = [(s.name, s.level, s.rounds, s.labels, s.core_hours, s.memory_gb) for s in stages]
    rows.append(("Total", "", sum(stage.rounds for stage in stages), labels, hours, memory))
    printing.print_table(
        ["Stage", "Level", "Rounds", "Labels", "Core-hours", "GB a worker"],
        ([*row[:3], f"{row[3]:,}", f"{row[4]:,.2f}", f"{row[5]:.1f}"] for row in rows),
    )
    click.echo("Sampling and training come on top.")


@contextmanager
def _attended() -> Iterator[None]:
    """Progress on standard error, and a request to terminate taken like Ctrl-C."""
    log, handler = logging.getLogger("dataset_builder"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
        log.removeHandler(handler)
