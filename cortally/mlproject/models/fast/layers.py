"""Faster equals of runs of stock layers. They work on (batch, features, time)."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from cortally.mlproject.models.fast.merged import merged_convolution
from cortally.mlproject.models.fast.mix_first import mix_then_filter

Step = Callable[[Tensor], Tensor]


def depthwise_front(temporal: Any, norm: Any, spatial: Any, time: int) -> Step | None:
    """A temporal convolution, batch norm and a depthwise spatial one. ``time`` is 0 or 1, the
    place of time in their kernels."""
    if not (
        type(norm) is nn.BatchNorm2d
        and norm.track_running_stats
        and norm.momentum is not None
        and _is_pair(temporal, spatial, time)
        and temporal.bias is None
        and spatial.bias is None
        and spatial.groups == temporal.out_channels
    ):
        return None
    padding = _padding(temporal, time)

    def front(x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            kernels, mixing = temporal.weight.flatten(1), spatial.weight.flatten(1)
            return mix_then_filter(x, kernels, norm, mixing, padding)

    return front


def full_front(temporal: Any, spatial: Any, time: int) -> Step | None:
    """A temporal convolution and a full spatial one."""
    if not _is_pair(temporal, spatial, time) or spatial.groups > 1 or any(_padding(temporal, time)):
        return None

    def front(x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            kernels, mixing = temporal.weight.flatten(1), spatial.weight.flatten(2)
            return merged_convolution(x, kernels, temporal.bias, mixing, spatial.bias)

    return front


def along_time(layers: Sequence[Any], time: int) -> Step:
    """Run layers that were made for a 4-D tensor with one axis of length 1 besides time."""
    steps = [_in_one_dimension(layer, time) or layer for layer in layers]

    def run(x: Tensor) -> Tensor:
        x = x.unsqueeze(3 - time)
        for step in steps:
            x = step(x)
        return x

    return run


def _is_pair(temporal: Any, spatial: Any, time: int) -> bool:
    return (
        all(map(_is_plain, (temporal, spatial)))
        and temporal.in_channels == temporal.kernel_size[1 - time] == spatial.kernel_size[time] == 1
        and not any(_padding(temporal, 1 - time) + _padding(spatial, 0) + _padding(spatial, 1))
    )


def _is_plain(conv: Any) -> bool:
    return (
        isinstance(conv, nn.Conv2d)
        and conv.stride == conv.dilation == (1, 1)
        and conv.padding_mode == "zeros"
    )


def _padding(conv: Any, axis: int) -> tuple[int, int]:
    length = conv.kernel_size[axis]
    if isinstance(conv.padding, str):
        return ((length - 1) // 2, length // 2) if conv.padding == "same" else (0, 0)
    return conv.padding[axis], conv.padding[axis]


def _in_one_dimension(layer: Any, time: int) -> Step | None:
    step = None
    size = getattr(layer, "kernel_size", None)
    if not isinstance(size, tuple) or size[1 - time] != 1:
        return None
    if type(layer) is nn.Conv2d and _is_plain(layer) and not any(_padding(layer, 1 - time)):
        step = _convolution(layer, _padding(layer, time))
    elif type(layer) in (nn.AvgPool2d, nn.MaxPool2d) and not (layer.padding or layer.ceil_mode):
        step = _pooling(layer, size[time], layer.stride[time])
    return step and (lambda x: step(x.squeeze(3 - time)).unsqueeze(3 - time))


def _convolution(conv: Any, padding: tuple[int, int]) -> Step:
    def convolve(x: Tensor) -> Tensor:
        x = functional.pad(x, padding) if any(padding) else x
        return functional.conv1d(x, conv.weight.flatten(2), conv.bias, groups=conv.groups)

    return convolve


def _pooling(pool: Any, length: int, stride: int) -> Step | None:
    if isinstance(pool, nn.MaxPool2d):
        return (lambda x: functional.max_pool1d(x, length, stride)) if pool.dilation == 1 else None
    if pool.divisor_override:
        return None
    if length == stride:
        return lambda x: x[..., : x.shape[2] // length * length].unflatten(2, (-1, length)).mean(3)
    return lambda x: x @ _averaging_matrix(x.shape[2], length, stride, x.dtype, x.device)


@lru_cache(maxsize=8)
def _averaging_matrix(
    n_times: int, length: int, stride: int, dtype: torch.dtype, device: torch.device
) -> Tensor:
    with torch.inference_mode(False):
        offsets = torch.arange(n_times)[:, None] - torch.arange(0, n_times - length + 1, stride)
        return ((offsets >= 0) & (offsets < length)).to(device, dtype) / length
