"""Scores, ranks and differences with their intervals, all from the one error model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cortally.analyses.bayesian import bayesian_comparison, posterior_drawing
from cortally.analyses.error_model import ErrorModel, error_model
from cortally.analyses.result import BayesianResult, Result, StandingsResult, SubjectTestResult
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.phrases import counted, listing
from cortally.plotting.charts import ranking_drawing
from cortally.plotting.style import Drawing, Looks, label_inches, name_rows, rows_inches, wrapped
from cortally.stats.bayesian import FEWEST_CALIBRATED
from cortally.stats.common import check_alpha, check_draws, rounded
from cortally.stats.pairs import PROBABILITIES, check_rope, choose_pairs, pair_table, verdict
from cortally.stats.standings import Differences, standings
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level, VarianceComponents

_MAX_ROWS = 60
_KEYS = ["task", "model_a", "model_b"]


def difference_drawing(table: pd.DataFrame, axis: str) -> Drawing:
    """Draw the first rows. A significant difference has a filled dot."""
    rows = table.head(_MAX_ROWS)
    names = rows["model_a"] + " \N{MINUS SIGN} " + rows["model_b"]
    names = list(rows["task"] + ": " + names if "task" in rows else names)

    def draw(ax: Axes, looks: Looks) -> None:
        ax.axvline(0, color="0.4", linewidth=0.8)
        for place, row in enumerate(rows.itertuples()):
            color = looks[row.model_b].color
            ends = [row.CI_low, row.CI_high]
            ends = [end if np.isfinite(end) else row.difference for end in ends]
            ax.plot(ends, [place, place], color=color, linewidth=2, marker="|")
            face = color if row.significant else "white"
            ax.plot(row.difference, place, "o", color=color, markerfacecolor=face, markersize=7)
        name_rows(ax, names)
        ax.set_xlabel(wrapped(f"{axis}. A filled dot marks a pair that is separated"))

    title = "Differences" + f", first {_MAX_ROWS}" * (len(table) > _MAX_ROWS)
    return Drawing(title, (6 + label_inches(names), rows_inches(names) + 0.3), draw)


def subject_drawing(table: pd.DataFrame, per_subject: pd.DataFrame, level: str) -> Drawing:
    """Draw each subject's difference in grey, below its task's."""
    axis = f"Normalised difference, with its {level} interval. Grey dots are subjects or groups"
    means, points = difference_drawing(table, axis), per_subject.groupby(_KEYS)["difference"]

    def draw(ax: Axes, looks: Looks) -> None:
        for place, key in enumerate(table[_KEYS].head(_MAX_ROWS).itertuples(index=False)):
            own = points.get_group(tuple(key))
            ax.plot(own, place + np.linspace(0.15, 0.35, len(own)), ".", color="0.6", markersize=4)
        means.draw(ax, looks)

    return replace(means, draw=draw)


def rank_interval_drawing(table: pd.DataFrame, axis: str) -> Drawing:
    """Shade every other tier, and write the probability of being first on the right."""
    models = list(table["model"])

    def draw(ax: Axes, looks: Looks) -> None:
        for place, row in enumerate(table.itertuples()):
            look = looks[row.model]
            if row.tier % 2:
                ax.axhspan(place - 0.5, place + 0.5, color="0.94", linewidth=0)
            ends = [row.rank_low, row.rank_high]
            ax.plot(ends, [place, place], color=look.color, linewidth=2, marker="|")
            ax.plot(row.rank, place, color=look.color, marker=look.marker, markersize=7)
        name_rows(ax, models)
        ax.set_xlim(0.5, len(models) + 0.5)
        ax.xaxis.set_major_locator(MaxNLocator(20, integer=True))
        ax.set_xlabel(wrapped(f"{axis}. Bands are tiers"))
        right = ax.secondary_yaxis("right", ylabel="P(first)")
        texts = ["" if pd.isna(p) else f"{p:.2f}" for p in table["p_first"]]
        right.set_ticks(range(len(models)), texts, fontsize=9)

    return Drawing("Rank intervals", (6.6 + label_inches(models), rows_inches(models) + 0.2), draw)


Pairs = Sequence[Sequence[str]] | None
N_DRAWS = 50_000


def rank_intervals(
    data: Scores,
    level: Level | None,
    alpha: float,
    n_draws: int,
    seed: int | None,
    unit: Unit | None,
) -> StandingsResult:
    """Give each model's mean normalised score and its rank, with intervals if possible."""
    check_alpha(alpha)
    check_draws("n_draws", n_draws, least=1)
    found = error_model(data, level, unit)
    evidence, (lowest, highest) = found.evidence, found.range
    table, each = standings(evidence, alpha, n_draws, seed), np.eye(len(evidence.models))
    table["CI_low"] = np.maximum(table["CI_low"], np.minimum(table["score"], lowest))
    table["CI_high"] = np.minimum(table["CI_high"], np.maximum(table["score"], highest))
    seed_sd = np.sqrt((evidence.seed_variance * (evidence.seed_df + 1)) @ evidence.weights**2)
    seed_sd[np.isin(evidence.models, found.lone)] = np.nan
    more = pd.DataFrame(
        {"seed_sd": rounded(seed_sd), **found.shares(evidence.estimate(each), each)}
    )
    table = table.join(more).reset_index(drop=True)
    method = f"Models are ordered by their mean normalised score on {found.over}."
    title, covers = "Rank intervals", f"{percent(alpha)} intervals for {found.covers}"
    drawing = partial(rank_interval_drawing, table, f"Rank by mean score, with {covers}")
    if table["tier"].isna().all():
        title = "Mean normalised scores"
        drawing = partial(ranking_drawing, table, "score", title, "Mean normalised score")
    method += " " + found.explained(
        f"These have Student's {covers}, cut at the metrics' ranges. {found.method} A rank "
        "interval leaves out the models that differ from its own, and a tier reaches down to "
        "the last model that its best one is not separated from. The probability of being first "
        f"is from {n_draws:,} draws of a multivariate t."
    )
    return StandingsResult(
        title=title + (f" on new {found.unit}s" if level == "tasks" else ""),
        method=method,
        table=table,
        settings={"alpha": alpha, "n_draws": n_draws, "random_state": seed or 0, **found.settings},
        _gathered=found,
        _drawing=drawing,
    )


