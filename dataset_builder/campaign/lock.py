"""One driver to a folder. The system frees the lock when the driver ends, however it ends."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pyccreact.errors import InputError

_NAME = "driver.lock"


@contextmanager
def sole_driver(folder: Path) -> Iterator[None]:
    """Hold the folder, which is made if need be, or refuse at once."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / _NAME).open("a") as stream:
        if not _locked(stream, fcntl.LOCK_EX):
            time.sleep(0.2)  # `has_driver` may have been looking
            if not _locked(stream, fcntl.LOCK_EX):
                raise InputError(f"another driver is running in {folder}")
        yield


def has_driver(folder: Path) -> bool:
    if not (folder / _NAME).exists():
        return False
    with (folder / _NAME).open() as stream:
        return not _locked(stream, fcntl.LOCK_SH)


def _locked(stream: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(stream, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
