"""Scores, ranks and differences whose errors include the test subjects and the tasks."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from cortally.analysis.evidence import Gathered, gather
from cortally.analysis.origin import Origin
from cortally.analysis.results import BayesianResult, Result, SubjectTestResult
from cortally.analysis.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.phrases import counted, listing
from cortally.report.figures.differences import difference_drawing, subject_drawing
from cortally.report.figures.posteriors import posterior_drawing
from cortally.report.figures.rank_intervals import rank_interval_drawing
from cortally.stats import rank_intervals as ranking
from cortally.stats.common import check_alpha, check_draws, holm
from cortally.stats.evidence import Evidence, Level
from cortally.stats.pairs import (
    PROBABILITIES,
    VERDICT_PROBABILITY,
    check_rope,
    choose_pairs,
    pair_table,
    verdict,
)
from cortally.stats.random_effects import PRIOR_SCALE, on_new_units
from cortally.stats.units import Unit

Pairs = Sequence[Sequence[str]] | None
N_DRAWS = 20_000


def rank_intervals(
    data: Scores,
    origin: Origin,
    level: Level | None,
    alpha: float,
    n_draws: int,
    seed: int | None,
    unit: Unit | None,
) -> Result:
    """Give each model's mean normalised score and its rank, both with intervals."""
    check_alpha(alpha)
    check_draws("n_draws", n_draws, least=1)
    found = gather(data.among_references(), origin, level, unit)
    table = found.shares(ranking.rank_intervals(found.evidence, found.level, alpha, n_draws, seed))
    covers = f"{percent(alpha)} intervals for {found.covers}"
    return Result(
        title="Rank intervals" + f" on new {found.unit}s" * (found.level == "tasks"),
        method=f"Mean normalised scores on {found.over} have Student's {covers}. "
        f"{_jackknife(found)}{_shares(found, table.iloc[0])} A model's rank interval leaves out "
        "those that differ from it in two-sided t-tests, with Holm's correction over its "
        "comparisons. A tier reaches down to the last model that its best one cannot be told from. "
        f"The probability of being first is from {n_draws:,} draws of a multivariate t.",
        table=table,
        settings={"alpha": alpha, "n_draws": n_draws, "random_state": seed or 0, **found.settings},
        _drawing=partial(rank_interval_drawing, table, f"Rank by mean score, with {covers}"),
    )


def differences(
    data: Scores,
    origin: Origin,
    reference: str | None,
    pairs: Pairs,
    level: Level | None,
    alpha: float,
    unit: Unit | None,
) -> Result:
    """Give the differences of mean normalised scores, with intervals and tests."""
    check_alpha(alpha)
    found, chosen = _gather_pairs(data, origin, reference, pairs, level, unit)
    table = _difference_table(found.evidence, chosen, found.level, alpha)
    table = _corrected(found.shares(table), alpha)
    covers = f"{percent(alpha)} intervals for {found.covers}"
    return Result(
        title="Differences",
        method=f"Differences of mean normalised scores have {covers}, each on its own. Their "
        f"two-sided t-tests have Holm's correction over {counted(len(table), 'pair')}. "
        f"{found.caution}".strip(),
        table=table,
        settings={"alpha": alpha, **found.settings},
        _drawing=partial(difference_drawing, table, f"Normalised difference, with {covers}"),
    )


def subject_tests(
    data: Scores,
    origin: Origin,
    reference: str | None,
    pairs: Pairs,
    alpha: float,
    unit: Unit | None,
) -> SubjectTestResult:
    """Test pairs on each task whose subjects can be resampled.

    By default the best model's pairs are shown. The scores chose it, so all pairs are the family.
    """
    check_alpha(alpha)
    found, family = _gather_pairs(data, origin, reference, pairs, "subjects", unit)
    evidence, tables, points = found.evidence, [], []
    shown = family if pairs or reference else family[: len(evidence.models) - 1]
    for name, members in evidence.units.items():
        values = {j: own for j in members if (own := evidence.subjects[j])}
        if len(values) < len(members):
            continue
        table = _difference_table(evidence.of_unit(name), family, "subjects", alpha)
        tables.append(table.assign(task=name)[["task", *table]])
        for j, own in values.items():
            gaps = evidence.contrasts(shown) @ (own.values + evidence.cells[:, [j]])
            each = pair_table(evidence.models, shown, {"difference": list(gaps)}, ["difference"])
            points.append(each.explode("difference").assign(task=name, dataset=found.labels[j]))
    if not tables:
        raise TooFewScoresError("No task has subjects on all its datasets. Pass unit='dataset'.")
    every = _corrected(pd.concat(tables), alpha)
    table = every[every.index < len(shown)].reset_index(drop=True)
    per_subject = pd.concat(points, ignore_index=True).astype({"difference": float})
    return SubjectTestResult(
        title="Paired tests over subjects",
        method=f"On each {found.unit}, normalised scores are compared by a two-sided t-test whose "
        f"error is that of the seeds where they have one, and of the subjects. {_jackknife(found)} "
        f"Holm's correction is over all {counted(len(every), 'test')}"
        + (", of which the best model's are shown." if len(table) < len(every) else "."),
        table=table,
        per_subject=per_subject,
        settings={"alpha": alpha, "n_tests": len(every), **found.settings},
        _drawing=partial(subject_drawing, table, per_subject, percent(alpha)),
    )


