"""A benchmark's outcome in plain words."""

from collections.abc import Mapping

import pandas as pd

from cortally.analysis.results import Result
from cortally.base.errors import counted, listing
from cortally.stats.common import DECIMALS, rounded
from cortally.stats.pairs import VERDICT_PROBABILITY


def verdict(board: pd.DataFrame, results: Mapping[str, Result], over: str) -> list[str]:
    """Say who leads, and who cannot be told apart from the leader. ``over`` counts the units."""
    leader, rank = board["model"].iloc[0], board["mean_rank"].iloc[0]
    if len(board) == 1:
        return [f"{leader} is the only ranked model, so there is nothing to compare."]
    level = list(board["model"][rounded(board["mean_rank"]) == rounded(rank)])
    who = f"{listing(level)} share" if len(level) > 1 else f"{leader} has"
    sentences = [
        f"{who} the best mean rank, {rank:.2f}, of {counted(len(board), 'model')} on {over}."
    ]
    by_iqm = board["iqm"].round(DECIMALS)
    if by_iqm.max() > by_iqm.iloc[0]:
        sentences.append(f"By IQM, {board['model'][by_iqm.idxmax()]} leads instead.")
    if "bayesian_comparison" not in results:
        return [
            *sentences,
            "No test across datasets could be made, so this order is untested.",
            *_calibration(results),
        ]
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
    sentences.append(
        f"By the Bayesian signed-rank test at a probability of {VERDICT_PROBABILITY}, {leader} "
        f"{'; it '.join(clauses)}."
    )
    return [*sentences, *_calibration(results)]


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
