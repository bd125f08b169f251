"""The way from the numbers of some windows to a network's outputs for them."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.fast import fast_forward
from cortally.mlproject.models.features import Features

Feed = Callable[[NDArray[np.intp]], Tensor]


def make_feed(
    module: nn.Module, setup: ModelSetup, windows: Windows, device: torch.device, *, fast: bool
) -> Feed:
    """Return an equal of ``module(windows.take(indices))``, by a shorter way if ``fast``."""
    if fast and isinstance(module, Adapted) and module.is_fixed:
        features = Features(module, setup, windows, device)
        if features.prepare():
            return lambda rows: module.read_out(torch.from_numpy(features.take(rows)).to(device))
    forward = (fast and fast_forward(module)) or module
    return lambda indices: forward(torch.from_numpy(windows.take(indices)).to(device))
