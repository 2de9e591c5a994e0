"""The architecture of a network, and the tensors that it implies. See docs/network.md."""

from dataclasses import dataclass
from typing import Literal

from pyccreact.errors import InputError

ELEMENTS = (1, 6, 7, 8)
REPULSION_RADII = (0.45, 0.75, 0.72, 0.70)  # Å; the repulsion ends at the sum of two radii
# A small one lets HIP-HOP's group norm magnify a faint neighbour, and it then learns more slowly.
EPSILONS = {"hip-hop": 8.0, "hip-nn-ts": 0.01}

# (highest l, number of tensors multiplied) of each HIP-HOP invariant, in the order of the docs.
INVARIANT_ORDERS = (
    (0, 1), (1, 2), (2, 2), (2, 3), (3, 2), (3, 4), (2, 3),
    (2, 4), (3, 4), (3, 4), (3, 3), (3, 4), (3, 4),
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """Hyperparameters that all members of an ensemble share. Lengths are in Å."""

    kind: Literal["hip-hop", "hip-nn-ts"] = "hip-hop"
    n_features: int = 64
    n_sensitivities: int = 16
    n_interactions: int = 2
    n_atom_layers: int = 2
    l_max: int = 3
    n_max: int = 4
    cutoff: float = 5.5
    soft_min: float = 0.6
    soft_max: float = 4.5
    sensitivity_width: float = 0.065  # 1/Å
    epsilon: float = 0.0  # under the root of each norm; 0 stands for the kind's EPSILONS

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", self.epsilon or EPSILONS.get(self.kind, 0.0))
        if self.kind not in ("hip-hop", "hip-nn-ts"):
            raise InputError(f"kind must be 'hip-hop' or 'hip-nn-ts', not {self.kind!r}")
        allowed = {
            "n_features": range(16, 257, 16),
            "n_sensitivities": range(2, 33),
            "n_interactions": range(1, 5),
            "n_atom_layers": range(9),
            "l_max": range(4 if self.kind == "hip-hop" else 3),
            "n_max": range(1, 5),
        }
        for name, values in allowed.items():
            value = getattr(self, name)
            if type(value) is not int or value not in values:
                steps = f" in steps of {values.step}" if values.step > 1 else ""
                raise InputError(
                    f"{name} must be an integer from {values[0]} to {values[-1]}{steps}, "
                    f"not {value!r}"
                )
        if not 0 < self.soft_min < self.soft_max <= self.cutoff or not 2 <= self.cutoff <= 12:
            raise InputError("need 0 < soft_min < soft_max <= cutoff, and a cutoff of 2 to 12 Å")
        if not (0 < self.sensitivity_width < 10 and 0 < self.epsilon < 10):
            raise InputError("sensitivity_width and epsilon must lie between 0 and 10")

    @property
    def invariants(self) -> tuple[int, ...]:
        """Indices, out of the 13, of the HIP-HOP invariants in use."""
        return tuple(
            index
            for index, (degree, order) in enumerate(INVARIANT_ORDERS)
            if degree <= self.l_max and order <= self.n_max
        )

    def tensor_shapes(self) -> dict[str, tuple[int, ...]]:
        """Name and shape of each tensor of one member. Matrices are (inputs, outputs)."""
        width = self.n_features
        shapes: dict[str, tuple[int, ...]] = {"embedding": (len(ELEMENTS), width)}
        for block in range(self.n_interactions):
            inputs = width if block else len(ELEMENTS)
            own: dict[str, tuple[int, ...]] = {
                "interaction": (inputs, self.n_sensitivities, width),
                "self_weight": (inputs, width),
                "self_bias": (width,),
                "out_weight": (width, width),
                "out_bias": (width,),
                "layer_weights": (self.n_atom_layers, 2, width, width),
                "layer_biases": (self.n_atom_layers, 2, width),
                "readout": (width,),
            }
            if self.kind == "hip-hop":
                own["mixing"] = (len(self.invariants), width, width)
            else:
                own["scales"] = (self.l_max, width)
            shapes |= {f"block{block}.{name}": shape for name, shape in own.items()}
        return shapes
