"""How a member is trained."""

import math
from dataclasses import dataclass, field, fields
from typing import TypeVar

from pyccreact.errors import InputError

T = TypeVar("T")


def _setting(default: T, meaning: str) -> T:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The learning rate rises over a short warm-up, then runs linearly to `final_rate`."""

    steps: int = _setting(2000, "Steps for each member.")
    batch_size: int = _setting(32, "Structures in a step.")
    differences_per_batch: int = _setting(8, "Energy differences in a step.")
    rate: float = _setting(1e-3, "The learning rate at the start.")
    final_rate: float = _setting(0.0, "The learning rate at the end.")
    weight_decay: float = _setting(0.01, "Shrinkage of the weights, per unit of learning rate.")
    energy_weight: float = _setting(3.0, "Weight of the energies; that of the forces is 1.")
    difference_weight: float = _setting(1.0, "Weight of the energy differences.")
    subset: float = _setting(1.0, "The share of the data that each member draws for itself.")
    seed: int = _setting(0, "Sets the initial weights and the order of the data.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, whole = getattr(self, setting.name), setting.type is int
            if not isinstance(value, int if whole else int | float) or not 0 <= value < math.inf:
                kind = "an integer" if whole else "a number"
                raise InputError(f"{setting.name} must be {kind} of at least 0, not {value!r}")
        for name in ("steps", "batch_size", "differences_per_batch", "rate", "subset"):
            if not getattr(self, name):
                raise InputError(f"{name} must be positive")
        if self.subset > 1:
            raise InputError(f"subset must be at most 1, not {self.subset}")

    def rate_at(self, step: int) -> float:
        warm_up = min((step + 1) / min(200, 1 + self.steps / 20), 1)
        return warm_up * (self.rate + (self.final_rate - self.rate) * step / self.steps)
