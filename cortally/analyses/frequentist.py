"""Comparisons by p-values: Friedman's test with its post-hoc tests, and the meta-analysis."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import pandas as pd

from cortally.analyses.declaration import define_analysis, on_request
from cortally.analyses.paired import Pairs, paired_differences
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import counted, unknown
from cortally.plotting.charts import matrix_drawing, pair_matrix, ranking_drawing
from cortally.plotting.style import Drawing, Looks
from cortally.stats import friedman
from cortally.stats.common import best_first, check_alpha
from cortally.stats.meta_analysis import meta_analysis as combine
from cortally.stats.pairs import choose_pairs, pair_table
from cortally.stats.ranks import mean_ranks
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


PostHoc = Literal["nemenyi", "wilcoxon"]
_POST_HOC = {"nemenyi": "Nemenyi's test", "wilcoxon": "Wilcoxon's test with Holm's correction"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FrequentistResult(Result):
    """Friedman's test and its post-hoc pairs.

    ``cd`` is Nemenyi's critical difference, and None for Wilcoxon-Holm. ``groups`` are the bars
    of the diagram; where they and ``table`` differ, the table is right.
    """

    avg_ranks: pd.Series
    friedman_statistic: float
    friedman_p_value: float
    cd: float | None
    alpha: float
    reference: str | None
    groups: list[list[str]]


@define_analysis(when=on_request, separate_test=True)
def frequentist_comparison(
    scores: Scores,
    reference: str | None = None,
    alpha: float = 0.05,
    *,
    post_hoc: PostHoc | None = None,
    unit: Unit | None = None,
) -> FrequentistResult:
    """Run Friedman's test and compare pairs. The figure is the critical-difference diagram.

    ``post_hoc`` is ``"nemenyi"``, the default without a reference, or ``"wilcoxon"`` with
    Holm's correction, in which a pair's test does not depend on the other models.
    """
    scores = scores.among_references(reference)
    check_alpha(alpha)
    post_hoc = post_hoc or ("nemenyi" if reference is None else "wilcoxon")
    if post_hoc not in _POST_HOC:
        raise InputError(unknown("post-hoc test", post_hoc, _POST_HOC))
    units = scores.ranked_units(unit)
    test, pairs = friedman.friedman(units), choose_pairs(units.models, reference)
    if test.p_value >= alpha:
        warn(f"Friedman's test finds no difference (p = {test.p_value:.3g}). Doubt the pairs.")
    if post_hoc == "nemenyi":
        table, cd = friedman.nemenyi(units, test, pairs, alpha), test.critical_difference(alpha)
    else:
        table, cd = friedman.wilcoxon_holm(units, pairs, alpha), None
        if len(pairs) * 2.0 ** (1 - len(units.names)) >= alpha:
            warn(
                f"On {units}, Wilcoxon's test cannot separate any of {counted(len(pairs), 'pair')} "
                "after Holm's correction, however far apart the models are."
            )
    ranks = pd.DataFrame({"model": units.models, "rank": test.mean_ranks})
    ranks = best_first(ranks, "rank", higher_is_better=False).set_index("model")["rank"]
    how = f"{_POST_HOC[post_hoc]} at α = {alpha:g}"
    if reference is None:
        groups = friedman.tied_groups(list(ranks.index), table)
        axis = f"A bar joins models that {how} cannot separate" + (f" (CD {cd:.2f})" if cd else "")
        bars = groups
    else:
        groups = []
        bars = [[model] for model in (reference, *table.loc[~table["significant"], "model_b"])]
        axis = f"A mark shows {reference} and the models that {how} cannot separate from it"
    what, caveat = "Mean rank", ""
    if len(units.names) < len(scores.grid.datasets):
        what = "Mean rank of task means"
        caveat = (
            " It ranks each task's mean normalised score, and the leaderboard ranks each dataset, "
            "so their orders can differ."
        )
    title = f"Friedman's test over {units}: p = {test.p_value:.3g}"
    return FrequentistResult(
        title="Critical difference",
        method=f"Friedman's test over {units} gives χ² = {test.statistic:.2f}, "
        f"p = {test.p_value:.3g}. Pairs are compared by {how}.{caveat}",
        table=table,
        avg_ranks=ranks,
        friedman_statistic=test.statistic,
        friedman_p_value=test.p_value,
        cd=cd,
        alpha=alpha,
        reference=reference,
        groups=groups,
        settings={"alpha": alpha, "post_hoc": post_hoc, "reference": reference, **units.counts},
        drawing=partial(_groups_drawing, ranks, bars, title, f"{what} (1 is best). {axis}"),
    )


@define_analysis(
    when=lambda report: report.n_units >= friedman.MIN_UNITS or on_request(report),
    separate_test=True,
)
def wilcoxon_holm(scores: Scores, *, alpha: float, unit: Unit | None) -> FrequentistResult:
    """Run Friedman's test, and compare all pairs by Wilcoxon's test with Holm's correction."""
    return frequentist_comparison(scores, alpha=alpha, post_hoc="wilcoxon", unit=unit)


