"""Faults of a network that training runs past without a word."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import nn

from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import current_device
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.layout import Layout
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.models.steadiness import (
    N_TRIED,
    UNSTEADY,
    depends_on_batch,
    is_random,
    spread_out,
)


@torch.no_grad()
def network_faults(setup: ModelSetup, windows: Windows, trained: nn.Module) -> Iterator[str]:
    """Yield what is wrong with a module that seed 33 has trained on these windows."""
    device = current_device()
    samples = windows.take(spread_out(windows.split.train, N_TRIED))

    def outputs(module: nn.Module, batch: np.ndarray) -> np.ndarray:
        return module.to(device).eval()(torch.tensor(batch, device=device)).float().cpu().numpy()

    yield from _loose_layers(trained)
    with seeded(33, device):
        again = build_network(setup, Layout.of(windows)).module
        predict = partial(outputs, trained)
        if is_random(predict, samples[:2], n_repeats=20) or depends_on_batch(predict, samples):
            yield UNSTEADY
            return
        found = predict(samples)
        sums_to_one = found.min() >= 0 and np.abs(found.sum(axis=1) - 1).max() < 1e-4
        if len(windows.classes) > 1 and sums_to_one and np.ptp(found, axis=0).any():
            yield "It gives probabilities, and the loss takes logits. Remove its last softmax."
        again.load_state_dict(trained.state_dict())
        if np.abs(outputs(again, samples) - found).max() > 1e-3 * np.abs(found).max():
            yield (
                "Its state_dict does not restore it, so the best epoch would be lost. Keep what it "
                "learns in parameters or buffers."
            )


def _loose_layers(trained: nn.Module) -> Iterator[str]:
    """Layers that get gradients are meant to learn. Frozen ones may be hidden on purpose."""
    known = set(trained.parameters())
    for module in trained.modules():
        for name, value in vars(module).items():
            items = value.values() if isinstance(value, dict) else value
            if isinstance(value, dict | list | tuple) and any(
                weights.grad is not None and weights not in known
                for item in items
                if isinstance(item, nn.Module)
                for weights in item.parameters()
            ):
                yield (
                    f"The layers in {name!r} are never trained, since they lie in a plain "
                    f"{type(value).__name__}. Use nn.ModuleList or nn.ModuleDict."
                )
