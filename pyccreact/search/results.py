"""What the searches return. Units are eV and Å; atoms are counted from 0.

Every result has a `message` in plain words and keeps the last state of a search that failed.
A number that the search could not establish is NaN. An `_uncertainty` is the ensemble's calibrated
spread, and zero for an ASE calculator, whose `multiplicity` is None.
"""

from dataclasses import dataclass
from math import nan

from ase import Atoms

from pyccreact.arrays import Bools, Floats, Ints
from pyccreact.structures.bonds import Bond


@dataclass(frozen=True, kw_only=True)
class Result:
    """The fields that all results share."""

    converged: bool
    message: str
    extrapolating: bool  # the search ended outside the training data
    multiplicity: int | None


@dataclass(frozen=True, kw_only=True)
class Minimum(Result):
    """A relaxed structure."""

    atoms: Atoms
    energy: float
    energy_uncertainty: float
    max_force: float  # eV/Å, on any free atom
    n_steps: int


@dataclass(frozen=True, kw_only=True)
class Path(Result):
    """Structures along a reaction, from reactant to product."""

    images: tuple[Atoms, ...]
    energies: Floats  # (images,)
    energies_uncertainty: Floats  # (images,), of the energy above the first image
    distances: Floats  # (images,), mass-weighted length from the first image in amu^½ Å
    bonds_made: tuple[Bond, ...]
    bonds_broken: tuple[Bond, ...]


@dataclass(frozen=True, kw_only=True)
class Band(Path):
    """A nudged elastic band between two relaxed ends."""

    barrier: float  # the highest image above the first; only an estimate unless `converged`
    barrier_uncertainty: float
    barrierless: bool
    mapping: Ints  # atom i of each image is atom mapping[i] of the given product
    max_force: float  # eV/Å, across the path, or in full on the climbing image
    n_steps: int


@dataclass(frozen=True, kw_only=True)
class ReactionPath(Path):
    """The steepest descent from a saddle to the minimum on each side."""

    saddle_index: int
    reactant: Minimum
    product: Minimum


@dataclass(frozen=True, kw_only=True)
class TransitionState(Result):
    """A saddle, and the reaction that it belongs to.

    `converged` means small forces and exactly one imaginary mode. `connects` means that the two
    ends of the saddle's IRC have the bond graphs of the given reactant and product; it is None
    when only a guess was given. If the path has several `steps`, this is its highest saddle.
    """

    atoms: Atoms
    energy: float
    energy_uncertainty: float
    max_force: float
    imaginary_frequency: float = nan  # cm⁻¹, positive
    mode: Floats | None = None  # (N, 3), the imaginary mode's unit displacement
    connects: bool | None = None
    barrierless: bool = False
    barrier: float = nan  # above the relaxed reactant
    barrier_uncertainty: float = nan
    reverse_barrier: float = nan
    reverse_barrier_uncertainty: float = nan
    reaction_energy: float = nan
    reaction_energy_uncertainty: float = nan
    bonds_made: tuple[Bond, ...] = ()
    bonds_broken: tuple[Bond, ...] = ()
    reactant: Minimum | None = None  # the given end relaxed, or for a guess the IRC's lower end
    product: Minimum | None = None
    mapping: Ints | None = None  # atom i here is atom mapping[i] of the given product
    path: Path | None = None  # the IRC, or failing that the last band
    steps: tuple["TransitionState", ...] = ()  # the saddles of a path with intermediates
    intermediates: tuple[Minimum, ...] = ()

    @property
    def succeeded(self) -> bool:
        """Whether the search found its answer: one saddle, several steps, or no barrier."""
        verified = self.converged and self.path is not None and self.path.converged
        return self.barrierless or bool(self.steps) or (verified and self.connects is not False)


@dataclass(frozen=True, kw_only=True)
class GrownString(Path):
    """The nodes of a string grown from a reactant, and the saddle refined from them.

    `converged` means that the string ended in another minimum and, unless refinement was
    turned off, that `ts` succeeded. The bonds made and broken are those of the last node.
    """

    top_index: int  # of the highest node
    as_driven: bool  # the product has the bonds that were asked for, and no other change
    ts: TransitionState | None  # between the reactant and the minimum that the string ended in


@dataclass(frozen=True, kw_only=True)
class Scan(Path):
    """The energy along one coordinate. `converged` means that every point is `trusted`."""

    indices: tuple[int, ...]  # the 2, 3 or 4 atoms of the distance, angle or dihedral
    values: Floats  # (images,)
    unit: str  # "Å" or "degrees"
    relaxed: bool
    trusted: Bools  # (images,): converged, inside the training data, and allowed by spin
    dissociation_energy: float  # relaxed fragments above the relaxed molecule, if a bond was cut
    dissociation_energy_uncertainty: float


@dataclass(frozen=True, kw_only=True)
class Exploration(Result):
    """The reactions found for one reactant. `converged` means that it is a minimum."""

    reactant: Minimum
    reactions: tuple[TransitionState, ...]  # verified, one for each product, lowest barrier first
    n_strings: int
