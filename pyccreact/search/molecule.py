"""The public boundary of the searches: checks on what comes in, and Atoms for what goes out."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from ase import Atoms

from pyccreact.arrays import Bools, Floats
from pyccreact.errors import InputError, StructureError
from pyccreact.search.surface import Model, Point, Surface, as_surface
from pyccreact.structures import multiplicity
from pyccreact.structures.bonds import bond_graph, fragments
from pyccreact.structures.spin import HIGH_SPIN

MAX_ATOMS = 300  # for whatever needs a Hessian or a band
_KEPT_ARRAYS = {"numbers", "positions", "masses", "tags", "move_mask"}
_KEPT_ARRAYS |= {"initial_charges", "initial_magmoms"}
_STALE_WORDS = ("energy", "force", "dipole", "stress", "comment")


@dataclass(frozen=True)
class Molecule:
    """A checked input, and the surface that it lives on."""

    template: Atoms  # a copy without the results of earlier calculations
    surface: Surface
    multiplicity: int | None

    @property
    def masses(self) -> Floats:
        return np.asarray(self.template.get_masses())

    def atoms(self, point: Point) -> Atoms:
        """A new Atoms at this point."""
        atoms: Atoms = self.template.copy()
        atoms.positions = point.positions
        return atoms

    def spin_problem(self, point: Point) -> str:
        """Says so if the fragments' ground states cannot couple to the molecule's spin."""
        if self.multiplicity is None:
            return ""
        pieces = [point.numbers[p] for p in fragments(bond_graph(point.numbers, point.positions))]
        unpaired = [multiplicity(piece) - 1 for piece in pieces]
        if 2 * max(unpaired) - sum(unpaired) < self.multiplicity:
            return ""
        piece = pieces[int(np.argmax(unpaired))]
        return (
            f"a separate {Atoms(piece).get_chemical_formula()} has formed, which the model knows "
            f"only in its high-spin ground state (multiplicity {HIGH_SPIN[tuple(sorted(piece))]}), "
            f"so it cannot describe this channel of multiplicity {self.multiplicity}"
        )


def checked(
    atoms: Atoms, model: Model, *, name: str = "", limit: int = MAX_ATOMS, pins: bool = False
) -> Molecule:
    """Validate an input. Constraints are refused, unless the caller honours `pins`."""
    surface = as_surface(model, atoms)
    spin = surface.validate(atoms, name)
    label = name or "the structure"
    if len(atoms) > limit:
        raise StructureError(
            f"{label} has {len(atoms)} atoms, above this search's limit of {limit}"
        )
    if fixed_atoms(atoms, label) is not None and not pins:
        raise StructureError(
            f"{label} has fixed atoms, a constraint that only optimize honours; remove it with "
            "atoms.set_constraint(), or drop the file's move_mask"
        )
    if not (np.isfinite(masses := atoms.get_masses()) & (masses > 0)).all():
        raise StructureError(f"{label} has a mass that is not a positive number")
    template = atoms.copy()
    template.arrays = {k: v for k, v in template.arrays.items() if k in _KEPT_ARRAYS}
    template.info = {
        key: value
        for key, value in template.info.items()
        if not any(word in str(key).lower() for word in _STALE_WORDS)
    }
    return Molecule(template, surface, spin)


def fixed_atoms(atoms: Atoms, label: str = "the structure") -> Bools | None:
    """Which atoms (N,) FixAtoms or a `move_mask` holds, if any. Other constraints are refused."""
    movable = np.asarray(atoms.arrays.get("move_mask", np.ones(len(atoms))), dtype=bool)
    movable = movable.reshape(len(atoms), -1)
    fixed = np.asarray(~movable.all(axis=1))
    if movable[fixed].any():
        raise StructureError(f"{label} has a move_mask constraint on single coordinates of an atom")
    for constraint in atoms.constraints:
        from ase.constraints import FixAtoms

        if not isinstance(constraint, FixAtoms):
            raise StructureError(
                f"{label} has a {type(constraint).__name__} constraint, which the searches cannot "
                "honour; use one of ASE's optimisers with model.calculator()"
            )
        fixed[constraint.get_indices()] = True
    return fixed if fixed.any() else None


def check_positive(**values: float) -> None:
    """Refuse an option that is not a finite number above zero."""
    for name, value in values.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
            raise InputError(f"{name} must be a positive number, not {value!r}")


def check_count(name: str, value: int, least: int, most: int = 1_000_000) -> None:
    """Refuse an option that is not an integer in this range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be an integer from {least} to {most}, not {value!r}")
