"""A temporal and a full spatial convolution as one, computed by overlap-save in matrix products."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

_BLOCK = 64


def merged_convolution(
    x: Tensor,
    kernels: Tensor,
    kernel_bias: Tensor | None,
    mixing: Tensor,
    mixing_bias: Tensor | None,
) -> Tensor:
    """Return the two layers' output, of shape (batch, n_outputs, n_times - length + 1).

    Parameters
    ----------
    x : tensor of shape (batch, n_channels, n_times)
    kernels : tensor of shape (n_filters, length)
    mixing : tensor of shape (n_outputs, n_filters, n_channels)
    """
    bias = mixing.new_zeros(len(mixing)) if mixing_bias is None else mixing_bias
    if kernel_bias is not None:
        bias = bias + mixing.sum(dim=2) @ kernel_bias
    return _correlate(x, mixing.transpose(1, 2) @ kernels) + bias[:, None]


def _correlate(x: Tensor, weights: Tensor) -> Tensor:
    """Equal ``conv1d(x, weights)``: per frequency, the convolution is one matrix product."""
    batch, n_channels, n_times = x.shape
    n_outputs, _, length = weights.shape
    size = _BLOCK * math.ceil(2 * length / _BLOCK)
    hop, n_steps = size - length + 1, n_times - length + 1
    n_blocks = math.ceil(n_steps / hop)
    to_spectrum, from_spectrum = _fourier_tables(size, hop, x.dtype, x.device)

    padded = functional.pad(x, (0, (n_blocks - 1) * hop + size - n_times))
    blocks = padded.transpose(0, 1).unfold(2, size, hop).reshape(-1, size)
    signal = (to_spectrum @ blocks.T).view(-1, 2 * n_channels, batch * n_blocks)
    kernel = to_spectrum[:, :length] @ weights.reshape(-1, length).T
    real, imaginary = kernel.view(-1, 2, n_outputs, n_channels).unbind(1)
    conjugate = torch.cat([torch.cat([real, imaginary], 2), torch.cat([-imaginary, real], 2)], 1)
    spectrum = torch.bmm(conjugate, signal).view(len(to_spectrum), -1)
    steps = (spectrum.T @ from_spectrum).view(n_outputs, batch, -1)
    return steps.transpose(0, 1)[..., :n_steps].contiguous()


@lru_cache(maxsize=8)
def _fourier_tables(
    size: int, hop: int, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return the real DFT of a block, and its inverse for the first ``hop`` samples.

    Rows alternate between the real and the imaginary part of each frequency.
    """
    with torch.inference_mode(False):
        spectra = torch.fft.rfft(torch.eye(size, dtype=torch.float64), dim=0)
        table = torch.stack([spectra.real, spectra.imag], dim=1)
        # All frequencies but 0 and Nyquist also stand for their mirror images.
        inverse = table[..., :hop] / size
        inverse[1:-1] *= 2
        return table.flatten(0, 1).to(device, dtype), inverse.flatten(0, 1).to(device, dtype)
