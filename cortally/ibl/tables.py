"""Prints scores and ranks as the IBL scorer lays them out: labels and tasks in name order."""

from collections.abc import Mapping

from rich.console import Console

from cortally.report.ibl import GAP, estimate_text, print_grid
from cortally.scores.ibl.submission import RawScores
from cortally.stats.ibl import Ranks, Summaries, aggregate_over_seeds, overall_ranks


def print_aggregate_table(
    raw: RawScores, primary_metric: Mapping[str, str], console: Console | None = None
) -> None:
    """Print each task's primary metric, as mean ± SEM over seeds."""
    scores = aggregate_over_seeds(raw)
    tasks = sorted({task for _, task in scores})
    columns = {task: (task, primary_metric[task]) for task in tasks if task in primary_metric}
    _print_scores("Aggregated Scores", scores, columns, console)


def print_all_metrics_table(raw: RawScores, console: Console | None = None) -> None:
    """Print every metric of every task, as mean ± SEM over seeds."""
    scores = aggregate_over_seeds(raw)
    pairs = sorted({(task, metric) for (_, task), own in scores.items() for metric in own})
    _print_scores("All Aggregated Metrics", scores, {"\n".join(p): p for p in pairs}, console)


def print_rank_table(
    result: Ranks,
    console: Console | None = None,
    *,
    coverage: Mapping[str, tuple[int, int]] | None = None,
) -> None:
    """Print each task's mean rank, and their mean for the labels that have everything.

    If one does not, a further column counts each label's tasks, or its recordings where
    ``coverage`` is given, from :func:`coverage`.
    """
    labels = sorted({label for own in result.values() for label in own})
    counts = coverage or {
        label: (sum(label in own for own in result.values()), len(result)) for label in labels
    }
    partial = [label for label, (have, total) in counts.items() if have < total]
    tasks = sorted(result)
    columns = [*(result[task] for task in tasks), overall_ranks(result, partial)]
    rows: dict[tuple[str, ...], list[str]] = {
        (label,): [f"{own[label]:.2f}" if label in own else GAP for own in columns]
        + ["{}/{}".format(*counts[label])] * bool(partial)
        for label in sorted(counts)
    }
    headings = [*tasks, "overall"] + ["coverage"] * bool(partial)
    print_grid("Benchmark Ranking", ["Label"], headings, rows, console)


def print_recordings(title: str, summary: Summaries, console: Console | None) -> None:
    """Print a row for each label, task and recording."""
    metrics = list(dict.fromkeys(metric for own in summary.values() for metric in own))
    rows = {
        key: [
            *(estimate_text(own.get(m), 4) for m in metrics),
            str(max(e[2] for e in own.values())),
        ]
        for key, own in sorted(summary.items())
    }
    print_grid(title, ["Label", "Task", "Recording"], [*metrics, "n"], rows, console)


def _print_scores(
    title: str, scores: Summaries, columns: Mapping[str, tuple[str, str]], console: Console | None
) -> None:
    rows: dict[tuple[str, ...], list[str]] = {
        (label,): [estimate_text(scores.get((label, t), {}).get(m)) for t, m in columns.values()]
        for label in sorted({label for label, _ in scores})
    }
    print_grid(title, ["Label"], list(columns), rows, console)
