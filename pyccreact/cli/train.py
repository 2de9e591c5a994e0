"""`pyccreact train`."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

from pyccreact.cli import options, printing
from pyccreact.cli.evaluate import print_report
from pyccreact.cli.labelled import Rows, dataset_options
from pyccreact.training import NetworkConfig, Settings
from pyccreact.training.evaluation import evaluate

_ARCHITECTURE = (
    "kind",
    "n_features",
    "n_interactions",
    "n_atom_layers",
    "l_max",
    "n_max",
    "cutoff",
)


def _field_options(callback: options.Callback) -> options.Callback:
    """An option for each training setting, and for the main fields of the architecture."""
    for name in reversed(_ARCHITECTURE):
        default = getattr(NetworkConfig, name)
        text = f"Architecture, without --start.  [default: {default}]"
        callback = click.option(f"--{name.replace('_', '-')}", type=type(default), help=text)(
            callback
        )
    for field in reversed(fields(Settings)):
        flag = f"--{field.name.replace('_', '-')}"
        callback = click.option(flag, default=field.default, help=field.metadata["help"])(callback)
    return callback


@click.command("train")
@click.argument("data", type=options.FILE)
@click.option("-o", "--output", type=options.FILE, required=True, help="The model folder to make.")
@click.option("--start", help="A model to fine-tune: a name, a folder, or hf:owner/repo@tag.")
@click.option("--members", "n_members", type=int, help="[default: those of --start, or 4]")
@click.option("--differences", type=options.FILE, help="A CSV table of barriers to fit as well.")
@click.option("--validation", type=options.FILE, help="Labelled structures to report errors on.")
@click.option("--validation-split", help="The split of a dataset to report errors on.")
@dataset_options("train")
@click.option("--atomic-energies", type=float, nargs=4, help="Of lone H, C, N and O, in eV.")
@_field_options
@click.option("--device", default="cpu", help="cpu, cuda or cuda:N.")
@options.threads_option
@options.json_option
def command(data: Path, output: Path, rows: Rows, as_json: bool, **given: Any) -> None:
    """Train an ensemble on the energies and forces in DATA. Run it again to resume.

    DATA is a file or a Hugging Face dataset: a folder, hf:owner/repo@tag or ccreact-data.
    """
    from pyccreact.training.trainer import train

    settings = Settings(**{field.name: given.pop(field.name) for field in fields(Settings)})
    shape = {name: value for name in _ARCHITECTURE if (value := given.pop(name)) is not None}
    if shape.get("kind") == "hip-nn-ts":
        shape.setdefault("l_max", 2)
    config = NetworkConfig(**shape) if shape else None
    split = given.pop("validation_split")
    given["validation"] = rows.for_validation(data, given["validation"], split)
    frames = rows.of(data, purpose="train")
    model = train(frames, output, settings=settings, config=config, **given)
    checked = "validation" if given["validation"] else "training"
    report = evaluate(given["validation"] or frames, model=model)
    if as_json:
        printing.print_json({"output": str(output), checked: asdict(report)})
    else:
        printing.print_fields({"Model": output, "Errors on": f"the {checked} data"})
        print_report(report)
