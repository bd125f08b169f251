"""The tasks that tell little about models: saturated, at chance, or like another."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis, with_references
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.plotting.charts import matrix_drawing
from cortally.scores.table import base_name
from cortally.stats.common import rounded
from cortally.stats.ranks import dataset_ranks
from cortally.stats.units import Unit, group_datasets, group_means
from cortally.tracking.schema import FLOOR_MODELS

SATURATED, AT_CHANCE, ALIKE = 0.95, 0.05, 0.9
# Five models in random order reach ALIKE one time in 24, and eight one time in 400.
_FEWEST_MODELS = 8


@define_analysis(when=lambda report: report.n_units > 1 and with_references(report), optional=True)
def task_diagnostics(scores: Scores, *, unit: Unit | None = None) -> Result:
    """Flag the tasks that are saturated, at chance, or redundant."""
    # Floor models are left out: they are last everywhere, which would make all tasks alike.
    scores = scores.among_references()
    unit, groups = group_datasets(scores.grid.datasets, unit)
    models = [model for model in scores.grid.models if base_name(model) not in FLOOR_MODELS]
    if len(models) < 2:
        raise TooFewScoresError("This needs two models besides dummy and chance. Add one.")
    ranks = group_means(dataset_ranks(scores.grid.select(models)), groups)
    alike = pd.DataFrame(ranks, columns=list(groups)).corr("spearman", _FEWEST_MODELS)
    alike = alike.mask(np.eye(len(alike), dtype=bool))
    table = _top_two(scores, models, unit).reindex(list(groups)).rename_axis("task")
    table["most_like"] = (
        alike.dropna(how="all").idxmax(axis=1) if alike.notna().any(axis=None) else None
    )
    table["correlation"] = rounded(alike.max(axis=1))
    for name, values, holds in (
        ("saturated", table["second"], table["second"] >= SATURATED),
        ("at_chance", table["best"], table["best"] <= AT_CHANCE),
        ("redundant", table["correlation"], table["correlation"] >= ALIKE),
    ):
        table[name] = holds.astype("boolean").mask(values.isna())
    numbers = table[["best", "second", "correlation"]].astype(float)
    if numbers.isna().all(axis=None):
        raise TooFewScoresError(
            "Judging tasks needs the scores of dummy or chance and a bounded metric, or "
            f"{_FEWEST_MODELS} models. Add some."
        )
    if numbers["best"].isna().all():
        warn("Saturation and chance need the scores of dummy or chance, and a bounded metric.")
    title = f"What each {unit} tells"
    scale = f"The two best normalised scores, and the correlation with the most alike {unit}"
    return Result(
        title=title,
        method=f"From the floor model (0) to a perfect score or the ceiling (1), a {unit} is "
        f"saturated if two models reach {SATURATED:g}, and at chance if none passes "
        f"{AT_CHANCE:g}. It is redundant if Spearman's correlation of its ranks with another's, "
        f"over at least {_FEWEST_MODELS} models, is {ALIKE:g} or more.",
        table=table.reset_index(),
        settings={"unit": unit, "n_models": len(models)},
        drawing=partial(matrix_drawing, numbers, title, scale, limits=(-1, 1), colors="RdBu"),
    )


def _top_two(scores: Scores, models: list[str], unit: Unit) -> pd.DataFrame:
    """Only a scale with two fixed ends says what is solved and what is chance."""
    top = pd.DataFrame(columns=["best", "second"], dtype=float)
    with suppress(InputError):
        scaled = scores.rescaled("dummy")
        fixed = [label for label, anchors in scaled.anchors.items() if not anchors.ends_at_best]
        units = scaled.narrowed(models, fixed).units(unit)
        ordered = -np.sort(-units.cells, axis=0)[:2]
        top = pd.DataFrame(rounded(ordered.T), list(units.names), top.columns)
    return top
