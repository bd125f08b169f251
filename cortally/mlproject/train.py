"""One job becomes one MLflow run."""

from dataclasses import dataclass

import numpy as np

from cortally.base.errors import TrainingError
from cortally.catalog import Recipe
from cortally.metrics import chance_bound, multiclass_scores
from cortally.mlproject.data import Windows
from cortally.mlproject.description import job_config, job_params, job_tags
from cortally.mlproject.memory import peak_memory_mb, reset_peak_memory
from cortally.mlproject.models import Fit, fit_model
from cortally.mlproject.plan import Job
from cortally.tracking import schema
from cortally.tracking.environment import describe_environment
from cortally.tracking.predictions import Predictions, store_predictions
from cortally.tracking.schema import Artifact, Kind, Stage, Tag, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run

Measured = tuple[Fit, dict[str, float]]


@dataclass(frozen=True)
class Outcome:
    """A job's finished run, and its headline score."""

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
    fits: dict[tuple[str, str], Measured] | None = None,
) -> Outcome:
    """Fit and test the job's model in a new run under ``parent``, or in the run ``adopt``.

    ``fits`` keeps the last fit of a deterministic model, which its other seeds then share.
    """
    tags = job_tags(job) | {Tag.PARENT: parent}
    with open_run(store, str(job), Kind.TRAIN, tags, adopt=adopt) as run:
        # Artifacts go first, so that a store which cannot take them costs no training.
        run.log_json(Artifact.CONFIG, job_config(job, windows, fast=fast))
        run.log_json(Artifact.SPLIT, job.inventory.split_members())
        run.log_json(Artifact.ENVIRONMENT, describe_environment())
        run.log_dataset(job.problem.dataset_name, job.inventory.content, {"task": tags[Tag.TASK]})
        cell = (job.inventory.protocol, job.setup.config)
        fit, usage = (fits or {}).get(cell) or _fit(job, windows, run, fast)
        if fits is not None and job.setup.spec.deterministic:
            fits.clear()
            fits[cell] = fit, usage

        test = windows.split.test
        predictions = Predictions(
            y_true=windows.targets[test],
            y_score=fit.test,
            example=test,
            subject=windows.subjects[test],
            recording=windows.recordings[test],
            classes=np.array(windows.classes),
        )
        store_predictions(run, predictions)
        scores = predictions.scores()
        chosen = multiclass_scores(windows.targets[windows.split.val], fit.val)
        verdict = _chance_verdict(job, predictions, scores["bal_acc"])
        run.log(
            metrics=_keyed(Stage.TEST, scores) | _keyed(Stage.CHOSEN, chosen) | usage,
            params=job_params(job, windows) | {"device": fit.device},
            tags={Tag.AT_CHANCE: bool(verdict) or None, Tag.DESCRIPTION: verdict},
        )
        metric = job.problem.task.metric
        run.complete(metric_key(Stage.TEST, metric))
    return Outcome(job, run.run_id, scores[metric], at_chance=bool(verdict))


def _fit(job: Job, windows: Windows, run: RunWriter, fast: bool) -> Measured:
    def on_epoch(epoch: int, loss: float, scores: dict[str, float]) -> None:
        run.log(metrics=_keyed(Stage.TRAIN, {"loss": loss}) | _keyed(Stage.VAL, scores), step=epoch)

    reset_peak_memory()
    fit = fit_model(job.setup, windows, job.seed, on_epoch, fast=fast)
    for part, scores in ((windows.split.val, fit.val), (windows.split.test, fit.test)):
        if scores.shape != (len(part), len(windows.classes)) or not np.isfinite(scores).all():
            raise TrainingError(
                f"The model must give one finite score for each of {len(windows.classes)} "
                f"classes; it gave NaN, or shape {scores.shape} for {len(part)} windows."
            )
    usage = fit.usage | {schema.TRAINING_TIME: fit.seconds, schema.PEAK_MEMORY: peak_memory_mb()}
    return fit, {key: value for key, value in usage.items() if value is not None}


def _keyed(stage: Stage, scores: dict[str, float]) -> dict[str, float]:
    return {metric_key(stage, name): score for name, score in scores.items()}


def _chance_verdict(job: Job, predictions: Predictions, bal_acc: float) -> str | None:
    if job.setup.name in schema.FLOOR_MODELS:
        return None
    bound = chance_bound(predictions.y_true, predictions.y_score, predictions.recording)
    if round(bal_acc - bound, 12) > 0:
        return None
    verdict = (
        f"This run did not beat chance: its balanced accuracy is {bal_acc:.3f}, and shuffled "
        f"labels reach {bound:.3f} one time in 20."
    )
    return verdict if job.problem.shuffle_labels else f"{verdict} {advice(job)}"


def advice(job: Job) -> str:
    """Suggest what to change after a run that did not beat chance."""
    recipe = job.setup.recipe
    if recipe is None:
        return (
            "Check the labels, the window and the band. This model's features may also not hold "
            "the signal."
        )
    if recipe.lr <= Recipe().lr:
        return (
            "The protocol's recipe is made for far larger datasets. On a few hundred windows, try "
            "'training: {lr: 3e-3, max_epochs: 30, patience: 10}' in the task file, and choose by "
            "the validation score."
        )
    return (
        "Check the labels and the window. Then try more 'max_epochs' and 'patience', or another "
        "'lr', under 'training' in the task file, and choose by the validation score."
    )
