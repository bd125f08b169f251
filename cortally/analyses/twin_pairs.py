"""Finds each checkpoint's twin with random weights, at each fraction of the training data.

A checkpoint's rows name it in the column ``twin``. Those of cortally's own runs also hold the
``twin_config`` that it must have, so a row that only has the twin's name is not taken for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cortally.analyses.scores import Scores
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing
from cortally.scores.grid import dataset_labels, make_grid
from cortally.scores.model_variants import stated
from cortally.scores.partitions import fractions, join_fractions, percent
from cortally.scores.table import numbers, texts

_CELL = ["model", "label"]
_SETTINGS = ["adaptation", "layer"]


@dataclass(frozen=True)
class TwinPairs:
    """The pairs that have scores at one fraction of the training data.

    Attributes
    ----------
    scores : Scores
        The scores of that fraction, on the scale of the ranked one.
    cells : DataFrame
        A row for each ``model``, its ``twin``, and the ``label`` of a dataset that both have.
    """

    scores: Scores
    cells: pd.DataFrame


def expects_pairs(scores: Scores) -> bool:
    """Say whether a model's twin has scores, or was named by hand and so should have some."""
    return not _named_pairs(scores).empty


def twin_pairs(scores: Scores) -> list[TwinPairs]:
    """Return the pairs of each fraction that has any, the smallest fraction first.

    A note says why any pair that is named was left out.
    """
    named = _named_pairs(scores)
    if named.empty:
        return []
    rows = _rows(scores, {*named["model"], *named["twin"]})
    alike = _alike(named, rows)
    pairs = []
    for fraction, of_fraction in rows.groupby("train_fraction"):
        part = scores if fraction == scores.fraction else _at_fraction(scores, of_fraction)
        cells = _equally_tuned(_scored(alike, part), of_fraction)
        if len(cells):
            pairs.append(TwinPairs(part, cells))
    return pairs


def _named_pairs(scores: Scores) -> pd.DataFrame:
    """Return each ``model`` that is analysed, with the ``twin`` that it names."""
    if "twin" not in scores.table and "twin" not in scores.other_fractions:
        return pd.DataFrame(columns=["model", "twin"])
    rows, options = scores.all_rows, scores.options
    named = pd.DataFrame({"model": rows["model"], "twin": texts(rows, "twin")})
    # A mapping of runs may have added to the names, as it does for two people's models.
    by_config = rows["model"].groupby(texts(rows, "config")).first()
    renamed = texts(rows, "twin_config").map(by_config).astype(object).fillna(named["twin"])
    named["twin"] = named["twin"].where(named["twin"].isin(rows["model"]), renamed)
    analysed = set(scores.grid.models)
    if not options.keep_models:
        analysed |= set(rows["model"]) - set(scores.table["model"])
    is_misnamed = ~named["twin"].isin(rows["model"]) & texts(rows, "twin_config").isna()
    is_expected = named["twin"].isin(analysed) | (is_misnamed & (options.models is None))
    return named[named["model"].isin(analysed) & is_expected].dropna().drop_duplicates()


def _rows(scores: Scores, models: set[str]) -> pd.DataFrame:
    """Return these models' rows of every fraction, on the datasets that are analysed."""
    ranked, others = (t[t["model"].isin(models)] for t in (scores.table, scores.other_fractions))
    if len(others):
        ranked = join_fractions(scores.table, others, scores.options.protocol)
    labels = scores.table[["task", "dataset"]].assign(label=dataset_labels(scores.table))
    labels = labels[labels["label"].isin(scores.grid.labels)].drop_duplicates()
    rows = ranked[ranked["model"].isin(models)].drop(columns="label", errors="ignore").merge(labels)
    return rows.assign(train_fraction=fractions(rows))


