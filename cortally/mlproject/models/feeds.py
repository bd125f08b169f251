"""The way from the numbers of some windows to a network's outputs for them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.fast import fast_forward
from cortally.mlproject.models.features import CachedFeatures
from cortally.mlproject.models.fit import Indices


@dataclass
class Feed:
    """Reads some rows, and computes their outputs. With ``ahead``, a thread reads the next."""

    read: Callable[[Indices], np.ndarray]
    forward: Callable[[Tensor], Tensor]
    device: torch.device
    ahead: bool = False
    _ready: tuple[Indices, Tensor] | None = None

    def __call__(self, indices: Indices) -> Tensor:
        ready, self._ready = self._ready, None
        rows = ready[1] if ready and ready[0] is indices else torch.from_numpy(self.read(indices))
        return self.forward(sent(rows, self.device))

    def in_turn(self, batches: Sequence[Indices]) -> Iterator[Indices]:
        """Yield each batch, for which the caller then calls this feed."""
        if not self.ahead or len(batches) < 2:
            yield from batches
            return
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self._pinned, batches[0])
            for number, batch in enumerate(batches, 1):
                self._ready = batch, coming.result()
                if number < len(batches):
                    coming = reader.submit(self._pinned, batches[number])
                yield batch

    def _pinned(self, indices: Indices) -> Tensor:
        rows = torch.from_numpy(self.read(indices))
        return rows.pin_memory() if self.device.type == "cuda" else rows


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """Return it on the device. Only CUDA is known to be safe without waiting for the copy."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def make_feed(
    module: nn.Module, setup: ModelSetup, windows: Windows, device: torch.device, *, fast: bool
) -> Feed:
    """Return an equal of ``module(windows.take(indices))``, by a shorter way if ``fast``."""
    if isinstance(module, Adapted) and module.is_fixed and (fast or setup.is_closed_form):
        named = windows if fast else replace(windows, identity=None)
        features = CachedFeatures(module, setup, named, device)
        if features.prepare() or setup.is_closed_form:
            return Feed(features.take, module.read_out, device)
    # On a CPU, reading ahead would only take its time from the step.
    ahead = fast and device.type == "cuda"
    return Feed(windows.take, (fast and fast_forward(module)) or module, device, ahead)
