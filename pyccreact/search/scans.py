"""The energy along one distance, angle or dihedral, with the rest relaxed or rigid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats, Ints
from pyccreact.errors import InputError
from pyccreact.search import reports
from pyccreact.search.changes import BondChange, checked_indices
from pyccreact.search.coordinates import Angle, Coordinate, Dihedral, Distances
from pyccreact.search.driver import Search, point_at, points_at, run
from pyccreact.search.ends import graph, relaxed_ends
from pyccreact.search.frame import shaken
from pyccreact.search.holds import Level
from pyccreact.search.minimum import descend
from pyccreact.search.modes import is_linear
from pyccreact.search.molecule import Molecule, check_count, check_positive, checked
from pyccreact.search.results import Scan
from pyccreact.search.stepping import FAILED, Outcome
from pyccreact.search.steps import IRC_FMAX
from pyccreact.search.surface import Model, Point
from pyccreact.structures.alignment import spread_apart
from pyccreact.structures.bonds import bond_graph, fragments

MAX_POINTS = 10_000
_APART = 12.0  # Å between fragments that no longer interact
_STRAIGHT = np.radians(179.9)  # at 180° an angle has no derivative


@dataclass(frozen=True)
class Kind:
    """A kind of coordinate, and how its values are given."""

    name: str
    unit: str
    scale: float  # Å or radians per unit
    limits: tuple[float, float]
    offsets: Floats  # of the default values from the present one


KINDS = {
    2: Kind("distance", "Å", 1.0, (0.3, 50), np.r_[-2:16, 16:36:2] / 10),
    3: Kind("angle", "degrees", np.pi / 180, (10, 180), np.arange(-30.0, 31, 5)),
    4: Kind("dihedral", "degrees", np.pi / 180, (-720, 720), np.arange(0.0, 361, 15)),
}


def scan(
    atoms: Atoms,
    indices: Sequence[int],
    values: Sequence[float] | Floats | None = None,
    *,
    relax: bool = True,
    model: Model = None,
    fmax: float = 0.005,
    max_steps: int = 300,
) -> Scan:
    """Set the distance (Å), angle or dihedral (degrees) of 2, 3 or 4 atoms to each of `values`.

    By default a bond is pulled apart, an angle bent by 30° each way, and a dihedral turned once.
    Each relaxed point starts from the one before it.
    """
    check_positive(fmax=fmax)
    check_count("max_steps", max_steps, 0)
    molecule = checked(atoms, model)
    chosen = checked_indices("indices", indices, tuple(KINDS), len(atoms))
    kind, coordinate = KINDS[len(chosen)], _coordinate(chosen, atoms.positions)
    if values is None:
        values = coordinate.value(atoms.positions) / kind.scale + kind.offsets
        values = np.unique(np.clip(values, *kind.limits))
    targets = _checked_values(values, kind)
    if relax:
        levels = np.minimum(targets * kind.scale, _STRAIGHT if len(chosen) == 3 else np.inf)
        search = _relaxed(molecule, [Level(coordinate, v) for v in levels], fmax, max_steps)
    else:
        search = _rigid(molecule, chosen, targets)
    outcomes = run(search, molecule.surface)
    limit = reports.difference_fields("dissociation_energy", None, outcomes[0].point)
    if relax and len(chosen) == 2 and not graph(outcomes[targets.argmax()].point)[tuple(chosen)]:
        limit |= run(_dissociation(molecule, chosen), molecule.surface)
    return Scan(
        **_outcome_fields(molecule, outcomes, targets, kind),
        **limit,
        indices=tuple(chosen.tolist()),
        values=targets,
        unit=kind.unit,
        relaxed=relax,
    )


def _coordinate(chosen: Ints, positions: Floats) -> Coordinate:
    if len(chosen) == 2:
        return Distances(chosen[None], np.ones(1))
    if len(chosen) == 3:
        return Angle(chosen)
    for three in (chosen[:3], chosen[1:]):
        if is_linear(positions[three]):
            raise InputError(f"the dihedral is undefined: atoms {three.tolist()} lie on a line")
    return Dihedral(chosen)


def _checked_values(values: Any, kind: Kind) -> Floats:
    try:
        targets = np.array(values, dtype=float)
    except (TypeError, ValueError):
        targets = np.empty(0)
    if targets.ndim != 1 or not 1 <= len(targets) <= MAX_POINTS:
        raise InputError(f"values must be a list of 1 to {MAX_POINTS:,} numbers")
    low, high = kind.limits
    if len(wrong := targets[~((targets >= low) & (targets <= high))]):
        raise InputError(f"each {kind.name} must be {low} to {high} {kind.unit}, not {wrong[0]}")
    return targets


def _relaxed(
    molecule: Molecule, levels: list[Level], fmax: float, max_steps: int
) -> Search[list[Outcome]]:
    numbers, positions = molecule.template.numbers, molecule.template.positions
    rng, outcomes = np.random.default_rng(0), []
    for level in levels:
        start = level.reached_from(numbers, shaken(numbers, positions, rng, 0.1))
        point = yield from point_at(numbers, start)
        outcomes.append((yield from descend(point, fmax=fmax, max_steps=max_steps, hold=level)))
        if not outcomes[-1].extrapolating:
            positions = outcomes[-1].point.positions
    return outcomes


def _rigid(molecule: Molecule, chosen: Ints, targets: Floats) -> Search[list[Outcome]]:
    """Move the last atom, with all that hangs on its side of the bond or the axis."""
    atoms = molecule.template
    hinge = tuple(chosen[1:3] if len(chosen) > 2 else chosen)
    pieces = fragments(
        BondChange(cleave=(hinge,)).applied_to(bond_graph(atoms.numbers, atoms.positions))
    )
    side = next(piece for piece in pieces if chosen[-1] in piece)
    if chosen[0] in side or hinge[0] in side:
        raise InputError(
            f"a rigid scan needs a bond or gap between atoms {hinge[0]} and {hinge[1]} that splits "
            "the structure in two, and not a ring or a longer chain; use a relaxed scan"
        )
    geometries = []
    for target in targets:
        image = atoms.copy()
        if len(chosen) == 2:
            image.set_distance(*chosen, target, fix=0, indices=side)
        elif len(chosen) == 3:
            image.positions[chosen[0]] += _off_axis(image.positions[chosen])
            image.set_angle(*chosen, target, indices=side)
        else:
            image.set_dihedral(*chosen, target, indices=side)
        geometries.append(image.positions)
    points = yield from points_at(atoms.numbers, geometries)
    outside = "the geometry is outside the training data, where the model cannot be trusted"
    return [
        Outcome(p, 0, FAILED if np.isnan(p.energy) else outside if p.extrapolating else "")
        for p in points
    ]


def _off_axis(three: Floats) -> Floats:
    """A tiny shift of the first atom that gives three atoms on a line a plane to bend in."""
    arms = three[::2] - three[1]
    straight = np.linalg.norm(np.cross(*arms)) < 1e-6
    return np.asarray(1e-5 * straight * np.cross(arms[0], np.eye(3)[np.abs(arms[0]).argmin()]))


def _dissociation(molecule: Molecule, pair: Ints) -> Search[dict[str, Any]]:
    """The relaxed fragments above the relaxed molecule, if cutting this bond leaves two."""
    atoms = molecule.template
    before = bond_graph(atoms.numbers, atoms.positions)
    after = BondChange(cleave=(tuple(pair),)).applied_to(before)
    if len(pieces := fragments(after)) == len(fragments(before)):
        return {}
    apart = spread_apart(atoms.positions, pieces, _APART)
    ends = yield from relaxed_ends(atoms.numbers, atoms.positions, apart, fmax=IRC_FMAX)
    for end, bonds in zip(ends, (before, after), strict=True):
        if end.problem or molecule.spin_problem(end.point) or (graph(end.point) != bonds).any():
            return {}
    return reports.difference_fields("dissociation_energy", ends[1].point, ends[0].point)


def _outcome_fields(
    molecule: Molecule, outcomes: list[Outcome], targets: Floats, kind: Kind
) -> dict[str, Any]:
    points: list[Point] = [outcome.point for outcome in outcomes]
    problems = [outcome.problem or molecule.spin_problem(outcome.point) for outcome in outcomes]
    trusted = np.array([not problem for problem in problems])
    message = f"scanned the {kind.name} at {len(points)} points"
    if change := reports.bonds_in_words(points[0], points[-1]):
        message += f", from {reports.name(points[0])} to {reports.name(points[-1])} ({change})"
    if not trusted.all():
        first = int(trusted.argmin())
        message += (
            f"; {(~trusted).sum()} cannot be trusted, the first at {targets[first]:.4g} "
            f"{kind.unit}: {problems[first]}"
        )
    return reports.path_fields(molecule, points) | {
        "converged": bool(trusted.all()),
        "message": message,
        "extrapolating": any(outcome.extrapolating for outcome in outcomes),
        "trusted": trusted,
    }
