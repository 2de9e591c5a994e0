"""The Coulson-Fischer filter."""

from dataset_builder.qm.results import Composite

WEAKLY_BROKEN = 0.8


def wants_restricted(multiplicity: int, s2: float) -> bool:
    """Whether a cc-pVDZ reference calls for the restricted composite wherever symmetry breaks."""
    return multiplicity == 1 and s2 < WEAKLY_BROKEN


def rejection(composite: Composite) -> str | None:
    """Why a composite cannot be trusted."""
    return None
