"""Forward passes that compute what braindecode's modules compute, in a cheaper order.

Each reads the stock module's own parameters and updates its buffers, so the module is what is
trained, saved and loaded.
"""

from collections.abc import Callable

from torch import Tensor, nn

from cortally.mlproject.models.fast.architectures import eegnet, shallow_fbcsp_net

Forward = Callable[[Tensor], Tensor]

_BY_CLASS: dict[str, Callable[[nn.Module], Forward | None]] = {
    "braindecode.models.eegnet.EEGNet": eegnet,
    "braindecode.models.shallow_fbcsp.ShallowFBCSPNet": shallow_fbcsp_net,
}


def fast_forward(module: nn.Module) -> Forward | None:
    """Return a faster equal of ``module(x)``, or None if the module is not a known one."""
    rewrite = _BY_CLASS.get(f"{type(module).__module__}.{type(module).__qualname__}")
    return rewrite(module) if rewrite else None
