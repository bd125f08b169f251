"""Chooses among the alternatives of one model, such as its checkpoints, on validation scores.

The best of many test scores is too high. The test score of a row that was chosen without it is not.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cortally.analyses.scores import Scores
from cortally.base.phrases import counted
from cortally.scores.grid import mean_scores
from cortally.scores.model_variants import alternatives
from cortally.stats.common import rounded
from cortally.stats.units import Unit, group_datasets, vote_weights
from cortally.tracking.schema import Stage


@dataclass(frozen=True)
class Choice:
    """The alternatives of one model that have validation scores.

    Attributes
    ----------
    name : str
        What their names share, such as ``enc@nightly+ridge_probe``.
    kind : str
        What each of them is: a ``checkpoint``, a ``layer``, or a ``checkpoint and layer``.
    validation : Series
        Their mean normalised validation scores, by model and best first.
    """

    name: str
    kind: str
    validation: pd.Series

    @property
    def chosen(self) -> str:
        """The one with the best validation score."""
        return str(self.validation.index[0])

    @property
    def passed_over(self) -> list[str]:
        """The others, by falling validation score."""
        return list(self.validation.index[1:])

    @property
    def among(self) -> str:
        """A phrase such as ``20 checkpoints``."""
        if " and " in self.kind:
            return f"{len(self.validation):,} pairs of {self.kind}"
        return counted(len(self.validation), self.kind)


def choices(scores: Scores, unit: Unit | None = None) -> list[Choice]:
    """Return a choice for each model that has two or more alternatives with validation scores."""
    if "val_score" not in scores.table:
        return []
    cells, made = _validation_cells(scores), []
    for name, members in open_alternatives(scores).groupby("alternative_of"):
        validation = _means(scores, cells.loc[members.index], unit)
        if len(validation) > 1:
            varied = members.loc[validation.index, ["checkpoint", "layer"]].nunique(dropna=False)
            kind = " and ".join(varied.index[varied > 1]) or "checkpoint"
            made.append(Choice(str(name), kind, validation))
    return made


def validation_means(scores: Scores, models: Iterable[str], unit: Unit | None = None) -> pd.Series:
    """Return these models' mean normalised validation scores, best first.

    The mean is over the datasets on which any of them has a validation score, and a model that
    lacks one of those is left out. Equal scores are in the order of their names.
    """
    return _means(scores, _validation_cells(scores).reindex(list(models)), unit)


def open_alternatives(scores: Scores) -> pd.DataFrame:
    """Return the alternatives that a test score could choose among, as ``alternatives`` does.

    A row that is named as a reference stands for itself, and one that lacks a dataset has no mean.
    Where validation scores are what is ranked, no test score is at stake.
    """
    grid, rows = scores.grid, scores.rows()
    scaled = [scores.anchors[label].usable for label in grid.labels]
    is_whole = (~np.isnan(grid.cells) | grid.floored)[:, scaled].all(axis=1)
    is_open = rows["model"].isin(np.array(grid.models, object)[is_whole])
    is_open &= ~rows["model"].isin(scores.options.reference_models)
    return alternatives(rows[is_open & ~rows["metric"].str.startswith(f"{Stage.VAL}/")])


def _validation_cells(scores: Scores) -> pd.DataFrame:
    """Average the validation scores as the test scores are, and put them on the same scale."""
    grid, rows = scores.grid, scores.rows()
    values = pd.to_numeric(rows.get("val_score", pd.Series(np.nan, rows.index)), errors="coerce")
    is_whole = np.isfinite(values).groupby([rows["model"], rows["label"]]).transform("all")
    # A column that only repeats the test scores would choose on them.
    is_whole &= (values != rows["score"])[is_whole].any()
    seeds = mean_scores(rows.assign(score=values)[is_whole], ["model", "label", "seed"])
    cells = seeds.groupby(["model", "label"]).mean().unstack()
    cells = cells.reindex(index=grid.models, columns=grid.labels).astype(float)
    anchors = [scores.anchors[label] for label in grid.labels]
    zero, one = np.array([(a.zero, a.one) if a.usable else (np.nan,) * 2 for a in anchors]).T
    normalised = (cells - zero) / (one - zero)
    # A gap that counts as the floor does so here too.
    return normalised.mask(grid.floored & normalised.notna().any().to_numpy(), 0)


def _means(scores: Scores, cells: pd.DataFrame, unit: Unit | None) -> pd.Series:
    present = cells.notna().any().to_numpy()
    if not present.any():
        return pd.Series(dtype=float)
    weights = vote_weights(present, group_datasets(scores.grid.datasets, unit)[1])
    whole = cells.loc[:, present].dropna().sort_index()
    means = pd.Series(rounded(whole.to_numpy() @ weights[present]), whole.index)
    return means.sort_values(ascending=False, kind="stable")
