"""A benchmark's outcome in a few plain sentences, and the methods behind them.

Every claim is read from the leaderboard and the table of differences.
"""

import re
from collections.abc import Mapping
from itertools import chain, compress

import numpy as np
import pandas as pd

from cortally.analyses.error_model import ErrorModel
from cortally.analyses.intervals import confidence, interval_text, signed_text, standings_of
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.notes import Note, gravest
from cortally.base.phrases import counted, listing
from cortally.base.version import VERSION
from cortally.scores.model_variants import tuning_budgets
from cortally.scores.table import base_name, flags
from cortally.stats.common import DECIMALS, rounded
from cortally.tracking.schema import FLOOR_MODELS

CITED = (
    *("normalized", "rank_intervals", "differences", "mean_ranks"),
    *("rank_estimates", "gate", "pretraining_gain"),
)


def verdict(
    board: pd.DataFrame, results: Mapping[str, Result], threats: list[Note], rope: float
) -> list[str]:
    """Say who leads, by how much over whom, what that generalises to, and the gravest threat."""
    leader, standings = board["model"].iloc[0], standings_of(results)
    if len(board) == 1:
        return [f"{leader} is the only ranked model, so there is nothing to compare."]
    if standings is None or "differences" not in results:
        return [
            "No two models have a normalised score on every dataset, so none is called best.",
            "The notes say what is missing.",
        ]
    errors, level = standings.error_model, confidence(standings.settings["alpha"])
    if len(errors.contenders) == 1:
        return [*_lone_choice(board.iloc[0], errors, level), *filter(None, [gravest(threats)])]
    pairs = results["differences"].table
    pairs = pairs[pairs["model_a"] == leader]
    tied = pairs[~pairs["significant"]]
    pair = (tied if len(tied) else pairs).iloc[0]
    how = {c.chosen: f" (chosen from {c.among} on validation scores)" for c in errors.choices}
    if len(tied):
        names = [model + how.get(model, "") for model in (leader, *tied["model_b"])]
        lead = f"These data cannot separate {_joined(names)}."
    else:
        lacks_some = len(errors.components.models) < len(board)
        among = " of the models that have every dataset" if lacks_some else ""
        score = board["mean_normalized"].iloc[0]
        lead = f"{leader}{how.get(leader, '')} is best{among}, with a mean normalised "
        lead += f"{'test ' if how else ''}score of {score:.3f}."
    words = [lead, _margin(pair, errors, level, rope)]
    if np.isfinite(pair["CI_low"]):
        words.append(f"The interval holds for {errors.covers}.")
    elif errors.obstacle:
        words.append(errors.obstacle)
    return [*words, *filter(None, [gravest(threats)])]


def _lone_choice(row: pd.Series, errors: ErrorModel, level: str) -> list[str]:
    """With no other model to beat, the outcome is the choice and its test score."""
    low, high = row["mean_normalized_low"], row["mean_normalized_high"]
    chosen = f"{row['model']} is chosen from {errors.choices[0].among} on validation scores."
    score = f"Its mean normalised test score is {signed_text(row['mean_normalized'])}"
    if pd.isna(low):
        return [chosen, f"{score}, with an unknown error.", *filter(None, [errors.obstacle])]
    interval = f"{score} ({level} interval {interval_text(low, high)})."
    return [chosen, interval, f"The interval holds for {errors.covers}."]


def choice_sentences(results: Mapping[str, Result]) -> list[str]:
    """Say of each chosen row, best first, how it compares with those that were passed over."""
    standings = standings_of(results)
    if standings is None or "differences" not in results:
        return []
    errors, pairs, sentences = standings.error_model, results["differences"].table, []
    for choice in sorted(errors.choices, key=lambda c: errors.contenders.index(c.chosen)):
        words = (
            f"Of {choice.among}, {choice.chosen} has the best mean normalised validation score, "
            f"{signed_text(choice.validation.iloc[0])}."
        )
        own = pairs[pairs["model_a"].isin(choice.passed_over) & (pairs["model_b"] == choice.chosen)]
        if own["CI_low"].notna().any():
            words += f" On test scores it {_outcomes(own)}."
        sentences.append(words)
    return sentences


def _outcomes(pairs: pd.DataFrame) -> str:
    """Say how ``model_b`` fares against the others. A single other is named."""
    if len(pairs) == 1:
        other, gap, low, high = pairs.iloc[0][["model_a", "difference", "CI_low", "CI_high"]]
        outcome = "is better than" if high < 0 else "is worse than"
        outcome = outcome if pairs["significant"].iloc[0] else "cannot be separated from"
        if not np.isfinite([low, high]).all():
            return f"{outcome} {other}"
        ends = interval_text(-high, -low)
        return f"{outcome} {other}, with a difference of {signed_text(-gap)} ({ends})"
    counts = {
        "is better than": int((pairs["CI_high"] < 0).sum()),
        "is worse than": int((pairs["CI_low"] > 0).sum()),
        "cannot be separated from": int((~pairs["significant"]).sum()),
    }
    others = f"the other {len(pairs):,}"
    outcomes = [f"{words} {count:,}" for words, count in counts.items() if count]
    if len(outcomes) > 1:
        return f"{_joined(outcomes)} of {others}"
    only = max(counts, key=counts.__getitem__)
    return f"{only} {'any' if counts['cannot be separated from'] else 'each'} of {others}"


