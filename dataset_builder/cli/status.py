"""`pyccreact-data status`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pyccreact.cli import options, printing

if TYPE_CHECKING:
    from dataset_builder.campaign.progress import Status


@click.command("status")
@click.argument("folder", type=options.FILE)
@options.json_option
def command(folder: Path, as_json: bool) -> None:
    """Counts, rejections by reason, cost and time left of the campaign in FOLDER."""
    from dataset_builder.campaign.progress import status

    if as_json:
        printing.print_json(printing.as_record(status(folder)))
    else:
        print_status(status(folder))


def print_status(status: "Status") -> None:
    rounds = {name: f"{done} of {total}" for name, (done, total) in status.rounds.items()}
    left = f"{status.core_hours_left:.2f} core-hours, about {status.hours_left:.2f} hours"
    printing.print_fields(
        {
            "Campaign": f"{status.name} ({'running' if status.running else 'not running'})",
            "Rounds chosen": ", ".join(f"{name} {text}" for name, text in rounds.items()) or None,
            "Labelling left": left,
        }
    )
    for name, level in status.levels.items():
        counts = {state: getattr(level, state) for state in ("rejected", "failed", "pending")}
        click.echo()
        printing.print_fields(
            {
                name: ", ".join(
                    f"{n:,} {s}" for s, n in ({"accepted": level.accepted} | counts).items()
                ),
                "  cost": f"{level.core_hours:.3f} core-hours",
                "  by sampler": _listed(level.samplers),
                "  by heavy atoms": _listed(level.heavy_atoms),
                "  not accepted": _listed(level.reasons),
            }
        )


def _listed(counts: dict[str, int]) -> str | None:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items()) or None
