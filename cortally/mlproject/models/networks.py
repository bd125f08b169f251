"""Trains a network with the protocol's recipe, in a plain PyTorch loop.

Training steps may run in bfloat16. Weights, losses and predictions stay in float32.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from cortally.base.errors import InputError, describe
from cortally.base.notes import warn
from cortally.base.phrases import counted
from cortally.base.terminal import progress_bar, say
from cortally.catalog import ModelSetup, Recipe
from cortally.metrics import DEFAULT_MONITORS, Predictions, main_scores
from cortally.metrics.lookup import higher_is_better
from cortally.metrics.probabilities import from_logits
from cortally.metrics.retrieval import FULL
from cortally.metrics.selection import FairChoice
from cortally.mlproject.devices import current_device
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.faults import DivergenceWatch, check_finite, check_first_weights
from cortally.mlproject.models.feeds import Feed, make_feed, sent
from cortally.mlproject.models.fit import (
    Fit,
    Indices,
    Layout,
    OnEpoch,
    StopTraining,
    Targets,
    Validated,
)
from cortally.mlproject.models.frozen import frozen_network
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.models.recipe import Loss, as_outputs, epoch_size, epochs, make_loss
from cortally.mlproject.models.ridge_probe import PENALTY_MONITORS, solve_head
from cortally.mlproject.models.snapshots import Snapshots, TrainingState, conditions
from cortally.tracking.schema import PENALTY

# A lighter step waits for its kernels to be launched, and casting only adds kernels.
HEAVY_FLOPS = 2e11
_FUSED_FROM = 10**6


@dataclass(frozen=True)
class _Network:
    module: nn.Module
    feed: Feed
    criterion: Loss
    targets: Targets
    device: torch.device
    batch_size: int

    def outputs(self, indices: Indices, precision: str = "float32") -> Tensor:
        with autocast(precision, self.device):
            outputs = self.feed(indices)
        if outputs.shape != (len(indices), self.targets.windows.n_outputs):
            raise self.targets.wrong_shape(tuple(outputs.shape))
        return outputs if precision == "float32" else outputs.float()

    def last_step(self, order: Indices, precision: str) -> tuple[Indices, Tensor]:
        """Return the windows and outputs of an epoch's last batch, where that has one window.

        A network that cannot take that, as with ``BatchNorm1d``, gets a full batch that ends in it.
        """
        buffers = [(buffer, buffer.clone()) for buffer in self.module.buffers()]
        with suppress(Exception):  # Any other fault shows again below.
            outputs = self.outputs(order[-1:], precision)
            if outputs.isfinite().all():
                return order[-1:], outputs
        with torch.no_grad():
            for buffer, before in buffers:
                buffer.copy_(before)
        return order[-self.batch_size :], self.outputs(order[-self.batch_size :], precision)

    def loss(self, outputs: Tensor, indices: Indices) -> Tensor:
        dtype = torch.int64 if self.targets.are_classes else torch.float32
        wanted = torch.from_numpy(self.targets.wanted(indices)).to(dtype)
        return self.criterion(outputs, sent(wanted, self.device))

    def batches(self, indices: Indices) -> Iterator[Indices]:
        cuts = range(self.batch_size, len(indices), self.batch_size)
        return self.feed.in_turn(np.split(indices, cuts))

    @torch.no_grad()
    def evaluate(self, part: str, where: str) -> tuple[Predictions, float]:
        """Return the predictions, and the mean loss of the batches weighted by their sizes."""
        indices, losses = getattr(self.targets.windows.split, part), []

        def scores(batch: Indices) -> np.ndarray:
            # Twice a lone window, since a network may squeeze away a batch dimension of 1.
            given = batch if len(batch) > 1 else batch.repeat(2)
            computed = {"outputs": self.outputs(given)[: len(batch)]}
            if part == "val":
                computed["loss"] = self.loss(computed["outputs"], batch)
                losses.append(computed["loss"].item() * len(batch))
            check_finite(self.targets, batch, where, "float32", **computed)
            return computed["outputs"].cpu().double().numpy()

        self.module.eval()
        outputs = map(scores, self.batches(indices))
        predictions = self.targets.predictions(indices, outputs, self.batch_size)
        if self.targets.windows.classes:
            answers = from_logits(predictions.y_score, predictions.objective)
            predictions = predictions.answering(*answers)
        return predictions, sum(losses) / len(indices)

    @torch.no_grad()
    def loss_of(self, predictions: Predictions) -> float:
        """Return the loss that :meth:`evaluate` would give for just these examples."""
        total, n_examples = 0.0, len(predictions.example)
        for start in range(0, n_examples, self.batch_size):
            batch = slice(start, start + self.batch_size)
            scores = self.targets.as_learnt(predictions.y_score[batch])
            outputs = as_outputs(scores, predictions.objective).to(self.device)
            total += self.loss(outputs, predictions.example[batch]).item() * len(outputs)
        return total / n_examples

    def fair_choice(self, recipe: Recipe, defaults: Mapping[str, str]) -> FairChoice:
        """Return a choice by the recipe's monitor, or else the objective's, with no candidates."""
        monitor = recipe.monitor or defaults[self.targets.windows.objective]
        return FairChoice(monitor, by_item=self.targets.holds_out_items, loss=self.loss_of)

    def solve(self, recipe: Recipe, choice: FairChoice) -> float:
        """Solve the head in closed form, and return the penalty that validation chose."""
        assert isinstance(self.module, Adapted)

        def validate() -> Predictions:
            return self.evaluate("val", "In the validation")[0]

        return solve_head(self.module, self.feed.read, self.targets, recipe, validate, choice)


def fit_network(
    setup: ModelSetup,
    targets: Targets,
    seed: int,
    on_epoch: OnEpoch,
    *,
    fast: bool = True,
    snapshots: Path | None = None,
    headline: str | None = None,
) -> Fit:
    """Train from fresh weights or the last snapshot, and predict with the best epoch's."""
    training = _trained(setup, targets, seed, on_epoch, fast, snapshots, headline)
    with training as (network, validated):
        start = time.perf_counter()
        test = network.evaluate("test", "In the test")[0]
    validated = replace(validated, seconds=validated.seconds + time.perf_counter() - start)
    network.module.zero_grad()
    return Fit(**vars(validated), test=test, model=network.module.cpu())


