"""Suite 1: decoding behaviour and stimuli."""

from pathlib import Path

from rich.console import Console

from cortally.ibl.ranking import Summaries, aggregate
from cortally.ibl.scoring import score_pair
from cortally.ibl.submission import RawScores, score_submission
from cortally.ibl.tables import print_recordings


def score_file(task: str, pred_path: str | Path, gt_path: str | Path) -> dict[str, float]:
    """Return the unclipped metrics of one prediction file."""
    return score_pair("ts1", task, pred_path, gt_path)


def score_dir(pred_dir: str | Path, gt_dir: str | Path, *, skip_bad: bool = False) -> RawScores:
    """Score this suite's files, by ``(label, task, recording_id, seed)``."""
    return score_submission(pred_dir, gt_dir, suite="ts1", skip_bad=skip_bad).raw


def summarize(raw: RawScores) -> Summaries:
    """Return each recording's unclipped ``(mean, sem, n)`` over seeds."""
    return aggregate(raw, clip_metrics=())


def print_results(summary: Summaries, console: Console | None = None) -> None:
    """Print a row for each label, task and recording."""
    print_recordings("TS1 Scoring Results", summary, console)
