"""Puts a fast front end before the remaining stock layers of each known architecture."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from cortally.mlproject.models.fast.merged import merged_convolution
from cortally.mlproject.models.fast.mix_first import mix_then_filter


def eegnet(module: Any) -> Callable[[Tensor], Tensor] | None:
    """EEGNet, mixing channels before it filters them."""
    front = ["ensuredims", "dimshuffle", "conv_temporal", "bnorm_temporal", "conv_spatial"]
    rest = _layers_after(module, front)
    if rest is None:
        return None
    temporal, norm, spatial = module.conv_temporal, module.bnorm_temporal, module.conv_spatial
    if not (
        type(norm) is nn.BatchNorm2d
        and norm.track_running_stats
        and norm.momentum is not None
        and all(_is_plain(conv) and conv.bias is None for conv in (temporal, spatial))
        and spatial.groups == temporal.out_channels
    ):
        return None
    padding = temporal.padding[1]

    def forward(x: Tensor) -> Tensor:
        # The batch statistics are computed from moments of the input that carry no gradient.
        if x.ndim != 3 or (norm.training and x.requires_grad):
            return module(x)
        kernels, mixing = temporal.weight[:, 0, 0], spatial.weight[:, 0, :, 0]
        x = mix_then_filter(x, kernels, norm, mixing, (padding, padding))
        return _apply(rest, x.unsqueeze(2))

    return forward


def shallow_fbcsp_net(module: Any) -> Callable[[Tensor], Tensor] | None:
    """ShallowFBCSPNet, with its two convolutions merged and its pooling as a matrix product."""
    rest = _layers_after(module, ["ensuredims", "dimshuffle", "conv_time_spat"])
    if rest is None:
        return None
    temporal, spatial = module.conv_time_spat.conv_time, module.conv_time_spat.conv_spat
    if not (_is_plain(temporal) and _is_plain(spatial)):
        return None
    layers = [_pool_by_product(layer) or layer for layer in rest]

    def forward(x: Tensor) -> Tensor:
        if x.ndim != 3:
            return module(x)
        kernels, mixing = temporal.weight[:, 0, :, 0], spatial.weight[:, :, 0]
        x = merged_convolution(x, kernels, temporal.bias, mixing, spatial.bias)
        return _apply(layers, x.unsqueeze(3))

    return forward


def _layers_after(module: nn.Module, front: list[str]) -> list[Any] | None:
    names, layers = zip(*module.named_children(), strict=True)
    return list(layers[len(front) :]) if list(names[: len(front)]) == front else None


def _is_plain(conv: Any) -> bool:
    return (
        isinstance(conv, nn.Conv2d)
        and conv.stride == conv.dilation == (1, 1)
        and conv.padding_mode == "zeros"
    )


def _apply(layers: list[Any], x: Tensor) -> Tensor:
    for layer in layers:
        x = layer(x)
    return x


def _pool_by_product(layer: Any) -> Callable[[Tensor], Tensor] | None:
    """Rewrite an average over time of (batch, features, time, 1)."""
    if type(layer) is not nn.AvgPool2d or layer.padding or layer.ceil_mode:
        return None
    pool: Any = layer
    (length, _), (stride, _) = pool.kernel_size, pool.stride

    def average(x: Tensor) -> Tensor:
        matrix = _averaging_matrix(x.shape[2], length, stride, x.dtype, x.device)
        return (x.squeeze(3) @ matrix).unsqueeze(3)

    return average


@lru_cache(maxsize=8)
def _averaging_matrix(
    n_times: int, length: int, stride: int, dtype: torch.dtype, device: torch.device
) -> Tensor:
    with torch.inference_mode(False):
        offsets = torch.arange(n_times)[:, None] - torch.arange(0, n_times - length + 1, stride)
        return ((offsets >= 0) & (offsets < length)).to(device, dtype) / length
