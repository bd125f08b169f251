"""The modules that hold an exported program's tensors, under the names that they had.

PyTorch's own layers are made by their constructors, and so draw their weights as they did before
pretraining.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import Tensor, nn

Shapes = Mapping[str, Sequence[int]]


class Holder(nn.Module):
    """Stands for a module. Its part of the graph runs within its call, so that hooks see it."""

    def forward(self, _: Tensor | None, run: Callable[[], Tensor | None]) -> Tensor | None:
        return run()


class Attention(Holder, nn.MultiheadAttention):  # type: ignore[misc]
    """LoRA finds attention by its class."""


def drawn_layer(kind: str, shapes: Shapes) -> nn.Module | None:
    """Return a new layer of PyTorch's class ``kind``, if that has exactly these tensors.

    Only a linear layer can be called as it is. The others are holders.
    """
    name = kind.rpartition(".")[2] if kind.startswith("torch.nn.modules.") else ""
    try:
        layer = _constructed(name, shapes)
    except (KeyError, IndexError, ValueError, TypeError):
        return None
    if layer is None or shapes != {k: list(t.shape) for k, t in layer.state_dict().items()}:
        return None
    if isinstance(layer, nn.Linear | Holder):
        return layer
    holder = Holder()
    for key, parameter in layer.named_parameters():
        holder.register_parameter(key, parameter)
    for key, buffer in layer.named_buffers():
        holder.register_buffer(key, buffer)
    return holder


def _constructed(name: str, shapes: Shapes) -> nn.Module | None:
    """Groups, strides and heads change no initial value that the shapes do not tell."""
    make: Any = getattr(nn, name, None)
    weight, has_bias = shapes.get("weight", ()), "bias" in shapes
    if name in ("Linear", "NonDynamicallyQuantizableLinear"):
        return nn.Linear(weight[1], weight[0], has_bias)
    if name.startswith("ConvTranspose"):
        groups = shapes["bias"][0] // weight[1] if has_bias else 1
        return make(weight[0], weight[1] * groups, weight[2:], groups=groups, bias=has_bias)
    if name.startswith("Conv"):
        return make(weight[1], weight[0], weight[2:], bias=has_bias)
    if name.startswith(("BatchNorm", "SyncBatchNorm", "InstanceNorm")):
        (width,) = weight or shapes["running_mean"]
        return make(width, affine=bool(weight), track_running_stats="running_mean" in shapes)
    if name.startswith(("LSTM", "GRU", "RNN")):
        return _recurrent(make, shapes)
    if name == "MultiheadAttention":
        return Attention(
            shapes["out_proj.weight"][0],
            num_heads=1,
            bias="in_proj_bias" in shapes,
            add_bias_kv="bias_k" in shapes,
            kdim=shapes.get("k_proj_weight", [None])[-1],
            vdim=shapes.get("v_proj_weight", [None])[-1],
        )
    plain: dict[str, Callable[[], nn.Module]] = {
        "LayerNorm": lambda: make(weight, bias=has_bias),
        "RMSNorm": lambda: make(weight),
        "GroupNorm": lambda: make(1, *weight),
        "Embedding": lambda: make(*weight),
        "PReLU": lambda: make(*weight),
        "Bilinear": lambda: make(*weight[1:], weight[0], has_bias),
    }
    return plain[name]() if name in plain else None


def _recurrent(make: Any, shapes: Shapes) -> nn.Module:
    if "weight_ih" in shapes:
        return make(shapes["weight_ih"][1], shapes["weight_hh"][1], "bias_ih" in shapes)
    return make(
        shapes["weight_ih_l0"][1],
        shapes["weight_hh_l0"][1],
        num_layers=sum(key.removeprefix("weight_ih_l").isdecimal() for key in shapes),
        bias="bias_ih_l0" in shapes,
        bidirectional="weight_ih_l0_reverse" in shapes,
    )
