"""`pyccreact-data release`."""

from pathlib import Path

import click

from pyccreact.cli import options, printing


@click.command("release")
@click.argument("source", type=options.FILE)
@click.option("--out", type=options.FILE, required=True, help="The folder to make, or to add to.")
@click.option("--version", help="MAJOR.MINOR.PATCH.  [default: the next minor version]")
@options.json_option
def command(source: Path, out: Path, version: str | None, as_json: bool) -> None:
    """Write the labels of SOURCE, a campaign or a release, as a Hugging Face dataset.

    Only new labels are added to an earlier release. The campaign may be running.
    """
    from dataset_builder.release.build import release
    from dataset_builder.release.splits import SPLITS

    result = release(source, out, version=version)
    if as_json:
        printing.print_json(printing.as_record(result))
        return
    printing.print_fields(
        {
            "Release": result.folder,
            "Version": result.version,
            "Content hash": result.content_hash,
            "Rows added": result.added,
        }
    )
    click.echo()
    printing.print_table(
        ["Config", *SPLITS],
        ([name, *(rows.get(s, 0) for s in SPLITS)] for name, rows in result.census.rows.items()),
    )
