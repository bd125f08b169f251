"""Networks for a few fMRI volumes, of shape (batch, voxels, volumes)."""

from torch import Tensor, nn


class FmriLinear(nn.Module):
    """One linear layer on each volume, and a learnt weighting of the volumes."""

    def __init__(self, n_chans: int, n_times: int, n_outputs: int) -> None:
        super().__init__()
        self.voxels = nn.Linear(n_chans, n_outputs)
        self.volumes = _over_volumes(n_times)

    def forward(self, x: Tensor) -> Tensor:
        """Return (batch, n_outputs)."""
        return self.volumes(self.voxels(x.mT).mT).squeeze(2)


class FmriMlp(nn.Module):
    """A residual MLP on each volume, a learnt weighting of the volumes, and a linear layer."""

    def __init__(
        self, n_chans: int, n_times: int, n_outputs: int, hidden: int = 128, n_blocks: int = 2
    ) -> None:
        super().__init__()
        self.voxels = _layer(n_chans, hidden, dropout=0.5)
        self.blocks = nn.ModuleList(_layer(hidden, hidden, dropout=0.15) for _ in range(n_blocks))
        self.volumes = _over_volumes(n_times)
        self.output = nn.Linear(hidden, n_outputs)

    def forward(self, x: Tensor) -> Tensor:
        """Return (batch, n_outputs)."""
        x = self.voxels(x.mT)
        for block in self.blocks:
            x = x + block(x)
        return self.output(self.volumes(x.mT).squeeze(2))


def _layer(n_inputs: int, width: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(n_inputs, width), nn.LayerNorm(width), nn.GELU(), nn.Dropout(dropout)
    )


def _over_volumes(n_times: int) -> nn.Module:
    """On a single volume, a random weight near 0 would only hold training back."""
    return nn.Linear(n_times, 1) if n_times > 1 else nn.Identity()
