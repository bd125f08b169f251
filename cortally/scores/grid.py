"""A score table as arrays of models by datasets by seeds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import listing, unknown
from cortally.metrics import MetricInfo, metric_info
from cortally.scores.repeats import usable
from cortally.scores.scales import attainable_scores, score_ranges
from cortally.scores.table import REPEAT_COLUMNS, base_name, numbers, rows_named
from cortally.tracking.schema import FLOOR_MODELS

MAX_VALUES = 20_000_000
DIGITS = 12


@dataclass(frozen=True)
class Dataset:
    """A column of the grid. ``label`` is its name, after its task's where two tasks share it.

    ``info`` is the metric's known range, in the unit of the scores, which may be percent. Without
    one, ``likely`` is the range that the scores suggest. ``ceiling`` is the best score that the
    data allow, and NaN if its ceiling is unusable.
    """

    label: str
    task: str
    metric: str
    higher_is_better: bool
    info: MetricInfo | None
    ceiling: float | None = None
    likely: MetricInfo | None = None
    stated: MetricInfo | None = None

    @property
    def natural(self) -> MetricInfo | None:
        """The metric's range as its runs have ``stated`` it, or else as its name tells."""
        return self.stated or metric_info(self.metric)

    @property
    def limits(self) -> MetricInfo | None:
        """The range that the default scale takes the scores to have."""
        return self.info or self.likely


