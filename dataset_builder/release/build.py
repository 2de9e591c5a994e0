"""`release`: add a campaign's new labels to a dataset folder."""

import fcntl
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from dataset_builder.campaign import store
from dataset_builder.campaign.entry import Entry
from dataset_builder.release.card import dataset_card
from dataset_builder.release.census import Census, take_census
from dataset_builder.release.folder import (
    CARD,
    MANIFEST,
    Manifest,
    add_shard,
    part_of,
    read_manifest,
    read_release,
    read_rows,
    shard_hashes,
    write_whole,
)
from dataset_builder.release.rows import Row, row_of
from dataset_builder.release.splits import split_of
from dataset_builder.release.xyz import write_xyz
from pyccreact.errors import InputError

FIRST_VERSION = "0.1.0"
SHARD_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class Release:
    """A finished release. `added` counts the rows that this call wrote."""

    folder: Path
    version: str
    content_hash: str
    added: int
    census: Census


def release(
    source: str | os.PathLike[str], out: str | os.PathLike[str], *, version: str | None = None
) -> Release:
    """Make the release `out`, or add to it the labels of `source` that it lacks.

    No shard is ever changed. After an interruption, the same call completes the release.

    Args:
        source: A campaign's folder, whose driver may be running, or another release.
        version: MAJOR.MINOR.PATCH. By default, new labels raise the minor version.
    """
    out = Path(out).expanduser()
    if version is not None:
        _numbers(version)
    entries = finished_entries(Path(source).expanduser())
    if (first := next(entries, None)) is None:
        raise InputError(f"{source} has no finished label yet")
    try:
        with _claimed(out) as before:
            added = _add(chain([first], entries), out, before, version)
            shards = shard_hashes(out)
            version = _next_version(before, version, changed=shards != before.shards)
            manifest, census = Manifest(version, shards), take_census(out, shards)
            write_xyz(out, shards, out)
            write_whole(out / CARD, dataset_card(manifest, census).encode())
            manifest.write(out)
    except OSError as error:
        raise InputError(f"cannot write the release to {out}: {error.strerror or error}") from None
    return Release(
        folder=out, version=version, content_hash=manifest.content_hash, added=added, census=census
    )


def finished_entries(source: Path) -> Iterator[Entry]:
    """The entries of a campaign or of a release."""
    if (source / store.FILE_NAME).is_file():
        with store.Store(source) as campaign:
            yield from campaign.entries()
    elif (source / MANIFEST).is_file():
        yield from read_release(source)
    else:
        raise InputError(
            f"{source} is neither a campaign nor a release: no {store.FILE_NAME}, no {MANIFEST}"
        )


@contextmanager
def _claimed(out: Path) -> Iterator[Manifest]:
    """Hold a folder that is empty or a release, against any other writer."""
    out.mkdir(parents=True, exist_ok=True)
    handle = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another release is being written to {out}") from None
        if not (out / MANIFEST).exists():
            if any(out.glob("[!.]*")):
                raise InputError(f"{out} holds other files; choose a new folder, or a release")
            Manifest(None, {}).write(out)
        yield read_manifest(out, finished=False)
    finally:
        os.close(handle)


def _add(entries: Iterator[Entry], out: Path, before: Manifest, version: str | None) -> int:
    """A label is new unless the release has one; a failure, unless it has any row at all."""
    _next_version(before, version, changed=False)
    labelled: dict[tuple[str, str], bool] = defaultdict(bool)
    for row in read_rows(out, shard_hashes(out), ["key", "level", "energy"]):
        labelled[row["key"], row["level"]] |= row["energy"] is not None
    waiting: dict[tuple[str, str], list[Row]] = defaultdict(list)
    added = 0
    for entry in entries:
        identity = entry.structure.key, entry.level
        if identity in labelled and (labelled[identity] or entry.label is None):
            continue
        if not added:
            _next_version(before, version, changed=True)  # refuse before anything is written
        added += 1
        place = part_of(entry), split_of(entry.structure.numbers)
        waiting[place].append(row_of(entry))
        if len(waiting[place]) == SHARD_ROWS:
            add_shard(out, *place, waiting.pop(place))
    for place, rows in waiting.items():
        add_shard(out, *place, rows)
    return added


def _next_version(before: Manifest, wanted: str | None, *, changed: bool) -> str:
    if before.version is None:
        return wanted or FIRST_VERSION
    major, minor, _ = current = _numbers(before.version)
    if wanted is None:
        return f"{major}.{minor + 1}.0" if changed else before.version
    if _numbers(wanted) < current or (changed and wanted == before.version):
        raise InputError(f"the release is at version {before.version} already; give a later one")
    return wanted


def _numbers(version: str) -> tuple[int, ...]:
    if not re.fullmatch(r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}", version):
        raise InputError(f"the version must be MAJOR.MINOR.PATCH, such as 1.0.0, not {version!r}")
    return tuple(map(int, version.split(".")))
