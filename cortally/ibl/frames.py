"""What the printed tables hold, as rows at full precision."""

import pandas as pd

from cortally.scores.ibl.submission import RawScores
from cortally.scores.ibl.tasks import PRIMARY_METRIC
from cortally.stats import ibl
from cortally.stats.step_down import Method


def task_frame(raw: RawScores, alpha: float, method: Method, all_metrics: bool) -> pd.DataFrame:
    """Return the reported scores, each with its task's rank and its label's overall rank."""
    table = _frame(ibl.aggregate_over_seeds(raw), ["label", "task"])
    if not all_metrics:
        table = table[table["metric"] == table["task"].map(PRIMARY_METRIC)]
    ranks = ibl.rank(ibl.aggregate(raw), PRIMARY_METRIC, alpha, method)
    shares = {
        label: have / total if total else 0.0
        for label, (have, total) in ibl.coverage(raw, PRIMARY_METRIC).items()
    }
    overall = ibl.overall_ranks(ranks, [label for label, share in shares.items() if share < 1])
    return table.assign(
        rank=[ranks.get(row.task, {}).get(row.label) for row in table.itertuples()],
        overall=table["label"].map(overall),
        coverage=table["label"].map(shares),
    )


def recording_frame(raw: RawScores) -> pd.DataFrame:
    """Return every recording's unclipped scores."""
    return _frame(ibl.aggregate(raw, clip_metrics=()), ["label", "task", "recording_id"])


def _frame(summary: ibl.Summaries, names: list[str]) -> pd.DataFrame:
    rows = [(*key, m, *own[m]) for key, own in sorted(summary.items()) for m in sorted(own)]
    return pd.DataFrame(rows, columns=[*names, "metric", "mean", "sem", "n"])