@dataclass(frozen=True)
class Grid:
    """Raw scores, with models and datasets in name order.

    Attributes
    ----------
    runs : array of shape (n_models, n_datasets, n_seeds)
        Each cell's scores in seed order, then NaN. Folds, recordings and subjects are already
        averaged, and a seed that lacks one has no score.
    floored : array of shape (n_models, n_datasets)
        The empty cells that count as the floor: normalised score 0, and the last rank.
    non_references : frozenset of str
        The models, such as checkpoints, that move no other's rank or scale.
    """

    models: tuple[str, ...]
    datasets: tuple[Dataset, ...]
    runs: np.ndarray
    floored: np.ndarray
    non_references: frozenset[str] = frozenset()

    @cached_property
    def cells(self) -> np.ndarray:
        """The mean over seeds, of shape (n_models, n_datasets); NaN where there is none.

        It keeps 12 digits of the cell's largest score, so that equal means are equal floats in
        any unit.
        """
        largest = np.nan_to_num(np.abs(self.runs)).max(axis=-1, initial=0)
        exponent = np.ceil(np.log10(np.where(largest > 0, largest, 1))).clip(-280, 280)
        scale = 10.0 ** np.abs(DIGITS - exponent)
        means = mean_of_present(self.runs)
        small = exponent <= DIGITS
        return np.where(small, np.round(means * scale) / scale, np.round(means / scale) * scale)

    @property
    def labels(self) -> list[str]:
        """The datasets' labels."""
        return [dataset.label for dataset in self.datasets]

    @property
    def is_reference(self) -> np.ndarray:
        """For each model, whether others are ranked against it. Guests alone all are."""
        listed = np.array([model not in self.non_references for model in self.models])
        return listed if listed.any() else ~listed

    @property
    def references(self) -> list[str]:
        """The models that others are ranked against."""
        return [
            model
            for model, is_reference in zip(self.models, self.is_reference, strict=True)
            if is_reference
        ]

    @property
    def scale_models(self) -> list[str]:
        """The models that a scale's best and worst are taken from. Floors alone span none."""
        are_floors = all(base_name(model) in FLOOR_MODELS for model in self.references)
        return list(self.models) if are_floors else self.references

    @property
    def has_non_references(self) -> bool:
        """Whether some model is ranked against references without being one."""
        return not self.is_reference.all()

    @property
    def has_few_references(self) -> bool:
        """Whether some are ranked against only floors and one model, so that ranks say little."""
        learners = [model for model in self.references if base_name(model) not in FLOOR_MODELS]
        return self.has_non_references and len(learners) < 2

    @property
    def signs(self) -> np.ndarray:
        """For each dataset, 1 if higher is better and -1 otherwise."""
        return np.array([1.0 if dataset.higher_is_better else -1.0 for dataset in self.datasets])

    def places(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the cell of each row, which must have a ``model`` and a ``label`` of the grid."""
        models, labels = pd.Index(self.models), pd.Index(self.labels)
        return models.get_indexer(rows["model"]), labels.get_indexer(rows["label"])

    def select(
        self, models: Iterable[str] | None = None, datasets: Iterable[str] | None = None
    ) -> "Grid":
        """Return the grid of some models and datasets."""
        rows = positions("model", models, list(self.models))
        columns = positions("dataset", datasets, self.labels)
        return replace(
            self,
            models=tuple(self.models[i] for i in rows),
            datasets=tuple(self.datasets[j] for j in columns),
            runs=self.runs[np.ix_(rows, columns)],
            floored=self.floored[np.ix_(rows, columns)],
        )


def mean_of_present(values: np.ndarray) -> np.ndarray:
    """Average the last axis over what is not NaN; NaN if nothing is."""
    counts = np.count_nonzero(~np.isnan(values), axis=-1)
    return np.nansum(values, axis=-1) / np.where(counts, counts, np.nan)


def sample_sd(values: np.ndarray) -> np.ndarray:
    """Return the sample SD of the last axis over what is not NaN; NaN for fewer than two."""
    counts = np.count_nonzero(~np.isnan(values), axis=-1)
    squares = np.nansum((values - mean_of_present(values)[..., None]) ** 2, axis=-1)
    return np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))


def cell_spreads(grid: Grid, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's sample SD, and the number of scores behind it; NaN where unknown.

    The spread is over seeds, except that a cell of one row may state its own.
    """
    sd = sample_sd(grid.runs)
    n = np.count_nonzero(~np.isnan(grid.runs), axis=-1).astype(float)
    alone = rows[~rows.duplicated(["model", "label"], keep=False)]
    at = grid.places(alone)
    sd[at], n[at] = numbers(alone, "sd"), numbers(alone, "n")
    return sd, np.where(n > 1, n, np.nan)


def positions(what: str, names: Iterable[str] | None, known: list[str]) -> list[int]:
    """Return where ``names`` stand in ``known``, ascending; all positions for None."""
    index = {name: i for i, name in enumerate(known)}
    wanted = known if names is None else list(names)
    strange = [name for name in wanted if name not in index]
    if strange:
        raise InputError(unknown(what, str(strange[0]), known))
    if not wanted:
        raise InputError(f"No {what} is left. Keep at least one of: {listing(known)}.")
    return sorted({index[name] for name in wanted})


def mean_scores(rows: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Average the scores of each group, with the same weight for each of its subjects."""
    if "subject" in rows and "subject" not in keys:
        rows = rows.groupby([*keys, "subject"], dropna=False)["score"].mean().reset_index()
    return rows.groupby(keys, dropna=False)["score"].mean()


def dataset_labels(table: pd.DataFrame) -> pd.Series:
    """Return the label of each row's dataset."""
    pairs = set(zip(table["dataset"].to_numpy(), table["task"].to_numpy(), strict=True))
    if len(pairs) == len({dataset for dataset, _ in pairs}):
        return table["dataset"]
    shared = table.groupby("dataset")["task"].transform("nunique") > 1
    labels = table["dataset"].where(~shared, table["task"] + "/" + table["dataset"])
    clash = table.groupby(labels)["task"].transform("nunique") > 1
    return labels.where(~clash, table["dataset"] + " (" + table["task"] + ")")


def make_grid(table: pd.DataFrame, directions: Mapping[str, str]) -> Grid:
    """Arrange a tidy table. ``directions`` maps a dataset or a metric to ``min`` or ``max``."""
    table = table.assign(label=dataset_labels(table))
    check_repeats(table)
    datasets = _datasets(table, directions)
    models = tuple(sorted(table["model"].unique()))
    finite = table[usable(table)]
    seeds = mean_scores(finite, ["model", "label", "seed"]).reset_index()
    depth = seeds.groupby(["model", "label"]).cumcount().to_numpy()
    shape = (len(models), len(datasets), depth.max(initial=0) + 1)
    if np.prod(shape, dtype=float) > MAX_VALUES:
        raise InputError(
            f"{shape[0]:,} models by {shape[1]:,} datasets by {shape[2]:,} seeds is over the "
            f"limit of {MAX_VALUES:,} scores. Check the columns, or analyse a part."
        )
    runs = np.full(shape, np.nan)
    rows = pd.Index(models).get_indexer(seeds["model"])
    columns = pd.Index([dataset.label for dataset in datasets]).get_indexer(seeds["label"])
    runs[rows, columns, depth] = seeds["score"]
    return Grid(models, datasets, runs, np.zeros(shape[:2], bool))


def check_repeats(table: pd.DataFrame) -> None:
    """Refuse duplicates, and two metrics on one dataset. The rows must have their ``label``."""
    mixed = table[table.groupby("label")["metric"].transform("nunique") > 1]
    if len(mixed):
        label = mixed["label"].min()
        firsts = mixed[mixed["label"] == label].drop_duplicates("metric")
        raise InputError(
            f"The dataset {label!r} has scores in several metrics: {listing(firsts['metric'])} "
            f"({rows_named(firsts)}). Keep one; for runs, choose it with `metric`."
        )
    keys = ["model", "label", *(name for name in REPEAT_COLUMNS if name in table)]
    repeated = table.duplicated(keys, keep=False)
    if repeated.any():
        _, rows = next(iter(table[repeated].groupby(keys, dropna=False)))
        first = rows.iloc[0]
        remedy = (
            ". If they are seeds, name the seed column; otherwise keep one."
            if pd.isna(first["seed"])
            else f" with seed {first['seed']}. Keep one."
        )
        raise InputError(
            f"Duplicate scores in {rows_named(rows)}: {first['model']!r} on {first['label']!r}"
            + remedy
        )


def _datasets(table: pd.DataFrame, directions: Mapping[str, str]) -> tuple[Dataset, ...]:
    firsts = table.drop_duplicates("label").sort_values("label")
    ranges, ceilings = score_ranges(table, directions), attainable_scores(table)
    return tuple(
        Dataset(
            row.label,
            row.task,
            row.metric,
            ranges[row.label].higher_is_better,
            ranges[row.label].known,
            ceilings.get(row.label),
            ranges[row.label].likely,
            ranges[row.label].stated,
        )
        for row in firsts.itertuples()
    )
