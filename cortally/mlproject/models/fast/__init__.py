"""Forward passes that compute what braindecode's modules compute, in a cheaper order.

Each reads the stock module's own parameters and updates its buffers, so the module is what is
trained, saved and loaded.
"""

import math
from collections.abc import Callable
from contextlib import suppress

from torch import Tensor, nn

from cortally.mlproject.devices import has_float64
from cortally.mlproject.models.fast import architectures
from cortally.mlproject.models.fast.architectures import Step
from cortally.mlproject.models.fast.attention import with_fused_attention

# Each rewrite, and the fewest values in a batch from which it gains on a GPU. It has more
# kernels than the stock module, and a small batch waits for their launch.
_BY_CLASS: dict[str, tuple[Callable[[nn.Module], Step | None], float]] = {
    "braindecode.models.atcnet.ATCNet": (architectures.atcnet, 7e6),
    "braindecode.models.ctnet.CTNet": (architectures.ctnet, 5e6),
    "braindecode.models.deep4.Deep4Net": (architectures.combined_convolution, math.inf),
    "braindecode.models.eegconformer.EEGConformer": (architectures.eegconformer, 1e6),
    "braindecode.models.eegnet.EEGNet": (architectures.eegnet, 5e6),
    "braindecode.models.shallow_fbcsp.ShallowFBCSPNet": (
        architectures.combined_convolution,
        math.inf,
    ),
    "cortally.mlproject.models.adapted.Adapted": (with_fused_attention, 0),
}


def fast_forward(module: nn.Module, *, always: bool = False) -> Step | None:
    """Return a faster equal of ``module(x)``, or None if the module is not a known one.

    Unless ``always``, it is the stock module on a GPU wherever that is faster.
    """
    name, forward = f"{type(module).__module__}.{type(module).__qualname__}", None
    rewrite, fewest = _BY_CLASS.get(name, (None, 0))
    if rewrite is not with_fused_attention and _has_hooks(module):
        return None
    with suppress(AttributeError, TypeError, ValueError):  # Its parts are not the expected ones.
        forward = rewrite(module) if rewrite else None

    def is_stock(x: Tensor) -> bool:
        # Batch statistics are computed in float64 from the input's moments, without a gradient.
        if x.ndim != 3 or x.requires_grad or not has_float64(x.device):
            return True
        return x.is_cuda and not always and x.numel() < fewest

    return forward and (lambda x: module(x) if is_stock(x) else forward(x))


def _has_hooks(module: nn.Module) -> bool:
    """A front end calls neither the module nor its first layers, and so would skip their hooks."""
    return any(
        part._forward_pre_hooks or part._forward_hooks or part._backward_hooks
        for part in module.modules()
    )
