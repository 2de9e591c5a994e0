"""Markdown in which text from recipes and files stays text."""

import re
from collections.abc import Iterable, Sequence


def escaped(value: object) -> str:
    """One line that no renderer takes for markup. Whole numbers get thousands separators."""
    if isinstance(value, int):
        return f"{value:,}"
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(str(value).split()))


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A table of escaped cells, or "None." if it has no rows."""
    body = [[escaped(cell) for cell in row] for row in rows]
    lines = ("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *body))
    return "\n".join(lines) if body else "None."
