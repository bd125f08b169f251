"""Finds what is wrong with a network: where NaN came from, and faults that training runs past."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import current_device
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.fit import DivergenceError, Indices, Layout, Targets
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.models.repeatability import (
    N_TRIED,
    UNSTEADY,
    depends_on_batch,
    is_random,
    spread_out,
)

# Looking at a GPU's numbers makes the host wait for it.
_STEPS_BETWEEN_LOOKS = 16
_REMEDIES = {
    "the input": "Find the faulty samples with 'cortally check', and keep the scaler and clamp of "
    "'preprocessing' on.",
    "the targets": "Correct the labels, or 'standardize' very large ones.",
    "the outputs": "Lower 'lr' under 'training', and keep the scaler and clamp of 'preprocessing' "
    "on. In your own network, look for a division, root or logarithm that a flat channel breaks.",
    "the features": "Keep the scaler and clamp of 'preprocessing' on. In your own encoder, look "
    "for a division, root or logarithm that a flat channel breaks.",
    "the loss": "Lower 'lr' or 'loss_scale' under 'training', and 'standardize' large targets.",
    "the gradients": "Lower 'lr' or 'loss_scale' under 'training'. In your own network, look for "
    "a root, norm or logarithm of 0.",
    "the weights": "Lower 'lr' and 'weight_decay' under 'training'.",
}


class _WatchedStep(NamedTuple):
    number: int
    batch: Indices
    outputs: Tensor
    loss: Tensor
    gradients: Tensor
    weights: Tensor


@dataclass
class DivergenceWatch:
    """Keeps a few numbers of each step of an epoch on the device, and looks now and then."""

    module: nn.Module
    targets: Targets
    epoch: int
    precision: str
    _steps: list[_WatchedStep] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._trained = [p for p in self.module.parameters() if p.requires_grad]

    def add(self, number: int, batch: Indices, outputs: Tensor, loss: Tensor, norm: Tensor) -> None:
        """Note a step that has just been taken. ``norm`` is that of its gradients."""
        weights = nn.utils.get_total_norm(self._trained, 1)
        self._steps.append(
            _WatchedStep(number, batch, outputs.detach(), loss.detach(), norm, weights)
        )
        if len(self._steps) == _STEPS_BETWEEN_LOOKS:
            self.look()

    def look(self) -> None:
        """Raise for the first of the noted steps that went wrong."""
        steps, self._steps = self._steps, []
        numbers = [n for step in steps for n in (step.loss, step.gradients, step.weights)]
        if not steps or torch.stack(numbers).isfinite().all():
            return
        for step in steps:
            check_finite(
                self.targets,
                step.batch,
                f"In epoch {self.epoch}, batch {step.number} (both counted from 0)",
                self.precision,
                outputs=step.outputs,
                loss=step.loss,
                gradients=step.gradients,
                weights=step.weights,
            )


def check_finite(
    targets: Targets, batch: Indices, where: str, precision: str, **computed: Tensor
) -> None:
    """If anything ``computed`` from a batch is not finite, blame the data or the first such."""
    faulty = [f"the {name}" for name, values in computed.items() if not values.isfinite().all()]
    if not faulty:
        return
    data = {"the input": targets.windows.take(batch)}
    if "loss" in computed:
        with np.errstate(over="ignore"):
            data["the targets"] = targets.wanted(batch).astype(np.float32)
    for name, values in data.items():
        fine = np.isfinite(values).reshape(len(batch), -1).all(axis=1)
        if not fine.all():
            window = batch[fine.argmin()]
            origin = f"window {window}, of the recording {targets.windows.recordings[window]}"
            raise DivergenceError(
                f"{where}, {name} held NaN or infinite values: {origin}. {_REMEDIES[name]}"
            )
    mixed = " Or set 'precision' to float32." if precision == "bfloat16" else ""
    raise DivergenceError(
        f"{where}, {faulty[0]} first became NaN or infinite. {_REMEDIES[faulty[0]]}{mixed}"
    )


def check_first_weights(module: nn.Module) -> None:
    """Refuse a network that is faulty before its first step."""
    for name, weights in module.named_parameters():
        # A frozen parameter may be a mask of infinities. A sum is far quicker than ``isnan``.
        total = weights.detach().sum()
        if total.isnan() or (weights.requires_grad and total.isinf()):
            raise DivergenceError(
                f"Before training, the weights {name} were NaN or infinite. Use another "
                "checkpoint, or correct how the network initialises them."
            )


@torch.no_grad()
def network_faults(setup: ModelSetup, windows: Windows, trained: nn.Module) -> Iterator[str]:
    """Yield what is wrong with a module that seed 33 has trained on these windows."""
    device = current_device()
    samples = windows.take(spread_out(windows.split.train, N_TRIED))

    def outputs(module: nn.Module, batch: np.ndarray) -> np.ndarray:
        return module.to(device).eval()(torch.tensor(batch, device=device)).float().cpu().numpy()

    yield from _loose_layers(trained)
    with seeded(33, device):
        again = build_network(setup, Layout.of(windows)).module
        predict = partial(outputs, trained)
        if is_random(predict, samples[:2], n_repeats=20) or depends_on_batch(predict, samples):
            yield UNSTEADY
            return
        answers = predict(samples)
        sums_to_one = answers.min() >= 0 and np.abs(answers.sum(axis=1) - 1).max() < 1e-4
        if len(windows.classes) > 1 and sums_to_one and np.ptp(answers, axis=0).any():
            yield "It gives probabilities, and the loss takes logits. Remove its last softmax."
        again.load_state_dict(trained.state_dict())
        if np.abs(outputs(again, samples) - answers).max() > 1e-3 * np.abs(answers).max():
            yield (
                "Its state_dict does not restore it, so the best epoch would be lost. Keep what it "
                "learns in parameters or buffers."
            )


def _loose_layers(trained: nn.Module) -> Iterator[str]:
    """Layers that get gradients are meant to learn. Frozen ones may be hidden on purpose."""
    known = set(trained.parameters())
    for module in trained.modules():
        for name, value in vars(module).items():
            items = value.values() if isinstance(value, dict) else value
            if isinstance(value, dict | list | tuple) and any(
                weights.grad is not None and weights not in known
                for item in items
                if isinstance(item, nn.Module)
                for weights in item.parameters()
            ):
                yield (
                    f"The layers in {name!r} are never trained, since they lie in a plain "
                    f"{type(value).__name__}. Use nn.ModuleList or nn.ModuleDict."
                )
