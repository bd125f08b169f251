"""Whether the posterior supports that a candidate is better than a baseline, or not worse."""

from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.error_model import ErrorModel, error_model_of_pair
from cortally.analyses.intervals import confidence, interval_text, signed_text
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError
from cortally.base.phrases import counted, listing, unknown
from cortally.metrics.leave_out import FEWEST_UNITS
from cortally.plotting.charts import ranking_drawing
from cortally.scores.grid import dataset_labels
from cortally.stats.pairs import VERDICT_PROBABILITY, Requirement, check_rope
from cortally.stats.standings import Differences
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level
from cortally.tracking.schema import Stage

_FEW_PEOPLE = 20


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GateResult(Result):
    """Whether a candidate met the requirement, and the same in a ``sentence``."""

    passed: bool
    sentence: str


@define_analysis(when=lambda report: report.options.candidate, required=True, needs_errors=True)
def gate(
    scores: Scores,
    candidate: str,
    baseline: str,
    require: Requirement = "not-worse",
    *,
    rope: float = 0.01,
    level: Level | None = None,
    unit: Unit | None = None,
    alpha: float = 0.05,
) -> GateResult:
    """Say whether the candidate is ``"better"``, or ``"not-worse"``, with probability 0.95."""
    # The pair was named beforehand, so nothing is corrected. A gate that cannot decide fails.
    if not (candidate and baseline):
        raise InputError("Give the gate both a candidate and a baseline.")
    require = require or "not-worse"
    if require not in get_args(Requirement):
        raise InputError(unknown("requirement", require, get_args(Requirement)))
    check_rope(rope)
    errors, pair = error_model_of_pair(scores, candidate, baseline, level, unit)
    gap = Differences.of(errors.components, [pair])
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
        scores.table[scores.table["model"].isin([candidate, baseline])]
    ).nunique()
    over = counted(n_datasets, "dataset")
    if len(errors.samples) < n_datasets:
        over = f"only {len(errors.samples)} of {over}"
    differs = f"On {over}, its normalised score differs by {signed_text(row['difference'])}"
    if np.isfinite(row["CI_low"]):
        ends = interval_text(row["CI_low"], row["CI_high"])
        sentence = (
            f"The gate {'passed' if passed else 'failed'}: the probability that {candidate} is "
            f"{claim} {baseline} is {np.floor(1000 * support + 1e-9) / 1000:.3f}, and "
            f"{VERDICT_PROBABILITY} is required. {differs} ({confidence(alpha)} interval "
            f"{ends}, for {errors.covers})."
        )
        if not passed and errors.seen[pair[0]].any():
            sentence += " The claim must also hold without the datasets that it saw in pretraining."
        margin = rope if require == "better" else -rope
        people = _people(errors, is_open=not passed and row["CI_high"] > margin)
        sentence = f"{sentence} {people}".strip()
    else:
        if errors.obstacle:
            why = errors.obstacle
        elif np.isnan(support):
            why = (
                "That difference never varies, so its error is unknown; predictions with their "
                "subjects would bound it."
            )
        elif errors.survived[pair[0]].any():
            why = "Too few datasets are left on which none of its seeds failed."
        else:
            why = "Too few datasets are left that it did not see in pretraining."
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
        settings={"require": require, "rope": rope, "passed": passed, **errors.settings},
        drawing=partial(
            ranking_drawing, table, "difference", "Gate", f"Normalised difference from {baseline}"
        ),
    )


def _people(errors: ErrorModel, *, is_open: bool) -> str:
    """Say how many people a gate rests on. ``is_open`` is whether more of them might pass it."""
    grid, components = errors.grid, errors.components
    is_val = grid.datasets[0].metric.startswith(f"{Stage.VAL}/")
    part, key = ("validation", "val") if is_val else ("test", "test")
    samples = {j: sample for j, sample in enumerate(errors.samples) if sample}
    short = [grid.labels[j] for j, sample in samples.items() if sample.people]
    if components.level == "subjects":
        # As for the errors, a name stands for one person in all datasets of a cohort.
        units = {(components.cohorts[j], name) for j in samples for name in samples[j].shares}
        n_people = max(len(units), *(sample.count for sample in samples.values()))
        are_grouped = any(sample.count > len(sample.shares) for sample in samples.values())
        at_least = "at least " if are_grouped and len(samples) > 1 else ""
        words, are_few = f"{at_least}{n_people:,} {part} subjects", n_people < _FEW_PEOPLE
    elif components.level == "trials" and short:
        words = f"fewer than {FEWEST_UNITS} {part} subjects on {listing(short, limit=3)}"
        are_few = True
    else:
        return ""
    if not (is_open and are_few):
        return f"It rests on {words}."
    return (
        f"It rests on {words}, and so few can show only a large difference. For more, add "
        f"datasets, cross-validate with folds, or raise '{key}' in the task's split."
    )
