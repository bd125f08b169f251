"""Estimates a fit's memory and time. ``benchmarks/memory_estimates.py`` checks the first."""

import math
from dataclasses import replace
from typing import NamedTuple

from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes
from cortally.catalog import ModelSetup, Recipe
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import current_device, named_device
from cortally.mlproject.jobs import Cost
from cortally.mlproject.memory import is_checked, require_memory
from cortally.mlproject.models.fit import Layout

_PROBED = 2
# How many copies of its windows an estimator holds at its peak. Of any other, only one is certain.
_COPIES = {"sample_ridge": 4.0, "sample_logistic": 2.5, "Handcrafted": 1.25}
# What one core does in a second. Only the order of runs and a first forecast depend on these.
_FLOPS, _BYTES, _ESTIMATOR_SAMPLES = 6e10, 1.5e9, 3e6


class _Probe(NamedTuple):
    """A fit's peak in bytes, and the seconds of a step for each window."""

    memory: float = 0
    on_gpu: bool = False
    seconds: float = 0
    is_fixed: bool = False
    width: int = 0


_known: dict[str, _Probe] = {}


def check_memory(setup: ModelSetup, windows: Windows) -> None:
    """Raise ``MemoryError`` if the fit would not have room."""
    if not is_checked():
        return
    needed, on_gpu = estimate_memory(setup, windows)
    if setup.recipe is None:
        setting = "'max_megabytes' in its model file"
    else:
        setting = "'batch_size' under 'training'"
    require_memory(
        0 if on_gpu else needed,
        f"Fitting {setup.name}",
        f"Lower {setting}, or use fewer channels or shorter windows.",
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
    probe = _probed(setup, windows)
    if setup.is_closed_form and not probe.on_gpu:
        # The smaller of the two matrices of products, and its decomposition.
        size = 8 * probe.width * min(probe.width, len(windows.split.train))
        return probe.memory + 4 * size, False
    return probe.memory, probe.on_gpu


def estimate_seconds(setup: ModelSetup, windows: Windows) -> float:
    """Guess the time of a fit on one core, if it does not stop early."""
    spec = setup.spec
    if spec.kind == "estimator":
        if not spec.uses_samples:
            return 0
        count = min(len(windows.split.refit), spec.max_windows or math.inf)
        return count * math.prod(windows.samples.shape[1:]) / _ESTIMATOR_SAMPLES
    from cortally.mlproject.models.recipe import epoch_size

    probe, recipe, split = _probed(setup, windows), setup.recipe, windows.split
    if recipe is None or probe.is_fixed:
        n_encoded = len(split.train) if probe.is_fixed else 0
        return probe.seconds * (len(split.val) + len(split.test) + n_encoded)
    return probe.seconds * recipe.max_epochs * (epoch_size(windows, recipe) + len(split.val) / 3)


def fit_cost(setup: ModelSetup, windows: Windows) -> Cost:
    """Estimate one fit. A network on a GPU takes none of the machine's memory."""
    needed, on_gpu = estimate_memory(setup, windows)
    is_network = setup.spec.kind != "estimator" and not (named_device() or "").startswith("cpu")
    return Cost(estimate_seconds(setup, windows), 0 if on_gpu else needed, is_network)


def _probed(setup: ModelSetup, windows: Windows) -> _Probe:
    batch_size = min((setup.recipe or Recipe()).batch_size, len(windows.split.train))
    setup = replace(setup, checkpoint=None)
    if setup.adaptation and setup.adaptation.together:  # They share one forward pass.
        deepest = setup.adaptation.model_copy(update={"layer": setup.adaptation.together[-1]})
        setup = replace(setup, adaptation=deepest)
    plain = replace(setup, label=None, recipe=None, tuning=None).identity()
    key = hash_json(
        [plain, windows.samples.shape[1:], windows.n_outputs, batch_size, named_device()]
    )
    if key not in _known:
        try:
            with collect_notes(quiet=True):
                _known[key] = _probe(setup, Layout.of(windows), batch_size)
        except MemoryError:
            raise
        except Exception:  # The run itself reports whatever is wrong with the model.
            return _Probe()
    return _known[key]


def _probe(setup: ModelSetup, layout: Layout, batch_size: int) -> _Probe:
    """Take a step on two windows, and scale what it holds besides the gradients."""
    import torch

    from cortally.mlproject.models.adapted import Adapted
    from cortally.mlproject.models.building import build_network
    from cortally.mlproject.models.fast import fast_forward
    from cortally.mlproject.models.randomness import seeded
    from cortally.mlproject.models.tensor_memory import TensorMemory

    device = current_device()
    with seeded(0, device):
        module = build_network(setup, layout).module.to(device).train()
        forward, peaks, work = fast_forward(module) or module, [], []
        for count in (_PROBED, 2 * _PROBED):
            with TensorMemory() as memory, torch.set_grad_enabled(setup.recipe is not None):
                outputs = forward(
                    torch.randn(count, len(layout.channels), layout.n_times).to(device)
                )
                held = memory.alive
                if outputs.requires_grad:
                    outputs.sum().backward()
            peaks.append((held, memory.peak))
            work.append(memory.flops / _FLOPS + memory.made / _BYTES)
            module.zero_grad()
            del outputs
    weights = sum(p.nbytes for p in module.parameters())
    trained = sum(p.nbytes for p in module.parameters() if p.requires_grad) if setup.recipe else 0
    each = max(more - fewer for fewer, more in zip(*peaks, strict=True)) / _PROBED
    each += 2 * len(layout.channels) * layout.n_times  # Kernels make copies that PyTorch hides.
    is_fixed = getattr(module, "is_fixed", False)
    if is_fixed:  # Its features come in small batches.
        batch_size = min(batch_size, 16)
    # The gradients, two moments of AdamW, and the best epoch's weights while they are replaced.
    needed = weights + 5 * trained + each * batch_size
    seconds = max(work[1] - work[0], 0) / _PROBED
    width = module.head.in_features if isinstance(module, Adapted) else 0
    return _Probe(needed, device.type == "cuda", seconds, is_fixed, width)
