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
from pyccreact.structures.nuclides import elements, kinds_of

END_STEPS = 500
SAME_GEOMETRY = 0.1  # Å, for the worst atom
_MAX_DEGENERATE_CHANGES = 6
_MAX_MECHANISMS = 4
_MAX_EXTRA_CHANGES = 4  # beyond the fewest, for the given order to count as a mechanism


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
    kinds: Ints  # (N,), which tell isotopes apart if the product says where they go
    product: Floats  # (N, 3)
    mapping: Ints  # (N,), into the product as given
    rivals: list[Ints]  # orders of `product` with an equal claim, its own first
    fallbacks: list[Ints]  # other mechanisms than the caller's that change as few bonds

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
    kinds, others = numbers, product.numbers
    if product.has("masses"):
        kinds, others = kinds_of(reactant), kinds_of(product)
    if sorted(kinds) != sorted(others):
        raise StructureError("the two ends have different isotopes: both need the same atoms")
    in_order = np.array_equal(kinds, others)
    if not (map_atoms or in_order):
        raise StructureError("the two ends list their atoms in different orders")
    order = element_order(kinds, others)
    positions = product.positions[order]
    raced: list[Ints] = [np.arange(len(numbers))]
    spare: list[Ints] = []
    if map_atoms:
        raced, spare = _mappings(kinds, reactant.positions, positions, in_order)
    best = raced[0]
    if separation(positions[best], reactant.positions) < SAME_GEOMETRY / 10:
        raise StructureError("the reactant and the product are identical: there is no path to find")
    undo = np.argsort(best)
    rivals: list[Ints] = [undo[mapping] for mapping in raced]
    fallbacks: list[Ints] = [undo[mapping] for mapping in spare]
    return Reaction(molecule, kinds, positions[best], order[best], rivals, fallbacks)


def _mappings(
    kinds: Ints, first: Floats, last: Floats, in_order: bool
) -> tuple[list[Ints], list[Ints]]:
    """The mappings to race, best first, and those to fall back on."""
    mapper, given = AtomMapper(kinds, first, last), np.arange(len(kinds))
    best, tidy = mapper.best()[:_MAX_MECHANISMS], mapper.tidied(given)
    fewest, changes = mapper.changes(best[0]), mapper.changes(given)
    if in_order and fewest == 0 and changes <= _MAX_DEGENERATE_CHANGES:
        # Only the order tells an exchange, inversion or rotation from no reaction at all.
        copy = min(separation(last[m], first) for m in (best[0], tidy)) < SAME_GEOMETRY
        if copy or mapper.changes(tidy):
            return [given], []
    if not in_order or mapper.changes(tidy) > fewest:
        meant = in_order and mapper.changes(tidy) <= fewest + _MAX_EXTRA_CHANGES
        return [*best, *mapper.twins(best[0]), *[tidy] * meant], []
    raced = [tidy, *mapper.twins(tidy)]
    if changes == fewest > 0 and not any(np.array_equal(given, mapping) for mapping in raced):
        raced.append(given)
    return raced, [m for m in best if mapper.mechanism(m) != mapper.mechanism(tidy)]


def relaxed_ends(
    numbers: Ints, first: Floats, last: Floats, *, fmax: float
) -> Search[list[Outcome]]:
    """Relax two geometries in shared calls."""
    return together([relaxed_end(numbers, positions, fmax) for positions in (first, last)])


def relaxed_end(numbers: Ints, positions: Floats, fmax: float) -> Search[Outcome]:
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

    def __init__(self, kinds: Ints, first: Floats, last: Floats) -> None:
        self._kinds, self._numbers = kinds, elements(kinds)
        bonds = bond_graph(self._numbers, first), bond_graph(self._numbers, last)
        self.by_order = isomorphism(kinds, *bonds) is not None
        same_bonds = np.array_equal(*bonds)
        self._tolerance = min(0.5, separation(first, last) / 2) if same_bonds else np.inf

    def order(self, wanted: Floats, found: Floats) -> Ints | None:
        """How to renumber `found` to have the bonds of `wanted`; None if it is another species."""
        bonds = bond_graph(self._numbers, wanted), bond_graph(self._numbers, found)
        if not self.by_order:
            return isomorphism(self._kinds, *bonds)
        same = np.array_equal(*bonds) and separation(wanted, found) <= self._tolerance
        return np.arange(len(wanted)) if same else None

    def same(self, first: Floats, second: Floats) -> bool:
        return self.order(first, second) is not None
