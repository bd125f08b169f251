"""One job becomes one MLflow run."""

import math
import tempfile
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cortally.base.errors import InputError, StoreError, describe
from cortally.base.folders import cache_folder, make_folder
from cortally.base.notes import warn
from cortally.metrics import Predictions
from cortally.mlproject.chance import chance_verdict
from cortally.mlproject.checks import absent_models
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.jobs import remove_snapshots, snapshot_folder
from cortally.mlproject.memory import peak_memory_mb, reset_peak_memory
from cortally.mlproject.models import Fit, fit_model
from cortally.mlproject.models.fit import DivergenceError
from cortally.mlproject.plan import Job
from cortally.mlproject.record import caveat_tags, job_config, job_params, job_tags
from cortally.tracking import schema
from cortally.tracking.environment import describe_environment
from cortally.tracking.predictions import (
    load_val_predictions,
    store_leave_outs,
    store_predictions,
    store_scores,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.schema import Artifact, Kind, Stage, Tag, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run


@dataclass(frozen=True)
class Measured:
    """A fit, its scores by stage, and what it cost."""

    fit: Fit
    scores: dict[Stage, dict[str, float]]
    usage: dict[str, float]


@dataclass(frozen=True)
class Outcome:
    """A job's finished run, and its headline score, which is NaN if it is not defined."""

    job: Job
    run_id: str
    score: float
    at_chance: bool
    reused: bool = False


def train(
    job: Job,
    windows: Windows,
    store: Store,
    *,
    parent: str | None = None,
    adopt: str | None = None,
    fast: bool = True,
    log_model: bool = False,
    fits: dict[Hashable, Measured] | None = None,
) -> Outcome:
    """Fit and test the job's model in a new run under ``parent``, or in the run ``adopt``.

    ``fits`` keeps the last fit of a deterministic model, which its other seeds then share. A
    network goes on from the last epoch that an interrupted run of its key finished.
    """
    absent = " ".join(absent_models(job.problem))
    tags = job_tags(job) | {Tag.PARENT: parent, Tag.NOT_APPLICABLE: absent or None}
    kind, metric = Kind.DEBUG if job.debug else Kind.TRAIN, job.problem.task.metric
    with open_run(store, str(job), kind, tags, adopt=adopt) as run:
        # Artifacts go first, so that a store which cannot take them costs no training.
        run.log_json(Artifact.CONFIG, job_config(job, windows, fast=fast))
        run.log_json(Artifact.SPLIT, job.inventory.split_members())
        run.log_json(Artifact.ENVIRONMENT, describe_environment())
        run.log_dataset(job.problem.dataset_name, job.inventory.content, {"task": tags[Tag.TASK]})
        measured = (fits or {}).get(job.cell) or _measure(job, windows, run, fast)
        if fits is not None and job.setup.spec.deterministic:
            fits.clear()
            fits[job.cell] = measured

        fit, scores = measured.fit, measured.scores[Stage.TEST]
        if fit.about:
            run.log_json(Artifact.NETWORK, fit.about)
        if log_model:
            _log_model(job, windows, fit, run)
        store_predictions(run, fit.test)
        if fit.fair:
            store_val_predictions(run, fit.fair)
        store_scores(run, measured.scores, metric)
        if not job.debug:
            val = {Stage.VAL: fit.fair} if fit.fair else {}
            store_leave_outs(run, {Stage.TEST: fit.test} | val, metric)
        verdict = chance_verdict(job, fit.test, scores)
        undefined = f"{metric} is not defined here: the predictions or the targets are constant."
        n_splits = job.problem.split.n_splits
        run.log(
            metrics=measured.usage | ({schema.N_SPLITS: n_splits} if n_splits > 1 else {}),
            params=job_params(job, windows) | {"device": fit.device, "precision": fit.precision},
            tags={
                Tag.RESUMED_AT: fit.resumed_at,
                **caveat_tags(job, fit.caveat),
                Tag.LOGGED_MODEL: log_model or None,
                Tag.AT_CHANCE: bool(verdict) or None,
                Tag.DESCRIPTION: verdict or (undefined if math.isnan(scores[metric]) else None),
            },
        )
        run.complete(metric_key(Stage.TEST, metric))
    remove_snapshots(job)
    return Outcome(job, run.run_id, scores[metric], at_chance=bool(verdict))


def log_epoch(run: RunWriter, epoch: int, loss: float, scores: dict[str, float]) -> None:
    """Add an epoch's training loss and validation scores to the run's curves."""
    curves = {metric_key(Stage.VAL, name): score for name, score in scores.items()}
    run.log(metrics=curves | {metric_key(Stage.TRAIN, "loss"): loss}, step=epoch)


def _measure(job: Job, windows: Windows, run: RunWriter, fast: bool) -> Measured:
    on_epoch, metric = partial(log_epoch, run), job.problem.task.metric
    reset_peak_memory()
    try:
        snapshots = None if job.debug else snapshot_folder(job)
        fit = fit_model(
            job.setup, windows, job.seed, on_epoch, fast=fast, snapshots=snapshots, headline=metric
        )
    except DivergenceError:
        remove_snapshots(job)
        raise
    usage = fit.usage | {schema.TRAINING_TIME: fit.seconds, schema.PEAK_MEMORY: peak_memory_mb()}
    if job.setup.tuning:
        fit = replace(fit, fair=_study_predictions(job, fit.val, run.store))
    scores = {Stage.TEST: fit.test.scores(), Stage.CHOSEN: fit.val.scores()}
    if fit.fair:
        scores[Stage.FAIR] = scores[Stage.CHOSEN] if fit.fair is fit.val else fit.fair.scores()
    return Measured(fit, scores, {key: value for key, value in usage.items() if value is not None})


def _study_predictions(job: Job, val: Predictions, store: Store) -> Predictions | None:
    """Validation chose a tuned model's settings too, and only its study can undo that."""
    tuning = job.setup.tuning
    assert tuning
    try:
        if not study_is_validated(
            store, tuning.study_run, job.problem.task.metric, tuning.n_trials
        ):
            return None
        stored = load_val_predictions(tuning.study_run, tracking_uri=store.uri)
    except (InputError, StoreError) as error:  # That is no reason to lose the test score.
        warn(f"{job} gets its val_fair/ scores when the command is repeated. {describe(error)}")
        return None
    return replace(stored, subject=val.subject, recording=val.recording)


def _log_model(job: Job, windows: Windows, fit: Fit, run: RunWriter) -> None:
    from cortally.mlproject.logged.saving import save_model

    with tempfile.TemporaryDirectory(dir=make_folder(cache_folder())) as folder:
        save_model(job, windows, fit, Path(folder))
        run.log_folder(Path(folder), Artifact.MODEL)
