"""Forward passes that compute what braindecode's modules compute, in a cheaper order.

Each reads the stock module's own parameters and updates its buffers, so the module is what is
trained, saved and loaded.
"""

from collections.abc import Callable
from contextlib import suppress

from torch import Tensor, nn

from cortally.mlproject.models.fast import architectures
from cortally.mlproject.models.fast.attention import with_fused_attention

Forward = Callable[[Tensor], Tensor]

_BY_CLASS: dict[str, Callable[[nn.Module], Forward | None]] = {
    "braindecode.models.atcnet.ATCNet": architectures.atcnet,
    "braindecode.models.ctnet.CTNet": architectures.ctnet,
    "braindecode.models.deep4.Deep4Net": architectures.combined_convolution,
    "braindecode.models.eegconformer.EEGConformer": architectures.eegconformer,
    "braindecode.models.eegnet.EEGNet": architectures.eegnet,
    "braindecode.models.shallow_fbcsp.ShallowFBCSPNet": architectures.combined_convolution,
    "cortally.mlproject.models.adapted.Adapted": with_fused_attention,
}


def fast_forward(module: nn.Module) -> Forward | None:
    """Return a faster equal of ``module(x)``, or None if the module is not a known one."""
    rewrite, forward = _BY_CLASS.get(f"{type(module).__module__}.{type(module).__qualname__}"), None
    with suppress(AttributeError, TypeError, ValueError):  # Its parts are not the expected ones.
        forward = rewrite(module) if rewrite else None
    # Batch statistics are computed from moments of the input, which carry no gradient.
    return forward and (lambda x: module(x) if x.ndim != 3 or x.requires_grad else forward(x))
