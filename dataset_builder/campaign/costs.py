"""What a label will cost, from fits to measured labels and from the campaign's own timings."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from ase import Atoms

from dataset_builder.campaign.store import Tally
from dataset_builder.sampling.structure import Structure
from pyccreact.arrays import Ints
from pyccreact.structures.bonds import bond_graph, bond_lengths, distances, fragments
from pyccreact.structures.spin import multiplicity

DFT_MEMORY_GB = 1.0
_PRIOR_SECONDS = 20.0  # of evidence that this machine is as fast as the one measured


def label_seconds(numbers: Ints, level: str, *, unrestricted: bool) -> float:
    """CPU seconds on the machine of docs/campaigns.md."""
    size = float(np.where(numbers == 1, 14, 30).sum()) / 60  # triple-zeta functions
    if level != "uccsdt":
        return (0.4 + 0.5 * size**2) * (1.6 if unrestricted else 1)
    octets = float(np.where(numbers == 1, 1, numbers - 2).sum()) / 8
    restricted: float = 0.03 + 0.75 * size**2 * octets**0.3 + 0.14 * size**4 * octets**2
    return restricted * (1.8 if unrestricted else 1)


def estimate_seconds(structure: Structure, level: str) -> float:
    """`label_seconds`, guessing that a singlet with a long or broken bond breaks spin symmetry."""
    numbers, positions = structure.numbers, structure.positions
    unrestricted = multiplicity(numbers) > 1
    if level == "uccsdt" and not unrestricted:
        bonds = bond_graph(numbers, positions)
        excess = (distances(positions) - bond_lengths(numbers))[bonds]
        unrestricted = len(fragments(bonds)) > 1 or bool((excess > 0.25).any())
    return label_seconds(numbers, level, unrestricted=unrestricted)


def memory_gb(formula: str, level: str) -> float:
    """The least memory budget for a label."""
    return _composite_memory(formula) if level == "uccsdt" else DFT_MEMORY_GB


@cache
def _composite_memory(formula: str) -> float:
    from dataset_builder.qm.labelling import estimate_memory

    atoms = Atoms(formula)
    atoms.positions[:, 0] = np.arange(len(atoms))
    return estimate_memory(atoms)


def slowness(tallies: Iterable[Tally], level: str) -> float:
    """The time that this campaign's labels took, over their estimates."""
    done = [t for t in tallies if t.level == level and t.state in ("accepted", "rejected")]
    taken, expected = sum(t.seconds for t in done), sum(t.estimate for t in done)
    return (taken + _PRIOR_SECONDS) / (expected + _PRIOR_SECONDS)
