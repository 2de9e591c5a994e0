"""`pyccreact-data import`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyccreact.cli import options, outputs, printing
from pyccreact.errors import InputError

if TYPE_CHECKING:
    from dataset_builder.importers.reactions import Collection

_WARNINGS = 5


@click.group("import")
def command() -> None:
    """Turn a public download into NAME.csv and NAME.xyz: reaction seeds and their barriers."""


def _output_options(callback: options.Callback) -> options.Callback:
    out = click.option("--out", type=options.FILE, required=True, metavar="NAME.csv")
    share = click.option(
        "--test-share",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="Write NAME_train and NAME_test, with this share of the reactants in the second.",
    )
    force = click.option("--force", is_flag=True, help="Replace earlier files.")
    return out(share(force(options.json_option(callback))))


@command.command()
@click.argument("logs", type=options.FILE)
@click.argument("table", type=options.FILE)
@_output_options
def rdb7(logs: Path, table: Path, **given: Any) -> None:
    """RDB7, from ccsdtf12_dz.tar.gz (or its unpacked folder) and ccsdtf12_dz.csv."""
    from dataset_builder.importers.rdb7 import read_rdb7

    _convert(lambda: read_rdb7(logs, table), [logs, table], **given)


@command.command()
@click.argument("file", type=options.FILE)
@click.option("--split", type=click.Choice(["train", "val", "test"]), help="[default: all]")
@_output_options
def transition1x(file: Path, split: str | None, **given: Any) -> None:
    """The reactants, saddles and products in Transition1x.h5."""
    from dataset_builder.importers.transition1x import read_transition1x

    _convert(lambda: read_transition1x(file, split=split), [file], **given)


def _convert(
    read: Callable[[], "Collection"],
    inputs: Sequence[Path],
    *,
    out: Path,
    test_share: float | None,
    force: bool,
    as_json: bool,
) -> None:
    from dataset_builder.importers.reactions import cut_test_set, write_reactions

    if out.suffix != ".csv":
        raise InputError(f"--out names the table, so {out} must end in .csv")
    endings = ["_train", "_test"] if test_share else [""]
    tables = [out.expanduser().with_stem(out.stem + ending) for ending in endings]
    for table in tables:
        for path in (table, table.with_suffix(".xyz")):
            outputs.check_writable(path, inputs, force=force, numbered=False)
    found = read()
    skipped = [f"{name}: {reason}" for name, reason in found.skipped.items()]
    if not found.reactions:
        raise InputError(f"no reaction could be imported; {next(iter(skipped), 'there are none')}")
    parts = cut_test_set(found.reactions, test_share) if test_share else [found.reactions]
    if not all(parts):
        raise InputError(f"--test-share {test_share} leaves one side without any reaction")
    for table, part in zip(tables, parts, strict=True):
        write_reactions(part, table)
    written = {str(table): len(part) for table, part in zip(tables, parts, strict=True)}
    reverses = len(found.reactions) - sum(written.values())
    if as_json:
        printing.print_json({"written": written, "reverses": reverses, "skipped": found.skipped})
        return
    for line in skipped[:_WARNINGS]:
        printing.warn(f"left out {line}")
    omitted = {"Unreadable (--json lists all)": len(skipped), "Test reactions reversed": reverses}
    printing.print_fields(written | {name: count or None for name, count in omitted.items()})
