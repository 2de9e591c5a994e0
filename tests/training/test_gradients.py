"""The engine's gradient by the weights is torch's, and both are the loss's."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from pyccreact.training import Settings
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames
from pyccreact.training.gradients import NativeModel, TorchModel
from pyccreact.training.member import loss_and_gradients
from tests.potential.samples import KINDS, assert_close, cloud, ensemble

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NO_GPU, id="hardware")]


def batch(sizes, seed):
    """Frames with arbitrary labels, and one difference between two of them."""
    rng = np.random.default_rng(seed)
    frames = Frames.unlabelled((a.numbers, a.positions) for a in (cloud(n, seed) for n in sizes))
    energies = frames.compositions() @ ensemble().atomic_energies + rng.normal(size=len(sizes))
    frames = replace(frames, energies=energies, forces=rng.normal(size=frames.forces.shape))
    pair = frames.select(np.array([0, 1]))
    return frames, Differences(pair, np.array([1.0, -1.0]), np.array([2]), -np.diff(pair.energies))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_torch_and_the_engine_agree_as_batches_and_weights_change(kind, device):
    models = NativeModel(ensemble(kind), 1, threads=2), TorchModel(ensemble(kind), 1, device=device)
    for seed, sizes in enumerate([(3, 5), (4, 2, 1), (12, 9, 7, 1), (2, 3)]):
        (loss, expected), (other, found) = (
            loss_and_gradients(model, *batch(sizes, seed), Settings()) for model in models
        )
        assert other == pytest.approx(loss, rel=1e-4)
        for name, gradient in expected.items():
            assert_close(found[name].cpu().numpy(), gradient.numpy(), 2e-3)
        for model in models:
            model.tensors["block1.readout"].detach().mul_(1.5)


def test_the_gradient_is_the_slope_of_the_loss():
    model, data = NativeModel(ensemble(), 0, threads=1), (*batch((4, 6), 0), Settings())
    _, gradients = loss_and_gradients(model, *data)
    norm, losses = torch.nn.utils.get_total_norm(gradients.values()), []
    for step in (1e-3, -2e-3):
        for name, tensor in model.tensors.items():
            tensor += step * gradients[name] / norm
        losses.append(loss_and_gradients(model, *data)[0])
    assert (losses[0] - losses[1]) / 2e-3 == pytest.approx(float(norm), rel=0.02)
