"""A benchmark's outcome in a few plain sentences, and the methods behind them.

Every claim is read from the leaderboard and the table of differences.
"""

import re
from collections.abc import Mapping
from itertools import compress

import numpy as np
import pandas as pd

from cortally.analyses.error_model import ErrorModel
from cortally.analyses.intervals import interval_text, percent, signed_text
from cortally.analyses.result import Result, StandingsResult
from cortally.base.notes import Note, gravest
from cortally.base.phrases import listing
from cortally.base.version import VERSION
from cortally.stats.common import DECIMALS, rounded

CITED = ("normalized", "rank_intervals", "differences", "mean_ranks", "rank_estimates", "gate")


def verdict(
    board: pd.DataFrame, results: Mapping[str, Result], threats: list[Note], rope: float
) -> list[str]:
    """Say who leads, by how much over whom, what that generalises to, and the gravest threat."""
    leader, standings = board["model"].iloc[0], results.get("rank_intervals")
    if len(board) == 1:
        return [f"{leader} is the only ranked model, so there is nothing to compare."]
    if not isinstance(standings, StandingsResult) or "differences" not in results:
        return [
            "No two models have a normalised score on every dataset, so none is called best.",
            "The notes say what is missing.",
        ]
    found, level = standings._gathered, percent(standings.settings["alpha"])
    pairs = results["differences"].table
    pairs = pairs[pairs["model_a"] == leader]
    rivals = pairs[~pairs["significant"]]
    pair = (rivals if len(rivals) else pairs).iloc[0]
    if len(rivals):
        lead = f"These data cannot separate {_joined([leader, *rivals['model_b']])}."
    else:
        among = " of the models that have every dataset" if len(pairs) < len(board) - 1 else ""
        score = board["mean_normalized"].iloc[0]
        lead = f"{leader} is best{among}, with a mean normalised score of {score:.3f}."
    words = [lead, _margin(pair, found, level, rope)]
    if np.isfinite(pair["CI_low"]):
        words.append(f"The interval holds for {found.covers}.")
    elif found.obstacle:
        words.append(found.obstacle)
    return [*words, *filter(None, [gravest(threats)])]


def threats(board: pd.DataFrame, results: Mapping[str, Result]) -> list[Note]:
    """Return whatever casts doubt on the first row's lead."""
    standings = results.get("rank_intervals")
    if not isinstance(standings, StandingsResult) or "differences" not in results:
        return []
    found, leader = standings._gathered, board["model"].iloc[0]
    evidence, labels, notes = found.evidence, found.grid.labels, []
    place = evidence.models.index(leader)
    if evidence.flattered[place].any():
        if evidence.flattered[place].all():
            outcome = "and no dataset is left to test it on"
        elif (board["tier"] == 1).sum() == 1:
            outcome = "but its lead holds on the other datasets"
        else:
            outcome = "so it is called better only if the other datasets show that too"
        if found.seen[place].any():
            where = _joined(list(compress(labels, found.seen[place])))
            notes.append(Note(f"{leader} saw {where} in pretraining, {outcome}.", "pretraining"))
        if found.survived[place].any():
            where = _joined(list(compress(labels, found.survived[place])))
            cause = f"Seeds of {leader} failed on {where}, where the rest may flatter it"
            notes.append(Note(f"{cause}, {outcome}.", "failed seeds"))
    ranks = board.set_index("model")["mean_rank"][list(evidence.models)].round(DECIMALS)
    if ranks.min() < ranks[leader]:
        notes.append(Note(f"By mean rank, {ranks.idxmin()} leads instead.", "mean rank"))
    means = evidence.means_without_each if len(labels) > 1 else evidence.means[:, None]
    margins = rounded(means[place] - means.max(axis=0))
    if margins.min() < 0:
        worst = int(margins.argmin())
        other = evidence.models[int(means[:, worst].argmax())]
        notes.append(Note(f"Without {labels[worst]}, {other} leads instead.", "one dataset"))
    return notes


def methods(results: Mapping[str, Result]) -> str:
    """Join the methods of the analyses that a verdict draws on, each sentence once."""
    text = " ".join(results[stem].method for stem in CITED if stem in results)
    names = [name for name in results["mean_ranks"].table["model"] if "." in name]
    pieces = "".join(f"{re.escape(name)}|" for name in sorted(names, key=len, reverse=True))
    # A full stop within a model's name ends no sentence.
    sentences = dict.fromkeys(re.findall(rf"(?s)((?:{pieces}.)+?\.)(?: |$)", text))
    return " ".join([*sentences, f"All was computed with cortally {VERSION}."])


def _margin(pair: pd.Series, found: ErrorModel, level: str, rope: float) -> str:
    a, b, gap, low, high = pair[["model_a", "model_b", "difference", "CI_low", "CI_high"]]
    words = f"{a} leads {b} by {signed_text(gap)}" if gap else f"{a} and {b} have the same score"
    if np.isfinite(low):
        words += f" ({level} interval {interval_text(low, high)})"
        is_small = -rope <= low and high <= rope
        return f"{words}, so the two are practically equivalent." if is_small else f"{words}."
    cells = found.evidence.cells[[found.evidence.models.index(model) for model in (a, b)]]
    if found.obstacle or pd.notna(low):
        return f"{words}, with an unknown error."
    if (rounded(np.abs(cells[0] - cells[1])) <= rope).all():
        return f"{words}, and the two are practically equivalent on every dataset."
    return f"{words}, but the difference never varies, so its error is unknown."


def _joined(names: list[str]) -> str:
    if len(names) > 4:
        return f"{listing(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [listing(names[:-1]), names[-1]]))
