"""The `pyccreact-data` command."""

import json
from typing import Any

import click

from dataset_builder.cli import importing, label, publish, release, report, run, status
from pyccreact import __version__
from pyccreact.cli import BadInput
from pyccreact.errors import InputError

_BUILDER_EXTRA = (
    "h5py",
    "matplotlib",
    "parsl",
    "pyarrow",
    "pydantic",
    "pyscf",
    "rdkit",
    "threadpoolctl",
)


class _Commands(click.Group):
    """Reports bad input in one line, and as JSON too under --json."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["json"] = "--json" in args
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if error.name not in _BUILDER_EXTRA:
                raise
            cause = f"this command needs {error.name}: pip install 'pyccreact[builder]'"
        except click.ClickException as error:
            cause = error.format_message()
        except InputError as error:
            cause = str(error)
        if ctx.meta["json"]:
            click.echo(json.dumps({"error": cause}))
        raise BadInput(cause)


@click.group(
    cls=_Commands,
    commands=[
        importing.command,
        label.command,
        release.command,
        publish.command,
        report.command,
        run.command,
        status.command,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="pyccreact-data")
def main() -> None:
    """Reference data for pyccreact.

    The exit status is 0 on success, 1 if a calculation failed, and 2 for bad input.
    """
