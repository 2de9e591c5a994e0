"""What a release holds, counted from its shards."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dataset_builder.release.folder import CONFIGS, place_of, read_rows
from dataset_builder.release.rows import COUPLED_CLUSTER, Row
from dataset_builder.release.splits import SPLITS

_COLUMNS = (
    "key", "formula", "atomic_numbers", "multiplicity", "sampler", "origin", "reactants",
    "products", "level", "stage", "round", "reason", "seconds",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Census:
    """Counts of rows. From `samplers` on, they are of accepted coupled-cluster labels.

    Attributes:
        rows: By config and then split, without the empty ones.
        rejections: By cause, failed calculations included.
        seed_files: The structures, of any level, that descend from each file or public set.
        reactions: Saddles for which every reactant and product is labelled too.
        rounds: Of labelling, over all stages, the seeds' included.
    """

    rows: dict[str, dict[str, int]]
    dft_levels: dict[str, int]
    rejections: dict[str, int]
    seed_files: dict[str, int]
    core_hours: float
    samplers: dict[str, int]
    heavy_atoms: dict[int, int]
    multiplicities: dict[int, int]
    formulas: dict[str, list[str]]
    diatomics: int
    most_atoms: int
    reactions: int
    radical_reactions: int
    rounds: int


def take_census(folder: Path, shards: Iterable[str]) -> Census:
    places: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for shard in shards:
        places[place_of(shard)] += read_rows(folder, [shard], _COLUMNS)

    def rows_in(config: str, splits: Iterable[str] = SPLITS) -> list[Row]:
        return [row for split in splits for part in CONFIGS[config] for row in places[part, split]]

    accepted, dft, rejected = rows_in(COUPLED_CLUSTER), rows_in("dft"), rows_in("rejected")
    everything = accepted + dft + rejected
    sizes = [len(row["atomic_numbers"]) for row in accepted]
    reactions = _whole_reactions(accepted)
    origins = {row["key"]: row["origin"] for row in everything}
    return Census(
        rows={
            config: {split: n for split in SPLITS if (n := len(rows_in(config, [split])))}
            for config in CONFIGS
            if rows_in(config)
        },
        dft_levels=_ranked(row["level"] for row in dft),
        rejections=_ranked(row["reason"].partition(":")[0] for row in rejected),
        seed_files=_ranked(filter(None, map(_seed_file, origins.values()))),
        core_hours=sum(row["seconds"] for row in everything) / 3600,
        samplers=_ranked(row["sampler"] for row in accepted),
        heavy_atoms=_in_order(sum(z > 1 for z in row["atomic_numbers"]) for row in accepted),
        multiplicities=_in_order(row["multiplicity"] for row in accepted),
        formulas={
            split: sorted({row["formula"] for row in rows_in(COUPLED_CLUSTER, [split])})
            for split in SPLITS
        },
        diatomics=sizes.count(2),
        most_atoms=max(sizes, default=0),
        reactions=len(reactions),
        radical_reactions=sum(row["multiplicity"] == 2 for row in reactions),
        rounds=len({(row["stage"], row["round"]) for row in accepted}),
    )


def _whole_reactions(rows: list[Row]) -> list[Row]:
    keys = {row["key"] for row in rows}
    saddles = (row for row in rows if row["reactants"] and row["products"])
    return [row for row in saddles if keys.issuperset(row["reactants"] + row["products"])]


def _seed_file(origin: str) -> str | None:
    """The source in `source:name`. In SMILES, a colon marks an atom's number, in brackets."""
    source, colon, _ = origin.partition(":")
    return source if colon and "[" not in source else None


def _ranked(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(sorted(values)).most_common())


def _in_order(values: Iterable[int]) -> dict[int, int]:
    return dict(Counter(sorted(values)))
