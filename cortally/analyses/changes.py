"""What differs between two benchmarks, and how much of each change of rank is due to what."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from cortally.analyses.options import ReportOptions
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.phrases import counted, listing
from cortally.plotting.charts import matrix_drawing
from cortally.scores.grid import Grid
from cortally.stats.common import rounded
from cortally.stats.ranks import mean_ranks
from cortally.stats.units import group_datasets

CAUSES = {
    "by_models": "models that came or went",
    "by_datasets": "datasets that came or went",
    "by_scores": "changed scores",
    "by_options": "other options",
}
# The first of these that differs explains a cell's change.
_TRACES = {
    "metric": "another metric",
    "version": "another version of the benchmark",
    "protocol": "another protocol: the data, the preprocessing or the split",
    "config": "another configuration of the model",
    "seed": "other seeds",
    "run_id": "other runs of the same seeds",
}
Change = tuple[str, str, object, object, str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChangeResult(Result):
    """Two benchmarks. ``changes`` lists each option, model, dataset and score that differs."""

    changes: pd.DataFrame
    sentences: list[str]


@dataclass(frozen=True)
class Side:
    """One of the two benchmarks."""

    scores: Scores
    options: ReportOptions

    def ranks(self, grid: Grid) -> pd.Series:
        """Rank any grid by this benchmark's rules."""
        unit = group_datasets(self.scores.grid.datasets, self.options.unit)[0]
        table = mean_ranks(
            replace(grid, non_references=self.scores.grid.non_references),
            ties=self.options.ties,
            unit=unit,
        )
        return table.set_index("model")["mean_rank"]

    def reading(self, grid: Grid) -> Grid:
        """Give a later grid this benchmark's directions and its treatment of gaps."""
        earlier = self.scores.grid.select(grid.models, grid.labels)
        pairs = zip(earlier.datasets, grid.datasets, strict=True)
        datasets = tuple(was if was.metric == now.metric else now for was, now in pairs)
        floored = (earlier.floored | grid.floored) & np.isnan(grid.cells)
        floored &= self.scores.options.missing == "floor"
        return replace(grid, datasets=datasets, floored=floored)


def changes(scores: Scores, options: ReportOptions, old: Side) -> ChangeResult:
    """Go from the old benchmark to this one a cause at a time, so that the parts add up."""
    new, was, now = Side(scores, options), old.scores.grid, scores.grid
    models, labels = set(was.models) & set(now.models), set(was.labels) & set(now.labels)
    if not models or not labels:
        raise TooFewScoresError(
            f"The benchmarks have no {'dataset' if models else 'model'} in common. Choose two "
            "that do."
        )
    steps = [old.ranks(grid) for grid in (was, was.select(models), was.select(models, labels))]
    steps += [old.ranks(old.reading(now.select(models, labels)))]
    steps += [new.ranks(grid) for grid in (now.select(models, labels), now.select(models), now)]
    ranks = pd.concat(steps, axis=1, ignore_index=True).sort_values([6, 0], kind="stable")
    moves = ranks.diff(axis=1).apply(rounded)
    parts = [moves[1] + moves[6], moves[2] + moves[5], moves[3], moves[4]]
    table = pd.DataFrame(
        {"before": ranks[0], "after": ranks[6], "change": rounded(ranks[6] - ranks[0])}
        | dict(zip(CAUSES, parts, strict=True))
    )
    differing = [
        *_options(old, new),
        *_members(was, now),
        *_cells(old.scores, scores, models, labels),
    ]
    listed = pd.DataFrame(differing, columns=["kind", "what", "before", "after", "cause"])
    reach = max(np.nan_to_num(table[list(CAUSES)].abs().to_numpy()).max(), 0.1)
    return ChangeResult(
        title="Changes in mean rank",
        method="The earlier benchmark loses the models and then the datasets that went, takes the "
        "new scores and the new options, and gains the datasets and the models that came. Each "
        "step's change of mean rank goes to its cause. A negative change is a gain.",
        table=table.rename_axis("model").reset_index(),
        changes=listed,
        sentences=_sentences(table, listed),
        settings={"n_shared_models": len(models), "n_shared_datasets": len(labels)},
        drawing=partial(
            matrix_drawing,
            table[list(CAUSES)].dropna(),
            "Why mean ranks changed",
            "Change of mean rank",
            limits=(-reach, reach),
            colors="RdBu_r",
        ),
    )


def _options(old: Side, new: Side) -> Iterator[Change]:
    was, now = (side.scores.options.model_dump() | side.options.model_dump() for side in (old, new))
    for name in was:
        if was[name] != now[name] and name not in ("models", "keep_models", "keep_datasets"):
            yield "option", name, str(was[name]), str(now[name]), "set otherwise"


def _members(was: Grid, now: Grid) -> Iterator[Change]:
    for kind, old, new in (("model", was.models, now.models), ("dataset", was.labels, now.labels)):
        for name in sorted(set(old) ^ set(new)):
            yield kind, name, None, None, "came" if name in new else "went"


def _cells(old: Scores, new: Scores, models: set[str], labels: set[str]) -> Iterator[Change]:
    was, now = (scores.grid.select(models, labels) for scores in (old, new))
    traces = [
        scores.rows().reindex(columns=["model", "label", *_TRACES]).astype(str).fillna("")
        for scores in (old, new)
    ]
    cells = [dict(list(rows.groupby(["model", "label"]))) for rows in traces]
    same = (was.cells == now.cells) | (np.isnan(was.cells) & np.isnan(now.cells))
    for i, j in np.argwhere(~same):
        before, after = (side.get((now.models[i], now.labels[j])) for side in cells)
        if before is None or after is None:
            cause = "was missing" if before is None else "is missing"
        else:
            differ = (why for name, why in _TRACES.items() if set(before[name]) != set(after[name]))
            cause = next(differ, "another value")
        yield (
            "score",
            f"{now.models[i]} on {now.labels[j]}",
            was.cells[i, j],
            now.cells[i, j],
            cause,
        )


def _sentences(table: pd.DataFrame, listed: pd.DataFrame) -> list[str]:
    if listed.empty:
        return ["The benchmarks have the same models, datasets, scores and options."]
    was, now = (
        listing(table.index[rounded(table[c] - table[c].min()) == 0]) for c in ("before", "after")
    )
    words = [f"{now} still leads." if was == now else f"The lead went from {was} to {now}."]
    sizes = table.dropna()["change"].abs()
    if sizes.any():
        row = table.loc[sizes.idxmax()]
        words.append(
            f"{row.name} moved most, from {row['before']:.2f} to {row['after']:.2f}, mainly by "
            f"{CAUSES[row[list(CAUSES)].abs().idxmax()]}."
        )
    counts = (counted(n, str(kind)) for kind, n in listed.groupby("kind").size().items())
    return [*words, f"They differ in {listing(counts)}."]
