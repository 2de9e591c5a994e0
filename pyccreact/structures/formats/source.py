"""The lines of a text file, and errors that point at one of them."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyccreact.errors import FileFormatError

MAX_BYTES = 2**31  # after decompression
COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Source:
    """A file's lines, indexed from 0. The last one is empty if the file ends in a line break."""

    path: Path
    lines: list[str]

    def error(self, index: int, cause: object) -> FileFormatError:
        return FileFormatError(f"{self.path}, line {min(index + 1, len(self.lines))}: {cause}")

    @contextmanager
    def at(self, index: int) -> Iterator[str]:
        """Give one line, and blame it for any ValueError in the block."""
        if index >= len(self.lines):
            raise self.error(index, "the file ends too early; it is probably truncated")
        try:
            yield self.lines[index]
        except FileFormatError:
            raise
        except ValueError as error:
            raise self.error(index, error) from None


def plain_name(path: Path) -> Path:
    """A file's name without its folder and any suffix of compression."""
    return Path(path.stem if path.suffix.lower() in COMPRESSORS else path.name)


def load(path: Path) -> Source:
    """Read a text file, which may be compressed."""
    try:
        with COMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
            content = bytearray()
            while chunk := stream.read(1 << 24):
                content += chunk
                if len(content) > MAX_BYTES:
                    raise FileFormatError(f"{path} is over the limit of 2 GiB of text; split it")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileFormatError(f"cannot read {path}: {cause}") from None
    text = content.decode("utf-8-sig", errors="replace")
    source = Source(path, text.replace("\r\n", "\n").replace("\r", "\n").split("\n"))
    if "\0" in text:
        index = next(index for index, line in enumerate(source.lines) if "\0" in line)
        raise source.error(index, "this is binary data or UTF-16; save the file as UTF-8 text")
    if not text.strip():
        raise FileFormatError(f"{path} is empty")
    return source
