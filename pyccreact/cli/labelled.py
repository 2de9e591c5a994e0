"""The options that choose rows from a Hugging Face dataset."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import click

from pyccreact.cli.options import Callback
from pyccreact.errors import InputError
from pyccreact.training.data import Data, labelled_frames, read_dataset
from pyccreact.training.hub import is_dataset


@dataclass(frozen=True)
class Rows:
    """The dataset options as given."""

    config: str | None
    split: str | None
    level: str | None

    def of(self, source: Path, *, purpose: str) -> Data:
        """A dataset's chosen rows. A file is left for the command to read."""
        if is_dataset(source) or any(asdict(self).values()):
            return read_dataset(source, **asdict(self), purpose=purpose)
        return source

    def for_validation(self, data: Path, given: Path | None, split: str | None) -> Data | None:
        """The config and level of the training data also hold for other splits of that dataset."""
        if given is None and split is None:
            return None
        source = given or data
        rows = replace(self, split=split) if source == data else Rows(None, split, None)
        if source == data and split is None and is_dataset(data):
            raise InputError("to validate on a split of the same dataset, use --validation-split")
        return labelled_frames(rows.of(source, purpose="validation"))


def dataset_options(default_split: str) -> Callable[[Callback], Callback]:
    """Add --config, --split and --level, which arrive as `rows: Rows`."""

    def decorate(callback: Callback) -> Callback:
        @click.option("--config", help="Of a Hugging Face dataset.  [default: its own default]")
        @click.option("--split", help=f"Of a dataset.  [default: {default_split}, or its only one]")
        @click.option("--level", help="The level of theory, in a dataset that has several.")
        @functools.wraps(callback)
        def wrapper(config: str | None, split: str | None, level: str | None, **rest: Any) -> None:
            callback(rows=Rows(config, split, level), **rest)

        return wrapper

    return decorate
