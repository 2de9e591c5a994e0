"""The mix of geometries that the teacher labels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from numpy.random import Generator

from dataset_builder.pretraining.recipe import Mix, Steered
from dataset_builder.sampling import dynamics, moves, seeds
from dataset_builder.sampling.seeds import Molecule, Reaction
from dataset_builder.sampling.steering import Steering
from pyccreact.potential import Potential
from pyccreact.structures.bonds import bond_lengths, distances, fragments
from pyccreact.structures.spin import HIGH_SPIN
from pyccreact.training.frames import Frames

T = TypeVar("T")
MAX_ATOMS = 32
HOTTEST = 3500.0  # K, in dynamics


@dataclass(frozen=True)
class Seeds:
    reactions: list[Reaction]
    large: list[Molecule]
    small: list[Molecule]
    radicals: list[Molecule]

    @classmethod
    def load(cls, table: Path, validation_share: float, *, validation: bool = False) -> Self:
        """QM9 molecules have eight or more heavy atoms, so that none is a molecule of RDB7."""
        wanted = seeds.held_out(table, validation_share) == validation
        return cls(
            list(compress(seeds.read_reactions(table), wanted)),
            seeds.qm9_molecules(min_heavy_atoms=8, stride=seeds.QM9_STRIDE),
            [seeds.from_smiles(smiles) for smiles in seeds.SMALL_MOLECULES],
            [seeds.from_smiles(smiles) for smiles in seeds.RADICALS],
        )


def usable(molecule: Molecule) -> bool:
    """Within the teacher's reach: no diatomic, no clash, and no high-spin fragment set free."""
    numbers, positions = molecule
    if not 3 <= len(numbers) <= MAX_ATOMS:
        return False
    ratios = distances(positions) / bond_lengths(numbers) + 9 * np.eye(len(numbers))
    pieces = [tuple(sorted(numbers[piece].tolist())) for piece in fragments(ratios < 1.6)]
    return bool(ratios.min() > 0.6) and not any(piece in HIGH_SPIN for piece in pieces)


class Sampler:
    """Each public method draws one geometry of its kind."""

    def __init__(self, pool: Seeds, rng: Generator) -> None:
        self._pool, self._rng = pool, rng

    def path(self) -> Molecule:
        reaction = self._pick(self._pool.reactions)
        end = self._pick([reaction.reactant, reaction.product])
        fraction = self._rng.uniform() ** 1.5
        positions = moves.between(reaction.numbers, reaction.saddle, end, fraction)
        return self._warm((reaction.numbers, positions))

    def saddle(self) -> Molecule:
        reaction = self._pick(self._pool.reactions)
        return self._warm((reaction.numbers, reaction.saddle))

    def conformer(self) -> Molecule:
        return self._warm(moves.twisted(self._stable(), self._rng))

    def large(self) -> Molecule:
        return self._warm(moves.twisted(self._pick(self._pool.large), self._rng))

    def small(self) -> Molecule:
        molecule = moves.twisted(self._pick(self._pool.small), self._rng)
        return moves.shaken(molecule, self._rng.uniform(100, 5000), self._rng)

    def radical(self) -> Molecule:
        return self._warm(moves.radical(moves.twisted(self._stable(), self._rng), self._rng))

    def stretch(self) -> Molecule:
        factor = np.exp(self._rng.uniform(np.log(0.65), np.log(3.2)))
        return self._warm(moves.stretched(self._stable(), factor, self._rng))

    def attack(self) -> Molecule:
        guest, gap = self._pick(self._pool.radicals), self._rng.exponential(0.8) - 0.15
        return self._warm(moves.encounter(self._stable(), guest, gap, self._rng))

    def pair(self) -> Molecule:
        guest, gap = self._pick(self._pool.small), self._rng.exponential(1.0) + 0.5
        return self._warm(moves.encounter(self._stable(), guest, gap, self._rng))

    def fragment(self) -> Molecule:
        """A radical with at most three heavy atoms, or one of the smallest molecules."""
        if self._rng.uniform() < 0.5:
            return self._warm(moves.radical(self._pick(self._pool.small), self._rng))
        return self._warm(self._pick(self._pool.small[:20] + self._pool.radicals[1:]))

    def hydrogen(self) -> Molecule:
        """A hydrogen atom near such a fragment."""
        gap = self._rng.uniform(-0.4, 2.0)
        return moves.encounter(self.fragment(), self._pool.radicals[0], gap, self._rng)

    def calm(self) -> Molecule:
        """A small molecule near its minimum; half are among the twenty smallest."""
        molecule = self._pick(self._pool.small[: self._pick([20, len(self._pool.small)])])
        return moves.shaken(
            moves.twisted(molecule, self._rng), self._rng.uniform(100, 1500), self._rng
        )

    def wall(self) -> Molecule:
        """A hydrogen atom pushed against a heavy atom of a small molecule."""
        numbers, positions = self._warm(self._pick(self._pool.small[1:20]))
        direction, centre = self._rng.normal(size=3), self._rng.choice(np.flatnonzero(numbers > 1))
        offset = direction / np.linalg.norm(direction) * self._rng.uniform(0.6, 1.2)
        return np.append(numbers, 1), np.vstack([positions, positions[centre] + offset])

    def _stable(self) -> Molecule:
        if self._rng.uniform() < 0.35:
            return self._pick(self._pool.small)
        reaction = self._pick(self._pool.reactions)
        return reaction.numbers, self._pick([reaction.reactant, reaction.product])

    def _warm(self, molecule: Molecule) -> Molecule:
        return moves.shaken(molecule, 1500 * self._rng.uniform() ** 2, self._rng)

    def _pick(self, items: list[T]) -> T:
        return items[self._rng.integers(len(items))]


def draws(pool: Seeds, shares: Mapping[str, float], rng: Generator) -> Iterator[Molecule]:
    """Usable geometries without end. `shares` weighs the methods of `Sampler` by name."""
    sampler = Sampler(pool, rng)
    kinds: list[Callable[[], Molecule]] = [getattr(sampler, name) for name in shares]
    odds = np.array(list(shares.values())) / sum(shares.values())
    while True:
        if usable(molecule := kinds[rng.choice(len(kinds), p=odds)]()):
            yield molecule


def sample(pool: Seeds, shares: Mapping[str, float], count: int, rng: Generator) -> Frames:
    return Frames.unlabelled(islice(draws(pool, shares, rng), count))


def steer(steering: Steering, plan: Steered, model: Potential, rng: Generator) -> Frames:
    """Up to a shard of geometries along the steering's mechanisms."""
    runs = max(plan.shard_size // len(plan.snapshots), 1)
    return Frames.unlabelled(filter(usable, steering.sample(model, runs, plan.snapshots, rng)))


def explore(pool: Seeds, mix: Mix, count: int, model: Potential, rng: Generator) -> Frames:
    """Up to `count` geometries from bands and from dynamics on the model."""
    found = []
    for index in rng.integers(len(pool.reactions), size=mix.bands):
        found += dynamics.band_images(model, pool.reactions[index], int(rng.integers(10, 60)))
    starts = sample(pool, mix.shares, max((count - len(found)) // len(mix.snapshots), 1), rng)
    temperatures = HOTTEST * rng.uniform(size=len(starts)) ** 2
    found += dynamics.langevin(model, starts, temperatures, mix.snapshots, rng)
    return Frames.unlabelled(filter(usable, found))