def _at_fraction(scores: Scores, rows: pd.DataFrame) -> Scores:
    """The datasets go by their labels, which a part of the table could spell otherwise."""
    table = rows.assign(dataset=rows["label"]).drop(columns="label")
    datasets = {dataset.label: dataset for dataset in scores.grid.datasets}
    ways = {d: "max" if datasets[d].higher_is_better else "min" for d in rows["label"].unique()}
    with collect_notes(quiet=True):
        grid = make_grid(table, ways)
    other = [d.label for d in grid.datasets if d.metric != datasets[d.label].metric]
    if other:
        raise InputError(f"On {listing(other)}, the fractions differ in their metric. Keep one.")
    grid = replace(
        grid,
        datasets=tuple(datasets[label] for label in grid.labels),
        non_references=scores.grid.non_references,
    )
    errors = scores.errors_by_fraction.get(float(rows["train_fraction"].iloc[0]), {})
    return replace(scores, table=table, other_fractions=table[:0], _grid=grid, errors=errors)


def _alike(named: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs with each dataset on which they differ only in their weights."""
    for model, twins in named.groupby("model")["twin"]:
        if len(twins) > 1 or twins.iloc[0] == model:
            raise InputError(
                f"The column 'twin' gives {model} the twins {listing(twins)}. Name one other model "
                "there: the same architecture with random weights."
            )
    is_scored = named["twin"].isin(rows["model"])
    for model, twin in named[~is_scored].itertuples(index=False):
        warn(f"{model} has no gain from pretraining, since its twin {twin!r} has no scores here.")
    columns = ["config", "twin_config", *_SETTINGS]
    cells = pd.DataFrame({name: texts(rows, name) for name in columns})
    cells = cells.groupby([rows[name] for name in _CELL]).first()
    of_twins = cells.assign(scored=True).add_prefix("its_")
    both = named[is_scored].merge(cells.reset_index()).join(of_twins, on=["twin", "label"])
    is_of_runs = both["model"].isin(stated(rows, "twin_config").index)
    unrecorded = is_of_runs & both["twin_config"].isna()
    _leave_out(both[unrecorded], "the checkpoint's runs record no twin. Repeat its command")
    differs = both["twin_config"].notna() & (both["twin_config"] != both["its_config"])
    differs &= both["its_scored"].notna()
    for name in _SETTINGS:
        stated_twice = both[[name, f"its_{name}"]].notna().all(axis=1)
        differs |= stated_twice & (both[name] != both[f"its_{name}"])
    _leave_out(
        both[differs],
        "they differ in more than their weights. Train both in one command, with "
        "`from_scratch=True`",
    )
    return both.loc[~differs & ~unrecorded, ["model", "twin", "label"]]


def _scored(cells: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Keep the pairs of which both have a score. A gap that counts as the floor is none."""
    grid = scores.grid
    scored = {(grid.models[i], grid.labels[j]) for i, j in np.argwhere(~np.isnan(grid.cells))}
    own, twins = (
        np.array([cell in scored for cell in zip(cells[side], cells["label"], strict=True)], bool)
        for side in ("model", "twin")
    )
    _leave_out(cells[own & ~twins], f"the twin has no score from {_share(scores.fraction)}")
    return cells[own & twins]


def _equally_tuned(cells: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    budgets = rows.assign(trials=numbers(rows, "tuning_trials").fillna(0), at=texts(rows, "fold"))
    budgets = budgets.groupby([*_CELL, "at"], dropna=False)["trials"].max()
    by_cell = budgets.groupby(_CELL).agg(tuple).to_dict()
    is_equal = np.array(
        [by_cell[model, label] == by_cell[twin, label] for model, twin, label in cells.to_numpy()],
        bool,
    )
    _leave_out(
        cells[~is_equal],
        f"their tuning budgets differ with {_share(rows['train_fraction'].iloc[0])}. Tune both in "
        "one command, with `from_scratch=True`",
    )
    return cells[is_equal]


def _share(fraction: float) -> str:
    return f"{percent(fraction) if fraction < 1 else 'all'} of the training data"


def _leave_out(cells: pd.DataFrame, reason: str) -> None:
    if len(cells):
        warn(f"No gain from pretraining is given for {listing(_named(cells), limit=3)}: {reason}.")


def _named(cells: pd.DataFrame) -> Iterator[str]:
    for (model, twin), labels in cells.groupby(["model", "twin"])["label"]:
        yield f"{model} over {twin} on {listing(labels, limit=3)}"
