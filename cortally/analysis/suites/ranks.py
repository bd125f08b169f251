"""How ranks vary: over the tasks of Core, from Core to Full, and over a task's datasets."""

import math
from functools import partial

import numpy as np
import pandas as pd

from cortally.analysis.suites.outputs import SuiteOutputs
from cortally.analysis.suites.suite import Suite
from cortally.report.figures.suite_ranks import box_figure, variability_figure
from cortally.scores.grid import sample_sd
from cortally.stats.common import best_first
from cortally.stats.ranks import normalized_ranks, rank_agreement

MIN_DATASETS = 5


def both_ranks(core: Suite | None, full: Suite) -> pd.DataFrame:
    """Return ``model, rank_core, rank_full``, best in Core first."""
    table = full.mean_rank.rename("rank_full").reset_index()
    table.insert(1, "rank_core", table["model"].map(core.mean_rank) if core else np.nan)
    return best_first(table, "rank_core", higher_is_better=False)


def add_boxplot(
    outputs: SuiteOutputs,
    core: Suite,
    stem: str = "core/core_rank_boxplot",
    title: str = "Core: normalised rank over tasks",
) -> None:
    """Add a box of normalised ranks for each model, if some task has two models."""
    shares = normalized_ranks(core.grid, core.ranks)
    models, cut = core.drawn_models()
    by_task = pd.DataFrame(shares.T, columns=core.grid.models)[models].dropna(axis=1, how="all")
    if by_task.empty:
        return
    boxes = by_task.quantile([0, 0.25, 0.5, 0.75, 1]).T
    boxes.columns = ["low", "q1", "median", "q3", "high"]
    boxes = boxes.assign(mean=by_task.mean(), n_tasks=by_task.count())
    boxes = best_first(boxes.reset_index(names="model"), "mean", higher_is_better=False)
    outputs.add_figure(
        stem,
        title,
        partial(box_figure, boxes, title, core.looks),
        "A rank is scaled from 0 (first) to 1 (last) among the models scored on that task. Boxes "
        "span the quartiles and whiskers the range; the line is the median and the dot the mean.",
        "Checkpoints are scaled among the references and themselves."
        * core.grid.has_non_references,
        core.note,
        core.gaps_note,
        cut,
    )


def add_variability(outputs: SuiteOutputs, core: Suite | None, full: Suite) -> None:
    """Add Core against Full, and the spread of ranks in tasks with many datasets."""
    if not full.tasks_with(2) or len(full.grid.models) < 2:
        return
    models, cut = full.drawn_models()
    ranks = both_ranks(core, full)
    found = rank_agreement(ranks["rank_core"].to_numpy(), ranks["rank_full"].to_numpy())
    agreement = (
        "Kendall's τ and Spearman's ρ are undefined"
        if math.isnan(found.tau)
        else f"Kendall's τ = {found.tau:.3f}, Spearman's ρ = {found.rho:.3f} "
        f"({found.n_models} models)"
    )
    ranks = ranks[ranks["model"].isin(models)].dropna()
    spreads = {t: sample_sd(full.ranks[:, at]) for t, at in full.tasks_with(MIN_DATASETS).items()}
    spread = pd.DataFrame(spreads, full.grid.models).loc[models].dropna(how="all")
    if ranks.empty and spread.empty:
        return
    slopes = (
        f"A: each model's place by mean rank in Core and in Full. {agreement}. Core is a part of "
        "Full, so some agreement is built in."
    )
    cells = (
        "B: the sample SD of a model's rank over the datasets of each task that has "
        f"{MIN_DATASETS} or more."
    )
    outputs.add_figure(
        "full/full_variability_panel",
        "Full: how ranks depend on the datasets",
        partial(variability_figure, ranks, agreement, spread, full.looks),
        "" if ranks.empty else slopes,
        "" if spread.empty else cells,
        core.note if core else "",
        full.gaps_note,
        cut,
    )
