"""The semilocal part of a hybrid functional, on a grid and in float32."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from pyscf.dft import gen_grid, libxc, numint

from dataset_builder.qm.basis import Mole
from pyccreact.arrays import Floats

GridSize: TypeAlias = dict[str, tuple[int, int]]
"""Radial and angular points, by element."""

_BLOCK = 1024  # points whose basis functions stay in the cache
_ROUNDING = 2.0**-10
_SECOND = ((4, 5, 6), (5, 7, 8), (6, 8, 9))  # where PySCF keeps each second derivative


@dataclass(frozen=True)
class _Block:
    """Basis functions and their derivatives (4 or 10, n, points), and the points' weights."""

    functions: Floats
    weights: Floats


class Quadrature:
    """One molecule's grid. `functional` is Libxc's name of a GGA or meta-GGA."""

    def __init__(self, mole: Mole, functional: str, size: GridSize, *, order: int = 1) -> None:
        """`order` is that of the basis functions' derivatives; `gradient` needs 2."""
        self._functional, self._kinetic = functional, libxc.is_meta_gga(functional)
        grid = gen_grid.Grids(mole).set(atom_grid=size, alignment=0).build(sort_grids=False)
        kept = np.abs(grid.weights) > 1e-12
        points, weights = grid.coords[kept], grid.weights[kept]
        self._blocks: list[_Block] = []
        self._last: list[Floats] = []
        for start in range(0, len(points), _BLOCK):
            rows = slice(start, start + _BLOCK)
            exact = numint.eval_ao(mole, points[rows], deriv=order).transpose(0, 2, 1)
            # This rounds far tails to zero; their subnormal products would be many times slower.
            functions = np.add(exact, _ROUNDING, out=exact).astype(np.float32)
            functions -= np.float32(_ROUNDING)
            self._blocks.append(_Block(functions, weights[rows]))

    def potentials(self, occupied: Sequence[Floats]) -> tuple[list[Floats], float]:
        """For occupied orbitals per spin: the potential's matrices, and the energy."""
        energy, self._last = self._fields(occupied)
        matrices = np.zeros((len(occupied), len(occupied[0]), len(occupied[0])))
        for block, spins in zip(self._blocks, self._last, strict=True):
            functions = block.functions[:4]
            for matrix, field in zip(matrices, spins, strict=True):
                weighted = 0.5 * field[0] * functions[0]
                for axis in (1, 2, 3):
                    weighted += field[axis] * functions[axis]
                    if self._kinetic:
                        matrix += functions[axis] @ (0.25 * field[4] * functions[axis]).T
                matrix += functions[0] @ weighted.T
        return [matrix + matrix.T for matrix in matrices], energy

    def gradient(self, occupied: Sequence[Floats]) -> Floats:
        """The energy's derivative by each function's centre (n, 3), with the grid held still.

        The orbitals must span what they did in the last call of `potentials`.
        """
        gradient = np.zeros((len(occupied[0]), 3))
        for block, spins in zip(self._blocks, self._last, strict=True):
            for orbitals, field in zip(occupied, spins, strict=True):
                values = orbitals.T.astype(np.float32) @ block.functions[:4]
                pulls = field[:4, None] * values[0]
                pulls[0] += (field[1:4, None] * values[1:]).sum(axis=0)
                if self._kinetic:
                    pulls[1:] += 0.5 * field[4] * values[1:]
                pulls = orbitals.astype(np.float32) @ pulls
                for axis, second in enumerate(_SECOND):
                    for pull, row in zip(pulls, (axis + 1, *second), strict=True):
                        gradient[:, axis] += np.vecdot(pull, block.functions[row])
        return -4 / len(occupied) * gradient

    def _fields(self, occupied: Sequence[Floats]) -> tuple[float, list[Floats]]:
        """The energy, and for each block its derivatives by each spin's density, ∇ and τ."""
        restricted = len(occupied) == 1
        densities = np.array([self._density(orbitals) for orbitals in occupied], dtype=float)
        per_electron, fields = numint.NumInt().eval_xc_eff(
            self._functional,
            2 * densities[0] if restricted else densities,
            xctype="MGGA" if self._kinetic else "GGA",
            spin=int(not restricted),
        )[:2]
        weights = np.concatenate([block.weights for block in self._blocks])
        energy = 2 * float(per_electron * weights @ densities[:, 0].mean(axis=0))
        fields = (fields * weights).reshape(densities.shape).astype(np.float32)
        return energy, np.split(fields, range(_BLOCK, len(weights), _BLOCK), axis=2)

    def _density(self, orbitals: Floats) -> Floats:
        """The density of one spin, its gradient and perhaps τ: (4 or 5, points)."""
        rows, parts = orbitals.T.astype(np.float32), []
        for block in self._blocks:
            values = rows @ block.functions[:4]
            part = np.einsum("kg,xkg->xg", values[0], values)
            part[1:] *= 2
            if self._kinetic:
                part = np.vstack([part, 0.5 * np.einsum("xkg,xkg->g", values[1:], values[1:])])
            parts.append(part)
        return np.hstack(parts)
