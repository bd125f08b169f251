"""PyTorch's fused attention for the foundation models that spell theirs out.

It never holds the tokens × tokens matrix. braindecode's other encoders use it already.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from cortally.mlproject.models.fast.architectures import Step

# On a CPU, the fused kernel gains only on long sequences.
FEWEST_TOKENS = 256


def with_fused_attention(module: nn.Module) -> Step | None:
    """Return an equal of ``module(x)``, or None if it has no attention to replace."""
    parts = [(part, rewrite) for part in module.modules() if (rewrite := _rewrite(part))]

    def forward(x: Tensor) -> Tensor:
        try:
            for part, rewrite in parts:
                vars(part)["forward"] = partial(rewrite, part)
            return module(x)
        finally:
            for part, _ in parts:
                vars(part).pop("forward", None)

    return forward if parts else None


def _rewrite(part: Any) -> Callable[..., Any] | None:
    """With dropout on its weights, the fused kernel would draw other masks."""
    name = f"{type(part).__module__}.{type(part).__qualname__}"
    if "forward" in vars(part):
        return None
    if name == "braindecode.models.labram._Attention":
        return (
            _labram if part.relative_position_bias_table is None and not part.attn_drop.p else None
        )
    if name == "braindecode.models.luna._RotarySelfAttentionBlock":
        return None if part.attn_drop_fn.p else _luna
    return None


def _labram(part: Any, x: Tensor, **asked: bool) -> Any:
    if any(asked.values()) or not _gains(x):
        return type(part).forward(part, x, **asked)
    bias = None
    if part.q_bias is not None:
        bias = torch.cat([part.q_bias, torch.zeros_like(part.v_bias), part.v_bias])
    queries, keys, values = _heads(functional.linear(x, part.qkv.weight, bias), part.num_heads)
    if part.q_norm is not None:
        queries, keys = part.q_norm(queries).type_as(values), part.k_norm(keys).type_as(values)
    return _attend(part, queries, keys, values)


def _luna(part: Any, x: Tensor) -> Tensor:
    if not _gains(x):
        return type(part).forward(part, x)
    queries, keys, values = _heads(part.qkv_proj(x), part.num_heads)
    return _attend(part, *map(part._rotate_queries_or_keys, (queries, keys)), values)


def _gains(tokens: Tensor) -> bool:
    return tokens.is_cuda or tokens.shape[1] >= FEWEST_TOKENS


def _heads(projected: Tensor, n_heads: int) -> list[Tensor]:
    return [
        projection.transpose(1, 2)
        for projection in projected.unflatten(2, (3, n_heads, -1)).unbind(2)
    ]


def _attend(part: Any, *projections: Tensor) -> Tensor:
    queries, keys, values = projections
    mixed = functional.scaled_dot_product_attention(queries, keys, values, scale=part.scale)
    return part.proj_drop(part.proj(mixed.transpose(1, 2).flatten(2)))
