"""Suite 3: the brain region of each unit."""

from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from cortally.ibl.ranking import MetricSummary, aggregate, from_ts3
from cortally.ibl.scoring import score_pair
from cortally.ibl.submission import score_submission
from cortally.ibl.tables import estimate_text, print_grid
from cortally.metrics.ibl import REGION_METRICS

BySeed = dict[tuple[str, int], dict[str, float]]


def score_file(pred_path: str | Path, gt_path: str | Path) -> dict[str, float]:
    """Return the metrics of one prediction file."""
    return score_pair("ts3", None, pred_path, gt_path)


def score_dir(pred_dir: str | Path, gt_dir: str | Path, *, skip_bad: bool = False) -> BySeed:
    """Score this suite's files, by ``(label, seed)``. ``from_ts3`` adds the task to the keys."""
    raw = score_submission(pred_dir, gt_dir, suite="ts3", skip_bad=skip_bad).raw
    return {(label, seed): scores for (label, _, seed), scores in raw.items()}


def summarize(raw: BySeed) -> dict[str, MetricSummary]:
    """Return each label's ``(mean, sem, n)`` over seeds."""
    return {key[0]: estimates for key, estimates in aggregate(from_ts3(raw, "ts3")).items()}


def print_results(summary: Mapping[str, MetricSummary], console: Console | None = None) -> None:
    """Print the means over regions, and then each label's regions."""

    def cells(label: str, region: str) -> list[str]:
        return [estimate_text(summary[label].get(f"{region}/{m}"), 4) for m in REGION_METRICS]

    seeds = {label: max(e[2] for e in summary[label].values()) for label in sorted(summary)}
    rows: dict[tuple[str, ...], list[str]] = {
        (label,): [*cells(label, "macro"), str(n)] for label, n in seeds.items()
    }
    macro = [f"macro/{metric}" for metric in REGION_METRICS]
    print_grid("TS3 Macro Summary", ["Label"], [*macro, "n"], rows, console)
    for label, n in seeds.items():
        regions = sorted({metric.partition("/")[0] for metric in summary[label]} - {"macro"})
        rows = {(region,): cells(label, region) for region in regions}
        print_grid(f"TS3 Per-Class: {label} (n={n})", ["Region"], REGION_METRICS, rows, console)
