"""Other ways to run an ensemble on a GPU. Each maps numbers (N,) and positions (B, N, 3) in host
memory to every member's energies and forces in host memory, in float32.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from pyccreact.arrays import Floats, Ints
from pyccreact.potential.config import ELEMENTS, NetworkConfig
from pyccreact.potential.weights import Weights

Peer = Callable[[Ints, Floats], object]


def torch_model(weights: Weights, device: str) -> Peer:
    """The network that training uses, one member after another."""
    from pyccreact.training.network import Network

    members = [
        Network.from_weights(weights, member, dtype=torch.float32).to(device)
        for member in range(weights.n_members)
    ]

    def evaluate(numbers: Ints, positions: Floats) -> object:
        offsets = len(numbers) * np.arange(len(positions) + 1)
        batch = np.tile(numbers, len(positions)), positions.reshape(-1, 3), offsets
        return [member.predict(*batch) for member in members]

    return evaluate


def hippynn_ensemble(weights: Weights, device: str) -> Peer:
    """hippynn's own ensemble of HIP-HOP networks of the same size, with its initial weights."""
    import hippynn

    print(f"hippynn uses its {hippynn.custom_kernels.CUSTOM_KERNELS_ACTIVE} kernels")
    members = [hippynn_member(weights.config) for _ in range(weights.n_members)]
    graph, _ = hippynn.graphs.make_ensemble(members, quiet=True)
    outputs = [graph.node_from_name(f"ensemble_{name}").all for name in ("energy", "forces")]
    predictor = hippynn.Predictor(
        graph.input_nodes, outputs, model_device=device, return_device="cpu"
    )

    def evaluate(numbers: Ints, positions: Floats) -> object:
        species = torch.as_tensor(numbers).repeat(len(positions), 1)
        return predictor(Z=species, R=torch.as_tensor(positions, dtype=torch.float32))

    return evaluate


def hippynn_member(config: NetworkConfig) -> Any:
    from hippynn.graphs import GraphModule, inputs, networks, physics, targets

    shared = ("n_features", "n_sensitivities", "n_atom_layers", "l_max", "n_max")
    options = {name: getattr(config, name) for name in shared} | {
        "possible_species": [0, *ELEMENTS],
        "n_interaction_layers": config.n_interactions,
        "dist_soft_min": config.soft_min,
        "dist_soft_max": config.soft_max,
        "dist_hard_max": config.cutoff,
    }
    species, positions = inputs.SpeciesNode(db_name="Z"), inputs.PositionsNode(db_name="R")
    network = networks.HipHopnn("network", (species, positions), module_kwargs=options)
    energy = targets.HEnergyNode("atoms", network, db_name="energy").main_output
    forces = physics.GradientNode("forces", (energy, positions), sign=-1, db_name="forces")
    return GraphModule([species, positions], [energy, forces])


PEERS = {"torch": torch_model, "hippynn": hippynn_ensemble}