def differences(
    data: Scores,
    level: Level | None,
    alpha: float,
    unit: Unit | None,
    reference: str | None = None,
    pairs: Pairs = None,
) -> Result:
    """Give the differences of mean normalised scores, with intervals that hold together."""
    check_alpha(alpha)
    found, chosen = _gather_pairs(data, reference, pairs, level, unit)
    table = _difference_table(found, found.evidence, chosen, alpha, len(chosen))
    covers = f"simultaneous {percent(alpha)} intervals for {found.covers}"
    method = (
        f"Differences of mean normalised scores have {covers}, by Bonferroni's correction over "
        f"{counted(len(table), 'pair')}. A pair is separated if its interval excludes zero."
    )
    if found.evidence.flattered.any():
        method += (
            " An interval also holds the one without the datasets that a model saw in "
            "pretraining or on which its seeds failed, on the side that is against that model."
        )
    axis = "Normalised difference" + (f", with {covers}" if found.evidence.level else "")
    return Result(
        title="Differences",
        method=found.explained(method),
        table=table,
        settings={"alpha": alpha, **found.settings},
        _drawing=partial(difference_drawing, table, axis),
    )


def subject_tests(
    data: Scores, alpha: float, unit: Unit | None, reference: str | None = None, pairs: Pairs = None
) -> SubjectTestResult:
    """Test pairs on each task that has enough test subjects.

    By default the best model's pairs are shown. The scores chose it, so all pairs are the family.
    """
    check_alpha(alpha)
    found, family = _gather_pairs(data, reference, pairs, None, unit)
    models, tables, points = found.evidence.models, [], []
    shown = family if pairs or reference else family[: len(models) - 1]
    samples = {j: own for j, own in enumerate(found.samples) if own and found.has_subjects(j)}
    tasks = {name: own for name, own in found.evidence.units.items() if samples.keys() >= {*own}}
    if not tasks or found.is_unfit:
        raise TooFewScoresError(
            found.obstacle
            if found.is_unfit
            else "No task has three test subjects on all its datasets. Log predictions with their "
            "subjects, add a column 'subject', or pass unit='dataset'."
        )
    found = replace(found, evidence=replace(found.evidence, level="subjects", unpaired=()))
    n_tests = len(tasks) * len(family)
    for name, datasets in tasks.items():
        table = _difference_table(found, found.evidence.only(datasets), shown, alpha, n_tests)
        tables.append(table.assign(task=name)[["task", *table]])
        for j in datasets:
            label, n = found.grid.labels[j], len(samples[j].shares)
            values = np.array([samples[j].values.get(model, [0] * n) for model in models])
            values = (
                values * np.sqrt(n * (n - 1)) / (data.anchors[label].one - data.anchors[label].zero)
            )
            gaps = found.evidence.contrasts(shown) @ (values + found.evidence.cells[:, [j]])
            each = pair_table(models, shown, {"difference": list(gaps)}, ["difference"])
            points.append(each.explode("difference").assign(task=name, dataset=label))
    table = pd.concat(tables, ignore_index=True)
    per_subject = pd.concat(points, ignore_index=True).astype({"difference": float})
    return SubjectTestResult(
        title="Paired tests over subjects",
        method=f"On each {found.unit}, normalised scores are compared by a two-sided t-test over "
        f"its subjects. Intervals and tests have Bonferroni's correction over all "
        f"{counted(n_tests, 'test')}"
        + (", of which the best model's are shown." if len(table) < n_tests else "."),
        table=table,
        per_subject=per_subject,
        settings={"alpha": alpha, "n_tests": n_tests, **found.settings},
        _drawing=partial(subject_drawing, table, per_subject, percent(alpha)),
    )


