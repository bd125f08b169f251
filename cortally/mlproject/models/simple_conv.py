"""SimpleConvTimeAgg, which braindecode lacks: attention over sensor positions, and convolutions."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing

_N_FREQUENCIES = 10
_MARGIN = 0.2


class SimpleConvTimeAgg(nn.Module):
    """NeuralBench's convolutional network. ``positions`` has a row for each channel, NaN if none.

    ``spatial_dropout`` is the radius of a ball in the unit cube whose sensors a batch loses.
    """

    def __init__(
        self,
        n_chans: int,
        n_times: int,
        n_outputs: int,
        channels: Sequence[str],
        positions: np.ndarray,
        n_virtual: int = 270,
        hidden: int = 320,
        width: int = 512,
        spatial_dropout: float = 0.2,
    ) -> None:
        super().__init__()
        known = np.isfinite(positions).all(axis=1)
        if not known.any():
            raise InputError(
                f"SimpleConvTimeAgg needs sensor positions, and {listing(channels, limit=4)} have "
                "none. Name one of MNE's montages under the dataset's 'montage'."
            )
        if known.sum() < n_chans:
            warn(
                f"SimpleConvTimeAgg leaves out {listing(np.array(channels)[~known])}, for want of "
                "a position. The dataset's 'montage' can supply one."
            )
        self.merger = _Merger(positions, known, n_virtual, spatial_dropout)
        self.layers = nn.Sequential(
            nn.Conv1d(n_virtual, n_virtual, 1),
            _activated(n_virtual, hidden, dilation=1),
            _Residual(_activated(hidden, hidden, dilation=2)),
            _gated(hidden),
            _Residual(_activated(hidden, hidden, dilation=4)),
            nn.Conv1d(hidden, width, 3, padding=8, dilation=8),
            _gated(width),
        )
        self.over_time = nn.Linear(n_times, 1)
        self.final_layer = nn.Linear(width, n_outputs)

    def forward(self, x: Tensor) -> Tensor:
        """Return (batch, n_outputs)."""
        return self.final_layer(self.over_time(self.layers(self.merger(x))).squeeze(2))


class _Merger(nn.Module):
    """Mixes sensors into virtual channels, by weights that are a learnt function of position."""

    points: Tensor
    known: Tensor
    embedding: Tensor

    def __init__(
        self, positions: np.ndarray, known: np.ndarray, n_virtual: int, radius: float
    ) -> None:
        super().__init__()
        low, extent = positions[known].min(axis=0), np.ptp(positions[known], axis=0)
        points = np.where(known[:, None], positions - low, 0) / np.where(extent > 0, extent, 1)
        waves = np.indices([_N_FREQUENCIES] * 3).reshape(3, -1)
        phases = 2 * math.pi * (points + _MARGIN) @ waves / (1 + 2 * _MARGIN)
        embedding = np.hstack([np.cos(phases), np.sin(phases)])
        # They describe the dataset, so a checkpoint must not bring its own.
        self.register_buffer("points", torch.tensor(points).float(), persistent=False)
        self.register_buffer("known", torch.tensor(known), persistent=False)
        self.register_buffer("embedding", torch.tensor(embedding).float(), persistent=False)
        size = embedding.shape[1]
        self.heads = nn.Parameter(torch.randn(n_virtual, size) / math.sqrt(size))
        self.radius = radius

    def forward(self, x: Tensor) -> Tensor:
        used = self.known
        if self.training and self.radius:
            centre = torch.rand(3, device=x.device)
            outside = used & ((self.points - centre).norm(dim=1) > self.radius)
            # A ball can hold all of a few sensors, and the softmax of none is NaN.
            used = torch.where(outside.any(), outside, used)
        scores = (self.heads @ self.embedding.T).masked_fill(~used, -math.inf)
        return scores.softmax(dim=1) @ x


class _Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def _activated(n_inputs: int, n_outputs: int, dilation: int) -> nn.Module:
    convolution = nn.Conv1d(n_inputs, n_outputs, 3, padding=dilation, dilation=dilation)
    return nn.Sequential(convolution, nn.BatchNorm1d(n_outputs), nn.GELU())


def _gated(width: int) -> nn.Module:
    return nn.Sequential(nn.Conv1d(width, 2 * width, 3, padding=1), nn.GLU(dim=1))
