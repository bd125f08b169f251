"""Whether the posterior supports that a candidate is better than a baseline, or not worse."""

from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from cortally.analysis.evidence import Gathered, gather
from cortally.analysis.origin import Origin
from cortally.analysis.results import GateResult
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.report.figures.ranking import ranking_drawing
from cortally.scores.grid import dataset_labels
from cortally.stats.evidence import Level
from cortally.stats.pairs import VERDICT_PROBABILITY, Requirement, check_rope
from cortally.stats.rank_intervals import interval_columns
from cortally.stats.units import Unit


def gather_pair(
    data: Scores, origin: Origin, a: str, b: str, level: Level | None, unit: Unit | None
) -> tuple[Gathered, np.ndarray]:
    """Return two models' evidence on the datasets that they share, and the contrast of a - b."""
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
    found = gather(data.with_grid(grid.select(datasets=labels[shared])), origin, level, unit)
    return found, np.array([1.0 if model == a else -1.0 for model in grid.models])


def gate(
    data: Scores,
    origin: Origin,
    candidate: str,
    baseline: str,
    require: Requirement,
    rope: float,
    level: Level | None,
    unit: Unit | None,
) -> GateResult:
    """Not worse is a difference above ``-rope``, and better one above ``rope``.

    The hierarchical model would discount the very tasks on which some of a candidate's seeds fail.
    """
    if require not in get_args(Requirement):
        raise InputError(unknown("requirement", require, get_args(Requirement)))
    check_rope(rope)
    found, contrast = gather_pair(data, origin, candidate, baseline, level, unit)
    gap = found.evidence.estimate(contrast[None], found.level)
    better, equivalent, _ = gap.posterior(rope)[0]
    probabilities = {"p_not_worse": min(better + equivalent, 1), "p_better": better}
    support = probabilities["p_better" if require == "better" else "p_not_worse"]
    passed = bool(support >= VERDICT_PROBABILITY)
    table = pd.DataFrame(
        {"model": candidate, "baseline": baseline, **interval_columns(gap, "difference", 0.05)}
    ).assign(**probabilities, passed=passed)
    row, claim = table.iloc[0], "better than" if require == "better" else "not worse than"
    n_datasets = dataset_labels(
        data.table[data.table["model"].isin([candidate, baseline])]
    ).nunique()
    over = f"only {len(found.labels)} of " * (len(found.labels) < n_datasets)
    over += counted(n_datasets, "dataset")
    return GateResult(
        title="Gate",
        method="The gate's difference of mean normalised scores has Student's posterior, from a "
        f"flat prior. A difference above {rope:g} counts as better, and one above {-rope:g} as not "
        f"worse. The gate needs a probability of {VERDICT_PROBABILITY}.",
        table=table,
        passed=passed,
        sentence=f"The gate {'passed' if passed else 'failed'}: the probability that {candidate} "
        f"is {claim} {baseline} is {np.floor(1000 * support + 1e-9) / 1000:.3f}, and "
        f"{VERDICT_PROBABILITY} is required. On {over}, its normalised score differs by "
        f"{row['difference']:+.3f} (95% interval {row['CI_low']:+.3f} to {row['CI_high']:+.3f}, "
        f"for {found.covers}). {found.caution}".strip(),
        settings={"require": require, "rope": rope, "passed": passed, **found.settings},
        _drawing=partial(
            ranking_drawing, table, "difference", "Gate", f"Normalised difference from {baseline}"
        ),
    )
