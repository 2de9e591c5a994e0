"""One analysis: its text, its numbers and its picture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from dataset_builder.release.markdown import table
from pyccreact.arrays import Floats

Record = Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class Section:
    """`rows` share their keys, which head the table. `absent` stands in for it if there is none."""

    name: str
    title: str
    text: str
    rows: Sequence[Record]
    paper: str
    absent: str = "None."
    figure: Figure | None = None

    def blocks(self) -> list[str]:
        """Markdown paragraphs."""
        parts = [f"## {self.title}", self.text, self.absent]
        if self.rows:
            parts[-1] = table(list(self.rows[0]), (map(_cell, row.values()) for row in self.rows))
        if self.figure:
            parts.append(f"![{self.title}]({self.name}.png)")
        return [*parts, f"**The paper.** {self.paper}"]


def _cell(value: object) -> str | int:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.{4 if 0 < abs(value) < 0.1 else 3}f}".replace("-", "−")
    return value if isinstance(value, str | int) else "–"


@dataclass(frozen=True)
class Comparison:
    """Values beside their references, flattened. `count` is of structures or reactions."""

    values: Floats
    references: Floats
    count: int

    @classmethod
    def of(cls, pairs: Sequence[tuple[ArrayLike, ArrayLike]]) -> Self:
        values, references = (np.concatenate([np.ravel(p[i]) for p in pairs]) for i in (0, 1))
        return cls(values, references, len(pairs))

    @property
    def rmse(self) -> float:
        return root_mean_square(self.values - self.references)

    @property
    def mean(self) -> float:
        return float(np.mean(self.values - self.references))

    @property
    def line(self) -> tuple[float, float]:
        """The slope and intercept of the values against the references; NaN if there is none."""
        if np.ptp(self.references) < 1e-6:
            return math.nan, math.nan
        slope, intercept = np.polyfit(self.references, self.values, 1)
        return float(slope), float(intercept)


def root_mean_square(values: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def parity_figure(panels: Mapping[str, Comparison], reference: str, unit: str) -> Figure | None:
    """Each comparison against the line of equality, three to a row; None without any."""
    if not panels:
        return None
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(3.3 * columns, 3.3 * rows), layout="constrained")
    for index, (title, each) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, index, box_aspect=1)
        axes.scatter(each.references, each.values, s=9, alpha=0.6, linewidths=0)
        limits = min(axes.axis()), max(axes.axis())
        axes.plot(limits, limits, color="0.4", linewidth=0.8, linestyle="--")
        axes.set(xlim=limits, ylim=limits, xlabel=f"{reference}, {unit}", ylabel=unit)
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.text(0.04, 0.96, f"RMSE {each.rmse:.3f}", transform=axes.transAxes, va="top")
    return figure
