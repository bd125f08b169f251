"""An encoder with pooling and a head, of which an adaptation trains some or all.

An encoder is any module that maps (batch, channels, samples) to tokens of shape
(batch, ..., width). It may have these attributes:

``pretrained_part``
    The name of the submodule that a checkpoint holds and a probe freezes; else the whole.
    Parameters outside it, such as a channel adapter, are trained with the head, unless that is
    solved in closed form.
``lora_targets``
    The names of the layers that get LoRA; else every linear and attention layer.
``unused_keys``
    The prefixes of a checkpoint's tensors that it has no use for.
``channel_report``
    What became of the channels, as JSON. Those under ``dropped`` are warned of.
``windows_at_once(x)``
    The size of the batches that its layers see, if it divides ``x`` and fills up the last.
``on_pretrained()``
    Called once a checkpoint is loaded.
``fit_to(state)``
    Called before it is given its saved state, if a checkpoint can have changed its layers.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from cortally.base.errors import InputError, describe
from cortally.base.hashing import hash_json
from cortally.base.phrases import unknown
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.pretrained import Adaptation, Layer
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.layer_axes import as_tokens, tap_of, windows_at_once
from cortally.mlproject.models.layers import Tap, tapped


def pretrained_part(encoder: nn.Module) -> nn.Module:
    """Return the part of an encoder that a checkpoint holds."""
    part = getattr(encoder, "pretrained_part", "")
    return encoder.get_submodule(part) if part else encoder  # TorchScript has no such method.


def channel_mark(layout: Layout) -> Tensor:
    """Return a hash of the channels, which a trained model carries among its weights."""
    return torch.tensor(list(bytes.fromhex(hash_json(layout.channels))), dtype=torch.uint8)


@torch.no_grad()
def try_on_noise(module: nn.Module, layout: Layout, name: str) -> Any:
    """Return the output for one fixed window, and change neither weights nor random state."""
    shape = (1, len(layout.channels), layout.n_times)
    device = next(module.parameters(), torch.empty(0)).device
    window = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)
    was_training = module.training
    try:
        with torch.random.fork_rng(devices=[]), torch.autocast(device.type, enabled=False):
            return module.eval()(window)
    except Exception as error:  # A user's model can raise anything.
        raise_if_shortage(error, f"run the model {name!r} on one window")
        raise InputError(
            f"The model {name!r} fails on a window of {shape[1]} channels and {shape[2]} samples. "
            f"{describe(error).rstrip('.')}. Correct its 'arguments', or change the window."
        ) from error
    finally:
        module.train(was_training)


class AttentivePool(nn.Module):
    """One learned query attends to the tokens.

    With a single query, the key and value projections can be applied to it and to the pooled
    token in place of every token. That equals ``attention``'s own forward pass.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        n_heads = next(count for count in (8, 4, 2, 1) if width % count == 0)
        self.query = nn.Parameter(torch.randn(width) * width**-0.5)
        self.attention = nn.MultiheadAttention(width, n_heads, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        layer = self.attention
        to_query, to_key, to_value = layer.in_proj_weight.view(
            3, layer.num_heads, layer.head_dim, -1
        )
        # The keys' bias adds the same to every token's score.
        query_bias, _, value_bias = layer.in_proj_bias.view(3, layer.num_heads, -1)
        query = (to_query @ self.query + query_bias) * layer.head_dim**-0.5
        weights = (tokens @ torch.einsum("hd,hdw->wh", query, to_key)).softmax(dim=1)
        values = torch.einsum("bhw,hdw->bhd", weights.mT @ tokens, to_value) + value_bias
        return layer.out_proj(values.flatten(1))


class Standardise(nn.Module):
    """Flattens the features, and z-scores them with statistics that it is given."""

    mean: Tensor
    factor: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("factor", torch.ones(width))

    def forward(self, tokens: Tensor) -> Tensor:
        return (tokens.flatten(1) - self.mean) * self.factor


class Adapted(nn.Module):
    """Maps windows to outputs. Whatever is frozen stays in evaluation mode.

    Attributes
    ----------
    is_fixed : bool
        Whether no training changes :meth:`features`, so that they can be stored.
    trial : Tensor of shape (n_tokens, width)
        The tokens of a fixed window of noise, before any training. They are computed if they
        are not given.
    """

    def __init__(
        self,
        encoder: nn.Module,
        way: Adaptation,
        layout: Layout,
        name: str,
        trial: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.encoder, self.way, self.layout, self.name = encoder, way, layout, name
        self.register_buffer("channel_mark", channel_mark(layout))
        self.trial = self._try() if trial is None else trial
        part = encoder if way.solver == "ridge" else pretrained_part(encoder)
        self._thawed = [parameter for parameter in part.parameters() if parameter.requires_grad]
        self._freeze(way.trains != "all")
        if way.trains == "lora":
            targets = getattr(encoder, "lora_targets", ())
            add_lora(part, targets, way.rank or 4, self._try, name)
        self.is_fixed = way.trains == "head" and not any(
            parameter.requires_grad for parameter in encoder.parameters()
        )
        width = self.trial.shape[1]
        n_inputs = self.trial.numel() if way.pooling == "flatten" else width
        self.pool: nn.Module = AttentivePool(width) if way.pooling == "attentive" else nn.Flatten()
        if way.solver == "ridge":
            self.pool = Standardise(n_inputs)
        self.head = nn.Linear(n_inputs, layout.n_outputs)
        encoder.train()
        self.train()

    def features(self, x: Tensor) -> Tensor:
        """Return tokens of shape (batch, n_tokens, width), or as one token their mean."""
        return self.features_of(x, [self.way.layer])[0]

    def features_of(self, x: Tensor, layers: Sequence[Layer | None]) -> list[Tensor]:
        """Return the :meth:`features` of several layers, from one forward pass."""
        with torch.autocast(x.device.type, enabled=False) if self.is_fixed else nullcontext():
            is_mean = self.way.pooling == "mean"
            return self._tokens(lambda: self.encoder(x), x, layers, is_mean=is_mean)

    def trials(self, layers: Sequence[Layer | None]) -> list[Tensor]:
        """Return each layer's tokens for the fixed window of noise."""
        like = torch.empty(1, len(self.layout.channels), self.layout.n_times, device="meta")
        return [tokens[0] for tokens in self._tokens(self._on_noise, like, layers, is_mean=False)]

    def read_out(self, features: Tensor) -> Tensor:
        """Return the outputs for these :meth:`features`."""
        return self.head(self.pool(features))

    def forward(self, x: Tensor) -> Tensor:
        return self.read_out(self.features(x))

    def begin_epoch(self, epoch: int) -> None:
        """Keep the encoder frozen for the adaptation's first epochs, counted from 0."""
        if self.way.probe_epochs:
            self._freeze(epoch < self.way.probe_epochs)
            self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        if self.is_fixed and not self.encoder.training:  # Walking it takes longer than an epoch.
            self.pool.train(mode)
            self.training = self.head.train(mode).training
            return self
        super().train(mode)
        if self._frozen:
            part = self.encoder if self.is_fixed else pretrained_part(self.encoder)
            for name, module in part.named_modules():
                module.training = mode and "lora_dropout" in name
        return self

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **options: Any) -> Any:
        """An encoder's state may say which layers and channels it has, and so the head's width."""
        saved = state_dict.get("head.weight", self.head.weight)
        of_encoder = {k.removeprefix("encoder."): v for k, v in state_dict.items()}
        if "channel_mark" in of_encoder and (fit_to := getattr(self.encoder, "fit_to", None)):
            fit_to(of_encoder)
            self.encoder.to(self.head.weight.device)
        if self.way.pooling == "flatten" and saved.shape != self.head.weight.shape:
            self.encoder.load_state_dict(of_encoder, strict=False)
            self.head = nn.Linear(self._try().numel(), self.layout.n_outputs).to(self.head.weight)
            self.train(self.training)
        return super().load_state_dict(state_dict, *args, **options)

    def _freeze(self, frozen: bool) -> None:
        self._frozen = frozen
        for parameter in self._thawed:
            parameter.requires_grad_(not frozen)

    def _tokens(
        self, run: Callable[[], Tensor], x: Tensor, layers: Sequence[Layer | None], *, is_mean: bool
    ) -> list[Tensor]:
        """``run`` calls the encoder on windows of the shape of ``x``."""
        seen: dict[Layer, list[Tensor]] = {layer: [] for layer in layers if layer}
        size = windows_at_once(self.encoder, x) if seen else len(x)

        def pooled(tokens: Tensor) -> Tensor:
            return tokens.mean(dim=1, keepdim=True) if is_mean else tokens

        def keep(tap: Tap, output: Tensor | None) -> None:
            for layer, batches in seen.items():
                if tap_of(layer) == tap and output is not None:
                    batches.append(pooled(as_tokens(output, layer, size)).clone())

        with tapped(self.encoder, map(tap_of, seen), keep):
            output = run()
        for layer, batches in seen.items():
            if len(batches) != math.ceil(len(x) / size):
                raise InputError(
                    f"In {self.name}, the layer {layer.name} has {len(batches)} outputs for these "
                    "windows. Name `layers` that are always called once."
                )
        return [
            torch.cat(seen[layer])[: len(x)]
            if layer
            else pooled(output.reshape(len(x), -1, output.shape[-1]))
            for layer in layers
        ]

    def _try(self) -> Tensor:
        return self.trials([self.way.layer])[0]

    def _on_noise(self) -> Tensor:
        tokens = try_on_noise(self.encoder, self.layout, self.name)
        if not isinstance(tokens, Tensor) or tokens.ndim < 2 or len(tokens) != 1:
            given = tuple(tokens.shape) if isinstance(tokens, Tensor) else type(tokens).__name__
            raise InputError(
                f"The encoder {self.name!r} gives {given} for a batch of one window. Return one "
                "tensor of shape (batch, tokens, width)."
            )
        return tokens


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


def without_lora(state: dict[str, Tensor]) -> dict[str, Tensor]:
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
        raise InputError(
            f"{name!r} has no linear or attention layer for LoRA. Choose another `adaptations`."
        )
    by_target = {target: [p for p in paths if f".{p}".endswith(f".{target}")] for target in targets}
    absent = [target for target in targets if not by_target[target]]
    if absent:
        known = {path.rpartition(".")[2] for path in paths}
        raise InputError(f"In the 'lora_targets' of {name!r}: {unknown('layer', absent[0], known)}")
    return [path for matching in by_target.values() for path in matching] or paths
