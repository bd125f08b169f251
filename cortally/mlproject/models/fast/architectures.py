"""Puts a fast front end before the remaining stock layers of each known architecture."""

import copy
from typing import Any

from torch import nn

from cortally.mlproject.models.fast.layers import Step, along_time, depthwise_front, full_front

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
