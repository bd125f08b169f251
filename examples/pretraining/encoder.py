"""A small encoder of EEG at 100 Hz. It treats every channel alike, so it takes any montage."""

import torch
from torch import nn

WIDTH = 16


class Encoder(nn.Module):
    """Maps (batch, channels, samples) to one token a second, with 16 numbers for each channel."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Conv2d(1, 32, kernel_size=(1, 51), stride=(1, 2), padding=(0, 25))
        self.each_second = nn.AvgPool2d((1, 50))
        self.mix = nn.Sequential(nn.Linear(32, 64), nn.GELU(), nn.Linear(64, WIDTH))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """Return tokens of shape (batch, seconds, channels × 16)."""
        power = self.each_second(self.filters(windows.unsqueeze(1)).square())
        return self.mix(torch.log(power + 1e-4).permute(0, 3, 2, 1)).flatten(2)
