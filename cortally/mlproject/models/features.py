"""A frozen encoder's features, computed once for all epochs, seeds, folds, trials and layers.

Each layer's lie in a numbered series of cache entries. A run reads along its series until it has
the windows of its split, and adds entries for those that are left and for no others. With the same
forward pass it adds them for the command's other layers, whose runs wait for it meanwhile.
"""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from cortally.base.errors import TrainingError
from cortally.base.folders import cache_folder
from cortally.base.notes import warn
from cortally.base.terminal import progress_bar
from cortally.catalog import ModelSetup
from cortally.catalog.pretrained import Layer
from cortally.mlproject.data.cache import ArrayFile, Entry, writing_cache
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.adapted import Adapted, pretrained_part
from cortally.mlproject.models.fit import Indices
from cortally.mlproject.models.randomness import forked

# As much as a killed run can lose.
_WINDOWS_PER_ENTRY = 4096
_BATCH_SIZE = 16
_MAX_BYTES_IN_MEMORY = 2**30

Features = NDArray[np.float32]


class _Series:
    """The features of one layer, or of the encoder's output, as far as they have been found."""

    def __init__(self, owner: "CachedFeatures", layer: Layer | None, trial: torch.Tensor) -> None:
        self.owner, self.layer = owner, layer
        n_tokens, width = trial.shape
        self.shape = (1 if owner.module.way.pooling == "mean" else n_tokens, width)
        self.trial = trial.mean(dim=0).float().cpu().numpy()
        self.arrays: list[ArrayFile | Features] = []
        # For each window, its array and its row there.
        self.places = np.full((len(owner.windows.samples), 2), -1)
        self._n_read = 0

    @property
    def next_entry(self) -> Entry:
        identity = self.owner.identity | {"shape": self.shape}
        if self.layer:
            identity["layer"] = self.layer.model_dump(exclude={"depth"})
        return Entry.of("features", [identity, self._n_read])

    def lacking(self, indices: Indices) -> Indices:
        """Read on, and return those of the windows that no entry has."""
        while (self.places[indices, 0] < 0).any() and (stored := self.next_entry.stored()):
            array, about = stored
            # The key cannot tell that an encoder's code was edited, but its output can.
            if array.shape[1:] == self.shape and self._is_same_encoder(about["trial"]):
                self.add(array, np.array(about["windows"]))
            self._n_read += 1
        return indices[self.places[indices, 0] < 0]

    def add(self, array: ArrayFile | Features, indices: Indices) -> None:
        new = np.flatnonzero(self.places[indices, 0] < 0)
        self.places[indices[new]] = np.c_[np.full(len(new), len(self.arrays)), new]
        self.arrays.append(array)

    def n_bytes(self, indices: Indices) -> int:
        return 4 * len(indices) * self.shape[0] * self.shape[1]

    def _is_same_encoder(self, trial: list[float]) -> bool:
        slack = 1e-4 * np.abs(np.nan_to_num(self.trial)).max()
        return np.allclose(trial, self.trial, rtol=0, atol=slack, equal_nan=True)


