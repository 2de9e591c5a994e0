"""From a model's name, folder or Hugging Face address to a Potential."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import overload

from ase import Atoms

from pyccreact.errors import WeightsError
from pyccreact.potential.model import Potential
from pyccreact.potential.results import Prediction
from pyccreact.potential.weights import read_weights

SHIPPED = ("ccreact", "ccreact-pretrained")


def load(
    source: str | Path = "ccreact",
    *,
    device: str = "cpu",
    threads: int | None = None,
    dtype: str = "float32",
) -> Potential:
    """Load "ccreact", "ccreact-pretrained", a model folder, or "hf:owner/repo@tag".

    `device` is "cpu", "cuda" or "cuda:N". `threads` defaults to OMP_NUM_THREADS, or else to the
    cores available. `dtype` is that of the network's arithmetic, "float32" or "float64".
    """
    return Potential(
        read_weights(model_folder(source)), device=device, threads=threads, dtype=dtype
    )


@cache
def default_model() -> Potential:
    """The ensemble that `model=None` stands for, loaded on first use."""
    return load()


@overload
def predict(atoms: Atoms, *, model: Potential | None = None) -> Prediction: ...
@overload
def predict(atoms: Iterable[Atoms], *, model: Potential | None = None) -> list[Prediction]: ...
def predict(
    atoms: Atoms | Iterable[Atoms], *, model: Potential | None = None
) -> Prediction | list[Prediction]:
    """`model.predict(atoms)`, on the default ensemble unless another is given."""
    return (model or default_model()).predict(atoms)


def model_folder(source: str | Path) -> Path:
    """The folder that a source stands for. Only an "hf:" address uses the network."""
    if source in SHIPPED:
        return Path(__file__).parents[1] / "assets" / "models" / source
    if isinstance(source, str) and source.startswith("hf:"):
        return _download(source)
    folder = Path(source).expanduser()
    if not folder.is_dir():
        raise WeightsError(
            f"there is no model {str(source)!r}: give one of {', '.join(SHIPPED)}, a folder that "
            "holds config.json and weights.safetensors, or hf:owner/repo@tag"
        )
    return folder


def _download(address: str) -> Path:
    from huggingface_hub import snapshot_download

    if not (match := re.fullmatch(r"hf:([^/@]+/[^/@]+)(?:@(.+))?", address)):
        raise WeightsError(f"{address!r} is not of the form hf:owner/repo@tag")
    files = ["config.json", "weights.safetensors"]
    try:
        return Path(snapshot_download(match[1], revision=match[2], allow_patterns=files))
    except (OSError, ValueError) as error:
        raise WeightsError(f"cannot download {address}: {error}") from error
