"""The way from the numbers of some windows to a network's outputs for them."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cortally.base.folders import cache_folder
from cortally.base.notes import warn
from cortally.base.terminal import progress_bar
from cortally.catalog import ModelSetup
from cortally.mlproject.data.cache import ArrayFile, Entry
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.fast import fast_forward
from cortally.mlproject.models.fit import Indices
from cortally.mlproject.models.randomness import forked

# As much as a killed run can lose.
_WINDOWS_PER_ENTRY = 4096
_BATCH_SIZE = 16
_MAX_BYTES_IN_MEMORY = 2**30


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
    if fast and isinstance(module, Adapted) and module.is_fixed:
        features = CachedFeatures(module, setup, windows, device)
        if features.prepare():
            return Feed(features.take, module.read_out, device)
    # On a CPU, reading ahead would only take its time from the step.
    ahead = fast and device.type == "cuda"
    return Feed(windows.take, (fast and fast_forward(module)) or module, device, ahead)


class CachedFeatures:
    """A frozen encoder's features, computed once for all epochs, seeds, folds and trials.

    They lie in a numbered series of cache entries. A run reads along the series until it has
    the windows of its split, and adds entries for those that are left and for no others.
    """

    def __init__(
        self, module: Adapted, setup: ModelSetup, windows: Windows, device: torch.device
    ) -> None:
        self.module, self.setup, self.windows, self.device = module, setup, windows, device
        n_tokens, width = module.trial.shape
        self.shape = (1 if module.way.pooling == "mean" else n_tokens, width)
        self.trial = module.trial.mean(dim=0).float().cpu().numpy()
        self._arrays: list[ArrayFile | NDArray[np.float32]] = []
        # For each window, its array and its row there.
        self._places = np.full((len(windows.samples), 2), -1)

    def prepare(self) -> bool:
        """Find or compute them, and return whether there was room for that."""
        split = self.windows.split
        left = np.unique(np.concatenate([split.train, split.val, split.test]))
        if self.windows.identity is None:
            if self._n_bytes(left) > _MAX_BYTES_IN_MEMORY:
                return False
            self._add(np.concatenate(list(self._computed(left))), left)
            return True
        identity = self._identity()
        for number in count():
            left = left[self._places[left, 0] < 0]
            if not len(left):
                break
            write = partial(self._write, left[:_WINDOWS_PER_ENTRY])
            entry = Entry.of("features", [identity, number], write)
            if not entry.exists and not self._has_room(left):
                return False
            array, about = entry.load()
            # The key cannot tell that an encoder's code was edited, but its output can.
            if array.shape[1:] == self.shape and self._is_same_encoder(about["trial"]):
                self._add(array, np.array(about["windows"]))
        return True

    def take(self, indices: Indices) -> NDArray[np.float32]:
        """Return the features of some windows."""
        numbers, rows = self._places[indices].T
        if (numbers < 0).any():
            return np.concatenate(list(self._computed(indices)))
        features = np.empty((len(indices), *self.shape), np.float32)
        for number in np.unique(numbers):
            features[numbers == number] = self._arrays[number][rows[numbers == number]]
        return features

    def _add(self, array: ArrayFile | NDArray[np.float32], indices: Indices) -> None:
        new = np.flatnonzero(self._places[indices, 0] < 0)
        self._places[indices[new]] = np.c_[np.full(len(new), len(self._arrays)), new]
        self._arrays.append(array)

    def _identity(self) -> dict[str, Any]:
        setup, encoder = self.setup, self.module.encoder
        # Random weights are known by their values, and so by their seed.
        state = dict(encoder.named_buffers()) if setup.checkpoint else encoder.state_dict()
        digest = hashlib.sha256()
        for tensor in state.values():
            digest.update(
                tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data
            )
        plain = replace(setup, label=None, recipe=None, adaptation=None, tuning=None)
        return plain.identity() | {
            "state": digest.hexdigest(),
            "channels": getattr(encoder, "channel_report", None),
            "windows": self.windows.identity,
            "shape": self.shape,
            "device": self.device.type,
        }

    def _is_same_encoder(self, trial: list[float]) -> bool:
        slack = 1e-4 * np.abs(np.nan_to_num(self.trial)).max()
        return np.allclose(trial, self.trial, rtol=0, atol=slack, equal_nan=True)

    def _n_bytes(self, indices: Indices) -> int:
        return 4 * len(indices) * self.shape[0] * self.shape[1]

    def _has_room(self, indices: Indices) -> bool:
        cache = cache_folder().absolute()
        free = shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free
        if self._n_bytes(indices) < free / 2:
            return True
        warn(
            f"The features of {self.setup.name} would take {self._n_bytes(indices) / 1e9:.1f} GB, "
            "over half of the cache's free space, so every epoch computes them again. Set "
            "CORTALLY_CACHE to a larger disk, or use linear_probe_mean."
        )
        return False

    def _write(self, indices: Indices, path: Path) -> dict[str, Any]:
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(indices), *self.shape)}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for features in self._computed(indices):
                file.write(features.astype("<f4").tobytes())
        return {"windows": indices.tolist(), "trial": self.trial.tolist()}

    def _computed(self, indices: Indices) -> Iterator[NDArray[np.float32]]:
        size = min(_BATCH_SIZE, self.setup.recipe.batch_size if self.setup.recipe else _BATCH_SIZE)
        batches = np.split(indices, range(size, len(indices), size))
        with progress_bar(f"Encoding with {self.setup.spec.name}", len(batches)) as advance:
            for batch in batches:
                x = torch.from_numpy(self.windows.take(batch)).to(self.device)
                with torch.no_grad(), forked(self.device):
                    features = self.module.features(x).float().cpu().numpy()
                yield features
                advance()
