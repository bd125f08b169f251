"""Whether the leader stays when tasks are left out, or scores are combined in another way."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from cortally.analyses.error_model import ErrorModel, error_model
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.phrases import listing
from cortally.plotting.style import Drawing, Looks, label_inches, name_rows, rows_inches, wrapped
from cortally.stats.aggregates import Aggregate, aggregate_table
from cortally.stats.common import rounded
from cortally.stats.ranks import Ties, mean_ranks
from cortally.stats.units import Unit

_MAX_ROWS = 25


def margin_drawing(table: pd.DataFrame, leader: str) -> Drawing:
    """Draw the smallest margins in mean normalised score. The others have other scales."""
    subsets = table[~table["kind"].isin(["aggregate", "normalization"])]
    rows = subsets.sort_values("margin", kind="stable").head(_MAX_ROWS)
    names = list(rows["change"])

    def draw(ax: Axes, looks: Looks) -> None:
        colors = ["0.3" if kind == "none" else looks[leader].color for kind in rows["kind"]]
        ax.bar_label(ax.barh(range(len(rows)), rows["margin"], color=colors), fmt=" %.3f ", size=8)
        ax.margins(x=0.12)
        ax.axvline(0, color="0.4", linewidth=0.8)
        name_rows(ax, names)
        ax.set_xlabel(wrapped(f"Lead of {leader} over the best other model, in normalised score"))

    title = "Robustness of the lead" + f", smallest {_MAX_ROWS}" * (len(subsets) > _MAX_ROWS)
    return Drawing(title, (6 + label_inches(names), rows_inches(names)), draw)


Variant = tuple[str, str, str, pd.Series]
"""A kind of change, the change, what is measured, and each model's merit. Higher is better."""
_WAYS = {
    "task": "without each task",
    "dataset": "without each dataset",
    "category": "without each category",
    "overlap": "without the datasets that any saw in pretraining",
    "aggregate": "by mean rank, and by the median and trimmed mean of normalised scores",
    "normalization": "by their mean on other scales",
}


def robustness(data: Scores, ties: Ties, unit: Unit | None) -> Result:
    """Rank the models that have every dataset again, under each change."""
    found = error_model(data, "seeds", unit)
    if len(found.grid.models) < 2:
        raise TooFewScoresError(
            "A lead needs at least two models that have every dataset. Add one."
        )
    unit, models = found.unit, list(found.grid.models)
    ranks = mean_ranks(data.grid, ties=ties, unit=unit).set_index("model")["mean_rank"]
    variants = [
        *_subsets(found, data.rows()),
        ("aggregate", "by mean rank", "mean rank", -ranks[models]),
        *_scales(data, models, unit),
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
        _drawing=partial(margin_drawing, table, leader),
    )


def _subsets(found: ErrorModel, rows: pd.DataFrame) -> Iterator[Variant]:
    grid, unit, groups = found.grid, found.unit, found.evidence.units
    dropped: list[tuple[str, str, set[str]]] = [("none", "as it is", set())]
    dropped += [(unit, f"without {n}", {grid.labels[j] for j in own}) for n, own in groups.items()]
    if "category" in rows:
        categories = rows.groupby("category")["label"]
        dropped += [("category", f"without {name}", set(own)) for name, own in categories]
    if "overlap" in rows and (seen := rows["overlap"].eq(True)).any():
        dropped.append(("overlap", "without pretraining overlap", set(rows["label"][seen])))
    for kind, change, labels in dropped:
        if kept := [j for j, label in enumerate(grid.labels) if label not in labels]:
            means = found.evidence.only(kept).means
            yield kind, change, "normalised score", pd.Series(means, grid.models)


def _scales(data: Scores, models: list[str], unit: Unit) -> Iterator[Variant]:
    def merits(own: Scores, how: Aggregate) -> pd.Series:
        scores = aggregate_table(own.units(unit), how).set_index("model")["score"]
        return scores.reindex(models).dropna()

    how: Aggregate
    for how in ("trimmed_mean", "median"):
        with suppress(TooFewScoresError):
            yield (
                "aggregate",
                f"by {how.replace('_', ' ')} score",
                "normalised score",
                merits(data, how),
            )
    for scheme in ("dummy", "max", "minmax"):
        with suppress(InputError):  # Two of them need a floor model.
            if (scaled := data.rescaled(scheme)).anchors != data.anchors:
                own = merits(scaled, "mean")
                yield "normalization", f"by mean on the {scheme} scale", "normalised score", own
