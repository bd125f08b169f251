"""Scores, ranks and differences with their intervals, all from the one error model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.error_model import ErrorModel, error_model
from cortally.analyses.paired import Pairs
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.phrases import counted, listing
from cortally.plotting.charts import ranking_drawing
from cortally.plotting.style import Drawing, Looks, label_inches, name_rows, rows_inches, wrapped
from cortally.stats.common import check_alpha, check_draws, rounded
from cortally.stats.pairs import choose_pairs, pair_table
from cortally.stats.standings import Differences, standings
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level, VarianceComponents

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MAX_ROWS = 60
_KEYS = ["task", "model_a", "model_b"]
N_DRAWS = 50_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StandingsResult(Result):
    """Mean normalised scores, best first. What the scores cannot support is blank.

    The checkpoints and layers that were not ``chosen`` come last, by their validation score.
    """

    error_model: ErrorModel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubjectTestResult(Result):
    """Tests on each task. ``per_subject`` has each subject's jackknife value of a difference."""

    per_subject: pd.DataFrame


@define_analysis(needs_errors=True)
def rank_intervals(
    scores: Scores,
    level: Level | None = None,
    alpha: float = 0.05,
    *,
    n_draws: int = N_DRAWS,
    random_state: int | None = None,
    unit: Unit | None = None,
) -> StandingsResult:
    """Give each model's mean normalised score and rank with intervals, P(first) and tier."""
    check_alpha(alpha)
    check_draws("n_draws", n_draws, least=1)
    errors = error_model(scores, level, unit, of_pairs=False)
    components, (lowest, highest) = errors.components, errors.range
    table = standings(
        components, errors.contest, alpha, n_draws, random_state, with_pairs=not errors.crowding
    )
    each = np.eye(len(components.models))
    table["CI_low"] = np.maximum(table["CI_low"], np.minimum(table["score"], lowest))
    table["CI_high"] = np.minimum(table["CI_high"], np.maximum(table["score"], highest))
    seed_sd = np.sqrt((components.seed_variance * (components.seed_df + 1)) @ components.weights**2)
    seed_sd[np.isin(components.models, errors.lone)] = np.nan
    more = pd.DataFrame(
        {"seed_sd": rounded(seed_sd), **errors.shares(components.estimate(each), each)}
    )
    table = _with_choices(table.join(more), errors)
    drawn = table.head(len(errors.contenders) if len(errors.contenders) > 1 else _MAX_ROWS)
    method = f"Models are ordered by their mean normalised score on {errors.over}."
    title, covers = "Rank intervals", f"{confidence(alpha)} intervals for {errors.covers}"
    drawing = partial(_rank_interval_drawing, drawn, f"Rank by mean score, with {covers}")
    if table["tier"].isna().all():
        title = "Mean normalised scores"
        drawing = partial(ranking_drawing, drawn, "score", title, "Mean normalised score")
    method += " " + errors.explained(
        f"These have Student's {covers}, cut at the metrics' ranges. {errors.method} A rank "
        "interval leaves out the models that differ from its own, and a tier reaches down to "
        "the last model that its best one is not separated from. The probability of being first "
        f"is from {n_draws:,} draws of a multivariate t."
    )
    return StandingsResult(
        title=title + (f" on new {errors.unit}s" if level == "tasks" else ""),
        method=f"{method} {errors.choosing}".strip(),
        table=table,
        settings={
            "alpha": alpha,
            "n_draws": n_draws,
            "random_state": random_state or 0,
            **errors.settings,
        },
        error_model=errors,
        drawing=drawing,
    )


@define_analysis(
    when=lambda report: report.interval_settings.get("level") == "subjects",
    optional=True,
    needs_errors=True,
)
def rank_intervals_new_tasks(
    scores: Scores, *, alpha: float, n_draws: int, random_state: int, unit: Unit | None
) -> StandingsResult:
    """Give the intervals for new tasks, beside those for new people."""
    result = rank_intervals(
        scores, "tasks", alpha, n_draws=n_draws, random_state=random_state, unit=unit
    )
    if result.error_model.obstacle:
        raise TooFewScoresError(result.error_model.obstacle)
    return result


