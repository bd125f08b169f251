"""A recipe's loss, its weights against imbalance, and the windows that each epoch draws.

Weights and draws depend on the training part alone.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cortally.catalog import Recipe
from cortally.catalog.labels import ONE_CLASS, Objective
from cortally.metrics.regression import target_bins
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import has_float64
from cortally.mlproject.models.fit import Indices

# The protocol's seeds drive initialisation and dropout only.
_ORDER_SEED = 33


def class_weights(targets: np.ndarray, n_classes: int) -> NDArray[np.float64]:
    """Return ``n / (K n_k)`` over the K classes present, and 1 for an absent class."""
    counts = np.bincount(targets, minlength=n_classes)
    return np.where(counts, len(targets) / (np.count_nonzero(counts) * np.maximum(counts, 1)), 1)


def positive_weights(targets: np.ndarray) -> NDArray[np.float64]:
    """Return each label's negatives over its positives, or 1 if it has no positive."""
    positives = np.count_nonzero(targets, axis=0)
    return np.where(positives, (len(targets) - positives) / np.maximum(positives, 1), 1)


def sampler_weights(windows: Windows, recipe: Recipe) -> NDArray[np.float64]:
    """Return how often each training window is drawn, on average, in an epoch of them all."""
    targets = windows.targets[windows.split.train]
    if not recipe.sampler:
        return np.ones(len(targets))
    strata = target_bins(targets) if recipe.sampler == "bin_balanced" else targets
    return class_weights(strata, 0)[strata]


def epoch_size(windows: Windows, recipe: Recipe) -> int:
    """Return how many windows an epoch draws: as many as train has, or its hours allow."""
    n_windows = len(windows.split.train)
    if recipe.max_hours_per_epoch is None:
        return n_windows
    allowed = recipe.max_hours_per_epoch * 3600 * windows.sfreq / windows.samples.shape[2]
    return int(min(n_windows, max(2, allowed + 1e-6)))


def epochs(windows: Windows, recipe: Recipe) -> Iterator[Indices]:
    """Yield each epoch's windows in order: shuffled, or drawn with replacement by a sampler."""
    rng, train = np.random.default_rng(_ORDER_SEED), windows.split.train
    size, chances = epoch_size(windows, recipe), None
    if recipe.sampler:
        weights = sampler_weights(windows, recipe)
        chances = weights / weights.sum()
    while True:
        yield (
            rng.permutation(train)[:size] if chances is None else rng.choice(train, size, p=chances)
        )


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
        diagonal = torch.arange(len(outputs), device=outputs.device)
        return nn.functional.cross_entropy(outputs @ directions.T, diagonal)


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
        values = positive_weights(train) if multilabel else class_weights(train, windows.n_outputs)
        weights = torch.from_numpy(values).float()
    if multilabel:
        return nn.BCEWithLogitsLoss(pos_weight=weights)
    return nn.CrossEntropyLoss(weights, label_smoothing=recipe.label_smoothing)
