"""What fitting any kind of model takes, a layout and targets, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortally.base.errors import InputError, TrainingError
from cortally.catalog import ModelSetup, Problem, Recipe
from cortally.catalog.labels import ONE_CLASS, Objective
from cortally.metrics import Predictions
from cortally.metrics.arrays import Rows, room_for
from cortally.metrics.registry import definitions
from cortally.metrics.regression import moments
from cortally.metrics.selection import validation_folds
from cortally.mlproject.data.windows import Windows

Indices = NDArray[np.intp]
"""The numbers of some windows."""
OnEpoch = Callable[[int, float, dict[str, float]], None]
"""Receives an epoch's number, its training loss and its validation scores."""


class DivergenceError(TrainingError):
    """Training met NaN or an infinity, and would meet it again."""


class StopTraining(Exception):
    """Raised by an ``OnEpoch``, it ends the training as a lack of patience would."""


@dataclass(frozen=True, kw_only=True)
class Validated:
    """The predictions of the validation part, what the fit cost, and facts about its network.

    The validation windows are predicted by a model that was not fitted on them. ``fair`` predicts
    them without the advantage of having chosen the epoch, and is None if they are too few for that.
    ``seconds`` is the time of fitting and predicting, without that of importing libraries or
    saving snapshots. ``precision`` is that of a network's training steps, and ``resumed_at`` counts
    the epochs that an earlier process trained.
    """

    val: Predictions
    fair: Predictions | None
    seconds: float
    device: str = "cpu"
    precision: str | None = None
    resumed_at: int | None = None
    usage: dict[str, float] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Fit(Validated):
    """A fit that was also tested, with the module or estimator that predicted the test part.

    ``caveat`` is a sentence that every report of its score should carry.
    """

    test: Predictions
    model: Any
    caveat: str | None = None


NOT_FINITE = (
    "The model gave NaN or an infinity. Keep the scaler and clamp of 'preprocessing' on, and "
    "check its 'arguments'."
)


