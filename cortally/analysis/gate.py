"""Whether the posterior supports that a candidate is better than a baseline, or not worse."""

from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from cortally.analysis.evidence import Gathered, gather
from cortally.analysis.origin import Origin
from cortally.analysis.prepared import Prepared
from cortally.analysis.results import GateResult
from cortally.analysis.uncertainty import hierarchical_model
from cortally.base.errors import InputError, TooFewScoresError, listing, unknown, warn
from cortally.report.figures.ranking import ranking_drawing
from cortally.stats.evidence import Level
from cortally.stats.pairs import VERDICT_PROBABILITY, Requirement, check_rope
from cortally.stats.random_effects import on_new_units
from cortally.stats.rank_intervals import interval_columns
from cortally.stats.units import Unit


def gather_pair(
    data: Prepared, origin: Origin, a: str, b: str, level: Level | None, unit: Unit | None
) -> tuple[Gathered, np.ndarray]:
    """Return two models' evidence on the datasets that they share, and the contrast of a - b."""
    if a == b:
        raise InputError(f"Both models are {a!r}. Name two different ones.")
    grid = data.grid.select([a, b])
    labels, shared = (
        np.array(grid.labels, object),
        (~np.isnan(grid.cells) | grid.floored).all(axis=0),
    )
    if not shared.any():
        raise TooFewScoresError(f"{a} and {b} have no dataset in common. Run what is missing.")
    if not shared.all():
        warn(f"{a} and {b} are compared without {listing(labels[~shared])}, which one lacks.")
    found = gather(data.with_grid(grid.select(datasets=labels[shared])), origin, level, unit)
    return found, np.array([1.0 if model == a else -1.0 for model in grid.models])


def gate(
    data: Prepared,
    origin: Origin,
    candidate: str,
    baseline: str,
    require: Requirement,
    rope: float,
    level: Level | None,
    unit: Unit | None,
) -> GateResult:
    """Not worse is a difference above ``-rope``, and better one above ``rope``."""
    if require not in get_args(Requirement):
        raise InputError(unknown("requirement", require, get_args(Requirement)))
    check_rope(rope)
    found, contrast = gather_pair(data, origin, candidate, baseline, level, unit)
    gap = found.evidence.estimate(contrast[None], found.level)
    if found.level == "tasks":
        model = hierarchical_model(found)
        better, equivalent, _ = on_new_units(found.evidence, contrast[None], rope)[0]
    else:
        model = (
            "The difference of mean normalised scores has Student's posterior, from a flat prior."
        )
        better, equivalent, _ = gap.posterior(rope)[0]
    probabilities = {"p_not_worse": min(better + equivalent, 1), "p_better": better}
    support = probabilities["p_better" if require == "better" else "p_not_worse"]
    passed = bool(support >= VERDICT_PROBABILITY)
    table = pd.DataFrame(
        {"model": candidate, "baseline": baseline, **interval_columns(gap, "difference", 0.05)}
    ).assign(**probabilities, passed=passed)
    row, claim = table.iloc[0], "better than" if require == "better" else "not worse than"
    return GateResult(
        title="Gate",
        method=f"{model} {candidate} is better than {baseline} above {rope:g}, and not worse above "
        f"{-rope:g}. The gate needs a probability of {VERDICT_PROBABILITY}.",
        table=table,
        passed=passed,
        sentence=f"The gate {'passed' if passed else 'failed'}: {candidate} is {claim} {baseline} "
        f"with a probability of {np.floor(1000 * support + 1e-9) / 1000:.3f}, and "
        f"{VERDICT_PROBABILITY} is required. Its normalised score differs by "
        f"{row['difference']:+.3f} (95% interval {row['CI_low']:+.3f} to {row['CI_high']:+.3f}, "
        f"for {found.covers}).",
        settings={"require": require, "rope": rope, "passed": passed, **found.settings},
        _drawing=partial(
            ranking_drawing, table, "difference", "Gate", f"Normalised difference from {baseline}"
        ),
    )
