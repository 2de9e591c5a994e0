"""`pyccreact info`."""

import json

import click

from pyccreact import __version__
from pyccreact.cli import options, printing


@click.command("info")
@options.model_options
@options.json_option
def command(choice: options.ModelChoice, as_json: bool) -> None:
    """Load a model, and describe it and the engine that it runs on."""
    model = choice.load()
    record = {
        "version": __version__,
        "model": choice.source,
        "n_members": model.n_members,
        "weights_per_member": sum(tensor[0].size for tensor in model.weights.tensors.values()),
        "spread_scales": model.weights.spread_scales,
        "spread_limit": model.weights.spread_limit,
        "device": model.device,
        "dtype": model.dtype,
        "threads": model.threads,
        "instruction_set": model.instruction_set,
    }
    sections = {"network": printing.as_record(model.config), "provenance": model.weights.provenance}
    if as_json:
        printing.print_json(record | sections)
        return
    for title, section in sections.items():
        for key, value in section.items():
            record[f"{title}.{key}"] = value if isinstance(value, str) else json.dumps(value)
    printing.print_fields(record)
