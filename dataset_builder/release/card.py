"""The dataset card: the header that `datasets` reads, and cards/dataset.md with real counts."""

from pathlib import Path
from string import Template
from typing import Any

import yaml

from dataset_builder.release.census import Census
from dataset_builder.release.folder import CONFIGS, Manifest, place_of
from dataset_builder.release.markdown import escaped, table
from dataset_builder.release.rows import COUPLED_CLUSTER, TRAINING_COLUMNS
from dataset_builder.release.splits import SPLITS

_SIZES = {"n<1K": 1e3, "1K<n<10K": 1e4, "10K<n<100K": 1e5, "100K<n<1M": 1e6, "1M<n<10M": 1e7}


def dataset_card(manifest: Manifest, census: Census) -> str:
    """The text of the release's README.md."""
    accepted = sum(census.heavy_atoms.values())
    size = next((name for name, limit in _SIZES.items() if accepted < limit), "10M<n<100M")
    header = {
        "pretty_name": "ccreact: reactive C/H/N/O chemistry at UCCSD(T)/QZ*",
        "license": "apache-2.0",
        "tags": ["chemistry", "quantum-chemistry", "coupled-cluster", "interatomic-potentials"],
        "size_categories": [size],
        "configs": [_config(name, manifest, census) for name in census.rows],
    }
    header["configs"][0]["default"] = True  # type: ignore[index]
    body = _template().substitute(
        version=manifest.version,
        content_hash=manifest.content_hash,
        accepted=escaped(accepted),
        most_atoms=census.most_atoms,
        diatomics=escaped(census.diatomics),
        reactions=escaped(census.reactions),
        radical_reactions=escaped(census.radical_reactions),
        rounds=census.rounds,
        core_hours=f"{census.core_hours:,.1f}",
        **_tables(census),
    )
    return f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{body}"


def _template() -> Template:
    """A wheel has cards/ inside this package, and a checkout has it alongside."""
    package = Path(__file__).parents[1]
    cards = package / "cards" if (package / "cards").is_dir() else package.parent / "cards"
    return Template((cards / "dataset.md").read_text(encoding="utf-8"))


def _config(name: str, manifest: Manifest, census: Census) -> dict[str, Any]:
    """`datasets` keys its cache on the description, so the hash there prevents stale rows."""
    places = set(map(place_of, manifest.shards))
    files = [
        {
            "split": split,
            "path": [f"data/{p}/{split}-*.parquet" for p in CONFIGS[name] if (p, split) in places],
        }
        for split in census.rows[name]
    ]
    description = f"Version {manifest.version}, content {manifest.content_hash}"
    config = {"config_name": name, "description": description, "data_files": files}
    return config | ({"columns": TRAINING_COLUMNS} if name == "training" else {})


def _tables(census: Census) -> dict[str, str]:
    splits = ([name, *(rows.get(s, 0) for s in SPLITS)] for name, rows in census.rows.items())
    held_out = (
        [split, len(names), ", ".join(names[:40]) + ", …" * (len(names) > 40)]
        for split, names in census.formulas.items()
        if split != "train" and names
    )
    labels = f"Rows of `{COUPLED_CLUSTER}`"
    return {
        "splits": table(["Config", *SPLITS], splits),
        "held_out": table(["Split", "Formulas", f"Those in `{COUPLED_CLUSTER}`"], held_out),
        "samplers": table(["Sampler", labels], census.samplers.items()),
        "heavy_atoms": table(["Heavy atoms", labels], census.heavy_atoms.items()),
        "multiplicities": table(["Multiplicity", labels], census.multiplicities.items()),
        "dft_levels": table(["Level", "Rows of `dft`"], census.dft_levels.items()),
        "rejections": table(["Cause", "Rows of `rejected`"], census.rejections.items()),
        "seed_files": table(["Source", "Structures"], census.seed_files.items()),
    }
