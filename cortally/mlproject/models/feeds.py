"""The way from the numbers of some windows to a network's outputs for them."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.fast import fast_forward

Feed = Callable[[NDArray[np.intp]], Tensor]


def make_feed(
    module: nn.Module, setup: ModelSetup, windows: Windows, device: torch.device, *, fast: bool
) -> Feed:
    """Return an equal of ``module(windows.take(indices))``, by a shorter way if ``fast``."""
    forward = (fast and fast_forward(module)) or module
    return lambda indices: forward(torch.from_numpy(windows.take(indices)).to(device))