@dataclass(frozen=True)
class Targets:
    """The windows' targets, z-scored with the training part's ``mean`` and ``sd`` if asked.

    Retrieval is scored among the z-scored vectors, and regression in the targets' own unit.
    """

    windows: Windows
    mean: np.ndarray | None = None
    sd: np.ndarray | None = None

    @classmethod
    def of(cls, windows: Windows) -> "Targets":
        """Take the statistics, if any are needed. An SD of 0 counts as 1."""
        if not windows.standardize:
            return cls(windows)
        train, vectors = windows.targets[windows.split.train], windows.vectors
        mean, sd = moments(Rows(train) if vectors is None else Rows(vectors, train))
        return cls(windows, mean, np.where(sd > 0, sd, 1))

    @property
    def are_classes(self) -> bool:
        """Whether each window has exactly one class."""
        return self.windows.objective in ONE_CLASS

    @property
    def holds_out_items(self) -> bool:
        """Whether validation differs from training in its stimuli, and not in its people."""
        windows, split = self.windows, self.windows.split
        if windows.vectors is None:
            return False
        return bool(np.isin(windows.subjects[split.val], windows.subjects[split.train]).all())

    @property
    def has_validation_folds(self) -> bool:
        """Whether the validation part is large enough for its folds to choose for each other."""
        val = self.windows.split.val
        blank = (np.zeros((1, self.windows.n_outputs)) for _ in val)
        return bool(validation_folds(self.predictions(val, blank), by_item=self.holds_out_items))

    def wanted(self, indices: Indices) -> np.ndarray:
        """Return what a model is to give for some windows."""
        return self._scaled(self.windows.wanted(indices))

    def predictions(
        self,
        indices: Indices,
        outputs: Iterable[np.ndarray],
        batch_size: int = Recipe().batch_size,
    ) -> Predictions:
        """Gather a model's scores or numbers, which come batch by batch."""
        windows = self.windows
        y_true, vectors = windows.targets[indices], windows.vectors
        if vectors is not None:
            stimuli, y_true = np.unique(y_true, return_inverse=True)
            vectors = vectors[stimuli]
            if windows.objective == "retrieval":
                vectors = self._scaled(vectors).astype(np.float32, copy=False)
        dtype = np.float64 if vectors is None else np.float32
        y_score, filled = room_for((len(indices), windows.n_outputs), dtype), 0
        for batch in outputs:
            if batch.shape[1:] != y_score.shape[1:] or filled + len(batch) > len(y_score):
                raise self.wrong_shape(batch.shape)
            if not np.isfinite(batch).all():
                raise TrainingError(NOT_FINITE)
            unscale = windows.objective == "regression" and self.mean is not None
            y_score[filled : filled + len(batch)] = (
                batch * self.sd + self.mean if unscale else batch
            )
            filled += len(batch)
        if filled < len(y_score):
            raise self.wrong_shape((filled, windows.n_outputs))
        return Predictions(
            y_true=y_true,
            y_score=y_score,
            example=indices,
            subject=windows.subjects[indices],
            recording=windows.recordings[indices],
            classes=np.array(windows.classes, dtype=str),
            objective=windows.objective,
            vectors=vectors,
            item=None if windows.items is None else windows.items[indices],
            positive=windows.positive,
            batch_size=batch_size,
        )

    def as_learnt(self, y_score: np.ndarray) -> np.ndarray:
        """Return predictions on the scale of :meth:`wanted`."""
        return self._scaled(y_score) if self.windows.objective == "regression" else y_score

    def wrong_shape(self, shape: tuple[int, ...]) -> TrainingError:
        """Return the error for a model whose output has this shape."""
        hint = " If these are tokens, give it a model file with 'kind: encoder'."
        return TrainingError(
            f"The model must give a row of {self.windows.n_outputs} for each window, and gave "
            f"shape {shape}. Size its last layer by 'n_outputs'.{hint if len(shape) > 2 else ''}"
        )

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return values if self.mean is None else (values - self.mean) / self.sd


@dataclass(frozen=True)
class Layout:
    """The shape and meaning of inputs and outputs. It holds no sample and no target.

    ``positions`` has a row of head coordinates, in metres, for each channel; NaN if unknown.
    ``old_names`` are those of T3 to T6 that the files call so.
    """

    channels: tuple[str, ...]
    positions: np.ndarray
    n_times: int
    sfreq: float
    n_outputs: int
    objective: Objective
    old_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, windows: Windows) -> "Layout":
        """Describe these windows."""
        _, n_chans, n_times = windows.samples.shape
        known = windows.positions
        positions = np.full((n_chans, 3), np.nan) if known is None else known
        return cls(
            windows.channels,
            positions,
            n_times,
            windows.sfreq,
            windows.n_outputs,
            windows.objective,
            windows.old_names,
        )


def with_plugin_metrics(problem: Problem, setup: ModelSetup) -> ModelSetup:
    """Record in a setup the definition of each plugin's metric that may rank or steer its fits."""
    names = [problem.task.metric]
    if setup.recipe:
        names.append(setup.recipe.monitor or "loss")
        for layer in (setup.spec, problem.task.models.get(setup.spec.name)):
            if layer and layer.search and "monitor" in layer.search.training:
                choices = layer.search.training["monitor"].landmarks
                names += [Recipe(monitor=choice).monitor or "loss" for choice in choices]
    return replace(setup, plugin_metrics=definitions(names))


def check_plugin_metrics(setup: ModelSetup) -> None:
    """Refuse to fit where a plugin is absent or has another version than at planning."""
    installed = definitions(setup.plugin_metrics)
    for name, planned in setup.plugin_metrics.items():
        if installed.get(name) != planned:
            raise InputError(
                f"The metric {name!r} on this machine is not the one that the run was planned "
                "with. Install the same version of its plugin on every machine, and start again."
            )
