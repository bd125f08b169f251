"""Bayesian comparisons of pairs of models."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from cortally.analyses.declaration import Report, define_analysis
from cortally.analyses.error_model import error_model
from cortally.analyses.intervals import standings_of
from cortally.analyses.paired import Pairs, paired_differences
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.phrases import counted, unknown
from cortally.plotting.charts import matrix_drawing, pair_matrix
from cortally.plotting.style import Drawing, Looks, label, label_inches, rows_inches
from cortally.stats.bayesian import (
    FEWEST_CALIBRATED,
    TESTS,
    compare_pairs,
    correlated_t,
    hierarchical,
)
from cortally.stats.common import check_draws
from cortally.stats.pairs import PROBABILITIES, check_rope, choose_pairs, pair_table, verdict
from cortally.stats.ranks import mean_ranks
from cortally.stats.standings import Differences
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MAX_BARS = 21
_PARTS = {
    "p_a_better": ("Left model is better", "#0072B2", "white"),
    "p_equiv": ("Practically equivalent", "#DDDDDD", "black"),
    "p_b_better": ("Right model is better", "#E69F00", "black"),
}
BayesianTest = Literal["signed_rank", "sign", "correlated_t", "hierarchical"]
_NAMES = {
    "signed_rank": "signed-rank test",
    "sign": "sign test",
    "correlated_t": "correlated t-test",
    "hierarchical": "hierarchical test",
}
_MIN_HIERARCHICAL = 3


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BayesianResult(Result):
    """Posterior probabilities of pairs. ``verdicts`` adds each pair's count and its verdict."""

    reference: str | None
    verdicts: pd.DataFrame


@define_analysis(when=None)
def bayesian_comparison(
    scores: Scores,
    rope: float = 0.01,
    reference: str | None = None,
    pairs: Pairs = None,
    random_state: int | None = None,
    *,
    test: BayesianTest = "signed_rank",
    n_draws: int | None = None,
    n_folds: int | None = None,
    raw: bool = False,
    unit: Unit | None = None,
) -> BayesianResult:
    """Give the probabilities that a is better than b, equivalent to it, or worse.

    ``rope`` is the largest normalised difference that counts as equivalent. All pairs are
    compared, unless ``pairs`` lists some or ``reference`` names one side. ``test`` is
    ``"signed_rank"`` or ``"sign"``, or for shared cross-validation folds ``"correlated_t"``
    (on each dataset) or ``"hierarchical"``. Those two take K as ``n_folds``, and with
    ``raw`` a ROPE in the metric's own units.
    """
    if test not in _NAMES:
        raise InputError(unknown("test", test, _NAMES))
    check_rope(rope)
    n_draws = (20_000 if test == "hierarchical" else 50_000) if n_draws is None else n_draws
    check_draws("n_draws", n_draws, least=1)
    chosen = choose_pairs(scores.grid.models, reference, pairs)
    settings: dict[str, object] = {
        "test": test,
        "rope": rope,
        "n_draws": n_draws,
        "random_state": random_state or 0,
    }
    if test in TESTS:
        if raw or n_folds is not None:
            raise InputError(
                "raw and n_folds apply to the tests 'correlated_t' and 'hierarchical'."
            )
        # Identical models have no min-max scale, and are equivalent on any other.
        all_tied = (np.fmax.reduce(scores.grid.cells) == np.fmin.reduce(scores.grid.cells)).all()
        units = scores.ranked_units(unit) if all_tied else scores.units(unit)
        table, counts = compare_pairs(
            units, chosen, test=test, rope=rope, n_draws=n_draws, seed=random_state
        )
        over, settings = str(units), settings | units.counts
    else:
        n_folds = _count_folds(scores, n_folds)
        differences = paired_differences(scores, chosen, ["seed", "fold"], raw=raw)
        if test == "correlated_t":
            table, counts = _on_each_dataset(scores, chosen, differences, n_folds, rope)
        else:
            counts = [len(by_dataset) for by_dataset in differences]
            if min(counts) < _MIN_HIERARCHICAL:
                raise TooFewScoresError(
                    f"The hierarchical test needs {_MIN_HIERARCHICAL} datasets with paired "
                    "scores. For fewer, use test='correlated_t'."
                )
            rows = [
                hierarchical(list(d.values()), n_folds, rope, n_draws, random_state)
                for d in differences
            ]
            table = pair_table(scores.grid.models, chosen, rows, PROBABILITIES)
        over = f"{n_folds}-fold cross-validation on {counted(len(scores.grid.datasets), 'dataset')}"
        settings |= {"n_folds": n_folds, "raw": raw, "unit": "dataset"}
    outcomes = zip(table["model_a"], table["model_b"], table[PROBABILITIES].to_numpy(), strict=True)
    order = list(mean_ranks(scores.grid, unit=unit)["model"])
    draws = "" if test == "correlated_t" else f" ({n_draws:,} draws)"
    return BayesianResult(
        title="Bayesian comparison",
        method=f"Pairs are compared with the Bayesian {_NAMES[test]} over {over}{draws}. "
        f"{'Raw' if raw else 'Normalised'} differences within ±{rope:g} count as equivalent, and "
        "a verdict needs a probability of 0.95.",
        table=table,
        reference=reference,
        verdicts=table.assign(n_units=counts, verdict=[verdict(*row) for row in outcomes]),
        settings=settings,
        drawing=partial(_posterior_drawing, table, order, f"Bayesian {_NAMES[test]}, {over}"),
    )


