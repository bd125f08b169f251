"""Estimates the memory of a fit before it starts. ``benchmarks/memory_estimates.py`` checks it."""

import math
from dataclasses import replace

from cortally.base.errors import collect_notes
from cortally.base.hashing import hash_json
from cortally.catalog import ModelSetup, Recipe
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.memory_limits import is_checked, require_memory
from cortally.mlproject.models.layout import Layout

_PROBED = 2
# How many copies of its windows an estimator holds at its peak. Of any other, only one is certain.
_COPIES = {"sample_ridge": 4.0, "sample_logistic": 2.5, "Handcrafted": 1.25}
_known: dict[str, tuple[float, bool]] = {}


def check_memory(setup: ModelSetup, windows: Windows) -> None:
    """Raise ``MemoryError`` if the fit would not have room."""
    if not is_checked():
        return
    needed, on_gpu = estimate_memory(setup, windows)
    key = (
        "max_megabytes' in its model file"
        if setup.recipe is None
        else "batch_size' under 'training'"
    )
    require_memory(
        0 if on_gpu else needed,
        f"Fitting {setup.name}",
        f"Lower '{key}, or use fewer channels or shorter windows.",
        on_gpu=needed if on_gpu else 0,
    )


def estimate_memory(setup: ModelSetup, windows: Windows) -> tuple[float, bool]:
    """Return the bytes that a fit adds at its peak, and whether they are the GPU's."""
    spec = setup.spec
    if spec.kind == "estimator":
        if spec.incremental or not spec.uses_samples:
            return 0, False
        count = min(len(windows.split.refit), spec.max_windows or math.inf)
        size = 8 * count * (math.prod(windows.samples.shape[1:]) + windows.n_outputs)
        size = min(size, (spec.max_megabytes or math.inf) * 2**20)
        return size * _COPIES.get(spec.factory.rpartition(":")[2], 1.0), False
    batch_size = min((setup.recipe or Recipe()).batch_size, len(windows.split.train))
    plain = replace(setup, label=None, recipe=None, tuning=None).identity()
    key = hash_json([plain, windows.samples.shape[1:], windows.n_outputs, batch_size])
    if key not in _known:
        try:
            with collect_notes(quiet=True):
                _known[key] = _probe(setup, Layout.of(windows), batch_size)
        except MemoryError:
            raise
        except Exception:  # The run itself reports whatever is wrong with the model.
            return 0, False
    return _known[key]


def _probe(setup: ModelSetup, layout: Layout, batch_size: int) -> tuple[float, bool]:
    """Take a step on two windows, and scale what it holds besides the gradients."""
    import torch

    from cortally.mlproject.models.building import build_network
    from cortally.mlproject.models.fast import fast_forward
    from cortally.mlproject.models.networks import best_device
    from cortally.mlproject.models.randomness import seeded
    from cortally.mlproject.tensor_memory import TensorMemory

    device = best_device()
    with seeded(0, device):
        module = build_network(replace(setup, checkpoint=None), layout).module.to(device).train()
        forward, peaks = fast_forward(module) or module, []
        for count in (_PROBED, 2 * _PROBED):
            with TensorMemory() as memory, torch.set_grad_enabled(setup.recipe is not None):
                outputs = forward(
                    torch.randn(count, len(layout.channels), layout.n_times).to(device)
                )
                held = memory.alive
                if outputs.requires_grad:
                    outputs.sum().backward()
            peaks.append((held, memory.peak))
            module.zero_grad()
            del outputs
    weights = sum(p.nbytes for p in module.parameters())
    trained = sum(p.nbytes for p in module.parameters() if p.requires_grad) * bool(setup.recipe)
    each = max(more - fewer for fewer, more in zip(*peaks, strict=True)) / _PROBED
    each += 2 * len(layout.channels) * layout.n_times  # Kernels make copies that PyTorch hides.
    if getattr(module, "is_fixed", False):  # Its features are computed once, in small batches.
        batch_size = min(batch_size, 16)
    # The gradients, two moments of AdamW, and the best epoch's weights while they are replaced.
    return weights + 5 * trained + each * batch_size, device.type == "cuda"
