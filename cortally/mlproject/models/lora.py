"""Low-rank adapters, made by peft, and put where they take effect."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from cortally.base.errors import InputError
from cortally.base.phrases import unknown

# alpha is twice the rank.
_SCALING = 2
_DROPOUT = 0.1
_DOWN, _UP = "lora_A.default.weight", "lora_B.default.weight"


class _Added(nn.Module):
    """Makes a weight read as itself plus the product of an adapter of peft."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.lora_A, self.lora_B = layer.lora_A, layer.lora_B

    def forward(self, weight: Tensor) -> Tensor:
        return weight + _SCALING * self.lora_B.default.weight @ self.lora_A.default.weight


def add_lora(
    module: nn.Module, targets: Sequence[str], rank: int, run: Callable[[], object], name: str
) -> None:
    """Add adapters to the layers named, or to all that can have them. ``run`` calls the module.

    peft's adapters act when their layer is called. LaBraM and PyTorch's fast path for attention
    read a layer's weight instead, so there the adapter becomes part of the weight. That also
    replaces peft's way with attention layers, which adds to and subtracts from the frozen
    weights at each call, and lets them drift.
    """
    from peft import LoraConfig, inject_adapter_in_model
    from peft.tuners.lora import LoraLayer

    config = LoraConfig(
        r=rank,
        lora_alpha=_SCALING * rank,
        lora_dropout=_DROPOUT,
        bias="none",
        target_modules=_layers(module, [targets] if isinstance(targets, str) else targets, name),
    )
    inject_adapter_in_model(config, module)

    def wrapped() -> dict[str, Any]:
        return {path: m for path, m in module.named_modules() if isinstance(m, LoraLayer)}

    for path, layer in wrapped().items():
        parent = module.get_submodule(path.rpartition(".")[0]) if "base_layer" not in path else None
        if isinstance(layer.base_layer, nn.MultiheadAttention):
            layer.base_layer.add_module("out_proj", _folded(layer.base_layer.out_proj, "weight"))
            module.set_submodule(path, _folded(layer, "in_proj_weight"))
        elif isinstance(parent, nn.TransformerEncoderLayer):
            module.set_submodule(path, _folded(layer, "weight"))
    called: set[nn.Module] = set()
    layers = wrapped()
    hooks = [m.register_forward_pre_hook(lambda m, _: called.add(m)) for m in layers.values()]
    run()
    for hook in hooks:
        hook.remove()
    for path, layer in layers.items():
        if layer not in called:
            module.set_submodule(path, _folded(layer, "weight"))


def merged(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return a saved state with its adapters added to their weights, under the plain names."""
    state = dict(state)
    for place in [key.removesuffix(_DOWN) for key in state if key.endswith(_DOWN)]:
        layer, folded, rest = place.rpartition("parametrizations.")
        weight = f"{layer}{rest.removesuffix('.0.')}" if folded else f"{place}weight"
        base = f"{place.removesuffix('0.')}original" if folded else f"{place}base_layer.weight"
        product = state.pop(place + _UP) @ state.pop(place + _DOWN)
        state[weight] = state.pop(base) + _SCALING * product
    return {key.replace(".base_layer.", "."): tensor for key, tensor in state.items()}


def _folded(layer: Any, weight: str) -> nn.Module:
    return register_parametrization(layer.base_layer, weight, _Added(layer))


def _layers(module: nn.Module, targets: Sequence[str], name: str) -> list[str]:
    """Return the paths of the layers whose own names are in ``targets``."""
    attention = {p for p, m in module.named_modules() if isinstance(m, nn.MultiheadAttention)}
    paths = [
        path
        for path, layer in module.named_modules()
        if path and (isinstance(layer, nn.Linear) or path in attention)
        if path.rpartition(".")[0] not in attention
    ]
    if not paths:
        raise InputError(f"{name!r} has no linear or attention layer for LoRA. Choose another -w.")
    found = {target: [p for p in paths if f".{p}".endswith(f".{target}")] for target in targets}
    if absent := [target for target in targets if not found[target]]:
        known = {path.rpartition(".")[2] for path in paths}
        raise InputError(f"In the 'lora_targets' of {name!r}: {unknown('layer', absent[0], known)}")
    return [path for own in found.values() for path in own] or paths