def _has_rivals(report: Report) -> bool:
    """The alternatives of a single model are compared in the differences."""
    standings = standings_of(report.results)
    if standings is None or not standings.error_model.choices:
        return True
    return len(standings.error_model.contenders) > 1


@define_analysis("bayesian_comparison", when=_has_rivals, needs_errors=True)
def posterior_comparison(
    scores: Scores,
    level: Level | None,
    rope: float,
    alpha: float,
    n_draws: int,
    random_state: int | None,
    unit: Unit | None,
) -> BayesianResult:
    """Give a report's Bayesian comparison, which calls no model better unless it is separated.

    It is the signed-rank test where that answers the same question, about enough independent
    tasks that no model has seen. Otherwise it is the error model's posterior.
    """
    check_rope(rope)
    errors = error_model(scores, level, unit)
    scores = scores.without(errors.passed_over)
    pairs = [
        (scores.grid.models[a], scores.grid.models[b]) for a, b in choose_pairs(scores.grid.models)
    ]
    components, places = errors.components, {model: i for i, model in enumerate(errors.grid.models)}
    compared = [(places[a], places[b]) for a, b in pairs if a in places and b in places]
    gaps = Differences.of(components, compared)
    separated = gaps.columns(alpha, errors.contest.n_tests(compared))["significant"]
    is_calibrated = len(components.clusters) == len(components.units) >= FEWEST_CALIBRATED
    if is_calibrated and components.level == "tasks" and not components.flattered.any():
        result = bayesian_comparison(
            scores, rope, random_state=random_state, n_draws=n_draws, unit=unit
        )
    else:
        table = pair_table(components.models, compared, gaps.posterior(rope), PROBABILITIES)
        table = pd.DataFrame(pairs, columns=["model_a", "model_b"]).merge(table, how="left")
        order = dict.fromkeys([*errors.contenders, *scores.grid.models])
        method = (
            "Each difference of mean normalised scores has Student's posterior, from the "
            f"leaderboard's errors and a flat prior. Differences within ±{rope:g} count as "
            "equivalent."
        )
        result = BayesianResult(
            title="Bayesian comparison",
            method=errors.explained(method),
            table=table,
            reference=None,
            verdicts=table.assign(n_units=len(components.units)),
            settings={"test": "posterior", "rope": rope, **errors.settings},
            drawing=partial(_posterior_drawing, table, list(order), f"Posterior, {errors.over}"),
        )
    allowed: dict[tuple[str, str], list[str]] = {}
    for (a, b), gap, apart in zip(compared, gaps.whole.mean, separated, strict=True):
        outcomes = allowed.setdefault((components.models[a], components.models[b]), [])
        if apart:
            outcomes.append(f"{components.models[a if gap > 0 else b]} better")
        if not apart or abs(gap) <= rope:
            outcomes.append("equivalent")
    said = (verdict(a, b, row) for a, b, *row in result.table.itertuples(index=False))
    verdicts = [
        words if words in allowed.get(pair, ()) else "undecided"
        for pair, words in zip(pairs, said, strict=True)
    ]
    return replace(
        result,
        method=f"{result.method} These probabilities are for one pair at a time, so a model is "
        "called better only if the table of differences separates it too.",
        verdicts=result.verdicts.assign(verdict=verdicts),
    )


