"""A sampled geometry, and where it came from."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from ase import Atoms

from pyccreact.arrays import Floats, Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure:
    """Atomic numbers (N,) and positions (N, 3) in Å.

    Attributes:
        sampler: The sampler that made it.
        origin: Its seed: a SMILES string, or `source:name` for one from a file or from QM9.
        role: Set for a stationary point of the model that sampled it.
        reactants: For a saddle, the keys of the separate, relaxed molecules on its lower side.
        products: Likewise on its higher side. A key occurs twice where a molecule does.
    """

    numbers: Ints
    positions: Floats
    sampler: str
    origin: str
    role: Literal["minimum", "saddle"] | None = None
    reactants: tuple[str, ...] = ()
    products: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        """Names this very geometry, at every level of theory."""
        content = self.numbers.astype("u1").tobytes() + self.positions.astype("<f8").tobytes()
        return hashlib.sha256(content).hexdigest()[:16]

    @cached_property
    def formula(self) -> str:
        counts = zip("CHNO", np.bincount(self.numbers, minlength=9)[[6, 1, 7, 8]], strict=True)
        return "".join(symbol + str(count) * int(count > 1) for symbol, count in counts if count)

    @property
    def n_heavy(self) -> int:
        return int((self.numbers > 1).sum())

    def atoms(self) -> Atoms:
        return Atoms(self.numbers, self.positions)
