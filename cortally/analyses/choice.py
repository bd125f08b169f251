"""Chooses among the alternatives of one model, such as its checkpoints, on validation scores.

The best of many test scores is too high. The test score of a row that was chosen without it is not.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from cortally.analyses.scores import Scores
from cortally.base.phrases import counted
from cortally.scores.grid import mean_scores
from cortally.scores.model_variants import alternatives
from cortally.scores.table import flags
from cortally.scores.unit_errors import Sample
from cortally.stats.common import rounded
from cortally.stats.standings import Contest
from cortally.stats.units import Unit, group_datasets, vote_weights
from cortally.stats.variance_components import VarianceComponents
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


def passed_over(scores: Scores, unit: Unit | None = None) -> list[str]:
    """Return the models in whose place another is chosen."""
    return [model for choice in choices(scores, unit) for model in choice.passed_over]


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
    if "family" not in rows and "layer" not in rows:
        return pd.DataFrame(columns=["alternative_of", "checkpoint", "layer"])
    scaled = [scores.anchors[label].usable for label in grid.labels]
    is_whole = (~np.isnan(grid.cells) | grid.floored)[:, scaled].all(axis=1)
    is_open = rows["model"].isin(np.array(grid.models, object)[is_whole])
    is_open &= ~rows["model"].isin(scores.options.reference_models)
    return alternatives(rows[is_open & ~rows["metric"].str.startswith(f"{Stage.VAL}/")])


def unchosen(scores: Scores, made: Sequence[Choice]) -> list[list[str]]:
    """Return each model's alternatives that still compete, where no choice left only one."""
    settled = [model for choice in made for model in choice.passed_over]
    left = open_alternatives(scores).drop(index=settled)["alternative_of"]
    return [list(same.index) for _, same in left.groupby(left) if len(same) > 1]


def shared_with_test(
    components: VarianceComponents, samples: Sequence[Sample | None], rows: pd.DataFrame
) -> str:
    """Say why validation scores hold the luck that the intervals are about, if they do."""
    if components.level in ("tasks", "seeds"):
        return f"validation and test scores are of the same {components.level}"
    known = [sample for sample in samples if sample]
    n_folds = rows.groupby("label")["fold"].nunique().max() if "fold" in rows else 1
    if n_folds > 1 or any(sample.cross_validated for sample in known):
        return "one fold's validation data are another's test data"
    if all(sample.kind == "blocks" for sample in known):
        return ""
    by_unit = rows.groupby(["model", "label", "seed"], dropna=False)["val_score"].nunique() > 1
    if by_unit.any() or flags(rows, "val_same_people").any():
        return "validation and test data may be from the same people"
    tested = [(s.shares.keys(), c) for s, c in zip(samples, components.cohorts, strict=True) if s]
    for (people, cohort), (others, their_cohort) in combinations(tested, 2):
        if cohort == their_cohort and people != others and (cohort or people & others):
            return "one dataset's validation people may be another's test people"
    return ""


def make_contest(
    components: VarianceComponents,
    made: Sequence[Choice],
    undecided: Sequence[Sequence[str]],
    *,
    is_shared: bool,
) -> Contest:
    """Let each chosen row compete for its alternatives, with the tries that the choice gave it.

    That is one if validation and test scores have independent errors, and all n if they may have
    the same. A lucky seed lifts both, so with a share s of such variance it is n ** sqrt(s).
    """
    models = pd.Index(components.models)
    stand_ins, tries = np.arange(len(models)), np.ones(len(models))
    for choice in made:
        members = models.get_indexer(choice.validation.index)
        stand_ins[members] = members[0]
        share = 1 if is_shared else _share_of_seed_luck(components.of_models(members.tolist()))
        tries[members[0]] = len(members) ** np.sqrt(share)
    for competing in undecided:
        members = models.get_indexer(competing)
        tries[members] += len(members) - 1
    return Contest(stand_ins, tries)


def _share_of_seed_luck(components: VarianceComponents) -> float:
    """Only what differs among the alternatives can sway the choice."""
    deviations = np.eye(len(components.models)) - 1 / len(components.models)
    variance = np.nansum(components.estimate(deviations).error ** 2)
    luck = (deviations**2 @ components.seed_luck).sum()
    return float(np.clip(rounded(luck / variance), 0, 1)) if variance else 1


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
