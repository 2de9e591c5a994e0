"""The two ends of a reaction: checked, relaxed, and their atoms paired."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from ase import Atoms

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.errors import InputError, StructureError
from pyccreact.search.driver import Search, point_at, together
from pyccreact.search.minimum import minimise
from pyccreact.search.molecule import Molecule, checked
from pyccreact.search.stepping import Outcome
from pyccreact.search.surface import Model, Point
from pyccreact.structures.alignment import separation, spread_apart
from pyccreact.structures.bonds import bond_graph, fragments
from pyccreact.structures.mapping import AtomMapper, element_order, isomorphism

END_STEPS = 500
SAME_GEOMETRY = 0.1  # Å, for the worst atom
_MAX_DEGENERATE_CHANGES = 6


def graph(point: Point) -> Bools:
    """The bond graph of a point."""
    return bond_graph(point.numbers, point.positions)


def renumbered(point: Point, order: Ints) -> Point:
    """The same point with atom order[i] as atom i. Only atoms of one element may trade places."""
    return replace(point, positions=point.positions[order], forces=point.forces[order])


@dataclass(frozen=True)
class Reaction:
    """Two ends as given. The product's atoms are in the reactant's order, by the best mapping."""

    molecule: Molecule
    product: Floats  # (N, 3)
    mapping: Ints  # (N,), into the product as given
    rivals: list[Ints]  # into `product`: other mechanisms that change as few bonds
    as_given: bool  # the caller's order was such a mechanism, and so comes first

    @property
    def numbers(self) -> Ints:
        return np.asarray(self.molecule.template.numbers)

    @property
    def reactant(self) -> Floats:
        return np.asarray(self.molecule.template.positions)

    @property
    def changes_bonds(self) -> bool:
        before, after = (bond_graph(self.numbers, x) for x in (self.reactant, self.product))
        return not np.array_equal(before, after)


def split_ends(first: Atoms | Sequence[Atoms], second: Atoms | None) -> tuple[Atoms, Atoms | None]:
    """Unpack a list of frames, as `pyccreact.read` gives, into one structure or two."""
    if not isinstance(first, list | tuple):
        return first, second  # type: ignore[return-value]  # validation refuses other types
    if not 1 <= len(first) <= (2 if second is None else 1):
        raise InputError(f"expected one structure for each end, not a list of {len(first)}")
    return first[0], first[1] if len(first) == 2 else second


def checked_reaction(reactant: Atoms, product: Atoms, model: Model, map_atoms: bool) -> Reaction:
    """Validate two ends and pair their atoms."""
    molecule = checked(reactant, model, name="the reactant")
    checked(product, molecule.surface, name="the product")
    numbers = reactant.numbers
    if sorted(numbers) != sorted(product.numbers):
        raise StructureError(
            f"the reactant is {reactant.get_chemical_formula()} but the product is "
            f"{product.get_chemical_formula()}: both ends need the same atoms"
        )
    in_order = np.array_equal(numbers, product.numbers)
    if not (map_atoms or in_order):
        raise StructureError("the two ends list their elements in different orders")
    order = element_order(numbers, product.numbers)
    positions = product.positions[order]
    mappings: list[Ints] = [np.arange(len(numbers))]
    as_given = True
    if map_atoms:
        mappings, as_given = _mappings(numbers, reactant.positions, positions, in_order)
    best = mappings[0]
    if separation(positions[best], reactant.positions) < SAME_GEOMETRY / 10:
        raise StructureError("the reactant and the product are identical: there is no path to find")
    rivals: list[Ints] = [np.argsort(best)[mapping] for mapping in mappings[1:]]
    return Reaction(molecule, positions[best], order[best], rivals, as_given)


def _mappings(
    numbers: Ints, first: Floats, last: Floats, in_order: bool
) -> tuple[list[Ints], bool]:
    """The mappings to try, and whether the first one has the mechanism of the given order."""
    mapper, given = AtomMapper(numbers, first, last), np.arange(len(numbers))
    best = mapper.best()
    if not in_order:
        return best, False
    fewest, changes, tidy = mapper.changes(best[0]), mapper.changes(given), mapper.tidied(given)
    if fewest == 0 and changes <= _MAX_DEGENERATE_CHANGES:
        # Only the order tells an exchange, inversion or rotation from no reaction at all.
        copy = min(separation(last[m], first) for m in (best[0], tidy)) < SAME_GEOMETRY
        if copy or mapper.changes(tidy):
            return [given], True
    if mapper.changes(tidy) > fewest:
        return best, False
    others = [m for m in best if mapper.mechanism(m) != mapper.mechanism(tidy)]
    as_is = [given] if changes == fewest and (tidy != given).any() else []
    return [tidy, *as_is, *others], True


def relaxed_ends(
    numbers: Ints, first: Floats, last: Floats, *, fmax: float
) -> Search[list[Outcome]]:
    """Relax two geometries in shared calls."""
    return together([_relaxed_end(numbers, positions, fmax) for positions in (first, last)])


def _relaxed_end(numbers: Ints, positions: Floats, fmax: float) -> Search[Outcome]:
    """Fragments that snap together when relaxed as given are relaxed far apart instead."""
    pieces = fragments(bond_graph(numbers, positions))
    for geometry in (positions, spread_apart(positions, pieces)):
        start = yield from point_at(numbers, geometry)
        end = yield from minimise(start, fmax=fmax, max_steps=END_STEPS, rough_check=True)
        if len(fragments(graph(end.point))) >= len(pieces):
            break
    return end


def has_fragments(*points: Point) -> bool:
    """Whether any of these is more than one molecule."""
    return any(len(fragments(graph(point))) > 1 for point in points)


def end_problem(molecule: Molecule, ends: Sequence[Outcome]) -> str:
    """Why no path between these relaxed ends could be trusted, if there is a reason."""
    for name, end in zip(("reactant", "product"), ends, strict=True):
        if end.extrapolating:
            return f"the relaxation of the {name} {end.problem}"
        if problem := molecule.spin_problem(end.point):
            return f"in the {name}, {problem}"
    return ""


class Likeness:
    """Decides whether two minima are the same species, as finely as two ends differ.

    Different molecules are told by their bond graphs, whatever the atoms' order. The ends of an
    exchange are told by which atoms are bonded, and conformers by their geometry.
    """

    def __init__(self, numbers: Ints, first: Floats, last: Floats) -> None:
        self._numbers = numbers
        bonds = bond_graph(numbers, first), bond_graph(numbers, last)
        self.by_order = isomorphism(numbers, *bonds) is not None
        same_bonds = np.array_equal(*bonds)
        self._tolerance = min(0.5, separation(first, last) / 2) if same_bonds else np.inf

    def order(self, wanted: Floats, found: Floats) -> Ints | None:
        """How to renumber `found` to have the bonds of `wanted`; None if it is another species."""
        bonds = bond_graph(self._numbers, wanted), bond_graph(self._numbers, found)
        if not self.by_order:
            return isomorphism(self._numbers, *bonds)
        same = np.array_equal(*bonds) and separation(wanted, found) <= self._tolerance
        return np.arange(len(wanted)) if same else None

    def same(self, first: Floats, second: Floats) -> bool:
        return self.order(first, second) is not None