@define_analysis(when=lambda report: report.interval_settings, optional=True, needs_errors=True)
def differences(
    scores: Scores,
    reference: str | None = None,
    pairs: Pairs = None,
    *,
    level: Level | None = None,
    alpha: float = 0.05,
    unit: Unit | None = None,
) -> Result:
    """Give each pair's difference in mean normalised score, with simultaneous intervals."""
    check_alpha(alpha)
    errors, compared, n_tests = _pairs_and_errors(scores, reference, pairs, level, unit)
    table = _difference_table(errors, errors.components, compared, alpha, n_tests)
    covers = f"simultaneous {confidence(alpha)} intervals for {errors.covers}"
    method = (
        f"Differences of mean normalised scores have {covers}, by Bonferroni's correction over "
        f"{counted(len(table), 'pair')}. A pair is separated if its interval excludes zero."
    )
    if errors.choices and len(errors.contenders) > 1 and pairs is None and reference is None:
        method += " The pairs of the models that compete are corrected only for each other."
    if errors.components.flattered.any():
        method += (
            " An interval also holds the one without the datasets that a model saw in "
            "pretraining or on which its seeds failed, on the side that is against that model."
        )
    axis = "Normalised difference" + (f", with {covers}" if errors.components.level else "")
    return Result(
        title="Differences",
        method=errors.explained(method),
        table=table,
        settings={"alpha": alpha, **errors.settings},
        drawing=partial(_difference_drawing, table, axis),
    )


@define_analysis(
    when=lambda report: report.interval_settings.get("n_with_subjects"),
    optional=True,
    needs_errors=True,
)
def subject_tests(
    scores: Scores,
    reference: str | None = None,
    pairs: Pairs = None,
    *,
    alpha: float = 0.05,
    unit: Unit | None = None,
) -> SubjectTestResult:
    """Test on each task, paired over its subjects. By default the best model meets the rest."""
    # The scores chose the best model, so the correction is over all pairs.
    check_alpha(alpha)
    errors, family, n_each = _pairs_and_errors(scores, reference, pairs, None, unit)
    models, tables, points = errors.components.models, [], []
    shown = family
    if not (pairs or reference):
        n_contenders = len(errors.contenders)
        if n_contenders < 2:
            raise TooFewScoresError("These are all alternatives of one model. Name a `reference`.")
        family = family[: math.comb(n_contenders, 2)]
        shown = family[: n_contenders - 1]
    samples = {
        j: sample for j, sample in enumerate(errors.samples) if sample and errors.has_subjects(j)
    }
    tasks = {
        name: columns
        for name, columns in errors.components.units.items()
        if samples.keys() >= {*columns}
    }
    if not tasks or errors.is_unfit:
        raise TooFewScoresError(
            errors.obstacle
            if errors.is_unfit
            else "No task has three test subjects on all its datasets. Log predictions with their "
            "subjects, add a column 'subject', or pass unit='dataset'."
        )
    errors = replace(errors, components=replace(errors.components, level="subjects", unpaired=()))
    n_tests = len(tasks) * len(family)
    n_each = len(tasks) * n_each[: len(shown)]
    for name, datasets in tasks.items():
        table = _difference_table(errors, errors.components.only(datasets), shown, alpha, n_each)
        tables.append(table.assign(task=name)[["task", *table]])
        for j in datasets:
            label, n = errors.grid.labels[j], len(samples[j].shares)
            values = np.array([samples[j].values.get(model, [0] * n) for model in models])
            values = (
                values
                * np.sqrt(n * (n - 1))
                / (scores.anchors[label].one - scores.anchors[label].zero)
            )
            gaps = errors.components.contrasts(shown) @ (values + errors.components.cells[:, [j]])
            each = pair_table(models, shown, {"difference": list(gaps)}, ["difference"])
            points.append(each.explode("difference").assign(task=name, dataset=label))
    table = pd.concat(tables, ignore_index=True)
    per_subject = pd.concat(points, ignore_index=True).astype({"difference": float})
    return SubjectTestResult(
        title="Paired tests over subjects",
        method=f"On each {errors.unit}, normalised scores are compared by a two-sided t-test over "
        f"its subjects. Intervals and tests have Bonferroni's correction over all "
        f"{counted(n_tests, 'test')}"
        + (", of which the best model's are shown." if len(table) < n_tests else "."),
        table=table,
        per_subject=per_subject,
        settings={"alpha": alpha, "n_tests": n_tests, **errors.settings},
        drawing=partial(_subject_drawing, table, per_subject, confidence(alpha)),
    )


def standings_of(results: Mapping[str, Result]) -> StandingsResult | None:
    """Return a report's rank intervals, if it has any."""
    standings = results.get("rank_intervals")
    return standings if isinstance(standings, StandingsResult) else None


def confidence(alpha: float) -> str:
    """Return ``95%`` for 0.05."""
    return f"{100 * (1 - alpha):g}%"


