"""`pyccreact-data report`."""

from collections.abc import Sequence
from pathlib import Path

import click

from pyccreact.cli import options, printing
from pyccreact.dataset import dataset_path


@click.command("report")
@click.argument("source", type=options.FILE, required=False)
@click.option("--out", type=options.FILE, required=True, help="The folder for page and pictures.")
@click.option("--model", default="ccreact", help="The fine-tuned model.")
@click.option("--pretrained", default="ccreact-pretrained", help="The model to compare it with.")
@click.option("--barriers", type=options.FILE, help="A CSV table of held-out reference barriers.")
@click.option(
    "--compute",
    multiple=True,
    metavar="KIND",
    help="Run and keep the coupled-cluster calculations for basis, hcn or saddles (a minute or so "
    "each), or for dissociation (many hours). May be repeated.",
)
@options.json_option
def command(
    source: Path | None,
    out: Path,
    model: str,
    pretrained: str,
    barriers: Path | None,
    compute: Sequence[str],
    as_json: bool,
) -> None:
    """Draw the paper's analyses from SOURCE, a release or campaign; by default the shipped one."""
    from dataset_builder.release.report.page import report

    result = report(
        source or dataset_path(),
        out,
        model=model,
        pretrained=pretrained,
        barriers=barriers,
        compute=compute,
    )
    if as_json:
        printing.print_json(printing.as_record(result))
    else:
        missing = ", ".join(f"{kind} ({count})" for kind, count in result.missing.items())
        printing.print_fields({"Report": result.page, "Not computed": missing or None})
    printing.exit_if_failed(result.failures)
