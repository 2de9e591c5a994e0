"""The energy profile as a figure, with Matplotlib."""

import os
import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pyccreact.errors import InputError, MissingExtraError
from pyccreact.pictures.profile import Curve, Drawable, Profile, profile_of
from pyccreact.structures.writing import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")
_LINE, _ALERT, _MUTED = "#1f5fa8", "#b3261e", "#666666"


def plot_profile(
    result: Drawable,
    path: str | os.PathLike[str] | None = None,
    *,
    unit: str = "eV",
    title: str | None = None,
) -> "Figure":
    """Draw a result of `find_ts`, `neb`, `irc` or `scan`, with its uncertainty as a band.

    The figure is returned, and saved if `path` is given: a .png, .svg or .pdf. `unit` is "eV",
    "kcal/mol" or "kJ/mol".
    """
    check_plot(path)
    from matplotlib.figure import Figure  # not pyplot, which has global state and needs a backend

    profile = profile_of(result, unit, title)
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    for curve in profile.curves:
        _draw_curve(axes, curve, profile.decimals)
    _draw_frame(axes, profile)
    if path is not None:
        with replacing(path) as partial:
            figure.savefig(partial, format=Path(path).suffix[1:].lower(), dpi=200)
    return figure


def check_plot(path: str | os.PathLike[str] | None) -> None:
    """Refuse a plot that could not be made."""
    if path is not None and Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"a plot's name must end in {' or '.join(_SUFFIXES)}, unlike {path}")
    if not find_spec("matplotlib"):
        raise MissingExtraError("a plot", "Matplotlib", "plot")


def _draw_curve(axes: "Axes", curve: Curve, decimals: int) -> None:
    x, y, uncertainties = curve.x, curve.energies, curve.uncertainties
    axes.plot(x, y, ".-", color=_LINE, markersize=4)
    if uncertainties.any():
        label = "uncertainty (±1σ)"
        axes.fill_between(
            x, y - uncertainties, y + uncertainties, color=_LINE, alpha=0.2, lw=0, label=label
        )
    if not curve.trusted.all():
        axes.plot(x[~curve.trusted], y[~curve.trusted], "x", color=_ALERT, label="not trusted")
    if (top := curve.saddle_index) is not None:
        axes.plot(x[top], y[top], "o", color=_LINE)
        place = x[top], y[top] + uncertainties[top]
        text = f"‡ {y[top]:z.{decimals}f}"
        axes.annotate(text, place, (0, 5), textcoords="offset points", ha="center")


def _draw_frame(axes: "Axes", profile: Profile) -> None:
    for end, energy in profile.levels.items():
        left, right = (0.0, 0.2) if end == "reactant" else (0.8, 1.0)
        axes.axhline(energy, left, right, color=_MUTED, ls="--", label="the end as given")
    axes.margins(y=0.12)
    axes.set(xlabel=profile.x_label, ylabel=profile.y_label)
    axes.spines[["top", "right"]].set_visible(False)
    title = textwrap.fill(profile.title, 60, max_lines=3, break_on_hyphens=False)
    axes.figure.suptitle(title, parse_math=False, usetex=False)
    if profile.warning:
        axes.set_title(profile.warning, color=_ALERT, fontsize="medium")
    handles, labels = axes.get_legend_handles_labels()
    if entries := dict(zip(labels, handles, strict=True)):
        axes.legend(entries.values(), entries, frameon=False, fontsize="small")
