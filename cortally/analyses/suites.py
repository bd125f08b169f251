"""NeuralBench's two suites: Full has every dataset, and Core one score for each task."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cortally.analyses.scores import Scores
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing
from cortally.plotting.style import Looks, model_looks
from cortally.scores.grid import Grid, cell_spreads, dataset_labels
from cortally.scores.table import base_name, flags, texts
from cortally.stats.common import best_first
from cortally.stats.ranks import dataset_ranks, mean_ranks
from cortally.stats.units import group_datasets
from cortally.tracking.schema import BASELINE_MODELS, FLOOR_MODELS

BASELINE = "baseline"
KINDS = {
    "foundation": "Foundation models",
    "task_specific": "Task-specific models",
    "other": "Other models",
    BASELINE: "Baselines",
}
MAX_DRAWN_MODELS = 50
_PERCENT = re.compile(
    r"((test|val|valid|eval|train)[_.])?(bal_acc|balanced_accuracy|top_?\d+_acc.*)"
)


@dataclass(frozen=True)
class Suite:
    """Models by datasets. In Core there is one dataset for each task.

    Attributes
    ----------
    sd, n, overlap : array of shape (n_models, n_datasets)
        The sample SD and the number of scores behind it, NaN where unknown, and whether the
        model saw the dataset in pretraining.
    about : DataFrame
        For each dataset its ``name``, ``category``, ``modality`` and ``floor`` score.
    kinds : dict
        Each model's key in ``KINDS``.
    note : str
        What every caption must say about the suite.
    """

    grid: Grid
    sd: np.ndarray
    n: np.ndarray
    overlap: np.ndarray
    about: pd.DataFrame
    kinds: dict[str, str]
    looks: Looks
    note: str = ""

    @cached_property
    def ranks(self) -> np.ndarray:
        """The rank of each cell; ties share the best one."""
        return dataset_ranks(self.grid, "min")

    @cached_property
    def mean_rank(self) -> pd.Series:
        """Each model's rank, averaged within tasks and then over them, best first."""
        return mean_ranks(self.grid, ties="min", unit="task").set_index("model")["mean_rank"]

    @cached_property
    def tasks(self) -> dict[str, list[int]]:
        """The columns of each task, with tasks in name order."""
        return group_datasets(self.grid.datasets, "task")[1]

    @cached_property
    def scales(self) -> np.ndarray:
        """For each dataset, 100 if NeuralBench shows it in percent and it is not yet, else 1."""
        names = (dataset.metric.rpartition("/")[2].casefold() for dataset in self.grid.datasets)
        named = np.array([bool(_PERCENT.fullmatch(name)) for name in names])
        return np.where(named & ~(self.grid.cells > 1 + 1e-6).any(axis=0), 100.0, 1.0)

    @property
    def gaps_note(self) -> str:
        """What the caption of a mean rank must say of references, and of gaps."""
        gaps = "Not every model has every score, so the means are over different sets of results."
        among = "Ranks are among the reference models: 0.5 is ahead of all."
        sentences = [gaps] if np.isnan(self.ranks).any() else []
        if self.grid.has_non_references:
            sentences.append(among)
        return " ".join(sentences)

    def tasks_with(self, n_datasets: int) -> dict[str, list[int]]:
        """Return the columns of the tasks that have at least so many datasets."""
        return {task: at for task, at in self.tasks.items() if len(at) >= n_datasets}

    def categories(self) -> dict[str, list[int]]:
        """Return the columns of each category in name order, and last those that have none."""
        names = self.about["category"]
        groups = {name: list(names.index[names == name]) for name in sorted(set(names.dropna()))}
        if names.isna().any():
            rest = "No category" if groups else ""
            groups.setdefault(rest, []).extend(names.index[names.isna()])
        return groups

    def drawn_models(self) -> tuple[list[str], str]:
        """Return as many models as a figure has room for, best first, and a note if not all."""
        models = list(self.mean_rank.dropna().index)
        note = f"Only the best {MAX_DRAWN_MODELS} of {len(models)} models are drawn."
        return models[:MAX_DRAWN_MODELS], note if len(models) > MAX_DRAWN_MODELS else ""


def full_suite(scores: Scores) -> Suite:
    """Return the suite of all datasets."""
    grid, rows = scores.grid, scores.rows().reset_index(drop=True)
    table = scores.table.assign(label=dataset_labels(scores.table)).reset_index(drop=True)
    facts = {name: texts(table, name) for name in ("dataset", "category", "modality")}
    about = pd.DataFrame(facts).groupby(table["label"]).first().loc[grid.labels]
    about = about.rename(columns={"dataset": "name"}).reset_index(drop=True)
    about["floor"] = _floors(scores)
    overlap = np.zeros(grid.floored.shape, bool)
    overlap[grid.places(rows[flags(rows, "overlap")])] = True
    looks = model_looks(scores.all_models)
    sd, n = cell_spreads(grid, rows)
    return Suite(_split_modalities(grid, about), sd, n, overlap, about, _kinds(rows), looks)


