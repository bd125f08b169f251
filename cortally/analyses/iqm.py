"""The analyses of single runs that rliable proposed: the IQM and its three companions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis, on_request
from cortally.analyses.paired import Pairs
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.phrases import listing
from cortally.plotting.charts import draw_steps, matrix_drawing, pair_matrix, steps_size
from cortally.plotting.style import Drawing, Looks
from cortally.scores.repeats import unchanged_by_seeds
from cortally.stats import aggregates, distribution, iqm
from cortally.stats.distribution import improvement_table
from cortally.stats.pairs import choose_pairs
from cortally.stats.ranks import mean_ranks
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_INTERVALS = {
    "seeds": "a 95% interval over seeds only, not over new subjects or splits (stratified "
    "bootstrap, corrected for few seeds)",
    "uncorrected": "a 95% interval over seeds only (stratified percentile bootstrap, which is too "
    "narrow with few seeds)",
    "datasets": "a 95% interval for other {unit}s like these (percentile bootstrap of {unit}s and "
    "their seeds)",
}


@define_analysis(
    arguments=lambda report: {"interval": _default_interval(report.scores, report.options.unit)},
    separate_test=True,
)
def iqm_ranking(
    scores: Scores,
    n_bootstrap: int = 10_000,
    random_state: int | None = None,
    *,
    interval: iqm.Interval | None = None,
    unit: Unit | None = None,
) -> Result:
    """Rank by the interquartile mean of normalised runs, with a 95% interval.

    ``interval`` is ``"seeds"``, ``"uncorrected"`` (the peers' narrower one) or
    ``"datasets"``, which resamples those too and is the default if each cell has one seed.
    """
    if interval is None and scores.table["seed"].isna().all():
        raise TooFewScoresError(
            "An IQM over seeds needs a seed column, and this table has none. Name it with "
            "seed=, pass interval='datasets', or use aggregate_ranking."
        )
    interval = interval or _default_interval(scores, unit)
    units = scores.units(unit)
    fixed = np.isin(units.models, unchanged_by_seeds(scores.rows()))
    table = iqm.iqm_table(units, interval=interval, n_bootstrap=n_bootstrap, seed=random_state)
    meaning = _INTERVALS[interval].format(unit=units.unit)
    spread = f", with {meaning}, from {n_bootstrap:,} replicates" if n_bootstrap > 1 else ""
    one_fit = f" No seed changes {listing(np.array(units.models)[fixed])}, so seeds add no width."
    return Result.ranking(
        "Interquartile mean",
        "IQM of normalised scores" + (f", with {meaning.partition(' (')[0]}" if spread else ""),
        table,
        method=f"The IQM is the mean of the middle half of a model's normalised runs on "
        f"{units}{spread}." + (one_fit if spread and fixed.any() else ""),
        settings={
            "interval": interval,
            "n_bootstrap": n_bootstrap,
            "random_state": random_state or 0,
            **units.counts,
        },
    )


def _default_interval(scores: Scores, unit: Unit | None) -> iqm.Interval:
    units = scores.units(unit)
    varied = units.runs[~np.isin(units.models, unchanged_by_seeds(scores.rows()))]
    has_seeds = (np.count_nonzero(~np.isnan(varied), axis=-1) > 1).any()
    return "seeds" if has_seeds or len(units.names) == 1 else "datasets"


@define_analysis(when=on_request)
def optimality_gap(scores: Scores, gamma: float = 1.0, *, unit: Unit | None = None) -> Result:
    """Rank by the mean shortfall of normalised runs from ``gamma``. Lower is better."""
    units = scores.units(unit)
    return Result.ranking(
        "Optimality gap",
        "Optimality gap (lower is better)",
        aggregates.optimality_gaps(units, gamma),
        method=f"The optimality gap is a run's mean shortfall from the normalised score "
        f"{gamma:g}, over {units}.",
        settings={"gamma": gamma, **units.counts},
    )


@define_analysis(when=on_request, separate_test=True)
def score_distribution(
    scores: Scores,
    taus: Sequence[float] | None = None,
    n_bootstrap: int = 2000,
    random_state: int | None = None,
    *,
    on_cells: bool = False,
    unit: Unit | None = None,
) -> Result:
    """Compute the share of normalised runs, or of seed means, above each of ``taus``."""
    units = scores.units(unit)
    if on_cells:
        units, n_bootstrap = replace(units, runs=units.cells[..., None]), 0
    table = distribution.score_distribution(units, taus, n_bootstrap, random_state)
    band = ", with a pointwise 95% band over seeds" if table["CI_low"].notna().any() else ""
    return Result(
        title="Score distributions",
        method=f"A score distribution shows the share of a model's normalised "
        f"{'seed means' if on_cells else 'runs'} on {units} that lie above τ{band}.",
        table=table,
        settings={"n_bootstrap": n_bootstrap, "random_state": random_state or 0, **units.counts},
        drawing=partial(_distribution_drawing, table),
    )


@define_analysis(when=on_request, separate_test=True)
def probability_of_improvement(
    scores: Scores,
    reference: str | None = None,
    pairs: Pairs = None,
    n_bootstrap: int = 2000,
    random_state: int | None = None,
    *,
    unit: Unit | None = None,
) -> Result:
    """Give the chance that a run of a beats a run of b, with an interval over seeds."""
    units = scores.ranked_units(unit)
    chosen = choose_pairs(units.models, reference, pairs)
    table = improvement_table(units, chosen, n_bootstrap, random_state)
    order = list(mean_ranks(scores.grid, unit=unit)["model"])
    matrix = pair_matrix(table, table["probability"], 1 - table["probability"], order)
    title, scale = "Probability of improvement", "Probability that the row's run is better"
    return Result(
        title=title,
        method="The probability of improvement is the chance that a run of one model beats a run "
        f"of the other, averaged over {units}. Its 95% interval covers seeds only.",
        table=table,
        settings={"n_bootstrap": n_bootstrap, "random_state": random_state or 0, **units.counts},
        drawing=partial(matrix_drawing, matrix, title, scale, colors="RdBu"),
    )


def _distribution_drawing(table: pd.DataFrame) -> Drawing:
    """Draw score distributions with their bands."""

    def draw(ax: "Axes", looks: Looks) -> None:
        for model, rows in table.dropna(subset="CI_low").groupby("model"):
            band = rows["tau"], rows["CI_low"], rows["CI_high"]
            ax.fill_between(*band, step="post", color=looks[model].color, alpha=0.15, linewidth=0)
        draw_steps(ax, table, "fraction_above_tau", looks)
        ax.set_xlabel("Normalised score τ")
        ax.set_ylabel("Share of runs above τ")

    return Drawing("Score distributions", steps_size(table), draw)
