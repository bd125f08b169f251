"""Differences between two models on the same folds, or the same subjects."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.scores.grid import mean_scores
from cortally.scores.repeats import fitted_once


def count_folds(data: Scores, given: int | None) -> int:
    """Return K of the K-fold cross-validation: as given, or as the column ``fold`` shows."""
    if given is not None:
        if not isinstance(given, Integral) or given < 2:
            raise InputError(f"n_folds must be a whole number, 2 or more; got {given!r}.")
        return given
    rows = data.rows()
    counts = set(rows.groupby("label")["fold"].nunique()) if "fold" in rows else set()
    if len(counts) != 1 or min(counts) < 2:
        raise TooFewScoresError(
            "This test needs scores from the same K-fold cross-validation for all models; seeds "
            "on one fixed split are not folds. Add a column 'fold', or give K as n_folds."
        )
    return int(counts.pop())


def paired_differences(
    data: Scores, pairs: Sequence[tuple[int, int]], by: list[str], *, raw: bool
) -> list[dict[str, np.ndarray]]:
    """Return, for each pair, each dataset's differences a - b; positive means that a is better.

    Scores pair where the columns ``by`` agree. A dataset with under two pairs is left out. Where
    no seed changes either model, their seeds count once.
    """
    grid, rows = data.grid, data.rows()
    keys = ["label", *(name for name in by if name in rows), "model"]
    scores = mean_scores(rows, keys).unstack("model")
    scores = scores.reindex(columns=list(grid.models))
    one_fit = fitted_once(rows) if "seed" in keys else set()
    spans = {
        label: sign if raw else data.anchors[label].one - data.anchors[label].zero
        for label, sign in zip(grid.labels, grid.signs, strict=True)
        if raw or data.anchors[label].usable
    }
    found, short = [], {}
    for a, b in pairs:
        kept = {}
        for label, d in (scores.iloc[:, a] - scores.iloc[:, b]).dropna().groupby("label"):
            if {(grid.models[a], label), (grid.models[b], label)} <= one_fit:
                d = d[~d.index.droplevel("seed").duplicated()]
            if label in spans:
                kept[label] = d.to_numpy() / spans[label]
        kept = {label: np.empty(0) for label in spans} | kept
        short.update(dict.fromkeys(label for label, d in kept.items() if len(d) < 2))
        found.append({label: d for label, d in kept.items() if len(d) > 1})
        if not found[-1]:
            raise TooFewScoresError(
                f"{grid.models[a]} and {grid.models[b]} have no dataset with two scores of the "
                f"same {' and '.join(by)}. Check those columns."
            )
    if short:
        warn(f"Left out of some pairs, for lack of paired scores: {listing(short)}.")
    return found
