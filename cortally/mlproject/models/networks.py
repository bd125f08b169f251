"""Trains a network with the protocol's recipe, in a plain PyTorch loop."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cortally.base.errors import TrainingError
from cortally.base.terminal import progress_bar
from cortally.catalog import ModelSetup, Recipe
from cortally.metrics import metric_info, multiclass_scores
from cortally.mlproject.data import Windows
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fast import Forward, fast_forward
from cortally.mlproject.models.fit import Fit, OnEpoch

# The protocol's seeds drive initialisation and dropout only.
_BATCH_ORDER_SEED = 33


@dataclass(frozen=True)
class _Network:
    module: nn.Module
    forward: Forward
    windows: Windows
    device: torch.device
    batch_size: int

    def logits(self, indices: NDArray[np.intp]) -> Tensor:
        return self.forward(torch.from_numpy(self.windows.take(indices)).to(self.device))

    def targets(self, indices: NDArray[np.intp]) -> Tensor:
        return torch.from_numpy(self.windows.targets[indices]).to(self.device)

    def batches(self, indices: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        return np.split(indices, range(self.batch_size, len(indices), self.batch_size))

    @torch.no_grad()
    def evaluate(self, indices: NDArray[np.intp]) -> Tensor:
        self.module.eval()
        return _finite(torch.cat([self.logits(batch) for batch in self.batches(indices)]))


def fit_network(
    setup: ModelSetup, windows: Windows, seed: int, on_epoch: OnEpoch, *, fast: bool = True
) -> Fit:
    """Train from fresh weights, on CUDA if present, and predict with the best epoch's."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    _, n_chans, n_times = windows.samples.shape
    shape = {"n_chans": n_chans, "n_times": n_times, "n_outputs": len(windows.classes)}
    with _seeded(seed, device):
        module = build(setup, shape, {}).to(device)
        start = time.perf_counter()
        forward = (fast and fast_forward(module)) or module
        network = _Network(module, forward, windows, device, (setup.recipe or Recipe()).batch_size)
        sizes = [(p.numel(), p.requires_grad) for p in module.parameters()]
        usage: dict[str, float] = {
            "n_total_params": sum(size for size, _ in sizes),
            "n_trainable_params": sum(size for size, trainable in sizes if trainable),
        }
        if setup.recipe:
            usage["best_epoch"] = _train(network, setup.recipe, setup.name, on_epoch)
        else:
            _show_one_batch(network)
        val, test = (network.evaluate(part) for part in (windows.split.val, windows.split.test))
    if device.type == "cuda":
        usage["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated() / 2**20
    seconds = time.perf_counter() - start
    return Fit(_probabilities(val), _probabilities(test), seconds, device.type, usage)


def class_weights(targets: NDArray[np.int64], n_classes: int) -> NDArray[np.float64]:
    """Return ``n / (K n_k)`` over the K classes present, and 1 for an absent class."""
    counts = np.bincount(targets, minlength=n_classes)
    return np.where(counts, len(targets) / (np.count_nonzero(counts) * np.maximum(counts, 1)), 1)


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make the block repeatable, and leave the caller's random state as it was."""
    cuda = device.type == "cuda"
    with (
        torch.random.fork_rng(devices=[torch.cuda.current_device()] if cuda else []),
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
    ):
        torch.manual_seed(seed)
        if cuda:
            torch.cuda.reset_peak_memory_stats()
        yield


def _show_one_batch(network: _Network) -> None:
    """A step at learning rate 0 changes nothing but the running statistics of batch norm."""
    order = np.random.default_rng(_BATCH_ORDER_SEED).permutation(network.windows.split.train)
    network.module.train()
    with torch.no_grad():
        network.logits(network.batches(order)[0])


def _train(network: _Network, recipe: Recipe, name: str, on_epoch: OnEpoch) -> int:
    """Leave the best epoch's weights in the module, and return that epoch, counted from 0."""
    module, windows, split = network.module, network.windows, network.windows.split
    weights = class_weights(windows.targets[split.train], len(windows.classes))
    criterion = nn.CrossEntropyLoss(
        weight=torch.from_numpy(weights).float() if recipe.class_weights else None,
        label_smoothing=recipe.label_smoothing,
    ).to(network.device)
    optimizer = torch.optim.AdamW(module.parameters(), recipe.lr, weight_decay=recipe.weight_decay)
    schedule = _one_cycle(optimizer, recipe, n_batches=len(network.batches(split.train)))
    order = np.random.default_rng(_BATCH_ORDER_SEED)
    info = metric_info(recipe.monitor)
    sign = 1 if info is None or info.higher_is_better else -1
    best, best_epoch, best_state = -math.inf, 0, {}

    with progress_bar(f"Training {name}", recipe.max_epochs) as advance:
        for epoch in range(recipe.max_epochs):
            module.train()
            total = torch.zeros((), device=network.device)
            for batch in network.batches(order.permutation(split.train)):
                loss = criterion(network.logits(batch), network.targets(batch))
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(module.parameters(), recipe.clip_norm)
                optimizer.step()
                schedule.step()
                total += loss.detach() * len(batch)
            logits = network.evaluate(split.val)
            scores = multiclass_scores(windows.targets[split.val], _probabilities(logits))
            scores["loss"] = criterion(logits, network.targets(split.val)).item()
            on_epoch(epoch, _finite(total).item() / len(split.train), scores)
            advance(f"val/{recipe.monitor} {scores[recipe.monitor]:.3f}")
            if sign * scores[recipe.monitor] > best:
                best, best_epoch = sign * scores[recipe.monitor], epoch
                best_state = {key: value.clone() for key, value in module.state_dict().items()}
            elif epoch - best_epoch >= recipe.patience:
                break
    module.load_state_dict(best_state)
    return best_epoch


def _one_cycle(
    optimizer: torch.optim.Optimizer, recipe: Recipe, n_batches: int
) -> torch.optim.lr_scheduler.OneCycleLR:
    n_steps = recipe.max_epochs * n_batches
    # PyTorch divides by zero when the warm-up is exactly one step.
    warmup = recipe.warmup * (1 - 1e-9) if recipe.warmup * n_steps == 1 else recipe.warmup
    return torch.optim.lr_scheduler.OneCycleLR(optimizer, recipe.lr, n_steps, pct_start=warmup)


def _probabilities(logits: Tensor) -> NDArray[np.float64]:
    return logits.double().softmax(dim=1).cpu().numpy()


def _finite(values: Tensor) -> Tensor:
    if not values.isfinite().all():
        raise TrainingError(
            "The network's loss or output became NaN or infinite. Lower 'lr' under 'training', "
            "and keep the scaler and clamp of 'preprocessing' on."
        )
    return values