def signed_text(value: float) -> str:
    """Show three decimals, or more where those would hide on which side of zero a value lies."""
    decimals = 3 if abs(value) >= 5e-4 or value == 0 else -math.floor(math.log10(abs(value)))
    return f"{value + 0.0:.{decimals}f}"


def interval_text(low: float, high: float) -> str:
    """Return the ends of an interval, which may have no upper one."""
    return signed_text(low) + (f" to {signed_text(high)}" if math.isfinite(high) else " or more")


def _with_choices(table: pd.DataFrame, errors: ErrorModel) -> pd.DataFrame:
    """Mark the chosen rows, and put those that were passed over last."""
    table = table.set_index("model").loc[[*errors.contenders, *errors.passed_over]]
    if errors.choices:
        validation = pd.concat([choice.validation for choice in errors.choices])
        is_chosen = validation.index.isin([choice.chosen for choice in errors.choices])
        table["chosen"] = pd.Series(is_chosen, validation.index, "boolean")
        table["val_normalized"] = validation
    return table.reset_index()


def _pairs_and_errors(
    scores: Scores, reference: str | None, pairs: Pairs, level: Level | None, unit: Unit | None
) -> tuple[ErrorModel, list[tuple[int, int]], np.ndarray]:
    """Also return the number of tests that each pair is corrected for.

    By default there are all pairs of contenders, the better first, and then those of the rest.
    """
    models = scores.grid.models
    if pairs is not None or reference is not None or len(models) < 2:
        places = np.unique(choose_pairs(models, reference, pairs))
        scores = scores.with_grid(scores.grid.select(models[place] for place in places))
    errors = error_model(scores, level, unit)
    needed = set(scores.grid.models) if pairs else {reference} - {None}
    short = needed.difference(errors.components.models)
    if short:
        raise TooFewScoresError(
            f"{listing(sorted(map(str, short)))} lacks some dataset. Run that, or select the "
            "datasets that it has."
        )
    models = errors.components.models
    if pairs is not None or reference is not None or len(models) < 2:
        compared = choose_pairs(models, reference, pairs)
        return errors, compared, np.full(len(compared), len(compared))
    order = pd.Index(models).get_indexer([*errors.contenders, *errors.passed_over])
    compared = errors.contest.pairs(order.tolist())
    return errors, compared, errors.contest.n_tests(compared)


def _difference_table(
    errors: ErrorModel,
    components: VarianceComponents,
    pairs: list[tuple[int, int]],
    alpha: float,
    n_tests: np.ndarray,
) -> pd.DataFrame:
    gaps = Differences.of(components, pairs)
    columns = gaps.columns(alpha, n_tests)
    columns |= errors.shares(gaps.whole, np.abs(components.contrasts(pairs)))
    return pair_table(components.models, pairs, columns, list(columns))


def _rank_interval_drawing(table: pd.DataFrame, axis: str) -> Drawing:
    """Shade every other tier, and write the probability of being first on the right."""
    from matplotlib.ticker import MaxNLocator

    models = list(table["model"])

    def draw(ax: "Axes", looks: Looks) -> None:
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


def _difference_drawing(table: pd.DataFrame, axis: str) -> Drawing:
    """Draw the first rows. A significant difference has a filled dot."""
    rows = table.head(_MAX_ROWS)
    names = rows["model_a"] + " \N{MINUS SIGN} " + rows["model_b"]
    names = list(rows["task"] + ": " + names if "task" in rows else names)

    def draw(ax: "Axes", looks: Looks) -> None:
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

    title = f"Differences, first {_MAX_ROWS}" if len(table) > _MAX_ROWS else "Differences"
    return Drawing(title, (6 + label_inches(names), rows_inches(names) + 0.3), draw)


def _subject_drawing(table: pd.DataFrame, per_subject: pd.DataFrame, level: str) -> Drawing:
    """Draw each subject's difference in grey, below its task's."""
    axis = f"Normalised difference, with its {level} interval. Grey dots are subjects or groups"
    means, points = _difference_drawing(table, axis), per_subject.groupby(_KEYS)["difference"]

    def draw(ax: "Axes", looks: Looks) -> None:
        for place, key in enumerate(table[_KEYS].head(_MAX_ROWS).itertuples(index=False)):
            values = points.get_group(tuple(key))
            ax.plot(
                values, place + np.linspace(0.15, 0.35, len(values)), ".", color="0.6", markersize=4
            )
        means.draw(ax, looks)

    return replace(means, draw=draw)
