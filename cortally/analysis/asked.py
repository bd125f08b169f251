"""The models that were asked for, and the others, whose conflicts block nothing."""

from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from cortally.analysis.options import TableOptions
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing
from cortally.scores.model_variants import EVERY_MODEL
from cortally.scores.repeats import PARTS
from cortally.scores.table import base_name
from cortally.tracking.schema import FLOOR_MODELS

_DATASET = ["task", "dataset"]


def is_needed(model: str, options: TableOptions) -> bool:
    """Whether a model is ranked, or may set the scale."""
    if options.models is None or base_name(model) in FLOOR_MODELS:
        return True
    bounds = [options.norm_ref_low, options.norm_ref_high]
    bounds += [x for bound in bounds if isinstance(bound, dict) for x in bound.values()]
    bounds += [x for pair in (options.metric_type_bounds or {}).values() for x in pair]
    references = set(options.reference_models) - {EVERY_MODEL}
    return model in options.models or model in references or model in bounds


def needed_rows(table: pd.DataFrame, options: TableOptions) -> pd.Series:
    """Say of each row whether its model is needed."""
    return table["model"].isin([m for m in table["model"].unique() if is_needed(m, options)])


def split_asked(
    table: pd.DataFrame, ranked: tuple[str, ...], options: TableOptions
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that the ranking needs, and those of the other models.

    A floor is needed only on the ranked models' datasets, and under their protocols.
    """
    is_ranked = table["model"].isin(ranked)
    if options.models is None or is_ranked.all():
        return table, table[:0]
    beside = _agrees(table, table[is_ranked], ["protocol"])
    elsewhere = ~_agrees(table, table[is_ranked], [])
    if elsewhere.any():
        datasets = table.loc[elsewhere, "dataset"].unique()
        warn(f"Left out, since none of the named models was run there: {listing(datasets)}.")
    needed = needed_rows(table, options)
    # A floor under another protocol alone is a conflict to report, and not a floor to lose.
    lost = ~beside.groupby([table[name] for name in ("model", *_DATASET)]).transform("any")
    return table[needed & (beside | (lost & ~elsewhere))], table[~needed & beside]


def with_compatible(
    asked: pd.DataFrame, others: pd.DataFrame, settle: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """Add the other models' rows, so that their ranks can be estimated, unless they conflict.

    ``settle`` returns the comparable rows of a table, or refuses it.
    """
    others = others[_agrees(others, asked, ["protocol", "version", "metric", *PARTS])]

    def compatible(models: list[str]) -> list[pd.DataFrame]:
        with suppress(InputError), collect_notes(quiet=True):
            rows = settle(pd.concat([asked, others[others["model"].isin(models)]]))
            theirs = rows["model"].isin(models)
            if (~theirs).sum() == len(asked):
                return [rows[theirs]]
        half = len(models) // 2
        return [*compatible(models[:half]), *compatible(models[half:])] if half else []

    if others.empty:
        return asked
    return pd.concat([asked, *compatible(list(others["model"].unique()))])


def _agrees(rows: pd.DataFrame, asked: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Say of each row whether ``asked`` has its dataset, and there any value that both state."""

    def among(known: pd.DataFrame, keys: list[str]) -> pd.Series:
        pairs = pd.MultiIndex.from_frame(rows[keys].astype(str))
        return pd.Series(pairs.isin(pd.MultiIndex.from_frame(known[keys].astype(str))), rows.index)

    agrees = among(asked, _DATASET)
    for column in asked.columns.intersection(columns):
        stated = asked.dropna(subset=column)
        is_free = rows[column].isna()
        if column not in PARTS:  # One more fold or subject would be lacking in the asked models.
            is_free |= ~among(stated, _DATASET)
        agrees &= is_free | among(stated, [*_DATASET, column])
    return agrees
