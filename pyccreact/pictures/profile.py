"""What a picture shows of a result, whichever search it came from."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from ase import Atoms

from pyccreact.arrays import Bools, Floats
from pyccreact.errors import InputError
from pyccreact.search.results import Path, ReactionPath, Scan, TransitionState
from pyccreact.structures.bonds import bond_graph, bond_labels, condensed_formula
from pyccreact.units import ENERGY_UNITS

Drawable: TypeAlias = TransitionState | Path

_OTHER_CONFORMER = 0.01  # eV between a given end and the path's, from which both are shown


@dataclass(frozen=True)
class Curve:
    """One elementary step, band or scan. Energies are in the profile's unit."""

    images: tuple[Atoms, ...]
    x: Floats
    energies: Floats
    uncertainties: Floats  # of the energy above this curve's first image
    trusted: Bools
    saddle_index: int | None


@dataclass(frozen=True, kw_only=True)
class Profile:
    curves: tuple[Curve, ...]
    levels: dict[str, float]  # the given "reactant" and "product", if the path ends elsewhere
    title: str
    x_label: str
    y_label: str
    decimals: int
    warning: str  # why the picture is not that of a finished search, if it is not


def profile_of(result: Drawable, unit: str, title: str | None) -> Profile:
    """Energies count from the relaxed reactant, so that a peak's height is the barrier."""
    if not isinstance(result, TransitionState | Path):
        raise InputError(
            f"expected a result of find_ts, neb, irc or scan, not a {type(result).__name__}"
        )
    if unit not in ENERGY_UNITS:
        raise InputError(f"unit must be one of {', '.join(ENERGY_UNITS)}, not {unit!r}")
    if not (paths := paths_of(result)):
        raise InputError(f"there is no path to draw: {result.message}")
    scale, decimals = ENERGY_UNITS[unit]
    given = _given_ends(result)
    zero = given.get("reactant", paths[0].energies[0])
    curves: list[Curve] = []
    for path in paths:
        curves.append(_curve(path, curves[-1].x[-1] if curves else 0.0, zero, scale))
    reached = {"reactant": paths[0].energies[0], "product": paths[-1].energies[-1]}
    finished = result.succeeded if isinstance(result, TransitionState) else result.converged
    return Profile(
        curves=tuple(curves),
        levels={
            end: (energy - zero) * scale
            for end, energy in given.items()
            if abs(energy - reached[end]) > _OTHER_CONFORMER
        },
        title=_title(paths) if title is None else str(title),
        x_label=_x_label(paths[0]),
        y_label=f"Electronic energy ({unit})",
        decimals=decimals,
        warning=(
            "Outside the training data: do not trust these energies"
            if result.extrapolating
            else "The search did not succeed: this is its last state" * (not finished)
        ),
    )


def paths_of(result: Drawable) -> list[Path]:
    """The path of each step. A search that failed early has none."""
    if isinstance(result, TransitionState):
        found = [step.path for step in result.steps or [result] if step.path]
    else:
        found = [result]
    return [path for path in found if len(path.images) and np.isfinite(path.energies[0])]


def _given_ends(result: Drawable) -> dict[str, float]:
    if not (isinstance(result, TransitionState) and np.isfinite(result.barrier)):
        return {}
    ends = {"reactant": result.reactant, "product": result.product}
    return {name: end.energy for name, end in ends.items() if end and end.converged}


def _curve(path: Path, start: float, zero: float, scale: float) -> Curve:
    known = np.isfinite(path.energies)
    trusted = path.trusted if isinstance(path, Scan) else known
    x = path.values if isinstance(path, Scan) else start + path.distances
    return Curve(
        images=tuple(image for image, kept in zip(path.images, known, strict=True) if kept),
        x=x[known],
        energies=(path.energies[known] - zero) * scale,
        uncertainties=np.nan_to_num(path.energies_uncertainty[known]) * scale,
        trusted=trusted[known],
        saddle_index=int(known[: path.saddle_index].sum())
        if isinstance(path, ReactionPath)
        else None,
    )


def _title(paths: list[Path]) -> str:
    ends = paths[0].images[0], paths[-1].images[-1]
    names = [condensed_formula(x.numbers, bond_graph(x.numbers, x.positions)) for x in ends]
    return " → ".join(dict.fromkeys(names))


def _x_label(path: Path) -> str:
    if not isinstance(path, Scan):
        return "Reaction coordinate (√amu Å)"
    kind = {2: "Distance", 3: "Angle", 4: "Dihedral"}[len(path.indices)]
    atoms = bond_labels(path.images[0].numbers, [path.indices])  # type: ignore[list-item]
    return f"{kind} {atoms} ({path.unit})"
