"""What every sampler works with: seeds, size limits, random numbers and perhaps a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.random import Generator

from dataset_builder.sampling import moves
from dataset_builder.sampling.pool import Seed, Size
from dataset_builder.sampling.seeds import Molecule
from dataset_builder.sampling.structure import Structure
from pyccreact.potential import Potential
from pyccreact.search.driver import point_at, run
from pyccreact.search.holds import Pins
from pyccreact.search.minimum import descend
from pyccreact.search.surface import EnsembleSurface, Point

T = TypeVar("T")
Group: TypeAlias = tuple[Structure, ...]  # one structure; a saddle comes after its ends


@dataclass(frozen=True, kw_only=True)
class Bench:
    """`steps` limits each dimer walk and each band. With `grow`, reactions come from strings."""

    sampler: str
    radicals: Sequence[Seed]
    size: Size
    steps: int
    grow: bool
    model: Potential | None
    rng: Generator
    _minima: dict[str, Molecule] = field(default_factory=dict)

    @cached_property
    def surface(self) -> EnsembleSurface:
        assert self.model is not None, "the recipe is checked for samplers that need a model"
        return EnsembleSurface(self.model)

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.rng.integers(len(items)))]

    def point(self, molecule: Molecule) -> Point:
        return run(point_at(*molecule), self.surface)

    def relaxed(self, molecule: Molecule, held: Sequence[int] = (), steps: int = 12) -> Molecule:
        """A few steps downhill with some atoms held, if there is a model."""
        numbers = molecule[0]
        if self.model is None or len(numbers) <= max(len(held), 1):
            return molecule
        fixed = np.isin(np.arange(len(numbers)), held) if held else None
        search = descend(self.point(molecule), fmax=0.1, max_steps=steps, hold=Pins(fixed))
        return numbers, run(search, self.surface).point.positions

    def settled(self, seed: Seed) -> Molecule:
        """A seed molecule near the model's minimum."""
        if seed.origin not in self._minima:
            self._minima[seed.origin] = self.relaxed(seed.molecule)
        return self._minima[seed.origin]

    def warmed(self, molecule: Molecule, hottest: float) -> Molecule:
        """Displaced at a random temperature of up to `hottest` K."""
        return moves.shaken(molecule, hottest * self.rng.uniform(0.05, 1), self.rng)

    def structure(self, molecule: Molecule, origin: str, **others: Any) -> Structure:
        numbers, positions = molecule
        positions = (positions - positions.mean(axis=0)).round(6) + 0.0  # no negative zero
        return Structure(
            numbers=numbers, positions=positions, sampler=self.sampler, origin=origin, **others
        )
