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

from cortally.base.errors import TrainingError, warn
from cortally.base.terminal import progress_bar
from cortally.catalog import ModelSetup, Recipe
from cortally.metrics import DEFAULT_MONITORS, Predictions, main_scores, metric_info
from cortally.metrics.retrieval import FULL
from cortally.mlproject.models.balance import epoch_size, epochs
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.feeds import Feed, make_feed
from cortally.mlproject.models.fit import Fit, OnEpoch, Validated
from cortally.mlproject.models.layout import Layout
from cortally.mlproject.models.losses import Loss, as_scores, make_loss
from cortally.mlproject.models.targets import Targets


@dataclass(frozen=True)
class _Network:
    module: nn.Module
    feed: Feed
    criterion: Loss
    targets: Targets
    device: torch.device
    batch_size: int

    def outputs(self, indices: NDArray[np.intp]) -> Tensor:
        windows = self.targets.windows
        outputs = self.feed(indices)
        if outputs.shape != (len(indices), windows.n_outputs):
            raise self.targets.wrong_shape(tuple(outputs.shape))
        return outputs

    def loss(self, outputs: Tensor, indices: NDArray[np.intp]) -> Tensor:
        dtype = torch.int64 if self.targets.are_classes else torch.float32
        wanted = torch.from_numpy(self.targets.wanted(indices)).to(self.device, dtype)
        return self.criterion(outputs, wanted)

    def batches(self, indices: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        return np.split(indices, range(self.batch_size, len(indices), self.batch_size))

    @torch.no_grad()
    def evaluate(self, indices: NDArray[np.intp]) -> tuple[Predictions, float]:
        """Return the predictions, and the mean loss of the batches weighted by their sizes."""
        losses = []

        def scores(batch: NDArray[np.intp]) -> np.ndarray:
            outputs = _finite(self.outputs(batch))
            losses.append(self.loss(outputs, batch).item() * len(batch))
            return as_scores(outputs, self.targets.windows.objective)

        self.module.eval()
        found = map(scores, self.batches(indices))
        predictions = self.targets.predictions(indices, found, self.batch_size)
        return predictions, sum(losses) / len(indices)


def fit_network(
    setup: ModelSetup, targets: Targets, seed: int, on_epoch: OnEpoch, *, fast: bool = True
) -> Fit:
    """Train from fresh weights, on CUDA if present, and predict with the best epoch's."""
    with _trained(setup, targets, seed, on_epoch, fast) as (network, validated):
        start = time.perf_counter()
        test = network.evaluate(targets.windows.split.test)[0]
    seconds = validated.seconds + time.perf_counter() - start
    return Fit(**vars(validated) | {"seconds": seconds}, test=test)


def validate_network(
    setup: ModelSetup, targets: Targets, seed: int, on_epoch: OnEpoch, *, fast: bool = True
) -> Validated:
    """Train as :func:`fit_network` does, and predict the validation part alone."""
    with _trained(setup, targets, seed, on_epoch, fast) as (_, validated):
        return validated


@contextmanager
def _trained(
    setup: ModelSetup, targets: Targets, seed: int, on_epoch: OnEpoch, fast: bool
) -> Iterator[tuple[_Network, Validated]]:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    windows, recipe = targets.windows, setup.recipe or Recipe()
    with _seeded(seed, device):
        built = build_network(setup, Layout.of(windows))
        module = built.module.to(device)
        start = time.perf_counter()
        feed = make_feed(module, setup, windows, device, fast=fast)
        criterion = make_loss(windows, recipe, device)
        network = _Network(module, feed, criterion, targets, device, recipe.batch_size)
        sizes = [(p.numel(), p.requires_grad) for p in module.parameters()]
        usage: dict[str, float] = {
            "n_total_params": sum(size for size, _ in sizes),
            "n_trainable_params": sum(size for size, trainable in sizes if trainable),
            **built.usage,
        }
        if setup.recipe:
            usage["best_epoch"] = _train(network, recipe, setup.name, on_epoch)
        else:
            _show_one_batch(network, recipe)
        val = network.evaluate(windows.split.val)[0]
        if device.type == "cuda":
            usage["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated() / 2**20
        seconds = time.perf_counter() - start
        yield (
            network,
            Validated(val=val, seconds=seconds, device=device.type, usage=usage, about=built.about),
        )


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


def _show_one_batch(network: _Network, recipe: Recipe) -> None:
    """A step at learning rate 0 changes nothing but the running statistics of batch norm."""
    network.module.train()
    with torch.no_grad():
        network.outputs(next(epochs(network.targets.windows, recipe))[: recipe.batch_size])


def _train(network: _Network, recipe: Recipe, name: str, on_epoch: OnEpoch) -> int:
    """Leave the best epoch's weights in the module, and return that epoch, counted from 0."""
    module, windows = network.module, network.targets.windows
    optimizer = torch.optim.AdamW(module.parameters(), recipe.lr, weight_decay=recipe.weight_decay)
    n_batches = math.ceil(epoch_size(windows, recipe) / recipe.batch_size)
    schedule = _one_cycle(optimizer, recipe, n_batches)
    monitor = recipe.monitor or DEFAULT_MONITORS[windows.objective]
    best, best_epoch, best_state = None, 0, {}

    with progress_bar(f"Training {name}", recipe.max_epochs) as advance:
        for epoch, order in zip(range(recipe.max_epochs), epochs(windows, recipe), strict=False):
            # A network may train other parameters in its first epochs.
            if begin_epoch := getattr(module, "begin_epoch", None):
                begin_epoch(epoch)
            module.train()
            total = torch.zeros((), device=network.device)
            for batch in network.batches(order):
                loss = network.loss(network.outputs(batch), batch)
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(module.parameters(), recipe.clip_norm)
                optimizer.step()
                schedule.step()
                total += loss.detach() * len(batch)
            scores = _validate(network, monitor)
            on_epoch(epoch, _finite(total).item() / len(order), main_scores(scores, [monitor]))
            advance(f"val/{monitor} {scores[monitor]:.3f}")
            merit = _merit(scores, monitor)
            if best is None or merit > best:
                best, best_epoch = merit, epoch
                best_state = {key: value.clone() for key, value in module.state_dict().items()}
            elif epoch - best_epoch >= recipe.patience:
                break
    if best and not best[0]:
        warn(
            f"The monitor {monitor} is not defined on the validation part, so the loss chose the "
            f"epoch of {name}. Enlarge that part, or set another 'monitor' under 'training'."
        )
    module.load_state_dict(best_state)
    return best_epoch


def _validate(network: _Network, monitor: str) -> dict[str, float]:
    predictions, loss = network.evaluate(network.targets.windows.split.val)
    scores = predictions.scores(full_retrieval=monitor.startswith(FULL))
    return {monitor: math.nan} | scores | {"loss": loss}


def _merit(scores: dict[str, float], monitor: str) -> tuple[bool, float]:
    """Epochs whose monitor is not defined rank below the others, and among themselves by loss."""
    if math.isnan(scores[monitor]):
        return False, -scores["loss"]
    info = metric_info(monitor)
    return True, scores[monitor] if info is None or info.higher_is_better else -scores[monitor]


def _one_cycle(
    optimizer: torch.optim.Optimizer, recipe: Recipe, n_batches: int
) -> torch.optim.lr_scheduler.OneCycleLR:
    n_steps = recipe.max_epochs * n_batches
    # PyTorch divides by zero when the warm-up is exactly one step.
    warmup = recipe.warmup * (1 - 1e-9) if recipe.warmup * n_steps == 1 else recipe.warmup
    return torch.optim.lr_scheduler.OneCycleLR(optimizer, recipe.lr, n_steps, pct_start=warmup)


def _finite(values: Tensor) -> Tensor:
    if not values.isfinite().all():
        raise TrainingError(
            "The network's loss or output became NaN or infinite. Lower 'lr' under 'training', "
            "keep the scaler and clamp of 'preprocessing' on, and 'standardize' large targets."
        )
    return values
