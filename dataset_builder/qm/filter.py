"""The Coulson-Fischer filter: which composites not to trust, and why.

Where the Hartree-Fock solution changes character, correlated forces jump. The composite relies on
those jumps cancelling between bases, which fails if the bases stand on different sides. The paper
gives no thresholds; these are ours, from the scans that docs/labelling.md reports.
"""

from collections.abc import Iterator

import numpy as np

from dataset_builder.qm.results import Composite
from pyccreact.arrays import Floats

WEAKLY_BROKEN = 0.8
LEAST_OVERLAP = 0.9
LARGEST_S2_SPREAD = 0.05
LEAST_EIGENVALUE = 1e-3
LARGEST_RESPONSE = 3.0
LARGEST_T1 = 0.05
# (larger basis, smaller basis): eV/Å, plus a share of the largest force, as in compressed bonds.
LARGEST_CORRECTIONS = {("ccsd_tz", "ccsd_dz"): (4.0, 0.15), ("mp2_qz", "mp2_tz"): (1.2, 0.03)}


def wants_restricted(multiplicity: int, s2: float) -> bool:
    """Whether a cc-pVDZ reference calls for the restricted composite wherever symmetry breaks."""
    return multiplicity == 1 and s2 < WEAKLY_BROKEN


def rejection(composite: Composite, *, restricted: bool = False) -> str | None:
    """The first reason to reject a composite, as "cause: detail", or None.

    A composite that was kept `restricted` on purpose is smooth through the point where spin
    symmetry breaks, so nearness to that point does not count against it.
    """
    faults = [*_disagreements(composite), *_instabilities(composite, restricted)]
    return next(iter([*faults, *_large_corrections(composite)]), None)


def _disagreements(composite: Composite) -> Iterator[str]:
    references = composite.references
    s2 = [reference.s2 for reference in references.values()]
    listed = "/".join(f"{value:.3f}" for value in s2)
    if len({reference.restricted for reference in references.values()}) > 1:
        yield f"mixed symmetry: spin symmetry breaks in only some bases (S^2 {listed})"
    if max(s2) - min(s2) > LARGEST_S2_SPREAD:
        yield f"spin spread: S^2 depends on the basis ({listed})"
    for name, reference in references.items():
        if reference.overlap < LEAST_OVERLAP:
            yield f"state change: {name} overlaps the basis before by {reference.overlap:.2f}"


def _instabilities(composite: Composite, restricted: bool) -> Iterator[str]:
    """An unrestricted reference's soft mode is harmless unless correlation drives it."""
    for name, reference in composite.references.items():
        eigenvalue = reference.lowest_eigenvalue
        at_boundary = reference.restricted and not restricted and eigenvalue < LEAST_EIGENVALUE
        if at_boundary or reference.response > LARGEST_RESPONSE:
            detail = f"eigenvalue {eigenvalue:.1e} and orbital response {reference.response:.2f}"
            yield f"near instability: {name} has {detail}"
    t1 = composite.t1_diagnostic or 0.0
    if composite.references["tz"].restricted and t1 > LARGEST_T1:
        yield f"large singles: the T1 diagnostic of a restricted reference is {t1:.3f}"


def _large_corrections(composite: Composite) -> Iterator[str]:
    terms = composite.terms
    for (larger, smaller), (allowed, share) in LARGEST_CORRECTIONS.items():
        change = _largest(terms[larger].forces - terms[smaller].forces)
        if change > allowed + share * _largest(terms["ccsd_t_dz"].forces):
            yield f"large correction: {larger} and {smaller} forces differ by {change:.2f} eV/Å"


def _largest(forces: Floats) -> float:
    return float(np.linalg.norm(forces, axis=1).max())