def posterior_comparison(
    data: Scores,
    level: Level | None,
    rope: float,
    alpha: float,
    n_draws: int,
    seed: int | None,
    unit: Unit | None,
) -> BayesianResult:
    """Give a report's Bayesian comparison, which calls no model better unless it is separated.

    It is the signed-rank test where that answers the same question, about enough independent
    tasks that no model has seen. Otherwise it is the error model's posterior.
    """
    check_rope(rope)
    pairs = [(data.grid.models[a], data.grid.models[b]) for a, b in choose_pairs(data.grid.models)]
    found = error_model(data, level, unit)
    evidence, places = found.evidence, {model: i for i, model in enumerate(found.grid.models)}
    compared = [(places[a], places[b]) for a, b in pairs if a in places and b in places]
    gaps = Differences.of(evidence, compared)
    separated = gaps.columns(alpha, max(len(compared), 1))["significant"]
    is_calibrated = len(evidence.clusters) == len(evidence.units) >= FEWEST_CALIBRATED
    if is_calibrated and evidence.level == "tasks" and not evidence.flattered.any():
        result = bayesian_comparison(data, rope, seed=seed, n_draws=n_draws, unit=unit)
    else:
        table = pair_table(evidence.models, compared, gaps.posterior(rope), PROBABILITIES)
        table = pd.DataFrame(pairs, columns=["model_a", "model_b"]).merge(table, how="left")
        order = dict.fromkeys(
            [*(evidence.models[i] for i in evidence.best_first), *data.grid.models]
        )
        method = (
            "Each difference of mean normalised scores has Student's posterior, from the "
            f"leaderboard's errors and a flat prior. Differences within ±{rope:g} count as "
            "equivalent."
        )
        result = BayesianResult(
            title="Bayesian comparison",
            method=found.explained(method),
            table=table,
            reference=None,
            verdicts=table.assign(n_units=len(evidence.units)),
            settings={"test": "posterior", "rope": rope, **found.settings},
            _drawing=partial(posterior_drawing, table, list(order), f"Posterior, {found.over}"),
        )
    allowed: dict[tuple[str, str], list[str]] = {}
    for (a, b), gap, apart in zip(compared, gaps.whole.mean, separated, strict=True):
        outcomes = allowed.setdefault((evidence.models[a], evidence.models[b]), [])
        if apart:
            outcomes.append(f"{evidence.models[a if gap > 0 else b]} better")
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


def percent(alpha: float) -> str:
    """Return ``95%`` for 0.05."""
    return f"{100 * (1 - alpha):g}%"


def _gather_pairs(
    data: Scores, reference: str | None, pairs: Pairs, level: Level | None, unit: Unit | None
) -> tuple[ErrorModel, list[tuple[int, int]]]:
    """By default there are all pairs, the better model first."""
    models = data.grid.models
    named = [(models[a], models[b]) for a, b in choose_pairs(models, reference, pairs)]
    found = error_model(data.with_grid(data.grid.select(np.unique(named))), level, unit)
    needed = {name for pair in named for name in pair} if pairs else {reference} - {None}
    if short := needed.difference(found.evidence.models):
        raise TooFewScoresError(
            f"{listing(sorted(map(str, short)))} lacks some dataset. Run that, or select the "
            "datasets that it has."
        )
    chosen = choose_pairs(found.evidence.models, reference, pairs)
    if pairs is None and reference is None:
        chosen = list(combinations(found.evidence.best_first, 2))
    return found, chosen


def _difference_table(
    found: ErrorModel,
    evidence: VarianceComponents,
    pairs: list[tuple[int, int]],
    alpha: float,
    n_tests: int,
) -> pd.DataFrame:
    gaps = Differences.of(evidence, pairs)
    columns = gaps.columns(alpha, n_tests)
    columns |= found.shares(gaps.whole, np.abs(evidence.contrasts(pairs)))
    return pair_table(evidence.models, pairs, columns, list(columns))


def signed_text(value: float) -> str:
    """Show three decimals, or more where those would hide on which side of zero a value lies."""
    decimals = 3 if abs(value) >= 5e-4 or value == 0 else -math.floor(math.log10(abs(value)))
    return f"{value + 0.0:.{decimals}f}"


def interval_text(low: float, high: float) -> str:
    """Return the ends of an interval, which may have no upper one."""
    return signed_text(low) + (f" to {signed_text(high)}" if math.isfinite(high) else " or more")
