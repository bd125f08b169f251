"""Bayesian comparisons of pairs of models."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cortally.analyses.paired import count_folds, paired_differences
from cortally.analyses.result import BayesianResult
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.phrases import counted, unknown
from cortally.plotting.charts import matrix_drawing, pair_matrix
from cortally.plotting.style import Drawing, Looks, label, label_inches, rows_inches
from cortally.stats.bayesian import TESTS, compare_pairs, correlated_t, hierarchical
from cortally.stats.common import check_draws
from cortally.stats.pairs import PROBABILITIES, check_rope, choose_pairs, pair_table, verdict
from cortally.stats.ranks import mean_ranks
from cortally.stats.units import Unit

_MAX_BARS = 21
_PARTS = {
    "p_a_better": ("Left model is better", "#0072B2", "white"),
    "p_equiv": ("Practically equivalent", "#DDDDDD", "black"),
    "p_b_better": ("Right model is better", "#E69F00", "black"),
}


def posterior_drawing(table: pd.DataFrame, order: list[str], title: str) -> Drawing:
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

    def draw(ax: Axes, looks: Looks) -> None:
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


Test = Literal["signed_rank", "sign", "correlated_t", "hierarchical"]
_NAMES = {
    "signed_rank": "signed-rank test",
    "sign": "sign test",
    "correlated_t": "correlated t-test",
    "hierarchical": "hierarchical test",
}
_MIN_HIERARCHICAL = 3


def bayesian_comparison(
    data: Scores,
    rope: float = 0.01,
    reference: str | None = None,
    pairs: Sequence[Sequence[str]] | None = None,
    seed: int | None = None,
    n_draws: int | None = None,
    unit: Unit | None = None,
    test: Test = "signed_rank",
    n_folds: int | None = None,
    raw: bool = False,
) -> BayesianResult:
    """Run one of the four tests on the pairs chosen."""
    if test not in _NAMES:
        raise InputError(unknown("test", test, _NAMES))
    check_rope(rope)
    n_draws = (20_000 if test == "hierarchical" else 50_000) if n_draws is None else n_draws
    check_draws("n_draws", n_draws, least=1)
    chosen = choose_pairs(data.grid.models, reference, pairs)
    settings: dict[str, object] = {
        "test": test,
        "rope": rope,
        "n_draws": n_draws,
        "random_state": seed or 0,
    }
    if test in TESTS:
        if raw or n_folds is not None:
            raise InputError(
                "raw and n_folds apply to the tests 'correlated_t' and 'hierarchical'."
            )
        # Identical models have no min-max scale, and are equivalent on any other.
        all_tied = (np.fmax.reduce(data.grid.cells) == np.fmin.reduce(data.grid.cells)).all()
        units = data.ranked_units(unit) if all_tied else data.units(unit)
        table, counts = compare_pairs(
            units, chosen, test=test, rope=rope, n_draws=n_draws, seed=seed
        )
        over, settings = str(units), settings | units.counts
    else:
        n_folds = count_folds(data, n_folds)
        differences = paired_differences(data, chosen, ["seed", "fold"], raw=raw)
        if test == "correlated_t":
            table, counts = _on_each_dataset(data, chosen, differences, n_folds, rope)
        else:
            counts = [len(own) for own in differences]
            if min(counts) < _MIN_HIERARCHICAL:
                raise TooFewScoresError(
                    f"The hierarchical test needs {_MIN_HIERARCHICAL} datasets with paired "
                    "scores. For fewer, use test='correlated_t'."
                )
            rows = [
                hierarchical(list(d.values()), n_folds, rope, n_draws, seed) for d in differences
            ]
            table = pair_table(data.grid.models, chosen, rows, PROBABILITIES)
        over = f"{n_folds}-fold cross-validation on {counted(len(data.grid.datasets), 'dataset')}"
        settings |= {"n_folds": n_folds, "raw": raw, "unit": "dataset"}
    outcomes = zip(table["model_a"], table["model_b"], table[PROBABILITIES].to_numpy(), strict=True)
    order = list(mean_ranks(data.grid, unit=unit)["model"])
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
        _drawing=partial(posterior_drawing, table, order, f"Bayesian {_NAMES[test]}, {over}"),
    )


def _on_each_dataset(
    data: Scores,
    pairs: list[tuple[int, int]],
    differences: list[dict[str, np.ndarray]],
    n_folds: int,
    rope: float,
) -> tuple[pd.DataFrame, list[int]]:
    cases = [
        (pair, *item) for pair, own in zip(pairs, differences, strict=True) for item in own.items()
    ]
    rows = [(label, *correlated_t(d, n_folds, rope)) for _, label, d in cases]
    table = pair_table(data.grid.models, [c[0] for c in cases], rows, ["dataset", *PROBABILITIES])
    return table, [len(d) for _, _, d in cases]
