"""`report`: every analysis as one Markdown page with its pictures."""

import io
import os
import textwrap
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from dataset_builder.release.build import finished_entries
from dataset_builder.release.folder import MANIFEST, read_manifest, write_whole
from dataset_builder.release.report.basis import double_zeta, quadruple_zeta
from dataset_builder.release.report.calculations import Calculations
from dataset_builder.release.report.dissociation import dissociation
from dataset_builder.release.report.functionals import functional_barriers, functional_forces
from dataset_builder.release.report.labels import Labels
from dataset_builder.release.report.models import Model, held_out_barriers, held_out_labels
from dataset_builder.release.report.saddles import found_saddles, hcn_path
from dataset_builder.release.report.section import Record, Section
from pyccreact.errors import InputError

CALCULATIONS = ("basis", "hcn", "saddles", "dissociation")
PAGE = "README.md"
_TITLE = "# The paper's analyses, on our data"


@dataclass(frozen=True, kw_only=True)
class Report:
    """The page, and each section's table. `missing` counts calculations not done, by kind."""

    page: Path
    tables: dict[str, Sequence[Record]]
    missing: dict[str, int]
    failures: list[str]


def report(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    model: str | Path = "ccreact",
    pretrained: str | Path = "ccreact-pretrained",
    barriers: str | os.PathLike[str] | None = None,
    compute: Collection[str] = (),
) -> Report:
    """Write the report on a release or campaign into the folder `out`, from what labels there are.

    Args:
        barriers: A table of reference barriers on which no model was trained.
        compute: Which of `CALCULATIONS` to complete. Results are kept in `out`/calculations,
            where later reports find them.
    """
    source, out = Path(source).expanduser(), Path(out).expanduser()
    if unknown := sorted(set(compute) - set(CALCULATIONS)):
        raise InputError(f"cannot compute {unknown[0]!r}; choose from {', '.join(CALCULATIONS)}")
    try:
        _check_ours(out)
        labels = Labels.of(finished_entries(source))
        models = [Model.named("Fine-tuned", model), Model.named("Pretrained", pretrained)]
        calculations = Calculations(out / "calculations", compute)
        table = None if barriers is None else Path(barriers).expanduser()
        on_barriers = held_out_barriers(labels, models, table)  # a bad table stops us before any QM
        sections = [
            double_zeta(labels),
            quadruple_zeta(calculations),
            functional_forces(labels),
            functional_barriers(labels),
            held_out_labels(labels, models),
            on_barriers,
            hcn_path(models, calculations),
            found_saddles(models, calculations),
            dissociation(models, calculations),
        ]
        _write(out, _preface(source, labels, models), sections)
    except OSError as error:
        raise InputError(f"cannot use {error.filename or out}: {error.strerror}") from None
    return Report(
        page=out / PAGE,
        tables={section.name: section.rows for section in sections},
        missing=dict(Counter(calculations.missing)),
        failures=calculations.failures,
    )


def _check_ours(out: Path) -> None:
    if (out / PAGE).exists() and not (out / PAGE).read_bytes().startswith(_TITLE.encode()):
        raise InputError(f"{out / PAGE} is not a report; choose another folder")


def _preface(source: Path, labels: Labels, models: Sequence[Model]) -> str:
    data = "a campaign"
    if (source / MANIFEST).is_file():
        manifest = read_manifest(source)
        data = f"version {manifest.version} of the dataset (`{manifest.content_hash[:12]}`)"
    weights = " and ".join(f"`{model.checksum}` ({model.title.lower()})" for model in models)
    return (
        f"`pyccreact-data report` wrote this page from {data}, with {len(labels.accepted()):,} "
        f"accepted coupled-cluster labels, and from the weights {weights}. Figure numbers are "
        "those of arXiv:2509.10872. Its data could not be obtained, so no test set here is the "
        "paper's. A dash marks a number that is not available."
    )


def _write(out: Path, preface: str, sections: Sequence[Section]) -> None:
    blocks = [_TITLE, preface, *(block for section in sections for block in section.blocks())]
    text = "\n\n".join(
        block if block[0] in "#|!" else textwrap.fill(block, 100, break_on_hyphens=False)
        for block in blocks
    )
    write_whole(out / PAGE, f"{text}\n".encode())
    for section in sections:
        path = out / f"{section.name}.png"
        if section.figure is None:
            path.unlink(missing_ok=True)
        else:
            picture = io.BytesIO()
            section.figure.savefig(picture, dpi=80, metadata={"Software": None})
            write_whole(path, picture.getvalue())