def validate_network(
    setup: ModelSetup,
    targets: Targets,
    seed: int,
    on_epoch: OnEpoch,
    *,
    fast: bool = True,
    headline: str | None = None,
) -> Validated:
    """Train as :func:`fit_network` does, and predict the validation part alone."""
    with _trained(setup, targets, seed, on_epoch, fast, None, headline) as (_, validated):
        return validated


@contextmanager
def _trained(
    setup: ModelSetup,
    targets: Targets,
    seed: int,
    on_epoch: OnEpoch,
    fast: bool,
    snapshots: Path | None,
    headline: str | None,
) -> Iterator[tuple[_Network, Validated]]:
    device, windows, recipe = current_device(), targets.windows, setup.recipe or Recipe()
    with seeded(seed, device):
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats()
        layout, is_solved = Layout.of(windows), setup.is_closed_form
        built = frozen_network(setup, layout, seed) if is_solved else build_network(setup, layout)
        check_first_weights(built.module)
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
        training, choice = None, None
        if is_solved:
            choice = network.fair_choice(recipe, PENALTY_MONITORS)
            usage[PENALTY] = network.solve(recipe, choice)
        elif setup.recipe:
            training = _TrainingLoop(network, setup, recipe, snapshots, start)
            usage["best_epoch"] = training.run(on_epoch)
            choice = training.progress.choice
        else:
            _show_one_batch(network, recipe)
        val = network.evaluate("val", "In the validation")[0]
        if device.type == "cuda":
            usage["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated() / 2**20
        validated = Validated(
            val=val,
            fair=choice.finish(val, headline) if choice else val,
            seconds=training.seconds if training else time.perf_counter() - start,
            device=str(device),
            precision=training.precision if training else None,
            resumed_at=training.resumed_at if training else None,
            usage=usage,
            about=built.about,
        )
        yield network, validated


def _show_one_batch(network: _Network, recipe: Recipe) -> None:
    """A step at learning rate 0 changes nothing but the running statistics of batch norm."""
    network.module.train()
    with torch.no_grad():
        network.outputs(next(epochs(network.targets.windows, recipe))[: recipe.batch_size])


class _TrainingLoop:
    def __init__(
        self,
        network: _Network,
        setup: ModelSetup,
        recipe: Recipe,
        snapshots: Path | None,
        start: float,
    ) -> None:
        module, windows, device = network.module, network.targets.windows, network.device
        self.network, self.name, self.recipe, self.start = network, setup.name, recipe, start
        choice = network.fair_choice(recipe, DEFAULT_MONITORS)
        self.monitor = choice.metric
        batch = windows.split.train[: recipe.batch_size]
        self.precision = choose_precision(
            recipe.precision, module, lambda: network.outputs(batch), device
        )
        self.snapshots = snapshots and Snapshots(
            snapshots, conditions(setup, module, device, self.precision)
        )
        self.resumed_at: int | None = None
        optimizer = make_optimizer(module, recipe)
        n_batches = math.ceil(epoch_size(windows, recipe) / recipe.batch_size)
        # A user's network may itself change parameters that have no gradient.
        named = module.named_parameters(remove_duplicate=False) if setup.adaptation else ()
        frozen = {name for name, weights in named if not weights.requires_grad}
        schedule = _one_cycle(optimizer, recipe, n_batches)
        self.progress = TrainingState(module, optimizer, schedule, device, frozen, choice)

    @property
    def seconds(self) -> float:
        """The time so far, with that of the epochs which earlier processes trained."""
        return time.perf_counter() - self.start - (self.snapshots.seconds if self.snapshots else 0)

    def run(self, on_epoch: OnEpoch) -> int:
        """Leave the best epoch's weights in the module, and return that epoch, counted from 0."""
        progress, recipe, monitor = self.progress, self.recipe, self.monitor
        self._resume()
        curve = progress.curve
        orders = islice(epochs(self.network.targets.windows, recipe), len(curve), None)
        with progress_bar(f"Training {self.name}", recipe.max_epochs) as advance:
            for epoch in range(recipe.max_epochs):
                if epoch - progress.best_epoch > recipe.patience and epoch >= len(curve):
                    break
                if epoch == len(curve):
                    self._add_epoch(next(orders))
                loss, scores = curve[epoch]
                try:
                    on_epoch(epoch, loss, dict(scores))
                except StopTraining:
                    break
                advance(f"val/{monitor} {scores[monitor]:.3f}")
        if math.isnan(curve[progress.best_epoch][1][monitor]):
            warn(
                f"The monitor {monitor} is not defined on the validation part, so the loss chose "
                f"the epoch of {self.name}. Enlarge that part, or set another 'monitor' under "
                "'training'."
            )
        progress.use_best()
        return progress.best_epoch

    def _resume(self) -> None:
        state = self.snapshots.read() if self.snapshots else None
        if not (self.snapshots and state):
            return
        if not self.progress.fits(state):
            self.snapshots.refuse("is of a network with other layers")
            return
        self.progress.restore(state)
        self.start -= state["seconds"]
        self.resumed_at = len(self.progress.curve)
        say(f"Resuming {self.name} after {counted(self.resumed_at, 'finished epoch')}.")

    def _add_epoch(self, order: Indices) -> None:
        progress, monitor, epoch = self.progress, self.monitor, len(self.progress.curve)
        progress.begin_epoch()
        loss = self._steps(order, epoch)
        val, val_loss = self.network.evaluate("val", f"In the validation of epoch {epoch}")
        computed = val.scores(full_retrieval=monitor.startswith(FULL), also=[monitor])
        scores = main_scores({monitor: math.nan} | computed | {"loss": val_loss}, [monitor, "loss"])
        progress.curve.append((loss, {str(name): float(v) for name, v in scores.items()}))
        progress.choice.add(val)
        best = progress.curve[progress.best_epoch][1]
        if not epoch or _merit(scores, monitor) > _merit(best, monitor):
            progress.keep_as_best()
        if self.snapshots:
            self.snapshots.save(lambda: progress.state() | {"seconds": self.seconds})

    def _steps(self, order: Indices, epoch: int) -> float:
        network, module, optimizer = self.network, self.network.module, self.progress.optimizer
        module.train()
        watch = DivergenceWatch(module, network.targets, epoch, self.precision)
        total = torch.zeros((), device=network.device)
        for number, planned in enumerate(network.batches(order)):
            if len(planned) == 1 < len(order):
                batch, outputs = network.last_step(order, self.precision)
            else:
                batch, outputs = planned, network.outputs(planned, self.precision)
            loss = network.loss(outputs, batch)
            optimizer.zero_grad()
            loss.backward()
            norm = nn.utils.clip_grad_norm_(module.parameters(), self.recipe.clip_norm)
            optimizer.step()
            self.progress.schedule.step()
            total += loss.detach() * len(planned)
            watch.add(number, batch, outputs, loss, norm)
        watch.look()
        return total.item() / len(order)


def make_optimizer(module: nn.Module, recipe: Recipe) -> torch.optim.AdamW:
    """Return AdamW, in one kernel where there are enough real weights for that to gain."""
    trained = [weights for weights in module.parameters() if weights.requires_grad]
    n_on_cpu = sum(w.numel() for w in trained if w.is_cpu)
    gains = n_on_cpu > _FUSED_FROM or any(w.is_cuda for w in trained)
    fused = gains and all(w.is_floating_point() for w in module.parameters())
    return torch.optim.AdamW(
        module.parameters(), recipe.lr, weight_decay=recipe.weight_decay, fused=fused or None
    )


def _merit(scores: dict[str, float], monitor: str) -> tuple[bool, float]:
    """Epochs whose monitor is not defined rank below the others, and among themselves by loss."""
    if math.isnan(scores[monitor]):
        return False, -scores["loss"]
    return True, scores[monitor] if higher_is_better(monitor) else -scores[monitor]


def _one_cycle(
    optimizer: torch.optim.Optimizer, recipe: Recipe, n_batches: int
) -> torch.optim.lr_scheduler.OneCycleLR:
    n_steps = recipe.max_epochs * n_batches
    # PyTorch divides by zero when the warm-up is exactly one step.
    warmup = recipe.warmup * (1 - 1e-9) if recipe.warmup * n_steps == 1 else recipe.warmup
    return torch.optim.lr_scheduler.OneCycleLR(optimizer, recipe.lr, n_steps, pct_start=warmup)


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
