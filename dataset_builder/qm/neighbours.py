"""Starting points in the electronic states next to an unrestricted minimum.

A stable solution need not be the lowest: a radical's hole can sit in another orbital, and the
unpaired electrons of separating fragments can be aligned against Hund's rule.
"""

from itertools import combinations

import numpy as np

from dataset_builder.qm.determinant import Determinant, MeanField
from dataset_builder.qm.hessian import OrbitalHessian
from pyccreact.arrays import Floats

_SOFT_MODES = 3
_ANGLE = 1.3
_BROKEN_PAIR = 1.6  # natural occupation
_MOST_BROKEN_PAIRS = 4
_ALIGNMENTS = 2


def neighbours(
    field: MeanField, determinant: Determinant, hessian: OrbitalHessian
) -> list[Determinant]:
    """The best alignments of the unpaired electrons, and a long turn along each softest mode."""
    turns = [determinant.split(_ANGLE * mode) for mode in hessian.lowest(_SOFT_MODES)[1]]
    return _alignments(field, determinant) + [field.rotate(determinant.spins, t) for t in turns]


def _alignments(field: MeanField, determinant: Determinant) -> list[Determinant]:
    """Share the localised, singly occupied orbitals between the spins in every way."""
    alpha, beta = (span.shape[1] for span in field.spans(determinant))
    natural, roots, _ = np.linalg.svd(np.hstack(field.spans(determinant)), full_matrices=False)
    broken = min(int(np.sum(roots[:beta] ** 2 < _BROKEN_PAIR)), _MOST_BROKEN_PAIRS)
    paired, single = natural[:, : beta - broken], natural[:, beta - broken : alpha + broken]
    if broken == 0 or single.shape[1] < 3:
        return []
    single = single @ np.linalg.eigh(single.T @ (_places(field)[:, None] * single))[1]

    def spans(down: tuple[int, ...]) -> list[Floats]:
        return [np.hstack([paired, part]) for part in (np.delete(single, down, 1), single[:, down])]

    choices = combinations(range(single.shape[1]), broken)
    distinct = [down for down in choices if alpha > beta or 0 in down]  # α and β can trade places
    distinct.sort(key=lambda down: field.determinant(spans(down)).energy)
    return [field.determinant(spans(down)) for down in distinct[:_ALIGNMENTS]]


def _places(field: MeanField) -> Floats:
    """Where each basis function's atom lies along the molecule's longest axis."""
    centres = field.basis.mole.atom_coords()
    along = centres @ np.linalg.svd(centres - centres.mean(axis=0))[2][0]
    return np.repeat(along, np.diff(field.basis.mole.aoslice_by_atom()[:, 2:]).ravel())
