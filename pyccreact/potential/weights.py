"""The model folder: `config.json` and `weights.safetensors`. Loading never unpickles."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from pyccreact.arrays import Floats
from pyccreact.errors import WeightsError
from pyccreact.potential.config import ELEMENTS, NetworkConfig

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True, eq=False)
class Weights:
    """An ensemble as stored. Each float32 tensor has a leading member axis."""

    config: NetworkConfig
    tensors: dict[str, Floats]
    atomic_energies: tuple[float, ...]  # eV, of lone H, C, N and O
    spread_scales: tuple[float, ...] = (1.0, 1.0)  # uncertainty over spread: energies, forces
    spread_limit: float | None = None  # eV/Å; a larger force spread on any atom is extrapolation
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        shapes = self.config.tensor_shapes()
        if odd := sorted(shapes.keys() ^ self.tensors.keys()):
            raise WeightsError(f"missing or unexpected tensors: {', '.join(odd)}")
        for name, shape in shapes.items():
            tensor, expected = self.tensors[name], (max(self.n_members, 1), *shape)
            if tensor.shape != expected:
                raise WeightsError(f"tensor {name} has shape {tensor.shape}, not {expected}")
            if not np.isfinite(tensor).all():
                raise WeightsError(f"tensor {name} holds NaN or infinity")
        energies = self.atomic_energies
        if len(energies) != len(ELEMENTS) or not np.isfinite(energies).all():
            raise WeightsError("atomic_energies must be four finite numbers, for H, C, N and O")
        if len(self.spread_scales) != 2 or not all(0 < s < np.inf for s in self.spread_scales):
            raise WeightsError("spread_scales must be two positive numbers")
        if self.spread_limit is not None and not self.spread_limit > 0:
            raise WeightsError("spread_limit must be positive")

    @property
    def n_members(self) -> int:
        return len(self.tensors["embedding"])


def _digest(description: dict[str, Any], blob: bytes) -> str:
    """SHA-256 over everything that sets an energy or a force."""
    numbers = [description["network"], description["atomic_energies"]]
    return hashlib.sha256(json.dumps(numbers, sort_keys=True).encode() + blob).hexdigest()


def write_weights(weights: Weights, folder: str | Path) -> None:
    """Write a model folder. Neither file is ever left half written."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    blob = safetensors.numpy.save(
        {name: np.ascontiguousarray(t, dtype=np.float32) for name, t in weights.tensors.items()}
    )
    description = {
        "format_version": FORMAT_VERSION,
        "network": asdict(weights.config),
        "atomic_energies": [float(energy) for energy in weights.atomic_energies],
        "spread_scales": list(weights.spread_scales),
        "spread_limit": weights.spread_limit,
        "provenance": weights.provenance,
    }
    description["sha256"] = _digest(description, blob)
    text = json.dumps(description, indent=2) + "\n"
    files = {"weights.safetensors": blob, "config.json": text.encode()}
    for name, content in files.items():
        (folder / f"{name}.partial").write_bytes(content)
    for name in files:
        (folder / f"{name}.partial").replace(folder / name)


def read_weights(folder: str | Path) -> Weights:
    """Read and verify a model folder."""
    folder = Path(folder)
    try:
        description = json.loads((folder / "config.json").read_bytes())
        if (version := description["format_version"]) != FORMAT_VERSION:
            raise WeightsError(
                f"its format version is {version}, but this release reads up to "
                f"{FORMAT_VERSION}; upgrade pyccreact"
            )
        blob = (folder / "weights.safetensors").read_bytes()
        if _digest(description, blob) != description["sha256"]:
            raise WeightsError(
                "the SHA-256 checksum does not match, so weights.safetensors is truncated or "
                "damaged, or config.json was edited; copy the model again"
            )
        return Weights(
            config=NetworkConfig(**description["network"]),
            tensors=dict(safetensors.numpy.load(blob)),
            atomic_energies=tuple(description["atomic_energies"]),
            spread_scales=tuple(description.get("spread_scales", Weights.spread_scales)),
            spread_limit=description["spread_limit"],
            provenance=description["provenance"],
        )
    except KeyError as error:
        raise WeightsError(
            f"cannot load the model in {folder}: config.json lacks {error}"
        ) from None
    except json.JSONDecodeError as error:
        raise WeightsError(f"{folder / 'config.json'} is damaged: {error}") from None
    except (OSError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise WeightsError(f"cannot load the model in {folder}: {error}") from error
