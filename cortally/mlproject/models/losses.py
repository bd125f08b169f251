"""Each objective's loss, and the step back from a network's predictions to its outputs."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from cortally.catalog import Recipe
from cortally.catalog.labels import ONE_CLASS, Objective
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import has_float64
from cortally.mlproject.models.balance import class_weights, positive_weights

Loss = Callable[[Tensor, Tensor], Tensor]


class ClipLoss(nn.Module):
    """Cross-entropy of telling each window's target from the others of its batch.

    Only the targets are normalised, and the temperature is 1.
    """

    def forward(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the mean over the batch."""
        # In float64, since the squares of very small numbers vanish in float32.
        exact = (targets if has_float64(targets.device) else targets.cpu()).double()
        directions = nn.functional.normalize(exact, eps=1e-300).to(outputs.dtype).to(outputs.device)
        own = torch.arange(len(outputs), device=outputs.device)
        return nn.functional.cross_entropy(outputs @ directions.T, own)


def make_loss(windows: Windows, recipe: Recipe, device: torch.device) -> Loss:
    """Return the objective's loss. Weights come from train, and a sampler replaces them."""
    criterion = _criterion(windows, recipe).to(device)
    if recipe.loss_scale == 1:
        return criterion
    return lambda outputs, targets: recipe.loss_scale * criterion(outputs, targets)


def as_outputs(scores: np.ndarray, objective: Objective) -> Tensor:
    """Return the outputs that gave these predictions, as far as a loss can tell."""
    values = torch.tensor(scores, dtype=torch.float64)
    if objective in ONE_CLASS:
        values = values.clamp(min=1e-300).log()
    return (values.logit(eps=1e-16) if objective == "multilabel" else values).float()


def _criterion(windows: Windows, recipe: Recipe) -> nn.Module:
    if windows.objective == "retrieval":
        return ClipLoss()
    if windows.objective == "regression":
        return nn.MSELoss()
    train = windows.targets[windows.split.train]
    multilabel, weights = windows.objective == "multilabel", None
    if recipe.class_weights and not recipe.sampler:
        found = positive_weights(train) if multilabel else class_weights(train, windows.n_outputs)
        weights = torch.from_numpy(found).float()
    if multilabel:
        return nn.BCEWithLogitsLoss(pos_weight=weights)
    return nn.CrossEntropyLoss(weights, label_smoothing=recipe.label_smoothing)
