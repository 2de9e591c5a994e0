"""A release's labels, arranged for comparing them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from dataset_builder.campaign.entry import Entry
from dataset_builder.qm.results import Label, Term
from dataset_builder.release.rows import COUPLED_CLUSTER
from dataset_builder.sampling.structure import Structure


@dataclass(frozen=True)
class Labels:
    """By key: the coupled-cluster labels that have numbers, and each functional's results."""

    structures: dict[str, Structure]
    composites: dict[str, Label]
    functionals: dict[str, dict[str, Term]]

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        labels = cls({}, {}, defaultdict(dict))
        for entry in entries:
            key, label = entry.structure.key, entry.label
            if label is not None and entry.level == COUPLED_CLUSTER:
                labels.structures[key], labels.composites[key] = entry.structure, label
            elif label is not None and label.accepted:
                labels.functionals[entry.level][key] = Term(label.energy, label.forces)
        return labels

    def accepted(self) -> dict[str, Label]:
        return {key: label for key, label in self.composites.items() if label.accepted}

    def barriers(self, energies: Mapping[str, float]) -> dict[str, float]:
        """By saddle, its height above its separate reactants, where all of them have an energy."""
        return {
            key: energies[key] - sum(energies[end] for end in saddle.reactants)
            for key, saddle in self.structures.items()
            if saddle.reactants and energies.keys() >= {key, *saddle.reactants}
        }
