"""Chooses the precision of training steps. Weights, losses and predictions stay in float32."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from cortally.base.errors import InputError, describe
from cortally.mlproject.models.randomness import seeded

# A lighter step waits for its kernels to be launched, and casting only adds kernels.
HEAVY_FLOPS = 2e11


def choose_precision(
    wanted: str, module: nn.Module, forward: Callable[[], Tensor], device: torch.device
) -> str:
    """Return ``float32`` or ``bfloat16``. ``forward`` gives the module's outputs for one batch.

    ``auto`` goes by shapes and not by a clock, so that one device always makes one choice.
    """
    if wanted == "float32" or (wanted == "auto" and not has_bfloat16(device)):
        return "float32"
    module.eval()
    with seeded(0, device):
        # Any fault that is not the precision's shows here, as itself.
        if count_flops(forward) < HEAVY_FLOPS and wanted == "auto":
            return "float32"
        try:
            with autocast("bfloat16", device):
                forward()
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, TypeError) as error:
            if wanted == "auto":
                return "float32"
            raise InputError(
                f"The network does not run in bfloat16 on this {device.type.upper()} device. Set "
                f"'precision' to auto or float32. {describe(error)}"
            ) from error
    return "bfloat16"


def has_bfloat16(device: torch.device) -> bool:
    """Whether it is a GPU that computes in bfloat16 without emulating it."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def count_flops(forward: Callable[[], Tensor]) -> int:
    """Count the operations of matrix products, convolutions and attention, which autocast casts."""
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)  # The counter cannot see into that kernel.
    try:
        with FlopCounterMode(display=False) as counter:
            forward()
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
    return counter.get_total_flops()


def autocast(precision: str, device: torch.device) -> AbstractContextManager[object]:
    """Return the context of a forward pass."""
    return torch.autocast(device.type, torch.bfloat16) if precision == "bfloat16" else nullcontext()
