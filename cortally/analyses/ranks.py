"""Analyses that give each model one number."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cortally.analyses.result import ImprovabilityResult, ProfileResult, Result
from cortally.analyses.scores import Scores
from cortally.base.phrases import counted, listing
from cortally.plotting.charts import (
    distribution_drawing,
    matrix_drawing,
    profile_drawing,
    ranking_drawing,
)
from cortally.scores.grid import mean_of_present
from cortally.scores.repeats import unchanged_by_seeds
from cortally.stats import aggregates, distribution, iqm, normalization, profiles, ranks
from cortally.stats.aggregates import improvability
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Unit, group_datasets

_INTERVALS = {
    "seeds": "a 95% interval over seeds only, not over new subjects or splits (stratified "
    "bootstrap, corrected for few seeds)",
    "uncorrected": "a 95% interval over seeds only (stratified percentile bootstrap, which is too "
    "narrow with few seeds)",
    "datasets": "a 95% interval for other {unit}s like these (percentile bootstrap of {unit}s and "
    "their seeds)",
}


def over_units(data: Scores, unit: Unit | None) -> tuple[str, dict[str, Any]]:
    """Return a phrase such as ``3 tasks``, and the counts as settings."""
    unit, groups = group_datasets(data.grid.datasets, unit)
    phrase = counted(len(groups), unit)
    if len(groups) < len(data.grid.datasets):
        phrase += " (each the mean of its datasets)"
    return phrase, {"unit": unit, "n_units": len(groups), "n_models": len(data.grid.models)}


def ranking_result(title: str, axis: str, table: pd.DataFrame, **rest: Any) -> dict[str, Any]:
    """Return the fields of a result whose figure shows the table's second column."""
    drawing = partial(ranking_drawing, table, table.columns[1], title, axis)
    return {"title": title, "table": table, "_drawing": drawing, **rest}


def mean_ranks(data: Scores, ties: ranks.Ties, unit: Unit | None) -> Result:
    """Rank within each dataset, and average."""
    over, counts = over_units(data, unit)
    shared = "average" if ties == "average" else "best"
    against = (
        f" Only the references, {listing(data.grid.references)}, are ranked among each other. Any "
        "other model has 0.5, plus 1 for each reference ahead of it, or the rank of one that it "
        "ties with."
    ) * data.grid.has_non_references
    return Result(
        **ranking_result(
            "Mean rank",
            "Mean rank among the references (lower is better)"
            if against
            else "Mean rank (1 is best)",
            ranks.mean_ranks(data.grid, ties=ties, unit=unit),
            method="Models are ranked on each dataset by their mean over seeds, ties sharing the "
            f"{shared} rank. Ranks are averaged over {over}.{against}",
            settings={"ties": ties, **counts},
        )
    )


def iqm_ranking(
    data: Scores,
    n_bootstrap: int,
    seed: int | None,
    interval: iqm.Interval | None,
    unit: Unit | None,
) -> Result:
    """Rank by the interquartile mean of normalised runs."""
    units = data.units(unit)
    fixed = np.isin(units.models, unchanged_by_seeds(data.rows()))
    if interval is None:
        has_seeds = (np.count_nonzero(~np.isnan(units.runs[~fixed]), axis=-1) > 1).any()
        interval = "seeds" if has_seeds or len(units.names) == 1 else "datasets"
    table = iqm.iqm_table(units, interval=interval, n_bootstrap=n_bootstrap, seed=seed)
    meaning = _INTERVALS[interval].format(unit=units.unit)
    spread = f", with {meaning}, from {n_bootstrap:,} replicates" if n_bootstrap > 1 else ""
    one_fit = f" No seed changes {listing(np.array(units.models)[fixed])}, so seeds add no width."
    return Result(
        **ranking_result(
            "Interquartile mean",
            "IQM of normalised scores" + (f", with {meaning.partition(' (')[0]}" if spread else ""),
            table,
            method=f"The IQM is the mean of the middle half of a model's normalised runs on "
            f"{units}{spread}." + (one_fit if spread and fixed.any() else ""),
            settings={
                "interval": interval,
                "n_bootstrap": n_bootstrap,
                "random_state": seed or 0,
                **units.counts,
            },
        )
    )


