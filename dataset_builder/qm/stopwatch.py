"""CPU time by stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Adds up the process's CPU seconds, and counts of iterations, under names."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.iterations: dict[str, int] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.process_time()
        try:
            yield
        finally:
            self.seconds[name] = self.seconds.get(name, 0.0) + time.process_time() - start

    def count(self, name: str) -> None:
        """Record one more iteration."""
        self.iterations[name] = self.iterations.get(name, 0) + 1