class CachedFeatures:
    """The features that a module's head reads. Those of nameless windows are held in memory."""

    def __init__(
        self, module: Adapted, setup: ModelSetup, windows: Windows, device: torch.device
    ) -> None:
        self.module, self.setup, self.windows, self.device = module, setup, windows, device
        self._series = _Series(self, module.way.layer, module.trial)

    def prepare(self) -> bool:
        """Find or compute them, and return whether there was room for that."""
        split, series = self.windows.split, self._series
        wanted = np.unique(np.concatenate([split.train, split.val, split.test]))
        if self.windows.identity is None:
            if series.n_bytes(wanted) > _MAX_BYTES_IN_MEMORY:
                return False
            series.add(self.take(wanted), wanted)
            return True
        while len(series.lacking(wanted)):
            with writing_cache(), Entry.of("features", self.identity).lock():
                left = series.lacking(wanted)  # Another process may have made them meanwhile.
                if len(left) and not self._store(left):
                    return False
        return True

    def take(self, indices: Indices) -> Features:
        """Return the features of some windows."""
        series = self._series
        numbers, rows = series.places[indices].T
        if (numbers < 0).any():
            return np.concatenate([batch for (batch,) in self._computed(indices, [series])])
        features = np.empty((len(indices), *series.shape), np.float32)
        for number in np.unique(numbers):
            features[numbers == number] = series.arrays[number][rows[numbers == number]]
        return features

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that decides the features of any layer."""
        setup, encoder = self.setup, self.module.encoder
        # Weights that no checkpoint holds are known by their values, and so by their seed.
        tensors = list(encoder.state_dict().values())
        if setup.checkpoint:
            loaded = set(pretrained_part(encoder).parameters())
            tensors = [*encoder.buffers(), *(p for p in encoder.parameters() if p not in loaded)]
        digest = hashlib.sha256()
        for tensor in tensors:
            digest.update(
                tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data
            )
        plain = replace(setup, label=None, recipe=None, adaptation=None, tuning=None)
        return plain.identity() | {
            "state": digest.hexdigest(),
            "channels": getattr(encoder, "channel_report", None),
            "windows": self.windows.identity,
            "device": self.device.type,
        }

    @cached_property
    def _of_other_layers(self) -> list[_Series]:
        way = self.module.way
        layers = [layer for layer in way.read_together if layer != way.layer]
        trials = self.module.trials(layers) if layers else []
        return [_Series(self, *pair) for pair in zip(layers, trials, strict=True)]

    def _store(self, left: Indices) -> bool:
        """Add an entry with the first of these windows to each series, if there is room."""
        cache, indices = cache_folder().absolute(), left[:_WINDOWS_PER_ENTRY]
        room = shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free / 2
        needed = self._series.n_bytes(left)
        if needed >= room:
            warn(
                f"The features of {self.setup.name} would take {needed / 1e9:.1f} GB, over half "
                "of the cache's free space, so every epoch computes them again. Set "
                "CORTALLY_CACHE to a larger disk, or use linear_probe_mean."
            )
            return False
        written = [self._series]
        for series in self._of_other_layers:
            if len(series.lacking(indices)) and needed + series.n_bytes(left) < room:
                needed += series.n_bytes(left)
                written.append(series)
        with ExitStack() as stack:
            files = []
            for series in written:
                about = {"windows": indices.tolist(), "trial": series.trial.tolist()}
                path = stack.enter_context(series.next_entry.making(about))
                files.append(stack.enter_context(path.open("wb")))
                shape = (len(indices), *series.shape)
                header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(files[-1], header)
            for batches in self._computed(indices, written):
                for file, features in zip(files, batches, strict=True):
                    file.write(features.astype("<f4").tobytes())
        return True

    def _computed(self, indices: Indices, wanted: Sequence[_Series]) -> Iterator[list[Features]]:
        """Yield, batch by batch, the features of each series."""
        size = min(_BATCH_SIZE, self.setup.recipe.batch_size if self.setup.recipe else _BATCH_SIZE)
        batches = np.split(indices, range(size, len(indices), size))
        with progress_bar(f"Encoding with {self.setup.spec.name}", len(batches)) as advance:
            for batch in batches:
                x = torch.from_numpy(self.windows.take(batch)).to(self.device)
                with torch.no_grad(), forked(self.device):
                    outputs = self.module.features_of(x, [series.layer for series in wanted])
                for series, features in zip(wanted, outputs, strict=True):
                    if features.shape != (len(batch), *series.shape):
                        raise TrainingError(
                            f"The features of {self.setup.name} have the shape {series.shape} for "
                            f"one window, and {tuple(features.shape)} for {len(batch)}. Make the "
                            "encoder give every window as many tokens."
                        )
                yield [features.float().cpu().numpy() for features in outputs]
                advance()