def _kinds(rows: pd.DataFrame) -> dict[str, str]:
    kinds = {}
    for model, stated in texts(rows, "model_kind").groupby(rows["model"]).first().items():
        by_name = BASELINE if base_name(model) in BASELINE_MODELS else "other"
        kinds[model] = stated if stated in KINDS else by_name
    return kinds


def _floors(scores: Scores) -> np.ndarray:
    """Dummy's score, or else Chance's; of each, a local score before a published one."""
    whole = scores.whole
    floors = np.full(len(whole.datasets), np.nan)
    for name in FLOOR_MODELS:
        for model in sorted((m for m in whole.models if base_name(m) == name), key=len):
            floors = np.where(np.isnan(floors), whole.cells[whole.models.index(model)], floors)
    return floors


def _split_modalities(grid: Grid, about: pd.DataFrame) -> Grid:
    """Tasks of one name in several modalities are different tasks."""
    modalities = about["modality"]
    shared = modalities.groupby(np.array([d.task for d in grid.datasets])).transform("nunique") > 1
    datasets = (
        replace(dataset, task=f"{dataset.task} ({modality})") if split else dataset
        for dataset, modality, split in zip(
            grid.datasets, modalities, shared & modalities.notna(), strict=True
        )
    )
    return replace(grid, datasets=tuple(datasets))


def core_suite(scores: Scores, full: Suite) -> Suite | None:
    """Return each task's core dataset, or the mean of several; None if no task has either."""
    chosen = _choose(scores, full)
    if not chosen:
        return None
    grid, groups = full.grid, list(chosen.values())
    firsts = [at[0] for at in groups]
    single = np.array([len(at) == 1 for at in groups])
    # A mean over some of a task's datasets cannot be compared with one over all, so NaN spreads.
    means = np.column_stack([grid.cells[:, at].mean(axis=1) for at in groups])
    floored, overlap, scored = (
        np.column_stack([mask[:, at].any(axis=1) for at in groups])
        for mask in (grid.floored, full.overlap, ~np.isnan(grid.cells))
    )
    partial = scored & np.isnan(means) & ~floored
    if partial.any():
        tasks = list(chosen)
        cells = (f"{grid.models[i]} on {tasks[j]}" for i, j in np.argwhere(partial))
        warn(f"No Core score, for lack of some of the task's datasets: {listing(cells)}.")
    note = ""
    pooled = [task for task, at in chosen.items() if len(at) > 1]
    if pooled:
        note = (
            f"No single dataset is marked as core in {listing(pooled)}, so the Core score there is "
            "the mean over datasets, without a spread."
        )
        warn(note)
    datasets = (replace(grid.datasets[at[0]], label=task) for task, at in chosen.items())
    floors = [full.about["floor"].to_numpy()[at].mean() for at in groups]
    return replace(
        full,
        grid=Grid(grid.models, tuple(datasets), means[..., None], floored, grid.non_references),
        sd=np.where(single, full.sd[:, firsts], np.nan),
        n=np.where(single, full.n[:, firsts], np.nan),
        overlap=overlap,
        about=full.about.iloc[firsts].reset_index(drop=True).assign(floor=floors),
        note=note,
    )


def _choose(scores: Scores, full: Suite) -> dict[str, list[int]]:
    table = scores.table.assign(label=dataset_labels(scores.table)).reset_index(drop=True)
    marked = table[flags(table, "core")]
    labels = set(marked["label"])
    with_core = set(zip(marked["task"], texts(marked, "modality").fillna(""), strict=True))
    modalities = full.about["modality"].fillna("")
    chosen, absent, mixed = {}, [], []
    for task, columns in full.tasks.items():
        at = [j for j in columns if full.grid.datasets[j].label in labels]
        if not at and any(
            (scores.grid.datasets[j].task, modalities[j]) in with_core for j in columns
        ):
            absent.append(task)
            continue
        at = at or columns
        metrics = {full.grid.datasets[j].metric for j in at}
        if len(metrics) > 1 or np.ptp(full.grid.signs[at]):
            mixed.append(task)
        else:
            chosen[task] = at
    if absent:
        warn(f"Left out of Core, since the core dataset is not analysed: {listing(absent)}.")
    if mixed:
        warn(
            f"Left out of Core, having datasets in several metrics: {listing(mixed)}. Mark one "
            "dataset of each in the column 'core'."
        )
    return chosen


def suite_ranks(scores: Scores) -> pd.DataFrame:
    """Return ``model, rank_core, rank_full``, best in Core first. Ties share the best rank."""
    full = full_suite(scores)
    with collect_notes(quiet=True):
        return both_ranks(core_suite(scores, full), full)


def both_ranks(core: Suite | None, full: Suite) -> pd.DataFrame:
    """Return ``model, rank_core, rank_full``, best in Core first."""
    table = full.mean_rank.rename("rank_full").reset_index()
    table.insert(1, "rank_core", table["model"].map(core.mean_rank) if core else np.nan)
    return best_first(table, "rank_core", higher_is_better=False)
