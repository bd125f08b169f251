"""The Core suite: one score for each model on each task."""

from dataclasses import replace

import numpy as np

from cortally.analysis.scores import Scores
from cortally.analysis.suites.suite import Suite
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.scores.grid import Grid, dataset_labels
from cortally.scores.table import flags, texts


def core_suite(data: Scores, full: Suite) -> Suite | None:
    """Return each task's core dataset, or the mean of several; None if no task has either."""
    chosen = _choose(data, full)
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
    if (partial := scored & np.isnan(means) & ~floored).any():
        tasks = list(chosen)
        cells = (f"{grid.models[i]} on {tasks[j]}" for i, j in np.argwhere(partial))
        warn(f"No Core score, for lack of some of the task's datasets: {listing(cells)}.")
    note = ""
    if pooled := [task for task, at in chosen.items() if len(at) > 1]:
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


def _choose(data: Scores, full: Suite) -> dict[str, list[int]]:
    table = data.table.assign(label=dataset_labels(data.table)).reset_index(drop=True)
    marked = table[flags(table, "core")]
    labels = set(marked["label"])
    with_core = set(zip(marked["task"], texts(marked, "modality").fillna(""), strict=True))
    modalities = full.about["modality"].fillna("")
    chosen, absent, mixed = {}, [], []
    for task, columns in full.tasks.items():
        at = [j for j in columns if full.grid.datasets[j].label in labels]
        if not at and any(
            (data.grid.datasets[j].task, modalities[j]) in with_core for j in columns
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
