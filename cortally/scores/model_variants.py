"""What a table says of its models: which are checkpoints or layers, and how they were adapted."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.scores.grid import positions
from cortally.scores.published import is_published
from cortally.scores.table import rows_named

EVERY_MODEL = "all"
# A registered version's number, and the start of a hash that tells weights of one name apart.
_VERSION = r"(?:-v([0-9]+))?(~[0-9a-f]+)?"
_DESCRIBING = [
    *("model", "family", "step", "checkpoint_hash", "base_model"),
    *("adaptation", "layer", "tuning_trials"),
]


def stated(table: pd.DataFrame, column: str) -> pd.Series:
    """Return a column's text by model, for the models that have any."""
    if column not in table:
        return pd.Series(dtype=object)
    rows = table[["model", column]].dropna().drop_duplicates()
    texts = rows[column].astype(str).str.strip().astype(object)
    return texts[texts != ""].groupby(rows["model"][texts != ""]).first()


def checkpoints(table: pd.DataFrame) -> pd.DataFrame:
    """Return the ``family`` and ``step`` of each model that is a checkpoint.

    A family alone makes none, since a table may group its models so: it needs a step or a hash.
    """
    families = stated(table, "family")
    marked = stated(table, "step").index.union(stated(table, "checkpoint_hash").index)
    families = families[families.index.isin(marked)]
    rows = table[table["model"].isin(families.index)]
    rows = rows.assign(step=_counts(rows, "step"), family=rows.get("family"))
    for column in ("family", "step"):
        for model, values in rows.dropna(subset=column).groupby("model")[column].unique().items():
            if len(values) > 1:
                raise InputError(
                    f"{model} is a checkpoint of more than one {column}: "
                    f"{listing(values, limit=4)}. Give each checkpoint its own model name, or "
                    "rename the column."
                )
    return pd.DataFrame({"family": families, "step": rows.groupby("model")["step"].first()})


def non_references(
    table: pd.DataFrame, ranked: Sequence[str], references: Sequence[str]
) -> frozenset[str]:
    """Return the models that are ranked against the others without being ranked among them."""
    guests = checkpoints(table).index.union(stated(table, "layer").index)
    if EVERY_MODEL in references:
        return frozenset()
    if references:
        positions("reference model", references, list(ranked))
        return frozenset(ranked).difference(references)
    return frozenset(ranked).intersection(guests)


def curves(table: pd.DataFrame) -> pd.DataFrame:
    """Return the checkpoints that have a step, each with the name of its ``curve``.

    A curve is one family under one adaptation, at one layer and grid point, tuned or not. The
    versions of a registered model share a curve, and may share a step.
    """
    points = with_curves(table).dropna(subset="step")
    order = ["curve", "step", "version"]
    clashes = points[points.duplicated(order, keep=False)]
    if len(clashes):
        (curve, step, _), same = next(iter(clashes.groupby(order)))
        raise InputError(
            f"{listing(same.index)} are all step {step} of {curve}. Give them different values "
            "of 'family' or 'adaptation'."
        )
    return points.sort_values(order).drop(columns="version")


def alternatives(table: pd.DataFrame) -> pd.DataFrame:
    """Return the models that differ from another only in their checkpoint or their probed layer.

    Each has the name of what it is an ``alternative_of``, and texts that tell its ``checkpoint``
    and ``layer`` from the others'. Adaptations, grid points and tuning make different models.
    """
    table = table.drop_duplicates(table.columns.intersection(_DESCRIBING))
    points, layers = with_curves(table), stated(table, "layer").to_dict()
    names = points["curve"].to_dict()
    places = {row.Index: f"{row.version}:{row.step}" for row in points.itertuples()}
    bases = stated(table, "family").combine_first(stated(table, "base_model"))
    details, rows = _stated_details(table), []
    for model in table["model"].unique():
        name, layer = names.get(model, model), layers.get(model, "")
        if layer:
            if f"[{layer}]" not in name and model in bases:
                name = bases[model] + details[model]
            name = name.replace(f"[{layer}]", "", 1)
        rows.append((model, name, places.get(model, ""), layer))
    named = pd.DataFrame(rows, columns=["model", "alternative_of", "checkpoint", "layer"])
    return named[named.duplicated("alternative_of", keep=False)].set_index("model")


