"""How far two rankings of the same models agree."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import pandas as pd

from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.analyses.suites import suite_ranks
from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.plotting.style import Drawing, Looks, label, label_inches, rows_inches
from cortally.stats import elo
from cortally.stats.aggregates import Aggregate, aggregate, improvability
from cortally.stats.common import rounded
from cortally.stats.elo import ratings
from cortally.stats.ranks import dataset_ranks, rank_agreement, tau_interval
from cortally.stats.units import Unit, group_datasets, group_means

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RankSensitivityResult(Result):
    """Two rankings, with Kendall's tau-b and Spearman's rho; NaN where they are undefined."""

    tau: float
    tau_ci: tuple[float, float]
    p_value: float
    rho: float
    cond_a: str
    cond_b: str
    agg: str


Ranker = Literal["aggregate", "avg_rank", "elo", "improvability"]
Ranking = tuple[pd.Series, pd.DataFrame | None]
"""Each model's rank, and if it has them, the merits by unit that the ranks aggregate."""


def ranking(scores: Scores, ranker: Ranker, agg: Aggregate, unit: Unit | None) -> Ranking:
    """Rank a benchmark's models from 1, in one of the named ways."""
    grid = scores.grid
    groups = group_datasets(grid.datasets, unit)[1]
    if ranker == "aggregate":
        units = scores.units(unit)
        merits = pd.DataFrame(units.cells, grid.models, units.names)
        return _ranks(aggregate(units.cells, agg), grid.models), merits
    if ranker == "elo":
        points = np.nan_to_num(elo.outcomes(scores.ranked_units(unit), None)).sum(axis=2)
        return _ranks(ratings(points[None])[0].round(6), grid.models), None
    if ranker == "avg_rank":
        costs = dataset_ranks(grid)
    elif ranker == "improvability":
        _, terms = improvability(grid, unit)
        terms = terms.pivot(index="model", columns="dataset", values="improvability")
        costs = terms.reindex(index=grid.models, columns=grid.labels).to_numpy()
    else:
        raise InputError(unknown("ranker", ranker, get_args(Ranker)))
    merits = pd.DataFrame(-group_means(costs, groups), grid.models, list(groups))
    return _ranks(aggregate(merits.to_numpy(), "mean"), grid.models), merits


def check_same_names(first: Scores, second: Scores) -> None:
    """Refuse two benchmarks that differ in their models or datasets."""
    a, b = first.grid, second.grid
    for what, odd in (
        ("models", {*a.models} ^ {*b.models}),
        ("datasets", {*a.labels} ^ {*b.labels}),
    ):
        if odd:
            raise InputError(
                f"Both sides need the same {what}, and only one has {listing(sorted(odd))}. Use "
                f"select_{what}, or rank_agreement, which takes what they share."
            )


def compare_rankings(
    scores: Scores,
    sides: list[Ranking],
    names: tuple[str, str],
    agg: Aggregate,
    n_bootstrap: int,
    seed: int | None,
) -> RankSensitivityResult:
    """Compare two rankings. There is an interval if both have merits on the same units."""
    if names[0] == names[1]:
        raise InputError(f"The two sides need different names; both are {names[0]!r}.")
    (first, merits_a), (second, merits_b) = sides
    ranks = pd.concat([first, second], axis=1, keys=names, join="inner").dropna().sort_index()
    agreement = rank_agreement(*ranks.to_numpy().T)
    interval = (np.nan, np.nan)
    if np.isnan(agreement.tau):
        warn("Agreement is undefined: it needs three shared models, not all tied.")
    elif (
        merits_a is not None and merits_b is not None and merits_a.columns.equals(merits_b.columns)
    ):
        a, b = (merits.loc[ranks.index].to_numpy() for merits in (merits_a, merits_b))
        interval = tau_interval(a, b, partial(aggregate, how=agg), n_bootstrap, seed)
    table = ranks.add_prefix("rank_").assign(delta_rank=ranks[names[1]] - ranks[names[0]])
    table = table.loc[table["delta_rank"].abs().sort_values(ascending=False, kind="stable").index]
    tau = "undefined" if np.isnan(agreement.tau) else f"{agreement.tau:.3f}"
    spread = (
        "" if np.isnan(interval[0]) else f" (95% interval {interval[0]:.2f} to {interval[1]:.2f})"
    )
    return RankSensitivityResult(
        title="Rank sensitivity",
        method=f"Kendall's τ between the rankings {names[0]} and {names[1]} is {tau}{spread}.",
        table=table.rename_axis("model").reset_index(),
        tau=agreement.tau,
        tau_ci=interval,
        p_value=agreement.p_value,
        rho=agreement.rho,
        cond_a=names[0],
        cond_b=names[1],
        agg=agg,
        settings={"n_bootstrap": n_bootstrap, "random_state": seed or 0, "n_models": len(ranks)},
        drawing=partial(_slope_drawing, ranks, f"Kendall's τ: {tau}{spread}"),
    )


def suite_agreement(
    scores: Scores,
    other: Scores | None,
    names: tuple[str, str] | None,
    n_bootstrap: int,
    seed: int | None,
) -> RankSensitivityResult:
    """Compare mean ranks with another benchmark's, or those of the core and the full suite."""
    if other is None:
        warn("Core is a part of Full, so the p-value overstates the evidence for their agreement.")
        ranks = suite_ranks(scores).set_index("model").dropna().rank()
        sides: list[Ranking] = [(ranks["rank_core"], None), (ranks["rank_full"], None)]
        return compare_rankings(scores, sides, names or ("core", "full"), "mean", n_bootstrap, seed)
    shared = sorted({*scores.grid.models} & {*other.grid.models})
    sides = [ranking(side, "avg_rank", "mean", None) for side in (scores, other)]
    same_datasets = scores.grid.labels == other.grid.labels
    sides = [(ranks[shared].rank(), merits if same_datasets else None) for ranks, merits in sides]
    return compare_rankings(scores, sides, names or ("a", "b"), "mean", n_bootstrap, seed)


def _ranks(merits: np.ndarray, models: tuple[str, ...]) -> pd.Series:
    return pd.Series(rounded(merits), models).rank(ascending=False)


def _slope_drawing(ranks: pd.DataFrame, title: str) -> Drawing:
    """Join each model's place in the first column of ``ranks`` to its place in the second."""
    models = list(ranks.index)
    # Tied models get rows of their own, so that their names do not overlap.
    places = ranks.rank(method="first")

    def draw(ax: "Axes", looks: Looks) -> None:
        for model, ends in zip(models, places.to_numpy(), strict=True):
            look = looks[model]
            ax.plot([0, 1], ends, color=look.color, marker=look.marker, ls=look.line)
        for side, axes in enumerate((ax, ax.secondary_yaxis("right"))):
            names = [f"{label(m)} ({r:.3g})" for m, r in ranks.iloc[:, side].items()]
            axes.set_yticks(places.iloc[:, side], names, fontsize=9)
        ax.set_xticks([0, 1], [label(name) for name in ranks.columns])
        ax.set(xlim=(-0.08, 1.08), ylim=(len(models) + 0.5, 0.5))

    return Drawing(title, (4.5 + 2 * label_inches(models), rows_inches(models)), draw)
