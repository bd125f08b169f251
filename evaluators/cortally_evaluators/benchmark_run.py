"""Writes the parent ``benchmark`` run, and a summary child for each model."""

import json
import math
import tempfile
from pathlib import Path

from mlflow.entities import Run
from mlflow.models import EvaluationArtifact, EvaluationResult

from cortally.analyses.options import Judging
from cortally.analyses.origin import with_errors
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError
from cortally.base.output_folder import RECORD, write_files
from cortally.report.contents import Summary, summarize
from cortally.report.evaluation import Evaluation, benchmark_run
from cortally.report.files import INPUTS, REPORT, SUMMARY, render_files, save_report
from cortally.report.leaderboard import short_leaderboard
from cortally.report.tables import markdown_text, to_markdown
from cortally.stats.units import group_datasets
from cortally.tracking.ceilinged import PARENT_SEPARATOR
from cortally.tracking.channels import Direct
from cortally.tracking.connection import identity
from cortally.tracking.launched import claim, is_launched, kept_name
from cortally.tracking.mlflow_private import CsvEvaluationArtifact, JsonEvaluationArtifact
from cortally.tracking.schema import BENCHMARK_RUN_NAME, SCHEMA_VERSION, Kind, Stage, Tag, named_key
from cortally.tracking.search import complete_filter, members_filter
from cortally.tracking.store import open_store
from cortally.tracking.writer import RunWriter, open_run
from cortally_evaluators.checkpoint_means import link_means, optional, read_means
from cortally_evaluators.model_params import model_params
from cortally_evaluators.version_scores import tag_versions

_MAX_DESCRIPTION = 8000
_ON_PARENT = (
    *("mean_normalized", "mean_normalized_low", "mean_normalized_high", "tier", "p_first"),
    *("rank_low", "rank_high", "mean_rank", "iqm", "iqm_low", "iqm_high", "profile_area"),
    *("chosen", "val_normalized"),
)
_OF_GATE = ("difference", "p_not_worse", "p_better", "passed")
_OF_ESTIMATE = {
    "estimated_mean_rank": "estimated_mean_rank",
    "CI_low": "estimated_mean_rank_low",
    "CI_high": "estimated_mean_rank_high",
}


def write_benchmark_run(run_id: str, evaluation: Evaluation) -> EvaluationResult:
    """Analyse the scores, then log its files, children and metrics to the run.

    A job's run that another of its steps has filled is left alone, for a new one.
    """
    store = open_store(run_id=run_id)
    stored = store.client.get_run(run_id)
    if is_launched(stored) and (_holds_results(stored) or not claim(store, run_id)):
        with benchmark_run(store, Judging()) as opened:
            return _write(RunWriter(store, opened.run_id), evaluation)
    run = RunWriter(store, run_id)
    _mark(run, stored)
    return _write(run, evaluation)


def _write(run: RunWriter, evaluation: Evaluation) -> EvaluationResult:
    scores, origin, options = evaluation.scores, evaluation.origin, evaluation.options
    summary = summarize(with_errors(scores, origin, options.level), options)
    files = render_files(scores, origin, options, summary)
    if evaluation.output:
        save_report(files, evaluation.output, origin)
    with tempfile.TemporaryDirectory() as folder:
        write_files(files, Path(folder), instead="set TMPDIR to a folder on another disk")
        Path(folder, RECORD).unlink()
        run.log_folder(Path(folder))

    metrics: dict[str, float] = {}
    for modality, part in (scores.parts or {"": scores}).items():
        metrics |= _log_summaries(run, part, summary.parts.get(modality, summary), modality)
    table = scores.options
    run.log(
        metrics=metrics,
        params=options.model_dump(exclude={"figures", "all_analyses"})
        | {"missing": table.missing, "normalization": table.normalization},
        tags={Tag.DESCRIPTION: _description(evaluation, summary), Tag.INPUTS: INPUTS},
    )
    _tell_models(run, evaluation, summary)
    return EvaluationResult(metrics, _artifacts(run, summary, files))


def _tell_models(run: RunWriter, evaluation: Evaluation, summary: Summary) -> None:
    """Give logged models and registered versions their scores, if those are of this store's runs.

    A replay or a table has no store as its origin.
    """
    scores, origin = evaluation.scores, evaluation.origin
    rows = scores.all_rows
    if not (origin.tracking_uri and {"model_uri", "checkpoint_hash"} <= set(rows)):
        return
    rows = rows.dropna(subset=["model_uri", "checkpoint_hash"])
    if rows.empty or identity(origin.tracking_uri) != run.store.identity:
        return
    with optional(run.store, "read the scores of the checkpoints"):
        means = read_means(open_store(origin.experiment, run.store.uri), rows)
        link_means(run, means, blind=rows["metric"].str.startswith(f"{Stage.VAL}/").any())
        for modality, part in (scores.parts or {"": scores}).items():
            board = summary.parts.get(modality, summary).leaderboard
            tag_versions(run, part, board, means, evaluation.options.unit)


