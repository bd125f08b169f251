"""Puts a fast front end before the remaining stock layers of each known architecture."""

import copy
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from cortally.mlproject.models.fast.convolutions import merged_convolution, mix_then_filter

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


_RESHAPING = ["ensuredims", "dimshuffle"]


def eegnet(module: Any) -> Step | None:
    """EEGNet, mixing channels before it filters them."""
    layers = _layers(module, [*_RESHAPING, "conv_temporal", "bnorm_temporal", "conv_spatial"])
    return layers and _joined(depthwise_front(layers[2], layers[3], layers[4], 1), layers[5:], 1)


def combined_convolution(module: Any) -> Step | None:
    """ShallowFBCSPNet or Deep4Net, with the first two convolutions merged."""
    layers = _layers(module, [*_RESHAPING, "conv_time_spat"])
    return layers and _joined(
        full_front(layers[2].conv_time, layers[2].conv_spat, 0), layers[3:], 0
    )


def eegconformer(module: Any) -> Step | None:
    """EEGConformer, with the two convolutions of its patch embedding merged."""
    temporal, spatial, *rest = module.patch_embedding.shallownet
    embed = _joined(full_front(temporal, spatial, 1), rest, 1)
    return embed and _replaced(module, "patch_embedding.shallownet", lambda x: embed(x[:, 0]))


def ctnet(module: Any) -> Step | None:
    """CTNet, whose patch embedding is an EEGNet."""
    temporal, norm, spatial, *rest = module.cnn.eegnet_module
    embed = _joined(depthwise_front(temporal, norm, spatial, 1), rest, 1)
    return embed and _replaced(module, "cnn.eegnet_module", lambda x: embed(x[:, 0]))


def atcnet(module: Any) -> Step | None:
    """ATCNet, whose convolutional block is an EEGNet with time before channels."""
    names = "conv1 bn1 conv2 bn2 activation2 pool2 drop2 conv3 bn3 activation3 pool3 drop3"
    layers = _layers(module.conv_block, names.split())
    block = layers and _joined(depthwise_front(layers[0], layers[1], layers[2], 0), layers[3:12], 0)
    return block and _replaced(module, "conv_block", lambda x: block(x[:, 0].mT))


def _layers(module: nn.Module, first: list[str]) -> Any:
    """Return the module's layers if they begin with these, and else None."""
    names, layers = zip(*module.named_children(), strict=True)
    return layers if list(names[: len(first)]) == first else None


def _joined(front: Step | None, layers: Any, time: int) -> Step | None:
    rest = along_time(layers, time)
    return front and (lambda x: rest(front(x)))


class _AsModule(nn.Module):
    """Tools that walk a network, such as PyTorch's counter of operations, expect only modules."""

    def __init__(self, step: Step) -> None:
        super().__init__()
        self.forward = step


def _replaced(module: Any, path: str, step: Step) -> Any:
    """Return a view of the module that shares all its parts but one."""
    name, _, below = path.partition(".")
    view = copy.copy(module)
    part = _replaced(getattr(module, name), below, step) if below else _AsModule(step)
    view._modules = module._modules | {name: part}
    return view
