"""Scores and ranks prediction files as the IBL BrainWideBench does, under its scorer's names."""

from pathlib import Path

from cortally.ibl import ts1, ts2, ts3
from cortally.ibl.ranking import aggregate, aggregate_over_seeds, coverage, from_ts3, rank
from cortally.ibl.submission import NO_RECORDING_ID, RawScores, score_submission
from cortally.ibl.tables import print_aggregate_table, print_all_metrics_table, print_rank_table
from cortally.ibl.tasks import PRIMARY_METRIC

__all__ = [
    "NO_RECORDING_ID",
    "PRIMARY_METRIC",
    "aggregate",
    "aggregate_over_seeds",
    "coverage",
    "from_ts3",
    "print_aggregate_table",
    "print_all_metrics_table",
    "print_rank_table",
    "rank",
    "score_dir",
    "ts1",
    "ts2",
    "ts3",
]


def score_dir(pred_dir: str | Path, gt_dir: str | Path, *, skip_bad: bool = False) -> RawScores:
    """Score the files of all three suites.

    Parameters
    ----------
    pred_dir, gt_dir : str or Path
        The folders of predictions and of ground truth.
    skip_bad : bool, default False
        Warn of a file that cannot be scored, and go on. By default it is an ``InputError``.

    Returns
    -------
    raw : dict
        Unclipped ``{metric: value}`` by ``(label, task, recording_id, seed)``, and for TS3 by
        ``(label, task, seed)``.
    """
    return score_submission(pred_dir, gt_dir, skip_bad=skip_bad).raw
