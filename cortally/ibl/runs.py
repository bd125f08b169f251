"""IBL scores as runs, and as a benchmark run."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cortally.analyses.options import Judging, ReportOptions, TableOptions
from cortally.analyses.origin import Origin
from cortally.analyses.preparation import prepare
from cortally.base.errors import IncompleteBenchmarkError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.benchmark import Benchmark, Judgement
from cortally.ibl.ranking import score_rows
from cortally.ibl.submission import NO_RECORDING_ID, RawScores, truth_hash
from cortally.ibl.tasks import CITATION, PRIMARY_METRIC
from cortally.report.evaluation import check_plugin
from cortally.report.files import check_folder
from cortally.scores.gaps import Missing
from cortally.scores.runs import read_runs
from cortally.scores.table import GAP_POLICIES
from cortally.stats.step_down import CLIP_METRICS
from cortally.tracking.schema import Stage, metric_key
from cortally.workflows.importing import Clash, import_scores, path_origin
from cortally.workflows.judge import judge
from cortally.workflows.request import Destination

SOURCE = "ibl"
_RUN = ["model", "task", "recording", "seed"]
_CLIPPED = "As in the IBL benchmark, r2, poisson_d2 and bps are raised to 0 before any averaging."


@dataclass(frozen=True)
class Scored:
    """A submission's scores, its folder, its ground truth, and the warnings of scoring it."""

    raw: RawScores
    pred_dir: Path
    gt_dir: Path
    notes: tuple[str, ...]


def judge_submission(
    scored: Scored,
    destination: Destination | None,
    missing: Missing,
    options: ReportOptions,
    output: Path | None,
    clash: Clash,
) -> Judgement:
    """Log a run for each file and judge exactly those; with no destination, write only files."""
    table, metrics = _score_table(scored)
    # Every primary metric lies between these once it is clipped.
    reading = TableOptions.of({"missing": missing, "norm_ref_low": 0, "norm_ref_high": 1})
    with collect_notes(quiet=True) as seed_notes:
        whole = _whole_seeds(table, missing)
    notes = (*scored.notes, *seed_notes)
    with collect_notes(quiet=True):
        data, origin = prepare(table.loc[whole], reading, notes), Origin()
    if output:
        check_folder(output)
    if destination:
        check_plugin()
        done = import_scores(
            table,
            destination,
            source=SOURCE,
            origin=path_origin(scored.pred_dir),
            metrics=metrics,
            clash=clash,
        )
        say(
            f"Runs: {done.new:,} new, {done.replaced:,} replaced, {done.unchanged:,} already there."
        )
        store = destination.open()
        with collect_notes(quiet=True):
            stored = read_runs(store, keys=done.keys)
            data = prepare(stored.loc[_whole_seeds(stored, missing)], reading, notes)
        origin = Origin(store.uri, store.experiment, None, store.run_url(""))
    return judge(Benchmark._of(data, origin), destination, Judging(report=options, output=output))


def _score_table(scored: Scored) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each file that has a score, and the columns of its other metrics."""
    rows = score_rows(scored.raw).dropna(subset="score")
    primary = rows[rows["metric"] == rows["task"].map(PRIMARY_METRIC)].drop(columns="unclipped")
    clipped = rows[rows["metric"].isin(CLIP_METRICS)]
    named = pd.concat(
        [
            rows.assign(metric=[metric_key(Stage.TEST, name) for name in rows["metric"]]),
            clipped.assign(metric="unclipped/" + clipped["metric"], score=clipped["unclipped"]),
        ]
    )
    others = named.pivot(index=_RUN, columns="metric", values="score")
    table = primary.join(others, on=_RUN).reset_index(drop=True)
    protocols = {task: truth_hash(scored.gt_dir, task) for task in table["task"].unique()}
    return table.assign(
        recording=table["recording"].mask(table["recording"] == NO_RECORDING_ID),
        protocol=table["task"].map(protocols),
        caveat=[_CLIPPED if name in CLIP_METRICS else None for name in table["metric"]],
        citation=CITATION,
    ), list(others)


def _whole_seeds(table: pd.DataFrame, missing: Missing) -> pd.Series:
    """Say of each row whether its seed has every recording. A mean over fewer is no score."""
    parts = table.assign(part=table.reindex(columns=["recording"]).groupby("recording").ngroup())
    have = parts.groupby(["model", "task", "seed"])["part"].transform("nunique")
    whole = have == parts.groupby("task")["part"].transform("nunique")
    short = table[~whole].drop_duplicates(["model", "task", "seed"])
    if len(short):
        each = (f"{row.model} on {row.task} (seed {row.seed})" for row in short.itertuples())
        fault = (
            f"Recordings are lacking in {counted(len(short), 'seed')}: {listing(each, limit=4)}."
        )
        if missing == "raise":
            raise IncompleteBenchmarkError(
                f"{fault} Add the files, or count such a seed as missing with {GAP_POLICIES}."
            )
        warn(f"{fault} Those seeds count as missing.")
    return whole
