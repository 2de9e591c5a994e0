"""Reference labels and training sets for pyccreact.

Public names are imported on first use, so that importing the package loads neither PySCF nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataset_builder.campaign.loop import run as run
    from dataset_builder.campaign.progress import status as status
    from dataset_builder.qm.dft import Dft as Dft
    from dataset_builder.qm.errors import LabelError as LabelError
    from dataset_builder.qm.errors import MemoryBudgetError as MemoryBudgetError
    from dataset_builder.qm.labelling import estimate_memory as estimate_memory
    from dataset_builder.qm.labelling import label as label
    from dataset_builder.qm.numerics import Numerics as Numerics
    from dataset_builder.qm.results import Label as Label

_HOMES = {
    "Dft": "qm.dft",
    "Label": "qm.results",
    "LabelError": "qm.errors",
    "MemoryBudgetError": "qm.errors",
    "Numerics": "qm.numerics",
    "estimate_memory": "qm.labelling",
    "label": "qm.labelling",
    "run": "campaign.loop",
    "status": "campaign.progress",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dataset_builder' has no attribute {name!r}")
    return getattr(import_module(f"dataset_builder.{_HOMES[name]}"), name)
