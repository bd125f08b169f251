"""A network's weights as one safetensors file."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.model import OwnCode
from cortally.metrics.probabilities import from_logits
from cortally.mlproject.checkpoints.files import LOGGED_WEIGHTS
from cortally.mlproject.devices import current_device
from cortally.mlproject.logged.card import Answer, Card
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.randomness import exact_convolutions, seeded
from cortally.mlproject.models.stored.architectures import read_architecture

FILE = LOGGED_WEIGHTS


def write(module: nn.Module, folder: Path) -> list[str]:
    """Save the whole ``state_dict``. Tied weights are saved under each of their names."""
    state = module.state_dict()
    odd = [name for name, value in state.items() if not isinstance(value, torch.Tensor)]
    if odd:
        raise InputError(f"its state {listing(odd)} is no tensor. Keep it in a buffer")
    dense = torch.contiguous_format
    save_file({k: v.cpu().clone(memory_format=dense) for k, v in state.items()}, folder / FILE)
    return []


def read(card: Card, folder: Path) -> tuple[nn.Module, Answer]:
    """Return the module, on the current device, and the way from windows to its answers."""
    device = current_device()
    setup, architecture = card.model_setup(), read_architecture(folder)
    if architecture:
        setup = replace(setup, spec=setup.spec.holding(OwnCode(architecture, None, None, False)))
    # The run's seed gives again whatever a network draws once and leaves out of its state.
    with seeded(card.seed, device):
        module = build_network(setup, card.model_layout()).module
    try:
        module.load_state_dict(load_file(folder / FILE), strict=True)
    except (OSError, SafetensorError, RuntimeError, MemoryError) as error:
        raise_if_shortage(error, f"read the model's {FILE}")
        raise InputError(
            f"The model's {FILE} is damaged, or does not fit the {card.setup.spec.factory} that "
            "is installed. Download the model again, or install what its requirements.txt lists. "
            + " ".join(str(error).split())[:300]
        ) from error
    module.to(device).eval()

    @torch.no_grad()
    def outputs(windows: np.ndarray) -> np.ndarray:
        given = windows if len(windows) > 1 else windows.repeat(2, axis=0)  # As the run does.
        with exact_convolutions():
            return module(torch.from_numpy(given).to(device))[: len(windows)].cpu().double().numpy()

    def answer(batches: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
        values = np.concatenate([outputs(batch) for batch in batches])
        return from_logits(values, card.layout.objective) if card.classes else (values, None)

    return module, answer
