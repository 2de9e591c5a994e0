"""One HTML file that shows a result, and needs nothing else."""

import base64
import hashlib
import json
import math
import os
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from pyccreact import __version__
from pyccreact.errors import InputError
from pyccreact.pictures.profile import Drawable, paths_of, profile_of
from pyccreact.pictures.scene import scene_of
from pyccreact.search.results import TransitionState
from pyccreact.structures.bonds import bond_labels
from pyccreact.structures.writing import replacing
from pyccreact.units import energy_text

if TYPE_CHECKING:
    from pyccreact.kinetics import Rate

_ENERGIES = ("barrier", "reverse_barrier", "reaction_energy", "dissociation_energy")


def write_report(
    result: Drawable,
    path: str | os.PathLike[str],
    *,
    unit: str = "eV",
    title: str | None = None,
    source: str = "",
    rates: Iterable["Rate"] = (),
) -> None:
    """Write a page with the numbers and profile of a result of `find_ts`, `neb`, `irc` or `scan`.

    The path and any imaginary mode are animated in 3D. `source` is a line on where the result
    came from, and `rates` adds a table. `unit` is "eV", "kcal/mol" or "kJ/mol".
    """
    check_report(path)
    profile = profile_of(result, unit, title)
    steps = result.steps if isinstance(result, TransitionState) else ()
    tables = [_summary("Result", result, unit)]
    tables += [_summary(f"Step {n}", step, unit) for n, step in enumerate(steps, start=1)]
    script = "".join(_asset(name) for name in ("molecule.js", "chart.js", "report.js"))
    page = Template(_asset("report.html")).substitute(
        title=escape(profile.title),
        source=escape(str(source)),
        warning=escape(profile.warning),
        tables="\n".join([*tables, *_rate_tables(list(rates), unit)]),
        version=__version__,
        style=_asset("report.css"),
        scene=json.dumps(scene_of(result, profile), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as partial:
        partial.write_bytes(page.encode(errors="replace"))


def check_report(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report's name must end in .html, unlike {path}")


def _asset(name: str) -> str:
    return files("pyccreact.pictures").joinpath("page", name).read_text(encoding="utf-8")


def _summary(caption: str, result: Drawable, unit: str) -> str:
    rows = [["Outcome", result.message]]
    for name in _ENERGIES:
        if math.isfinite(value := getattr(result, name, math.nan)):
            text = energy_text(value, getattr(result, f"{name}_uncertainty"), unit)
            rows.append([name.replace("_", " ").capitalize(), f"{text} {unit}"])
    if math.isfinite(frequency := getattr(result, "imaginary_frequency", math.nan)):
        rows.append(["Imaginary mode", f"{frequency:.0f}i cm⁻¹"])
    numbers = paths_of(result)[0].images[0].numbers
    rows.append(["Bonds made", bond_labels(numbers, result.bonds_made)])
    rows.append(["Bonds broken", bond_labels(numbers, result.bonds_broken)])
    if result.multiplicity:
        rows.append(["Multiplicity", str(result.multiplicity)])
    return _table(caption, (), rows)


def _rate_tables(rates: Sequence["Rate"], unit: str) -> Iterable[str]:
    if rates:
        from pyccreact.kinetics.tables import by_step, cautions, rate_table

        for series in by_step(rates):
            yield _table(f"Rate constants of {series[0].reaction}", *rate_table(series, unit))
            yield from (f'<p class="note">{escape(text)}</p>' for text in cautions(series))


def _table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in header)
    body = "".join(
        f'<tr><th scope="row">{escape(first)}</th>'
        + "".join(f"<td>{escape(cell)}</td>" for cell in others)
        + "</tr>"
        for first, *others in rows
    )
    parts = f"<caption>{escape(caption)}</caption>{head and f'<tr>{head}</tr>'}{body}"
    return f'<div class="table"><table>{parts}</table></div>'
