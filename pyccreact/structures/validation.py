"""The checks that every structure passes before a number is computed for it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.data import chemical_symbols

from pyccreact.arrays import Floats, Ints
from pyccreact.errors import StructureError
from pyccreact.structures.overlap import has_overlap, nearest_distances, overlapping_molecules
from pyccreact.structures.spin import check_state, multiplicity

SUPPORTED_ELEMENTS = frozenset((1, 6, 7, 8))
MAX_COORDINATE = 1e7  # Å; float64 still resolves 2e-9 Å there
_NOT_PERIODIC = bytes(3)
_VECTORISE_FROM = 8  # molecules; fewer are faster one by one


@dataclass(frozen=True, eq=False)
class Packed:
    """B molecules end to end: molecule b holds the atoms from offsets[b] to offsets[b + 1]."""

    numbers: Ints  # (A,) int64
    positions: Floats  # (A, 3) float64, Å
    offsets: Ints  # (B + 1,) int64
    multiplicities: Ints  # (B,) int64


def validate(atoms: Atoms, *, name: str = "") -> int:
    """Return the multiplicity that the model describes, or raise StructureError.

    `name` says in the message which structure is meant, such as "the product".
    """
    try:
        _check_container(atoms)
        numbers = atoms.arrays["numbers"]
        _check_elements(numbers)
        _check_positions(atoms)
        expected = multiplicity(numbers)
        check_state(atoms, expected)
    except StructureError as error:
        raise _named(error, name) from None
    return expected


def validate_geometry(atoms: Atoms, *, name: str = "") -> None:
    """The checks of `validate` that hold for any potential: not elements, charge or spin."""
    try:
        _check_container(atoms)
        _check_positions(atoms)
    except StructureError as error:
        raise _named(error, name) from None


def _named(error: StructureError, name: str) -> StructureError:
    return StructureError(f"{name}: {error}") if name else error


def pack(molecules: Iterable[Atoms]) -> Packed:
    """Validate a batch and join its arrays. An error names the first bad molecule."""
    batch = list(molecules)
    if not batch:
        raise StructureError("the list of molecules is empty")
    if len(batch) >= _VECTORISE_FROM and (packed := _pack_if_valid(batch)):
        return packed
    multiplicities = [
        validate(atoms, name=f"molecule at index {index}") for index, atoms in enumerate(batch)
    ]
    return Packed(*_join(batch), np.array(multiplicities, dtype=np.int64))


def _join(batch: list[Atoms]) -> tuple[Ints, Floats, Ints]:
    numbers = [atoms.arrays["numbers"] for atoms in batch]
    return (
        np.concatenate(numbers, dtype=np.int64),
        np.concatenate([atoms.arrays["positions"] for atoms in batch], dtype=np.float64),
        np.cumsum([0, *map(len, numbers)], dtype=np.int64),
    )


def _pack_if_valid(batch: list[Atoms]) -> Packed | None:
    """The checks of `validate` over whole arrays, without finding out which one failed."""
    try:
        for atoms in batch:
            _check_container(atoms)
        numbers, positions, offsets = _join(batch)
        if (
            not np.isin(numbers, list(SUPPORTED_ELEMENTS)).all()
            or not np.abs(positions).max() <= MAX_COORDINATE
            or overlapping_molecules(positions, offsets).any()
        ):
            return None
        multiplicities = 1 + np.add.reduceat(numbers, offsets[:-1]) % 2
        for index in np.flatnonzero(np.diff(offsets) <= 3):
            multiplicities[index] = multiplicity(batch[index].numbers)
        for atoms, expected in zip(batch, multiplicities.tolist(), strict=True):
            check_state(atoms, expected)
    except StructureError:
        return None
    return Packed(numbers, positions, offsets, multiplicities)


def _check_container(atoms: Atoms) -> None:
    if not isinstance(atoms, Atoms):
        raise StructureError(
            f"expected an ase.Atoms, not a {type(atoms).__name__} "
            "(pyccreact.read(path) gives a list of them)"
        )
    if not len(atoms.arrays["numbers"]):
        raise StructureError("the structure is empty: it has no atoms")
    if atoms.pbc.tobytes() != _NOT_PERIODIC:
        raise StructureError(
            "the cell is periodic (pbc), but the model describes isolated molecules only; "
            "set pbc to False if this is one"
        )


def _check_elements(numbers: Ints) -> None:
    values = numbers.tolist()
    if SUPPORTED_ELEMENTS.issuperset(values):
        return
    index, number = next((i, z) for i, z in enumerate(values) if z not in SUPPORTED_ELEMENTS)
    symbol = chemical_symbols[number] if 0 <= number < len(chemical_symbols) else "unknown"
    raise StructureError(
        f"the atom at index {index} is of element {symbol} (atomic number {number}), "
        "but the model describes H, C, N and O only"
    )


def _check_positions(atoms: Atoms) -> None:
    positions = atoms.arrays["positions"]
    if np.count_nonzero(np.abs(positions) <= MAX_COORDINATE) != positions.size:
        index = int(np.argmin((np.abs(positions) <= MAX_COORDINATE).all(axis=1)))
        finite = np.isfinite(positions[index]).all()
        cause = f"beyond the limit of {MAX_COORDINATE:g} Å" if finite else "NaN or infinite"
        raise StructureError(
            f"the position of the atom at index {index} ({atoms.symbols[index]}) is {cause}: "
            f"{positions[index].tolist()}"
        )
    if has_overlap(positions):
        first = int(nearest_distances(positions).argmin())
        distances = np.linalg.norm(positions - positions[first], axis=1)
        distances[first] = np.inf
        second = int(distances.argmin())
        raise StructureError(
            f"the atoms at indices {first} ({atoms.symbols[first]}) and {second} "
            f"({atoms.symbols[second]}) overlap: they are {distances[second]:.3g} Å apart"
        )