def layer_points(table: pd.DataFrame) -> pd.DataFrame:
    """Return the models that probe a ``layer``, by ``curve`` and then by depth.

    A curve is one model's weights under one probe. ``position`` counts the layers of one
    ``base_model`` from 1, by ``layer_depth``, or else by the numbers in their names.
    """
    points = stated(table, "layer").to_frame("layer").rename_axis("model")
    probes = table[table["model"].isin(points.index)]
    bases, details = stated(probes, "base_model"), _stated_details(probes)
    steps = (":" + stated(probes, "step")).reindex(points.index, fill_value="")
    weights = stated(probes, "family").combine_first(bases)
    curves = []
    for model, layer in points["layer"].items():
        name = str(model)
        if f"[{layer}]" not in name and model in weights:
            name = weights[model] + steps[model] + details[model]
        curves.append(name.replace(f"[{layer}]", "", 1))
    points = points.assign(curve=curves, base_model=bases.reindex(points.index).fillna("encoder"))
    depths = _counts(probes, "layer_depth").astype(float).groupby(probes["model"]).median()
    places = points.assign(depth=depths).groupby(["base_model", "layer"])["depth"].median()
    places = places.sort_index(key=_by_numbers).sort_values(kind="stable")
    positions = places.groupby("base_model").cumcount().add(1).astype("Int64")
    points = points.join(positions.rename("position"), on=["base_model", "layer"])
    return points.sort_values("position").sort_values("curve", key=_by_numbers, kind="stable")


def _by_numbers(names: Any) -> Any:
    """Return texts by which blocks.2 sorts before blocks.10."""
    return names.map(lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name))


def with_curves(table: pd.DataFrame) -> pd.DataFrame:
    """Return all checkpoints with their ``curve``, and the ``version`` that their name has."""
    points, details = checkpoints(table), _stated_details(table)
    names, versions = [], []
    for model, family, step in points.itertuples():
        label = re.fullmatch(rf"{re.escape(family)}{_VERSION}(?::([0-9]+))?([+ ].*)?", model)
        if label and label[3] != (None if pd.isna(step) else str(step)):
            label = None
        names.append(family + ((label[4] or "") if label else details[model]))
        versions.append(f"{label[1] or '':0>20}{label[2] or ''}" if label else "")
    return points.assign(curve=names, version=versions).rename_axis("model")


def _stated_details(table: pd.DataFrame) -> pd.Series:
    """Spell each model's adaptation, layer and tuning, for names that are not cortally's."""
    trials = tuning_budgets(table)["max"].fillna(0)
    parts = ("+" + stated(table, "adaptation"), "[" + stated(table, "layer") + "]")
    adaptation, layer = (part.reindex(trials.index, fill_value="") for part in parts)
    return adaptation + layer + np.where(trials > 0, "+tuned", "")


def tuning_budgets(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each model's ``min`` and ``max`` number of trials. A published one's is unknown."""
    trials = _counts(rows, "tuning_trials")
    return (
        trials.mask(trials.isna() & ~is_published(rows), 0)
        .groupby(rows["model"])
        .agg(["min", "max"])
    )


def _counts(rows: pd.DataFrame, column: str) -> pd.Series:
    given = rows.get(column, pd.Series(np.nan, rows.index))
    values = pd.to_numeric(given, errors="coerce").astype(float)
    bad = given.notna() & ~(values.between(0, 1e15) & (values == values.round()))
    if bad.any():
        raise InputError(
            f"{column} is {given[bad].iloc[0]} in {rows_named(rows[bad])}. Make it a whole "
            "number, 0 or more."
        )
    return values.astype("Int64")