def _log_summaries(
    run: RunWriter, scores: Scores, summary: Summary, modality: str
) -> dict[str, float]:
    """Log a child for each model of one ranking, and return the parent's metrics."""
    sources = summary.leaderboard.set_index("model").get("source", {})
    params = model_params(scores.rows())
    metrics: dict[str, float] = {}
    # MLflow's UI lists the newest run first, so the best model is logged last.
    for model, values in reversed(_metrics_by_model(scores, summary).items()):
        tags = {Tag.PARENT: run.run_id, Tag.MODEL: model, Tag.SOURCE: sources.get(model)}
        tags[Tag.MODALITY] = scores.options.modality
        name = f"{modality}/{model}" if modality else model
        with open_run(run.store, name, Kind.SUMMARY, tags) as child:
            child.log(metrics=values, params=params.get(model))
        metrics |= {named_key(key, name): values[key] for key in _ON_PARENT if key in values}
    if "gate" in summary.results:
        known = summary.results["gate"].table.iloc[0][list(_OF_GATE)].dropna()
        metrics |= {named_key("gate", key): float(value) for key, value in known.items()}
    if "rank_estimates" in summary.results:
        for row in summary.results["rank_estimates"].table.to_dict("records"):
            name = f"{modality}/{row['model']}" if modality else row["model"]
            metrics |= {named_key(key, name): row[column] for column, key in _OF_ESTIMATE.items()}
    return metrics


def _holds_results(run: Run) -> bool:
    tags = run.data.tags
    is_other = tags.get(Tag.KIND, Kind.BENCHMARK) != Kind.BENCHMARK
    return is_other or Tag.METRIC in tags or Tag.INPUTS in tags


def _mark(run: RunWriter, stored: Run) -> None:
    """Mark the active run as a benchmark run, unless it is something else already."""
    if _holds_results(stored):
        raise InputError(
            f"The active run {run.run_id} already holds other results. Call evaluate outside "
            "it, or in a new run."
        )
    if Tag.KIND not in stored.data.tags:
        run.log(tags={Tag.SCHEMA: SCHEMA_VERSION, Tag.KIND: Kind.BENCHMARK})
        if not kept_name(stored):
            Direct(run.store, run.run_id).rename(BENCHMARK_RUN_NAME)


def _metrics_by_model(scores: Scores, summary: Summary) -> dict[str, dict[str, float]]:
    """The leaderboard's columns, and the raw score of each task that has a single metric.

    A mean over only some of a task's datasets is left out.
    """
    grid = scores.grid
    _, tasks = group_datasets(grid.datasets, "task")
    groups = {
        task: columns
        for task, columns in tasks.items()
        if len({grid.datasets[j].metric for j in columns}) == 1
    }
    if len(tasks) == 1 < len(grid.datasets):
        groups |= {f"{d.task}/{d.label}": [j] for j, d in enumerate(grid.datasets)}
    table = summary.leaderboard.set_index("model")
    numbers = table.select_dtypes("number").join(table.filter(["chosen"]))
    board = numbers.astype(float).to_dict("index")
    for name, columns in groups.items():
        for model, mean in zip(grid.models, grid.cells[:, columns].mean(axis=1), strict=True):
            board[model][named_key("score", name)] = mean
    if "tree" in summary.results:
        for row in summary.results["tree"].table.itertuples():
            board[row.model][named_key("tree", row.node.replace(PARENT_SEPARATOR, "/"))] = row.score
    return {
        m: {k: float(x) for k, x in values.items() if math.isfinite(x)}
        for m, values in board.items()
    }


def _description(evaluation: Evaluation, summary: Summary) -> str:
    run_ids = list(evaluation.scores.table["run_id"].dropna().astype(str))
    members = f"`{INPUTS}` lists every score that was read."
    if run_ids:
        exact = members_filter(run_ids)
        search = exact or complete_filter(evaluation.origin.filter)
        what = "these runs" if exact else "them, and any that were added since"
        # Inline code wraps; a code block would widen the whole page in MLflow's UI.
        members += f" This filter finds {what}:\n\n`` {' '.join(search.split())} ``"
    notes = "".join(f"- {markdown_text(note)}\n" for note in summary.notes)
    board = short_leaderboard(summary.leaderboard)
    for n_rows, remarks in ((len(board), notes), (20, notes[:1500]), (5, notes[:500])):
        cut = (
            f"\n\nShortened; `{REPORT}` has all."
            if (n_rows, remarks) != (len(board), notes)
            else ""
        )
        parts = [
            *map(markdown_text, [" ".join(summary.verdict), *summary.answers]),
            to_markdown(board.head(n_rows), padding="&emsp;"),
            remarks + cut,
            members,
        ]
        text = "\n\n".join(part.strip() for part in parts if part)
        if len(text) <= _MAX_DESCRIPTION:
            break
    return text[:_MAX_DESCRIPTION]


def _artifacts(
    run: RunWriter, summary: Summary, files: dict[str, bytes]
) -> dict[str, EvaluationArtifact]:
    root = run.store.client.get_run(run.run_id).info.artifact_uri
    tables = {"leaderboard": summary.leaderboard}
    tables |= {stem: result.table for stem, result in summary.results.items()}
    about = json.loads(files[SUMMARY])
    return {
        **{s: CsvEvaluationArtifact(f"{root}/stats/{s}.csv", t) for s, t in tables.items()},
        "summary": JsonEvaluationArtifact(f"{root}/{SUMMARY}", about),
    }
