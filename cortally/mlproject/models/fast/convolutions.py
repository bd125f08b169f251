"""Two cheaper ways to compute a temporal convolution and the spatial one that follows it.

A full spatial convolution merges with the temporal one, and is computed by overlap-save in matrix
products. With batch norm and a depthwise spatial convolution, all three are linear once the batch
statistics are known, and those follow from the input's second moments. So only the few mixed
signals are filtered, not every channel by every kernel.
"""

import math
from functools import lru_cache
from typing import Any

import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional

_FOURIER_BLOCK, _MOMENT_BLOCK = 64, 32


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
    size = _FOURIER_BLOCK * math.ceil(2 * length / _FOURIER_BLOCK)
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


def mix_then_filter(
    x: Tensor, kernels: Tensor, norm: Any, mixing: Tensor, padding: tuple[int, int]
) -> Tensor:
    """Return the three layers' output, of shape (batch, n_outputs, n_steps).

    Parameters
    ----------
    x : tensor of shape (batch, n_channels, n_times)
    kernels : tensor of shape (n_filters, length)
    norm : torch.nn.BatchNorm2d
        The layer between the convolutions. In training its running statistics are updated.
    mixing : tensor of shape (n_outputs, n_channels)
        Consecutive outputs share a filter.
    padding : (int, int)
        Zeros before and after the input.
    """
    n_padded = x.shape[2] + sum(padding)
    n_steps = n_padded - kernels.shape[1] + 1
    if norm.training:
        mean, variance = _batch_statistics(x, kernels, padding, n_steps)
        _track(norm, mean, variance, count=x.shape[0] * x.shape[1] * n_steps)
    else:
        mean, variance = norm.running_mean, norm.running_var
    gain = torch.rsqrt(variance + norm.eps) * (norm.weight if norm.affine else 1)
    shift = (norm.bias if norm.affine else 0) - gain * mean
    depth = len(mixing) // len(kernels)
    scaled = (gain[:, None] * kernels).to(x.dtype).repeat_interleave(depth, dim=0)
    offset = shift.to(x.dtype).repeat_interleave(depth) * mixing.sum(dim=1)

    size = next_fast_len(n_padded, real=True)
    mixed = functional.pad(torch.bmm(mixing.expand(len(x), -1, -1), x), (padding[0], 0))
    spectrum = torch.fft.rfft(mixed, size) * torch.fft.rfft(scaled, size).conj()
    return torch.fft.irfft(spectrum, size)[..., :n_steps] + offset[:, None]


def _batch_statistics(
    x: Tensor, kernels: Tensor, padding: tuple[int, int], n_steps: int
) -> tuple[Tensor, Tensor]:
    """Return the mean and variance of each filter's output, in float64."""
    first, second = _moments(x.detach().flatten(0, 1), kernels.shape[1], padding, n_steps)
    weights = kernels.double()
    covariance = second - torch.outer(first, first)
    return weights @ first, ((weights @ covariance) * weights).sum(dim=1).clamp(min=0)


def _moments(
    signals: Tensor, length: int, padding: tuple[int, int], n_steps: int
) -> tuple[Tensor, Tensor]:
    """Return the means of ``x[t + j]`` and ``x[t + j] x[t + k]`` over all signals and steps."""
    n_signals, n_times = signals.shape
    width = _MOMENT_BLOCK + length - 1
    starts = range(0, n_times, _MOMENT_BLOCK)
    products = signals.new_zeros(len(starts), _MOMENT_BLOCK, width)
    for block, start in zip(products, starts, strict=True):
        product = signals[:, start : start + _MOMENT_BLOCK].T @ signals[:, start : start + width]
        block[: product.shape[0], : product.shape[1]] = product
    # Stepping one further with each row reads the band: lagged[s, d] = sum of x[s] x[s + d].
    band = products.as_strided(
        (len(starts), _MOMENT_BLOCK, length), (_MOMENT_BLOCK * width, width + 1, 1)
    )
    lagged = band.reshape(-1, length)[:n_times]

    sums = torch.cat([lagged, signals.sum(dim=0)[:, None]], dim=1).double()
    running = functional.pad(sums, (0, 0, padding[0] + 1, padding[1])).cumsum(dim=0)
    means = (running[n_steps : n_steps + length] - running[:length]) / (n_signals * n_steps)
    j = torch.arange(length, device=signals.device)
    return means[:, -1], means[torch.minimum(j[:, None], j), (j[:, None] - j).abs()]


@torch.no_grad()
def _track(norm: Any, mean: Tensor, variance: Tensor, count: int) -> None:
    dtype = norm.running_mean.dtype
    norm.running_mean.lerp_(mean.to(dtype), norm.momentum)
    norm.running_var.lerp_((variance * count / (count - 1)).to(dtype), norm.momentum)
    norm.num_batches_tracked += 1
