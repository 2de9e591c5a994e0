"""With weights copied across, the network proper is hippynn's."""

import numpy as np
import pytest
import torch
from ase.build import molecule

from pyccreact.potential.config import ELEMENTS, NetworkConfig
from pyccreact.training.frames import element_indices
from pyccreact.training.network import Network
from pyccreact.training.slots import Slots

pytestmark = pytest.mark.filterwarnings("ignore")  # hippynn warns on import and on each network


def hippynn_network(config):
    from hippynn.layers.hiplayers import tensors
    from hippynn.networks import hiphop, hipnn

    options = {
        "n_features": config.n_features,
        "n_sensitivities": config.n_sensitivities,
        "n_atom_layers": config.n_atom_layers,
        "n_interaction_layers": config.n_interactions,
        "possible_species": [0, *ELEMENTS],
        "dist_soft_min": config.soft_min,
        "dist_soft_max": config.soft_max,
        "dist_hard_max": config.cutoff,
    }
    if config.kind == "hip-hop":
        peer = hiphop.HipHopNNModule(
            **options, l_max=config.l_max, n_max=config.n_max, group_norm_eps=config.epsilon
        ).double()
        for rank in range(2, config.l_max + 1):  # its constants were rounded to float32
            peer.tensor_extractor.pmaps[rank].data = tensors.pinv_project(
                tensors.cmaps[rank].double()
            )
    else:
        kind = hipnn.HipnnQuad if config.l_max == 2 else hipnn.HipnnVec
        peer = kind(**options, cusp_reg=config.epsilon).double()
    centres = np.linspace(1 / config.soft_max, 1 / config.soft_min, config.n_sensitivities)
    for layer in peer.interaction_layers:
        layer.sensitivity.mu.data[0] = torch.from_numpy(1 / centres)
        layer.sensitivity.sigma.data[:] = 1 / config.sensitivity_width
        for parameter in layer.group_norm.parameters() if config.kind == "hip-hop" else ():
            parameter.data.uniform_(0.5, 1.5)
    return peer


def copied_tensors(peer, readouts, config):
    tensors = {"embedding": peer.blocks[0][0].adjust_layer.weight.T}
    for n, (first, *rest) in enumerate(peer.blocks):
        layer = first.base_layer
        pairs = [(each.base_layer, each.res_layer) for each in rest]
        own = {
            "interaction": layer.int_weights.permute(2, 0, 1),
            "self_weight": layer.selfint.weight.T,
            "self_bias": layer.selfint.bias,
            "out_weight": first.res_layer.weight.T,
            "out_bias": first.res_layer.bias,
            "layer_weights": torch.stack([torch.stack([a.weight.T, b.weight.T]) for a, b in pairs]),
            "layer_biases": torch.stack([torch.stack([a.bias, b.bias]) for a, b in pairs]),
            "readout": readouts[n],
        }
        if config.kind == "hip-hop":
            mixing = layer.mixing_weights.transpose(0, 1)
            own["mixing"] = mixing * layer.group_norm.weight.view(len(mixing), -1, 1)
            own["self_bias"] = own["self_bias"] + layer.group_norm.bias @ mixing.flatten(0, 1)
        else:
            names = ["vecscales", "quadscales"][: config.l_max]
            own["scales"] = torch.stack([getattr(layer, name) for name in names])
        tensors |= {f"block{n}.{name}": tensor for name, tensor in own.items()}
    return {name: tensor.detach() for name, tensor in tensors.items()}


@pytest.mark.parametrize(
    "config",
    [
        NetworkConfig(),
        NetworkConfig(n_features=16, l_max=3, n_max=3, epsilon=1e-5),
        NetworkConfig(n_features=16, l_max=2, n_max=4, n_interactions=3),
        NetworkConfig(n_features=16, l_max=2, n_max=3),
        NetworkConfig(n_features=16, l_max=1, n_max=2),
        NetworkConfig(kind="hip-nn-ts", n_features=32, l_max=2, epsilon=1e-6),
        NetworkConfig(kind="hip-nn-ts", n_features=32, l_max=1),
    ],
)
def test_energies_and_forces_match(config):
    torch.manual_seed(0)
    peer = hippynn_network(config)
    readouts = torch.randn(config.n_interactions, config.n_features, dtype=torch.float64)
    ours = Network(config, copied_tensors(peer, readouts, config), (0.0,) * 4)
    atoms = molecule("CH3CONH2")
    atoms.rattle(0.1, seed=1)
    positions = torch.tensor(atoms.positions, requires_grad=True)
    elements = torch.from_numpy(element_indices(atoms.numbers))

    slots = Slots.from_sizes(torch.tensor([len(atoms)]))
    energies = ours.atom_energies(elements, slots, slots.vectors(positions))

    i, j = (~torch.eye(len(atoms), dtype=torch.bool)).nonzero().T
    vectors = positions[j] - positions[i]
    layers = peer(torch.eye(4)[elements], i, j, vectors.norm(dim=1), vectors)
    expected = sum(z @ readout for z, readout in zip(layers[1:], readouts, strict=True))

    np.testing.assert_allclose(energies.detach(), expected.detach(), atol=1e-10, rtol=0)
    gradients = [torch.autograd.grad(e.sum(), positions)[0] for e in (energies, expected)]
    assert gradients[1].abs().max() > 0.1
    np.testing.assert_allclose(*gradients, atol=1e-9, rtol=0)
