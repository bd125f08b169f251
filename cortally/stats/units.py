"""The units that each have one vote in an analysis: tasks, or datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import counted, unknown
from cortally.scores.grid import Dataset, mean_of_present

Unit = Literal["task", "dataset"]


@dataclass(frozen=True)
class Units:
    """Scores of shape (n_models, n_units, n_seeds), padded with NaN. Higher is better."""

    models: tuple[str, ...]
    names: tuple[str, ...]
    runs: np.ndarray
    unit: Unit

    @cached_property
    def cells(self) -> np.ndarray:
        """The means over seeds."""
        return mean_of_present(self.runs)

    @property
    def counts(self) -> dict[str, object]:
        """What a result rests on, for its settings."""
        return {"unit": self.unit, "n_units": len(self.names), "n_models": len(self.models)}

    def __str__(self) -> str:
        return counted(len(self.names), self.unit)


def group_datasets(
    datasets: Sequence[Dataset], unit: Unit | None
) -> tuple[Unit, dict[str, list[int]]]:
    """Return the unit, and the datasets of each one.

    By default a task with several datasets counts once; with a single task, its datasets count.
    """
    tasks: dict[str, list[int]] = {}
    for index, dataset in enumerate(datasets):
        tasks.setdefault(dataset.task, []).append(index)
    if unit is None:
        named = any(dataset.task != dataset.label for dataset in datasets)
        unit = "task" if named and len(tasks) > 1 else "dataset"
    if unit == "task":
        return unit, dict(sorted(tasks.items()))
    if unit == "dataset":
        return unit, {dataset.label: [index] for index, dataset in enumerate(datasets)}
    raise InputError(unknown("unit", str(unit), ["task", "dataset"]))


def group_means(values: np.ndarray, groups: dict[str, list[int]]) -> np.ndarray:
    """Average (n_models, n_datasets) values within each group, over those present."""
    return np.column_stack([mean_of_present(values[:, members]) for members in groups.values()])


def vote_weights(present: np.ndarray, groups: dict[str, list[int]]) -> np.ndarray:
    """Return each dataset's weight in a mean over units, for each row of ``present``."""
    weights = np.zeros(present.shape)
    for members in groups.values():
        counts = present[..., members]
        weights[..., members] = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return weights / weights.sum(axis=-1, keepdims=True)


def make_units(
    models: tuple[str, ...], datasets: Sequence[Dataset], runs: np.ndarray, unit: Unit | None
) -> Units:
    """Gather (n_models, n_datasets, n_seeds) scores into units.

    A task's i-th run is the mean of its datasets' i-th runs, in seed order. A dataset with
    fewer seeds stands in with its mean, so that the task's mean is that of its datasets' means.
    """
    unit, groups = group_datasets(datasets, unit)
    gathered = np.empty((len(models), len(groups), runs.shape[2]))
    for column, members in enumerate(groups.values()):
        scores = runs[:, members]
        filled = np.where(np.isnan(scores), mean_of_present(scores)[..., None], scores)
        means = mean_of_present(filled.swapaxes(1, 2))
        gathered[:, column] = np.where(np.isnan(scores).all(axis=1), np.nan, means)
    return Units(models, tuple(groups), gathered, unit)
