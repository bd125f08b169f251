"""Differences between two models on the same folds, or the same subjects."""

from collections.abc import Sequence

import numpy as np

from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.scores.grid import mean_scores
from cortally.scores.repeats import fitted_once

Pairs = Sequence[Sequence[str]] | None
"""Pairs of models by name, or None for all."""


def paired_differences(
    scores: Scores, pairs: Sequence[tuple[int, int]], by: list[str], *, raw: bool
) -> list[dict[str, np.ndarray]]:
    """Return, for each pair, each dataset's differences a - b; positive means that a is better.

    Scores pair where the columns ``by`` agree. A dataset with under two pairs is left out. Where
    no seed changes either model, their seeds count once.
    """
    grid, rows = scores.grid, scores.rows()
    keys = ["label", *(name for name in by if name in rows), "model"]
    means = mean_scores(rows, keys).unstack("model")
    means = means.reindex(columns=list(grid.models))
    one_fit = fitted_once(rows) if "seed" in keys else set()
    spans = {
        label: sign if raw else scores.anchors[label].one - scores.anchors[label].zero
        for label, sign in zip(grid.labels, grid.signs, strict=True)
        if raw or scores.anchors[label].usable
    }
    differences, short = [], {}
    for a, b in pairs:
        kept = {}
        for label, d in (means.iloc[:, a] - means.iloc[:, b]).dropna().groupby("label"):
            if {(grid.models[a], label), (grid.models[b], label)} <= one_fit:
                d = d[~d.index.droplevel("seed").duplicated()]
            if label in spans:
                kept[label] = d.to_numpy() / spans[label]
        kept = {label: np.empty(0) for label in spans} | kept
        short.update(dict.fromkeys(label for label, d in kept.items() if len(d) < 2))
        differences.append({label: d for label, d in kept.items() if len(d) > 1})
        if not differences[-1]:
            raise TooFewScoresError(
                f"{grid.models[a]} and {grid.models[b]} have no dataset with two scores of the "
                f"same {' and '.join(by)}. Check those columns."
            )
    if short:
        warn(f"Left out of some pairs, for lack of paired scores: {listing(short)}.")
    return differences
