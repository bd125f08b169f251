"""Whether the leader stays when tasks are left out, or scores are combined in another way."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from cortally.analyses.choice import passed_over
from cortally.analyses.declaration import define_analysis
from cortally.analyses.error_model import ErrorModel, error_model
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.phrases import listing
from cortally.plotting.style import Drawing, Looks, label_inches, name_rows, rows_inches, wrapped
from cortally.scores.table import flags
from cortally.stats.aggregates import Aggregate, aggregate_table
from cortally.stats.common import rounded
from cortally.stats.ranks import Ties, mean_ranks
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MAX_ROWS = 25


_Reranking = tuple[str, str, str, pd.Series]
"""A kind of change, the change, what is measured, and each model's merit. Higher is better."""
_WAYS = {
    "task": "without each task",
    "dataset": "without each dataset",
    "category": "without each category",
    "overlap": "without the datasets that any saw in pretraining",
    "aggregate": "by mean rank, and by the median and trimmed mean of normalised scores",
    "normalization": "by their mean on other scales",
}


@define_analysis(when=lambda report: report.n_units > 1, optional=True)
def robustness(scores: Scores, *, ties: Ties = "average", unit: Unit | None = None) -> Result:
    """Say who leads without each task or category, and with other scales and aggregates."""
    everyone, scores = scores.grid, scores.without(passed_over(scores, unit))
    errors = error_model(scores, "seeds", unit)
    if len(errors.grid.models) < 2:
        raise TooFewScoresError(
            "A lead needs at least two models that have every dataset. Add one."
        )
    unit, models = errors.unit, list(errors.grid.models)
    ranks = mean_ranks(everyone, ties=ties, unit=unit).set_index("model")["mean_rank"]
    variants = [
        *_subsets(errors, scores.rows()),
        ("aggregate", "by mean rank", "mean rank", -ranks[models]),
        *_scales(scores, models, unit),
    ]
    leader, rows = variants[0][-1].idxmax(), []
    for *names, merits in variants:
        first = rounded(merits - merits.max()) == 0
        margin = (
            rounded(merits.get(leader) - merits.drop(leader).max()) if leader in merits else None
        )
        rows.append((*names, listing(merits.index[first]), margin, bool(first.get(leader, False))))
    columns = ["kind", "change", "measure", "leader", "margin", "survives"]
    table = pd.DataFrame(rows, columns=columns).astype({"margin": float})
    ways = (text for kind, text in _WAYS.items() if kind in set(table["kind"]))
    return Result(
        title="Robustness of the lead",
        method=f"To test the lead in mean normalised score, models are ranked again "
        f"{'; '.join(ways)}. A shared first place counts as kept.",
        table=table,
        settings={"leader": leader, "unit": unit},
        drawing=partial(_margin_drawing, table, leader),
    )


def _subsets(errors: ErrorModel, rows: pd.DataFrame) -> Iterator[_Reranking]:
    grid, unit, groups = errors.grid, errors.unit, errors.components.units
    dropped: list[tuple[str, str, set[str]]] = [("none", "as it is", set())]
    for name, columns in groups.items():
        dropped.append((unit, f"without {name}", {grid.labels[j] for j in columns}))
    if "category" in rows:
        categories = rows.groupby("category")["label"]
        dropped += [("category", f"without {name}", set(labels)) for name, labels in categories]
    seen = flags(rows, "overlap")
    if seen.any():
        dropped.append(("overlap", "without pretraining overlap", set(rows["label"][seen])))
    for kind, change, labels in dropped:
        kept = [j for j, name in enumerate(grid.labels) if name not in labels]
        if kept:
            means = errors.components.only(kept).means
            yield kind, change, "normalised score", pd.Series(means, grid.models)


def _scales(scores: Scores, models: list[str], unit: Unit) -> Iterator[_Reranking]:
    def merits(scaled: Scores, how: Aggregate) -> pd.Series:
        table = aggregate_table(scaled.units(unit), how)
        return table.set_index("model")["score"].reindex(models).dropna()

    how: Aggregate
    for how in ("trimmed_mean", "median"):
        with suppress(TooFewScoresError):
            yield (
                "aggregate",
                f"by {how.replace('_', ' ')} score",
                "normalised score",
                merits(scores, how),
            )
    for scheme in ("dummy", "max", "minmax"):
        with suppress(InputError):  # Two of them need a floor model.
            scaled = scores.rescaled(scheme)
            if scaled.anchors != scores.anchors:
                means = merits(scaled, "mean")
                yield "normalization", f"by mean on the {scheme} scale", "normalised score", means


def _margin_drawing(table: pd.DataFrame, leader: str) -> Drawing:
    """Draw the smallest margins in mean normalised score. The others have other scales."""
    subsets = table[~table["kind"].isin(["aggregate", "normalization"])]
    rows = subsets.sort_values("margin", kind="stable").head(_MAX_ROWS)
    names = list(rows["change"])

    def draw(ax: "Axes", looks: Looks) -> None:
        colors = ["0.3" if kind == "none" else looks[leader].color for kind in rows["kind"]]
        ax.bar_label(ax.barh(range(len(rows)), rows["margin"], color=colors), fmt=" %.3f ", size=8)
        ax.margins(x=0.12)
        ax.axvline(0, color="0.4", linewidth=0.8)
        name_rows(ax, names)
        ax.set_xlabel(wrapped(f"Lead of {leader} over the best other model, in normalised score"))

    title = "Robustness of the lead"
    if len(subsets) > _MAX_ROWS:
        title += f", smallest {_MAX_ROWS}"
    return Drawing(title, (6 + label_inches(names), rows_inches(names)), draw)
