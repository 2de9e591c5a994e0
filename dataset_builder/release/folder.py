"""A release on disk: Parquet shards that are only ever added to, and a manifest of their hashes."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dataset_builder.campaign.entry import Entry
from dataset_builder.release.rows import (
    COUPLED_CLUSTER,
    DFT_SCHEMA,
    FULL_SCHEMA,
    Row,
    entry_of,
)
from pyccreact.errors import FileFormatError, InputError

FORMAT_VERSION = 1
MANIFEST, CARD = "manifest.json", "README.md"

# The folders under data/ that make up each config. `restricted_only` holds the labels whose
# unrestricted composite was rejected while the restricted one is sound.
CONFIGS = {
    "training": ("uccsdt", "restricted_only"),
    "uccsdt": ("uccsdt",),
    "dft": ("dft",),
    "rejected": ("restricted_only", "rejected"),
}


@dataclass(frozen=True)
class Manifest:
    """A release's version, None until the first is complete, and each shard's SHA-256."""

    version: str | None
    shards: dict[str, str]

    @property
    def content_hash(self) -> str:
        """The SHA-256 of what `sha256sum data/*/*.parquet` prints in the C locale."""
        lines = (f"{self.shards[name]}  {name}\n" for name in sorted(self.shards))
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        record = {"format_version": FORMAT_VERSION, "content_hash": self.content_hash} | vars(self)
        write_whole(folder / MANIFEST, (json.dumps(record, indent=1) + "\n").encode())


def write_whole(path: Path, content: bytes) -> None:
    """Write a file that appears complete or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(path)


def shard_hashes(folder: Path) -> dict[str, str]:
    """The shards that are there, by their paths within the release."""
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(folder.glob("data/*/[!.]*.parquet"))
    }


def read_manifest(folder: Path, *, finished: bool = True) -> Manifest:
    """The manifest, once the shards are known to match it.

    Unless the release must be `finished`, it may hold more shards, as an interrupted one does.
    """
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a release: it has no {MANIFEST}")
    try:
        record = json.loads(path.read_bytes())
        version = record["format_version"]
        if version == FORMAT_VERSION:
            manifest = Manifest(record["version"], dict(record["shards"]))
    except (ValueError, KeyError, TypeError) as error:
        raise FileFormatError(f"{path} is damaged, or not a release's manifest: {error}") from None
    if version != FORMAT_VERSION:
        raise FileFormatError(
            f"{path} has format version {version}, but this release reads {FORMAT_VERSION}; "
            "upgrade pyccreact"
        )
    present = shard_hashes(folder)
    for name, digest in manifest.shards.items():
        if present.get(name) != digest:
            raise FileFormatError(f"{folder / name} is missing or damaged; copy the release again")
    if finished and (manifest.version is None or present != manifest.shards):
        raise FileFormatError(
            f"the release in {folder} is unfinished, or has shards that its manifest lacks; "
            "run pyccreact-data release on it again"
        )
    return manifest


def part_of(entry: Entry) -> str:
    """The folder under data/ for a finished entry."""
    if entry.state == "accepted":
        return "uccsdt" if entry.level == COUPLED_CLUSTER else "dft"
    return "restricted_only" if entry.label and entry.label.training else "rejected"


def place_of(shard: str) -> tuple[str, str]:
    """The part and the split that a shard's path names."""
    path = Path(shard)
    return path.parent.name, path.stem.partition("-")[0]


def add_shard(folder: Path, part: str, split: str, rows: list[Row]) -> None:
    """Write the next shard of a part and split."""
    taken = (folder / "data" / part).glob(f"{split}-*.parquet")
    number = max((int(path.stem.rpartition("-")[2]) for path in taken), default=-1) + 1
    table = pa.Table.from_pylist(rows, DFT_SCHEMA if part == "dft" else FULL_SCHEMA)
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_statistics=False, store_schema=False)
    write_whole(folder / f"data/{part}/{split}-{number:05}.parquet", sink.getvalue().to_pybytes())


def read_rows(
    folder: Path, shards: Iterable[str], columns: Sequence[str] | None = None
) -> Iterator[Row]:
    for shard in shards:
        with pq.ParquetFile(folder / shard) as file:
            for batch in file.iter_batches(1000, columns=columns, use_threads=False):
                yield from batch.to_pylist()


def read_release(folder: str | os.PathLike[str]) -> Iterator[Entry]:
    """Every entry of a release, exactly as its campaign's store held it."""
    folder = Path(folder).expanduser()
    return map(entry_of, read_rows(folder, read_manifest(folder).shards))