def threats(board: pd.DataFrame, results: Mapping[str, Result]) -> list[Note]:
    """Return whatever casts doubt on the first row's lead."""
    standings = standings_of(results)
    if standings is None or "differences" not in results:
        return []
    errors, leader = standings.error_model, board["model"].iloc[0]
    components, labels, notes = errors.components, errors.grid.labels, []
    place = components.models.index(leader)
    if components.flattered[place].any():
        if components.flattered[place].all():
            outcome = "and no dataset is left to test it on"
        elif (board["tier"] == 1).sum() == 1:
            outcome = "but its lead holds on the other datasets"
        else:
            outcome = "so it is called better only if the other datasets show that too"
        if errors.seen[place].any():
            where = _joined(list(compress(labels, errors.seen[place])))
            notes.append(Note(f"{leader} saw {where} in pretraining, {outcome}.", "pretraining"))
        if errors.survived[place].any():
            where = _joined(list(compress(labels, errors.survived[place])))
            cause = f"Seeds of {leader} failed on {where}, where the rest may flatter it"
            notes.append(Note(f"{cause}, {outcome}.", "failed seeds"))
    components = components.of_models(np.flatnonzero(errors.contest.contends).tolist())
    place = components.models.index(leader)
    ranks = board.set_index("model")["mean_rank"][list(components.models)].round(DECIMALS)
    if ranks.min() < ranks[leader]:
        notes.append(Note(f"By mean rank, {ranks.idxmin()} leads instead.", "mean rank"))
    means = components.means_without_each if len(labels) > 1 else components.means[:, None]
    margins = rounded(means[place] - means.max(axis=0))
    if margins.min() < 0:
        worst = int(margins.argmin())
        other = components.models[int(means[:, worst].argmax())]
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


def _margin(pair: pd.Series, errors: ErrorModel, level: str, rope: float) -> str:
    a, b, gap, low, high = pair[["model_a", "model_b", "difference", "CI_low", "CI_high"]]
    words = f"{a} leads {b} by {signed_text(gap)}" if gap else f"{a} and {b} have the same score"
    if np.isfinite(low):
        words += f" ({level} interval {interval_text(low, high)})"
        is_small = -rope <= low and high <= rope
        return f"{words}, so the two are practically equivalent." if is_small else f"{words}."
    cells = errors.components.cells[[errors.components.models.index(model) for model in (a, b)]]
    if errors.obstacle or pd.notna(low):
        return f"{words}, with an unknown error."
    if (rounded(np.abs(cells[0] - cells[1])) <= rope).all():
        return f"{words}, and the two are practically equivalent on every dataset."
    return f"{words}, but the difference never varies, so its error is unknown."


def _joined(names: list[str]) -> str:
    if len(names) > 4:
        return f"{listing(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [listing(names[:-1]), names[-1]]))


def calibration_notes(results: Mapping[str, Result]) -> list[str]:
    """Say whether local and published scores agree, where a model has both."""
    if "calibration" not in results:
        return []
    table = results["calibration"].table
    off = [
        f"{row.model} on {row.dataset} ({row.local:.3f} against {row.published:.3f})"
        for row in table[table["flagged"]].itertuples()
    ]
    if not off:
        return [f"Local and published scores agree within noise in {counted(len(table), 'check')}."]
    return [
        f"Calibration failed: the local score departs from the published one for {listing(off)}. "
        "On those datasets, do not trust a comparison of local with published models."
    ]


def undecided_notes(results: Mapping[str, Result]) -> list[str]:
    """Say which alternatives all compete, for lack of validation scores to choose on."""
    standings = standings_of(results)
    undecided = standings.error_model.undecided if standings else []
    if not undecided:
        return []
    return [
        f"Validation scores are lacking to choose among {_joined(list(chain(*undecided)))}, so "
        "all of them compete, and their intervals are corrected for that. A score table states "
        "validation scores in the column val_score."
    ]


def caveats(scores: Scores) -> list[str]:
    """Return what the runs say of themselves that bears on reading the leaderboard."""
    rows, notes = scores.rows(), list(scores.caveats)
    if "control" in rows and rows["control"].notna().any():
        notes.append(
            "Labels were shuffled: this is a control, and every model should be at chance."
        )
    seen = flags(rows, "overlap")
    if seen.any():
        notes.append(
            f"{listing(rows.loc[seen, 'model'].unique())} saw some of these datasets in "
            "pretraining (n_overlap counts them). Such a model is called better than another "
            "only if that also holds without those datasets."
        )
    flagged = flags(rows, "at_chance")
    if flagged.any():
        shares = flagged.groupby(rows["model"]).agg(["sum", "size"]).query("sum > 0")
        each = (f"{m} in {n} of {counted(total, 'run')}" for m, n, total in shares.itertuples())
        notes.append(f"Not above chance: {listing(each)}.")
    return notes + _budgets(rows)


def _budgets(rows: pd.DataFrame) -> list[str]:
    """Budgets are compared on each dataset, since a costly task may get fewer trials for all."""
    if "tuning_trials" not in rows:
        return []
    rows = rows[~rows["model"].map(base_name).isin(FLOOR_MODELS)]
    on_each = (tuning_budgets(runs).dropna() for _, runs in rows.groupby("label"))
    if all(len(budgets.drop_duplicates()) < 2 for budgets in on_each):
        return []
    budgets = tuning_budgets(rows).dropna()
    each = (
        f"{'' if low == high else f'{low} to '}{counted(int(high), 'trial')} for "
        + listing(models.index, limit=4)
        for (high, low), models in reversed(list(budgets.groupby(["max", "min"])))
    )
    return [
        f"Tuning budgets differ: {listing(each, separator='; ')}. A lead may be the tuning's and "
        "not the model's, so tune all alike."
    ]
