"""A benchmark's outcome in plain words, and the methods behind those words."""

import re
from collections.abc import Mapping

import pandas as pd

from cortally.analysis.results import EstimateResult, GateResult, Result
from cortally.analysis.uncertainty import percent
from cortally.base.phrases import counted, listing
from cortally.base.version import VERSION
from cortally.stats.common import DECIMALS, rounded
from cortally.stats.friedman import MIN_UNITS
from cortally.stats.pairs import VERDICT_PROBABILITY

_CITED = (
    *("mean_ranks", "normalized", "iqm_ranking", "bayesian_comparison", "rank_intervals"),
    *("rank_intervals_new_tasks", "robustness", "calibration", "rank_estimates", "gate"),
)
_MOST_ESTIMATES = 3


def verdict(
    board: pd.DataFrame, results: Mapping[str, Result], over: str, *, estimates_first: bool
) -> list[str]:
    """Say who leads, and how far that can be trusted. ``over`` counts the units."""
    words = [
        *_lead(board, results, over),
        *_intervals(board, results),
        *_robustness(board, results),
    ]
    if isinstance(found := results.get("rank_estimates"), EstimateResult):
        estimates = found.sentences[:_MOST_ESTIMATES]
        if n_more := len(found.sentences) - len(estimates):
            estimates.append(f"The report has {counted(n_more, 'more estimate')}.")
        words = estimates + words if estimates_first else words + estimates
    if isinstance(found := results.get("gate"), GateResult):
        words.insert(0, found.sentence)
    return words + _calibration(results)


def methods(results: Mapping[str, Result]) -> str:
    """Join the methods of the analyses that a verdict draws on, each sentence once."""
    text = " ".join(results[stem].method for stem in _CITED if stem in results)
    names = [name for name in results["mean_ranks"].table["model"] if "." in name]
    pieces = "".join(f"{re.escape(name)}|" for name in sorted(names, key=len, reverse=True))
    # A full stop within a model's name ends no sentence.
    sentences = dict.fromkeys(re.findall(rf"(?s)((?:{pieces}.)+?\.)(?: |$)", text))
    return " ".join([*sentences, f"All was computed with cortally {VERSION}."])


def _lead(board: pd.DataFrame, results: Mapping[str, Result], over: str) -> list[str]:
    leader, rank = board["model"].iloc[0], board["mean_rank"].iloc[0]
    if len(board) == 1:
        return [f"{leader} is the only ranked model, so there is nothing to compare."]
    level = list(board["model"][rounded(board["mean_rank"]) == rounded(rank)])
    who = f"{listing(level)} share" if len(level) > 1 else f"{leader} has"
    sentences = [
        f"{who} the best mean rank, {rank:.2f}, of {counted(len(board), 'model')} on {over}."
    ]
    if "partial" in board and (short := [*board["model"][: len(level)][board["partial"]]]):
        sentences.append(f"For {listing(short)}, that is a mean over only some of the datasets.")
    by_iqm = board["iqm"].round(DECIMALS)
    if by_iqm.max() > by_iqm.iloc[0]:
        sentences.append(f"By IQM, {board['model'][by_iqm.idxmax()]} leads instead.")
    if "bayesian_comparison" not in results:
        untested = ", so this order is untested" * ("rank_intervals" not in results)
        return [*sentences, f"No test across datasets could be made{untested}."]
    others = board.iloc[1:].set_index("model")
    sure = others[["p_leader_better", "p_equiv_to_leader", "p_better_than_leader"]]
    sure = sure >= VERDICT_PROBABILITY
    tested = others["p_leader_better"].notna()
    relations = {
        "is better than": sure["p_leader_better"],
        "is practically equivalent to": sure["p_equiv_to_leader"],
        "is worse than": sure["p_better_than_leader"],
        "cannot be told apart from": ~sure.any(axis=1) & tested,
        "shares too few datasets to be compared with": ~tested,
    }
    clauses = [
        f"{relation} {listing(others.index[holds], limit=8)}"
        for relation, holds in relations.items()
        if holds.any()
    ]
    settings = results["bayesian_comparison"].settings
    doubt = f" (too sure of itself on so few {settings['unit']}s)" * (
        settings["n_units"] < MIN_UNITS
    )
    sentences.append(
        f"Pair by pair and uncorrected, by the Bayesian signed-rank test at a probability of "
        f"{VERDICT_PROBABILITY}{doubt}, {leader} {'; it '.join(clauses)}."
    )
    return sentences


def _intervals(board: pd.DataFrame, results: Mapping[str, Result]) -> list[str]:
    if "rank_intervals" not in results:
        return []
    table, settings = results["rank_intervals"].table, results["rank_intervals"].settings
    best, level = table.iloc[0], percent(settings["alpha"])
    absent = board["model"][~board["model"].isin(table["model"])]
    opening = f"Leaving out {listing(absent, limit=4)}, the" if len(absent) else "The"
    equals = table["model"][table["rank"] == 1][1:]
    words = [
        f"{opening} highest mean normalised score is {best['model']}'s, {best['score']:.3f} "
        f"({level} interval {best['CI_low']:.3f} to {best['CI_high']:.3f}, for "
        f"{settings['covers']}){f', shared with {listing(equals)}' * bool(len(equals))}.",
        f"By that score, {_standing(table)}.",
        settings["caution"],
    ]
    if wider := results.get("rank_intervals_new_tasks"):
        words.append(f"On new {wider.settings['unit']}s as well, {_standing(wider.table)}.")
    return list(filter(None, words))


def _standing(table: pd.DataFrame) -> str:
    best, rivals = table.iloc[0], table["model"][table["tier"] == 1][1:]
    chance = f"{best['p_first']:.2f}" if best["p_first"] < 0.99 else "0.99 or more"
    rank = f"its rank lies between 1 and {best['rank_high']}, and the first tier also holds"
    place = f"{rank} {listing(rivals, limit=8)}" if len(rivals) else "it differs from every other"
    return f"it is first with a probability of {chance}; corrected for multiple tests, {place}"


def _robustness(board: pd.DataFrame, results: Mapping[str, Result]) -> list[str]:
    if "robustness" not in results:
        return []
    table, settings = results["robustness"].table, results["robustness"].settings
    who = "Among the references, " * ("reference" in board) + settings["leader"]
    who += ", which shares the lead," * bool(table["margin"].iloc[0] == 0)
    changes, what = table[1:], f"changes of the {settings['unit']}s, the scale or the aggregate"
    if (lost := changes[~changes["survives"]]).empty:
        return [f"{who} stays first under all {len(changes)} {what}."]
    ways = (f"{row.change} (to {row.leader})" for row in lost.itertuples())
    counts = f"{len(lost)} of {len(changes)}"
    return [f"{who} loses the lead under {counts} {what}: {listing(ways, limit=4)}."]


def _calibration(results: Mapping[str, Result]) -> list[str]:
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
