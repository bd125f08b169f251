"""Whether the posterior supports that a candidate is better than a baseline, or not worse."""

from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from cortally.analyses.error_model import ErrorModel, error_model
from cortally.analyses.intervals import interval_text, percent, signed_text
from cortally.analyses.result import GateResult
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.plotting.charts import ranking_drawing
from cortally.scores.grid import dataset_labels
from cortally.stats.pairs import VERDICT_PROBABILITY, Requirement, check_rope
from cortally.stats.standings import Differences
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level


def gather_pair(
    data: Scores, a: str, b: str, level: Level | None, unit: Unit | None
) -> tuple[ErrorModel, tuple[int, int]]:
    """Return two models' evidence on the datasets that they share, and their positions."""
    if a == b:
        raise InputError(f"Both models are {a!r}. Name two different ones.")
    if absent := {a, b}.intersection(data.whole.models).difference(data.grid.models):
        raise InputError(
            f"{min(absent)} has scores, but is not ranked. Name it among the models, and if it "
            "lacks a dataset, run that or use --missing ignore."
        )
    grid = data.grid.select([a, b])
    labels = np.array(grid.labels, object)
    shared = (~np.isnan(grid.cells) | grid.floored).all(axis=0)
    if not shared.any():
        raise TooFewScoresError(f"{a} and {b} have no dataset in common. Run what is missing.")
    if not shared.all():
        warn(f"{a} and {b} are compared without {listing(labels[~shared])}, which one lacks.")
    found = error_model(data.with_grid(grid.select(datasets=labels[shared])), level, unit)
    return found, (grid.models.index(a), grid.models.index(b))


def gate(
    data: Scores,
    candidate: str,
    baseline: str,
    require: Requirement | None,
    rope: float,
    alpha: float,
    level: Level | None,
    unit: Unit | None,
) -> GateResult:
    """Not worse is a difference above ``-rope``, and better one above ``rope``.

    The pair was named beforehand, so nothing is corrected. A gate that cannot decide fails.
    """
    require = require or "not-worse"
    if require not in get_args(Requirement):
        raise InputError(unknown("requirement", require, get_args(Requirement)))
    check_rope(rope)
    found, pair = gather_pair(data, candidate, baseline, level, unit)
    gap = Differences.of(found.evidence, [pair])
    low, high = gap.interval(alpha)
    table = pd.DataFrame(
        {
            "model": candidate,
            "baseline": baseline,
            "difference": gap.whole.mean,
            "CI_low": low,
            "CI_high": high,
            "p_not_worse": 1 - gap.doubts(-rope)[0],
            "p_better": 1 - gap.doubts(rope)[0],
        }
    )
    row, claim = table.iloc[0], "better than" if require == "better" else "not worse than"
    support = row["p_better" if require == "better" else "p_not_worse"]
    passed = bool(support >= VERDICT_PROBABILITY)
    n_datasets = dataset_labels(
        data.table[data.table["model"].isin([candidate, baseline])]
    ).nunique()
    over = counted(n_datasets, "dataset")
    if len(found.samples) < n_datasets:
        over = f"only {len(found.samples)} of {over}"
    differs = f"On {over}, its normalised score differs by {signed_text(row['difference'])}"
    if np.isfinite(row["CI_low"]):
        ends = interval_text(row["CI_low"], row["CI_high"])
        sentence = (
            f"The gate {'passed' if passed else 'failed'}: the probability that {candidate} is "
            f"{claim} {baseline} is {np.floor(1000 * support + 1e-9) / 1000:.3f}, and "
            f"{VERDICT_PROBABILITY} is required. {differs} ({percent(alpha)} interval {ends}, for "
            f"{found.covers})."
        )
    else:
        why = found.obstacle or (
            "That difference never varies, so its error is unknown; predictions with their "
            "subjects would bound it."
            if np.isnan(support)
            else "Too few datasets are left on which none of its seeds failed."
            if found.survived[pair[0]].any()
            else "Too few datasets are left that it did not see in pretraining."
        )
        sentence = (
            f"The gate failed: it cannot decide whether {candidate} is {claim} {baseline}. "
            f"{differs}. {why}"
        )
    return GateResult(
        title="Gate",
        method="The gate's difference of mean normalised scores has Student's posterior, from a "
        f"flat prior. A difference above {rope:g} counts as better, and one above {-rope:g} as not "
        f"worse. The gate needs a probability of {VERDICT_PROBABILITY}.",
        table=table.assign(passed=passed),
        passed=passed,
        sentence=sentence,
        settings={"require": require, "rope": rope, "passed": passed, **found.settings},
        _drawing=partial(
            ranking_drawing, table, "difference", "Gate", f"Normalised difference from {baseline}"
        ),
    )
