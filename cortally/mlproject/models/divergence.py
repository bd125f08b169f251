"""Notices NaN and infinities in training, and finds where the first came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cortally.mlproject.models.fit import DivergenceError
from cortally.mlproject.models.targets import Targets

# Looking at a GPU's numbers makes the host wait for it.
_STEPS_BETWEEN_LOOKS = 16
_REMEDIES = {
    "the input": "Find the faulty samples with 'cortally check', and keep the scaler and clamp of "
    "'preprocessing' on.",
    "the targets": "Correct the labels, or 'standardize' very large ones.",
    "the outputs": "Lower 'lr' under 'training', and keep the scaler and clamp of 'preprocessing' "
    "on. In your own network, look for a division, root or logarithm that a flat channel breaks.",
    "the loss": "Lower 'lr' or 'loss_scale' under 'training', and 'standardize' large targets.",
    "the gradients": "Lower 'lr' or 'loss_scale' under 'training'. In your own network, look for "
    "a root, norm or logarithm of 0.",
    "the weights": "Lower 'lr' and 'weight_decay' under 'training'.",
}


class _Step(NamedTuple):
    number: int
    batch: NDArray[np.intp]
    outputs: Tensor
    loss: Tensor
    gradients: Tensor
    weights: Tensor


@dataclass
class Watch:
    """Keeps a few numbers of each step of an epoch on the device, and looks now and then."""

    module: nn.Module
    targets: Targets
    epoch: int
    precision: str
    _steps: list[_Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._trained = [p for p in self.module.parameters() if p.requires_grad]

    def add(
        self, number: int, batch: NDArray[np.intp], outputs: Tensor, loss: Tensor, norm: Tensor
    ) -> None:
        """Note a step that has just been taken. ``norm`` is that of its gradients."""
        weights = nn.utils.get_total_norm(self._trained, 1)
        self._steps.append(_Step(number, batch, outputs.detach(), loss.detach(), norm, weights))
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
    targets: Targets, batch: NDArray[np.intp], where: str, precision: str, **computed: Tensor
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
        if not (fine := np.isfinite(values).reshape(len(batch), -1).all(axis=1)).all():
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
