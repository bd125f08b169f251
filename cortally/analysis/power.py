"""The seeds and test subjects that a difference between two models needs."""

import math
from functools import partial

import numpy as np
import pandas as pd

from cortally.analysis.gate import gather_pair
from cortally.analysis.origin import Origin
from cortally.analysis.results import Result
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing
from cortally.report.figures.matrix import matrix_drawing
from cortally.stats import sample_size as sizes
from cortally.stats.common import check_alpha
from cortally.stats.units import Unit


def sample_size(
    data: Scores,
    origin: Origin,
    difference: float,
    models: tuple[str, str],
    power: float,
    alpha: float,
    unit: Unit | None,
) -> Result:
    """Take the two models' present variances as true. The first row is of the mean over tasks."""
    check_alpha(alpha)
    if not (0 < difference < math.inf and 0.5 <= power < 1):
        raise InputError(
            "The difference must be above 0, such as 0.02, and the power from 0.5 to below 1; got "
            f"{difference!r} and {power!r}."
        )
    try:
        with collect_notes():
            found, contrast = gather_pair(data, origin, *models, "subjects", unit)
    except TooFewScoresError:
        found, contrast = gather_pair(data, origin, *models, "seeds", unit)
    whole = found.evidence
    parts = [("(all)", whole)] * (len(whole.units) > 1)
    rows = []
    for name, own in parts + [(name, whole.of_unit(name)) for name in whole.units]:
        seeds, subjects = sizes.fewest(own, contrast, difference, alpha, power)
        counted = np.flatnonzero(own.weights)
        known = [whole.subjects[j] for j in counted]
        varies = whole.seed_variance[:, counted].any()
        today = sizes.power(own, contrast, difference, alpha) if varies or any(known) else np.nan
        rows.append((name, today, seeds if varies else np.nan, subjects if all(known) else np.nan))
    table = pd.DataFrame(rows, columns=["task", "power", "seeds_needed", "subjects_needed"])
    return Result(
        title="Seeds and subjects needed",
        method=f"A two-sided t-test at {alpha:g} finds a normalised difference of {difference:g} "
        f"with today's power, if the models vary as {listing(models, separator=' and ')} do. For a "
        f"power of {power:g}, each dataset needs that many seeds with today's test subjects, or "
        "that many subjects with today's seeds. inf means that more of this kind alone cannot "
        f"reach it, and a blank that its variance is unknown or 0. {found.caution}".strip(),
        table=table,
        settings={"difference": difference, "power": power, "alpha": alpha, **found.settings},
        _drawing=partial(
            matrix_drawing,
            table.set_index("task")[["power"]],
            "Power today",
            "Power",
            limits=(0, 1),
        ),
    )
