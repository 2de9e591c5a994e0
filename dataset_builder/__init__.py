"""Reference labels and training sets for pyccreact.

Public names are imported on first use, so that importing the package loads neither PySCF nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataset_builder.qm.labelling import label as label

_HOMES = {"label": "qm.labelling"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dataset_builder' has no attribute {name!r}")
    return getattr(import_module(f"dataset_builder.{_HOMES[name]}"), name)
