"""Reactive C/H/N/O chemistry: a neural-network ensemble, and searches on its surface.

Public names are imported on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# Inside a checkout this folder shadows the installed package, which holds the compiled engine.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

if TYPE_CHECKING:
    from pyccreact.dataset import dataset_path as dataset_path
    from pyccreact.errors import InputError as InputError
    from pyccreact.kinetics import rate as rate
    from pyccreact.kinetics import thermochemistry as thermochemistry
    from pyccreact.kinetics import vibrations as vibrations
    from pyccreact.pictures import plot_profile as plot_profile
    from pyccreact.pictures import write_report as write_report
    from pyccreact.potential import ExtrapolationWarning as ExtrapolationWarning
    from pyccreact.potential import Potential as Potential
    from pyccreact.potential import load as load
    from pyccreact.potential import predict as predict
    from pyccreact.search import explore as explore
    from pyccreact.search import find_ts as find_ts
    from pyccreact.search import find_ts_many as find_ts_many
    from pyccreact.search import grow_string as grow_string
    from pyccreact.search import irc as irc
    from pyccreact.search import neb as neb
    from pyccreact.search import optimize as optimize
    from pyccreact.search import scan as scan
    from pyccreact.structures import from_reaction_smiles as from_reaction_smiles
    from pyccreact.structures import from_smiles as from_smiles
    from pyccreact.structures import read as read
    from pyccreact.training.data import read_dataset as read_dataset
    from pyccreact.training.evaluation import evaluate as evaluate
    from pyccreact.training.trainer import train as train

_HOMES = {
    "ExtrapolationWarning": "potential",
    "InputError": "errors",
    "Potential": "potential",
    "dataset_path": "dataset",
    "evaluate": "training.evaluation",
    "explore": "search",
    "find_ts": "search",
    "find_ts_many": "search",
    "grow_string": "search",
    "from_reaction_smiles": "structures",
    "from_smiles": "structures",
    "irc": "search",
    "load": "potential",
    "neb": "search",
    "optimize": "search",
    "plot_profile": "pictures",
    "predict": "potential",
    "rate": "kinetics",
    "read": "structures",
    "read_dataset": "training.data",
    "scan": "search",
    "thermochemistry": "kinetics",
    "train": "training.trainer",
    "vibrations": "kinetics",
    "write_report": "pictures",
}
__all__ = [name for name in _HOMES if name != "train"]  # train needs torch


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pyccreact' has no attribute {name!r}")
    return getattr(import_module(f"pyccreact.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