def _on_each_dataset(
    scores: Scores,
    pairs: list[tuple[int, int]],
    differences: list[dict[str, np.ndarray]],
    n_folds: int,
    rope: float,
) -> tuple[pd.DataFrame, list[int]]:
    cases = [
        (pair, *item)
        for pair, by_dataset in zip(pairs, differences, strict=True)
        for item in by_dataset.items()
    ]
    rows = [(label, *correlated_t(d, n_folds, rope)) for _, label, d in cases]
    table = pair_table(scores.grid.models, [c[0] for c in cases], rows, ["dataset", *PROBABILITIES])
    return table, [len(d) for _, _, d in cases]


def _count_folds(scores: Scores, given: int | None) -> int:
    """Return K of the K-fold cross-validation: as given, or as the column ``fold`` shows."""
    if given is not None:
        if not isinstance(given, Integral) or given < 2:
            raise InputError(f"n_folds must be a whole number, 2 or more; got {given!r}.")
        return given
    rows = scores.rows()
    counts = set(rows.groupby("label")["fold"].nunique()) if "fold" in rows else set()
    if len(counts) != 1 or min(counts) < 2:
        raise TooFewScoresError(
            "This test needs scores from the same K-fold cross-validation for all models; seeds "
            "on one fixed split are not folds. Add a column 'fold', or give K as n_folds."
        )
    return int(counts.pop())


def _posterior_drawing(table: pd.DataFrame, order: list[str], title: str) -> Drawing:
    """Draw a bar for each pair or, for many pairs, a matrix with models in the given order."""
    if "dataset" in table:
        return _bars(table.assign(model_a=table["dataset"] + ": " + table["model_a"]), title)
    if len(table) <= _MAX_BARS or table["model_a"].nunique() == 1:
        return _bars(table, title)
    matrix = pair_matrix(table, table["p_a_better"], table["p_b_better"], order)
    equivalent = pair_matrix(table, table["p_equiv"], table["p_equiv"], order) >= 0.95
    texts = matrix.map("{:.2f}".format).mask(equivalent, "=")
    scale = "Probability that the row's model is better (= marks equivalent pairs)"
    return matrix_drawing(matrix, title, scale, texts=texts)


def _bars(table: pd.DataFrame, title: str) -> Drawing:
    left, right = list(table["model_a"]), list(table["model_b"])
    rows = range(len(table))

    def draw(ax: "Axes", looks: Looks) -> None:
        start = np.zeros(len(table))
        for column, (name, color, ink) in _PARTS.items():
            shares = table[column].fillna(0).to_numpy()
            bars = ax.barh(rows, shares, left=start, color=color, label=name)
            texts = [f"{share:.2f}" if share >= 0.07 else "" for share in shares]
            ax.bar_label(bars, texts, label_type="center", color=ink, fontsize=8)
            start += shares
        for row in np.flatnonzero(table["p_equiv"].isna()).tolist():
            ax.text(0.5, row, "The error is unknown", ha="center", va="center", fontsize=8)
        ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
        ax.set_yticks(rows, [label(name) for name in left], fontsize=9)
        ax.secondary_yaxis("right").set_ticks(rows, [label(name) for name in right], fontsize=9)
        below = -0.3 / (0.28 * len(table) + 0.4)
        ax.legend(
            loc="upper center", bbox_to_anchor=(0.5, below), ncols=3, frameon=False, fontsize=8
        )

    width = 6.5 + label_inches(left) + label_inches(right)
    return Drawing(title, (width, rows_inches(left) + 0.2), draw)
