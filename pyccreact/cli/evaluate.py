"""`pyccreact evaluate`."""

from dataclasses import asdict
from pathlib import Path

import click

from pyccreact.cli import options, printing
from pyccreact.cli.labelled import Rows, dataset_options
from pyccreact.training.evaluation import Errors, Report, evaluate

_TITLES = {
    "energy": "Energy/eV",
    "energy_per_atom": "Energy per atom/eV",
    "forces": "Forces/(eV/Å)",
    "differences": "Differences/eV",
}


@click.command("evaluate")
@click.argument("data", type=options.FILE)
@dataset_options("test")
@options.model_options
@options.json_option
def command(data: Path, rows: Rows, choice: options.ModelChoice, as_json: bool) -> None:
    """A model's errors on DATA: labelled structures, or a CSV table of energy differences.

    Structures are a file or a Hugging Face dataset: a folder, hf:owner/repo@tag or ccreact-data.
    """
    report = evaluate(rows.of(data, purpose="test"), model=choice.load())
    if as_json:
        printing.print_json(asdict(report))
    else:
        print_report(report)


def print_report(report: Report) -> None:
    printing.print_fields({"Structures": report.structures, "Extrapolating": report.extrapolating})
    click.echo()
    present: dict[str, Errors] = {t: e for n, t in _TITLES.items() if (e := getattr(report, n))}
    printing.print_table(
        ["Error in", "Count", "RMSE", "MAE", "Mean", "Largest", "Within 2 uncertainties"],
        (
            [
                title,
                e.count,
                *(f"{value:.4f}" for value in (e.rmse, e.mae, e.mean, e.largest)),
                f"{e.coverage:.0%}",
            ]
            for title, e in present.items()
        ),
    )