def aggregate_ranking(data: Scores, how: aggregates.Aggregate, unit: Unit | None) -> Result:
    """Rank by the mean, median or trimmed mean of normalised cells."""
    units = data.units(unit)
    table = aggregates.aggregate_table(units, how)
    name = how.replace("_", " ")
    return Result(
        **ranking_result(
            name.capitalize(),
            f"{name.capitalize()} of normalised scores",
            table,
            method=f"Models are ranked by the {name} of their normalised scores on {units}.",
            settings={"agg": how, **units.counts},
        )
    )


def optimality_gap(data: Scores, gamma: float, unit: Unit | None) -> Result:
    """Rank by the mean shortfall from a target."""
    units = data.units(unit)
    return Result(
        **ranking_result(
            "Optimality gap",
            "Optimality gap (lower is better)",
            aggregates.optimality_gaps(units, gamma),
            method=f"The optimality gap is a run's mean shortfall from the normalised score "
            f"{gamma:g}, over {units}.",
            settings={"gamma": gamma, **units.counts},
        )
    )


def improvability_ranking(data: Scores, unit: Unit | None) -> ImprovabilityResult:
    """Rank by the share of error that the best model avoids."""
    data = data.among_references()
    over, counts = over_units(data, unit)
    table, terms = improvability(data.grid, unit)
    return ImprovabilityResult(
        **ranking_result(
            "Improvability",
            "Improvability in percent (lower is better)",
            table,
            method="Improvability is the percentage of a model's raw error that the best model "
            f"avoids, averaged over {over}.",
            settings=counts,
            per_dataset=terms,
        )
    )


def score_distribution(
    data: Scores,
    taus: Sequence[float] | None,
    n_bootstrap: int,
    seed: int | None,
    on_cells: bool,
    unit: Unit | None,
) -> Result:
    """Compute the share of normalised runs, or cells, above each threshold."""
    units = data.units(unit)
    if on_cells:
        units, n_bootstrap = replace(units, runs=units.cells[..., None]), 0
    table = distribution.score_distribution(units, taus, n_bootstrap, seed)
    band = ", with a pointwise 95% band over seeds" if table["CI_low"].notna().any() else ""
    return Result(
        title="Score distributions",
        method=f"A score distribution shows the share of a model's normalised "
        f"{'seed means' if on_cells else 'runs'} on {units} that lie above τ{band}.",
        table=table,
        settings={"n_bootstrap": n_bootstrap, "random_state": seed or 0, **units.counts},
        _drawing=partial(distribution_drawing, table),
    )


def normalized_scores(data: Scores, unit: Unit | None) -> Result:
    """List each model's normalised mean on each dataset."""
    grid = data.grid
    datasets, runs = normalization.normalize(grid, data.anchors)
    labels = [dataset.label for dataset in datasets]
    means = pd.DataFrame({"model": grid.models, "mean": mean_of_present(data.units(unit).cells)})
    order = list(best_first(means, "mean")["model"])
    matrix = pd.DataFrame(rounded(mean_of_present(runs)), grid.models, labels).loc[order]
    raw = pd.DataFrame(grid.cells, grid.models, grid.labels).loc[order, labels]
    anchors = [data.anchors[label] for label in labels]
    table = pd.DataFrame(
        {
            "model": np.repeat(np.array(order, object), len(labels)),
            "task": [dataset.task for dataset in datasets] * len(order),
            "dataset": labels * len(order),
            "normalized": matrix.to_numpy().ravel(),
            "score": raw.to_numpy().ravel(),
            "zero": [anchor.zero for anchor in anchors] * len(order),
            "one": [anchor.one for anchor in anchors] * len(order),
        }
    )
    return Result(
        title="Normalised scores",
        method=normalization.describe(data.anchors),
        table=table.dropna(subset="normalized").reset_index(drop=True),
        settings={"normalization": data.options.normalization},
        _drawing=partial(
            matrix_drawing,
            matrix,
            "Normalised scores",
            "Normalised score",
            limits=(-1, 1),
            colors="RdBu",
        ),
    )


def performance_profiles(data: Scores, unit: Unit | None) -> ProfileResult:
    """Compute how often each model is within a factor of the best."""
    data = data.among_references()
    over, counts = over_units(data, unit)
    found = profiles.performance_profiles(data.grid, unit)
    return ProfileResult(
        title="Performance profiles",
        method=f"A performance profile shows the share of {over} on which a model's raw score is "
        "within a factor τ of the best one.",
        table=found.table,
        aup=found.areas,
        settings=counts,
        _drawing=partial(profile_drawing, found.table, counts["unit"]),
    )
