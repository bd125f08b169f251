"""Scores and ranks as the IBL scorer lays them out, printed or as rows at full precision."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cortally.base.names import printable
from cortally.ibl.ranking import (
    Ranks,
    Summaries,
    aggregate,
    aggregate_over_seeds,
    coverage,
    overall_ranks,
    rank,
)
from cortally.ibl.submission import RawScores
from cortally.ibl.tasks import PRIMARY_METRIC
from cortally.stats.step_down import Method

GAP = "--"
_UNLIMITED = 100_000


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
    pairs = sorted({(task, metric) for (_, task), metrics in scores.items() for metric in metrics})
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
    labels = sorted({label for by_label in result.values() for label in by_label})
    counts = coverage or {
        label: (sum(label in by_label for by_label in result.values()), len(result))
        for label in labels
    }
    partial = [label for label, (have, total) in counts.items() if have < total]
    tasks = sorted(result)
    columns = [*(result[task] for task in tasks), overall_ranks(result, partial)]
    headings = [*tasks, "overall", "coverage"] if partial else [*tasks, "overall"]
    rows: dict[tuple[str, ...], list[str]] = {}
    for label, (have, total) in sorted(counts.items()):
        cells = [f"{ranks[label]:.2f}" if label in ranks else GAP for ranks in columns]
        rows[(label,)] = [*cells, f"{have}/{total}"] if partial else cells
    print_grid("Benchmark Ranking", ["Label"], headings, rows, console)


def print_recordings(title: str, summary: Summaries, console: Console | None) -> None:
    """Print a row for each label, task and recording."""
    metrics = list(dict.fromkeys(metric for estimates in summary.values() for metric in estimates))
    rows = {
        key: [
            *(estimate_text(estimates.get(m), 4) for m in metrics),
            str(max(e[2] for e in estimates.values())),
        ]
        for key, estimates in sorted(summary.items())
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


def task_frame(raw: RawScores, alpha: float, method: Method, all_metrics: bool) -> pd.DataFrame:
    """Return the reported scores, each with its task's rank and its label's overall rank."""
    table = _frame(aggregate_over_seeds(raw), ["label", "task"])
    if not all_metrics:
        table = table[table["metric"] == table["task"].map(PRIMARY_METRIC)]
    ranks = rank(aggregate(raw), PRIMARY_METRIC, alpha, method)
    shares = {
        label: have / total if total else 0.0
        for label, (have, total) in coverage(raw, PRIMARY_METRIC).items()
    }
    overall = overall_ranks(ranks, [label for label, share in shares.items() if share < 1])
    return table.assign(
        rank=[ranks.get(row.task, {}).get(row.label) for row in table.itertuples()],
        overall=table["label"].map(overall),
        coverage=table["label"].map(shares),
    )


def recording_frame(raw: RawScores) -> pd.DataFrame:
    """Return every recording's unclipped scores."""
    return _frame(aggregate(raw, clip_metrics=()), ["label", "task", "recording_id"])


def _frame(summary: Summaries, names: list[str]) -> pd.DataFrame:
    rows = [
        (*key, m, *estimates[m])
        for key, estimates in sorted(summary.items())
        for m in sorted(estimates)
    ]
    return pd.DataFrame(rows, columns=[*names, "metric", "mean", "sem", "n"])


def estimate_text(estimate: tuple[float, float | None, int] | None, digits: int = 3) -> str:
    """Return ``0.835 ± 0.036``."""
    if estimate is None or math.isnan(estimate[0]):
        return GAP
    mean, sem, _ = estimate
    return f"{mean:.{digits}f} ± " + (GAP if sem is None else f"{sem:.{digits}f}")


def print_grid(
    title: str,
    names: Sequence[str],
    columns: Sequence[str],
    rows: Mapping[tuple[str, ...], Sequence[str]],
    console: Console | None,
) -> None:
    """Print rows, which are keyed by their cells under ``names``. Nothing is read as markup.

    Columns that do not fit the console go on in a further table, so that no number is cut.
    """
    if console is None:
        console = Console() if Console().is_terminal else Console(width=_UNLIMITED)
    lines = [["\n".join(map(printable, text.split("\n"))) for text in (*names, *columns)]]
    lines += [[printable(text) for text in (*key, *cells)] for key, cells in rows.items()]
    widths = [
        3 + max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(*lines, strict=True)
    ]
    fixed = list(range(len(names)))
    parts = [list(fixed)]
    for j in range(len(names), len(widths)):
        if parts[-1] != fixed and 1 + sum(widths[i] for i in [*parts[-1], j]) > console.width:
            parts.append(list(fixed))
        parts[-1].append(j)
    for part in parts:
        heading = printable(title if part is parts[0] else f"{title} (continued)")
        table = Table(title=Text(heading, style="table.title"))
        for j in part:
            table.add_column(
                Text(lines[0][j]),
                style="magenta" if j in fixed else "green",
                justify="left" if j in fixed else "right",
                overflow="fold",
            )
        for line in lines[1:]:
            table.add_row(*(Text(line[j]) for j in part))
        console.print(table)
