"""`pyccreact-data publish`."""

import click

from pyccreact.cli import options, printing


@click.command("publish")
@click.argument("source")
@click.argument("repo", metavar="OWNER/NAME")
@click.option("--tag", help="Needed for a model.  [default: a release's version, as v1.2.0]")
@click.option("--public", is_flag=True, help="Make a new repository public, not private.")
@options.json_option
def command(source: str, repo: str, tag: str | None, public: bool, as_json: bool) -> None:
    """Send SOURCE, a release or a model, to the Hugging Face Hub as one tagged commit.

    A tag that exists is never moved. Log in first with `hf auth login`, or set HF_TOKEN.
    """
    from dataset_builder.release.publish import publish

    result = publish(source, repo, tag=tag, public=public)
    if as_json:
        printing.print_json(printing.as_record(result))
    else:
        printing.print_fields(
            {result.kind.title(): result.address, "Files": len(result.files), "Commit": result.url}
        )
