"""The --plot and --report options of the commands that give a path."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyccreact.cli import options, printing
from pyccreact.cli.outputs import check_writable
from pyccreact.errors import InputError

if TYPE_CHECKING:
    from pyccreact.kinetics import Rate
    from pyccreact.pictures.profile import Drawable


@dataclass(frozen=True, kw_only=True)
class Pictures:
    """The pictures asked for, already known to be writable."""

    plots: Sequence[Path]
    report: Path | None
    unit: str
    source: str

    def __bool__(self) -> bool:
        return bool(self.plots or self.report)

    def save(self, result: "Drawable", rates: Iterable["Rate"] = ()) -> None:
        """A picture that cannot be made costs neither the result nor the exit status."""
        if not self:
            return
        from pyccreact.pictures import plot_profile, write_report

        try:
            if self.report:
                write_report(result, self.report, unit=self.unit, source=self.source, rates=rates)
            for plot in self.plots:
                plot_profile(result, plot, unit=self.unit)
        except InputError as error:
            printing.warn(f"a picture was not written: {error}")


def picture_options(callback: options.Callback) -> options.Callback:
    """Add --plot and --report, which arrive as `pictures: Pictures`. Put this below the others."""

    @click.option(
        "--plot",
        "plots",
        type=options.FILE,
        multiple=True,
        metavar="FILE",
        help="Draw the energy profile, as .png, .svg or .pdf. May be repeated.",
    )
    @click.option(
        "--report",
        type=options.FILE,
        metavar="FILE",
        help="Write an .html page with 3D animations.",
    )
    @functools.wraps(callback)
    def wrapper(plots: Sequence[Path], report: Path | None, **others: Any) -> None:
        inputs = others.get("files") or [others["file"]]
        names = " and ".join(map(str, inputs))
        pictures = Pictures(
            plots=plots,
            report=report,
            unit=others.get("unit") or "eV",
            source=f"From {names}, with the model {others['choice'].source}",
        )
        if pictures:
            _check(pictures, inputs, force=others["force"])
        callback(pictures=pictures, **others)

    return wrapper


def _check(pictures: Pictures, inputs: Sequence[Path], *, force: bool) -> None:
    from pyccreact.pictures.plot import check_plot
    from pyccreact.pictures.report import check_report

    for plot in pictures.plots:
        check_plot(plot)
    if pictures.report:
        check_report(pictures.report)
    for file in filter(None, [*pictures.plots, pictures.report]):
        check_writable(file.expanduser(), inputs, force=force)
