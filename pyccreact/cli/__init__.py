"""The `pyccreact` command. Each subcommand is a module that is imported only when it runs."""

import json
import sys
from importlib import import_module
from typing import Any

import click

from pyccreact import __version__
from pyccreact.errors import InputError

SUMMARIES = {
    "predict": "Energy, forces and their uncertainty.",
    "opt": "Relax structures to minima.",
    "ts": "Find and verify a transition state.",
    "neb": "Relax a band of images between two ends.",
    "irc": "Follow a saddle down to both minima.",
    "scan": "The energy along a distance, angle or dihedral.",
    "explore": "Find the reactions of a molecule.",
    "freq": "Frequencies and ideal-gas thermochemistry.",
    "rate": "Rate constants, with tunnelling.",
    "train": "Train or fine-tune an ensemble.",
    "evaluate": "A model's errors on labelled structures.",
    "info": "Describe a model and the engine.",
}


class BadInput(click.ClickException):
    """Shown as one line, without a traceback."""

    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = import_module(f"pyccreact.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta["json"] = "--json" in args
        if args[0] not in SUMMARIES and not ctx.resilient_parsing:
            ctx.fail(f"there is no command {args[0]!r}; choose from {', '.join(SUMMARIES)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            cause = error.format_message()
        except InputError as error:
            cause = str(error)
        except ModuleNotFoundError as error:
            if error.name not in ("datasets", "torch", "tqdm"):
                raise
            cause = (
                f"this command needs {error.name}; install the train extra with "
                "pip install 'pyccreact[train]'"
            )
        if ctx.meta.get("json"):
            click.echo(json.dumps({"error": cause}))
        raise BadInput(" ".join(cause.splitlines()))


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="pyccreact")
def main() -> None:
    """Energies, transition states and reaction paths of neutral C/H/N/O molecules.

    The exit status is 0 on success, 1 if a search failed, and 2 for bad input.
    """
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
