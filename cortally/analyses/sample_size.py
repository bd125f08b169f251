"""The seeds and test subjects that a difference between two models needs."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.error_model import error_model_of_pair
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.plotting.charts import matrix_drawing
from cortally.stats import sample_size as sizes
from cortally.stats.common import check_alpha
from cortally.stats.units import Unit


@define_analysis(when=None, needs_errors=True)
def sample_size(
    scores: Scores,
    difference: float,
    model_a: str,
    model_b: str,
    *,
    power: float = 0.8,
    alpha: float = 0.05,
    unit: Unit | None = None,
) -> Result:
    """Say how many seeds, or test subjects, a normalised difference needs to be found."""
    # The two models' present variances are taken as true. The first row is of all tasks.
    check_alpha(alpha)
    both = f"{model_a} and {model_b}"
    if not (0 < difference < math.inf and 0.5 <= power < 1):
        raise InputError(
            "The difference must be above 0, such as 0.02, and the power from 0.5 to below 1; got "
            f"{difference!r} and {power!r}."
        )
    errors, pair = error_model_of_pair(scores, model_a, model_b, None, unit)
    spreads = (
        s if errors.has_subjects(j) else None for j, s in enumerate(errors.components.spreads)
    )
    whole = replace(errors.components, spreads=tuple(spreads), unpaired=())
    contrast = whole.contrasts([pair])[0]
    parts = [("(all)", whole)] if len(whole.units) > 1 else []
    parts += [(name, whole.only(columns)) for name, columns in whole.units.items()]
    rows = []
    for name, part in parts:
        datasets = np.flatnonzero(part.weights)
        has_subjects = all(part.spreads[j] for j in datasets)
        part = replace(part, level="subjects" if has_subjects else "seeds")
        if not has_subjects and errors.lone:
            rows.append((name, np.nan, np.nan, np.nan))
            continue
        seeds, subjects = sizes.fewest(part, contrast, difference, alpha, power)
        varies = part.seed_variance[:, datasets].any()
        today = sizes.power(part, contrast, difference, alpha)
        rows.append(
            (name, today, seeds if varies else np.nan, subjects if has_subjects else np.nan)
        )
    if np.isnan([row[1] for row in rows]).all():
        raise TooFewScoresError(
            f"No score of {both} varies over seeds or test subjects. "
            "Train with more seeds, or log predictions with their subjects."
        )
    table = pd.DataFrame(rows, columns=["task", "power", "seeds_needed", "subjects_needed"])
    return Result(
        title="Seeds and subjects needed",
        method=f"A two-sided t-test at {alpha:g} finds a normalised difference of {difference:g} "
        f"with today's power, if the models vary as {both} do. For a "
        f"power of {power:g}, each dataset needs that many seeds with today's test subjects, or "
        "that many subjects with today's seeds. inf means that more of this kind alone cannot "
        "reach it, and a blank that its variance is unknown or 0. Without test subjects, "
        "the test is at the level of seeds, and holds only for the same test data.",
        table=table,
        settings={"difference": difference, "power": power, "alpha": alpha, "unit": errors.unit},
        drawing=partial(
            matrix_drawing,
            table.set_index("task")[["power"]],
            "Power today",
            "Power",
            limits=(0, 1),
        ),
    )