def hierarchical_comparison(
    data: Scores,
    origin: Origin,
    rope: float,
    reference: str | None,
    pairs: Pairs,
    unit: Unit | None,
) -> BayesianResult:
    """Compare pairs on new tasks, trusting each task as far as its own errors allow."""
    check_rope(rope)
    found, chosen = _gather_pairs(data, origin, reference, pairs, "tasks", unit)
    evidence = found.evidence
    rows = on_new_units(evidence, evidence.contrasts(chosen), rope)
    table = pair_table(evidence.models, chosen, rows, PROBABILITIES)
    outcomes = zip(table["model_a"], table["model_b"], rows, strict=True)
    order = [evidence.models[i] for i in evidence.best_first]
    subjects = f", and from the test subjects{found.where}"
    return BayesianResult(
        title="Hierarchical comparison",
        method=f"A pair's differences on {found.over} are taken as normal around their mean on new "
        f"{found.unit}s, with a half-Cauchy({PRIOR_SCALE:g}) standard deviation, and with errors "
        f"from the seeds where those are known{subjects * bool(found.n_with_subjects)}. A noisy "
        f"{found.unit} counts for less. Normalised means within ±{rope:g} count as equivalent, and "
        f"a verdict needs a probability of {VERDICT_PROBABILITY}.",
        table=table,
        reference=reference,
        verdicts=table.assign(
            n_units=len(evidence.units), verdict=[verdict(*row) for row in outcomes]
        ),
        settings={"rope": rope, **found.settings},
        _drawing=partial(posterior_drawing, table, order, f"Hierarchical comparison, {found.over}"),
    )


def percent(alpha: float) -> str:
    """Return ``95%`` for 0.05."""
    return f"{100 * (1 - alpha):g}%"


def _jackknife(found: Gathered) -> str:
    known = list(filter(None, found.evidence.subjects))
    if not known:
        return "No test subject is resampled."
    words = (
        f"The subjects' error{found.where} is from a jackknife of the stored predictions, which "
        "leaves each test subject out of all models at once"
    )
    if grouped := sum(own.grouped for own in known):
        words += f" (in groups on {counted(grouped, 'large dataset')})"
    votes = ", plus the variance of one more wrong vote where a metric counts votes"
    return f"{words}{votes * any(own.vote for own in known)}."


def _shares(found: Gathered, best: pd.Series) -> str:
    """Say how much of the best model's variance each level explains, after a space."""
    names = {"share_seeds": "seeds", "share_subjects": "subjects", "share_tasks": f"{found.unit}s"}
    shares, lone = best.filter(names).dropna(), best["model"] in found.lone
    if len(shares) < 2:
        return " The seeds' share of the variance is unknown." * lone
    within = ["seeds"] * lone + ["subjects"] * (found.n_with_subjects < len(found.labels))
    names["share_subjects"] += found.where
    if within:
        names["share_tasks"] += f" (with the remaining error of {' and '.join(within)})"
    each = (f"{names[name]} {share:.0%}" for name, share in shares.items())
    return f" The variance of {best['model']}'s score divides into {', '.join(each)}."


def _gather_pairs(
    data: Scores,
    origin: Origin,
    reference: str | None,
    pairs: Pairs,
    level: Level | None,
    unit: Unit | None,
) -> tuple[Gathered, list[tuple[int, int]]]:
    """By default there are all pairs of the references, the better model first."""
    if pairs is None and reference is None:
        found = gather(data.among_references(), origin, level, unit)
        return found, list(combinations(found.evidence.best_first, 2))
    models = data.grid.models
    named = [(models[a], models[b]) for a, b in choose_pairs(models, reference, pairs)]
    found = gather(data.with_grid(data.grid.select(np.unique(named))), origin, level, unit)
    needed = {reference} if pairs is None else {name for pair in named for name in pair}
    if short := needed.difference(found.evidence.models):
        raise TooFewScoresError(
            f"{listing(sorted(map(str, short)))} lacks some dataset. Run that, or select the "
            "datasets that it has."
        )
    return found, choose_pairs(found.evidence.models, reference, pairs)


def _difference_table(
    evidence: Evidence, pairs: list[tuple[int, int]], level: Level, alpha: float
) -> pd.DataFrame:
    found = evidence.estimate(evidence.contrasts(pairs), level)
    columns = ranking.interval_columns(found, "difference", alpha)
    columns |= ranking.share_columns(found, level) | {"p_value": found.p_values}
    return pair_table(evidence.models, pairs, columns, list(columns))


def _corrected(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    corrected = holm(table["p_value"].to_numpy())
    return table.assign(p_value_corrected=corrected, significant=corrected < alpha)
