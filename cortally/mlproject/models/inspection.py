"""Faults of a network that training runs past without a word."""

from collections.abc import Iterator

import torch
from torch import nn

from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.layout import Layout
from cortally.mlproject.models.randomness import seeded


@torch.no_grad()
def network_faults(setup: ModelSetup, windows: Windows, trained: nn.Module) -> Iterator[str]:
    """Yield what is wrong with a module that seed 33 has trained on these windows."""
    batch = torch.from_numpy(windows.take(windows.split.test))
    outputs = trained.eval()(batch.clone())
    if outputs.shape[1] > 1 and outputs.min() >= 0 and (outputs.sum(dim=1) - 1).abs().max() < 1e-4:
        yield "It gives probabilities, and the loss takes logits. Remove its last softmax."
    with seeded(33, torch.device("cpu")):
        again = build_network(setup, Layout.of(windows)).module
    again.load_state_dict(trained.state_dict())
    if not torch.allclose(again.eval()(batch.clone()), outputs, rtol=1e-3, atol=1e-5):
        yield (
            "Its state_dict does not restore it, so the best epoch would be lost. Keep what it "
            "learns in parameters or buffers."
        )
    known = set(trained.modules())
    for module in trained.modules():
        for name, value in vars(module).items():
            items = value.values() if isinstance(value, dict) else value
            if isinstance(value, dict | list | tuple) and any(
                isinstance(item, nn.Module) and item not in known and list(item.parameters())
                for item in items
            ):
                yield (
                    f"The layers in {name!r} are never trained, since they lie in a plain "
                    f"{type(value).__name__}. Use nn.ModuleList or nn.ModuleDict."
                )