@define_analysis(when=None)
def meta_analysis(
    scores: Scores,
    reference: str | None = None,
    pairs: Pairs = None,
    random_state: int | None = None,
    *,
    subject: Literal["subject", "recording", "fold"] | None = None,
) -> Result:
    """Compare pairs over the subjects of each dataset, as MOABB does."""
    if subject is None:
        has_subjects = "subject" in scores.table and scores.table["subject"].notna().any()
        subject = "subject" if has_subjects or "recording" not in scores.table else "recording"
    if subject not in scores.table:
        raise TooFewScoresError(
            f"A meta-analysis needs a score for each subject, and there is no column {subject!r}. "
            "Name the subjects' column as subject= when you load the table."
        )
    chosen = choose_pairs(scores.grid.models, reference, pairs)
    chosen = sorted({*chosen, *((b, a) for a, b in chosen)})
    differences = paired_differences(scores, chosen, [subject], raw=True)
    combined = [combine(list(by_dataset.values()), random_state) for by_dataset in differences]
    rows = [(c.effect, c.p_value, len(d)) for c, d in zip(combined, differences, strict=True)]
    table = pair_table(scores.grid.models, chosen, rows, ["effect", "p_value", "n_datasets"])
    table["note"] = [result.conflict for result in combined]
    order = list(mean_ranks(scores.grid)["model"])
    matrix = pair_matrix(table, table["effect"], -table["effect"], order)
    scale = "Standardised advantage of the row's model"
    return Result(
        title="Meta-analysis",
        method="Each dataset gives a standardised mean difference over its subjects, and a "
        "one-sided p that model_a is better. Datasets are combined by Stouffer's method, weighted "
        "by the square root of their subjects. The p-values are not corrected for the many pairs. "
        "Where an effect and its p point different ways, the note says why.",
        table=table,
        settings={"subject": subject, "random_state": random_state or 0},
        drawing=partial(
            matrix_drawing, matrix, "Meta-analysis", scale, limits=(-2, 2), colors="RdBu"
        ),
    )


def _groups_drawing(ranks: pd.Series, groups: list[list[str]], title: str, axis: str) -> Drawing:
    """Draw mean ranks, best first, and beside them a bar along each group."""
    dots = ranking_drawing(
        ranks.rename("rank").rename_axis("model").reset_index(), "rank", title, axis
    )
    row = {model: index for index, model in enumerate(ranks.index)}
    n_models = len(ranks)

    def draw(ax: "Axes", looks: Looks) -> None:
        dots.draw(ax, looks)
        step = min(0.03, 0.4 / max(len(groups), 1)) * n_models
        for lane, group in enumerate(groups, 1):
            ends = [row[group[0]] - 0.25, row[group[-1]] + 0.25]
            ax.plot([n_models + (lane + 1) * step] * 2, ends, color="black", lw=3, gid="group")
        ax.set_xticks(range(1, n_models + 1, 1 + n_models // 16))
        ax.set_xlim(1 - 0.04 * n_models, n_models + (len(groups) + 2) * step)

    return Drawing(title, (dots.size[0], dots.size[1] + 0.3), draw)
