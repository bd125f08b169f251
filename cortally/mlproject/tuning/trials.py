"""One attempt at a trial becomes one MLflow run. It has no test part."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from mlflow.exceptions import MlflowException
from optuna.exceptions import UpdateFinishedTrialError

from cortally.base.errors import InputError, StoreError, TrainingError, describe
from cortally.base.notes import warn
from cortally.base.shortages import is_disk_full, raise_if_shortage
from cortally.base.terminal import say
from cortally.catalog import ModelSetup
from cortally.metrics import DEFAULT_MONITORS, Predictions, main_scores
from cortally.metrics.lookup import higher_is_better
from cortally.metrics.selection import fair_predictions
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models import validate_model
from cortally.mlproject.models.fit import StopTraining, Targets
from cortally.mlproject.record import job_config, job_params
from cortally.mlproject.training import log_epoch
from cortally.mlproject.tuning.ledger import Attempt
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.storage import FAILURES
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.tracking.failures import explained
from cortally.tracking.predictions import (
    load_val_predictions,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.schema import TRAINING_TIME, Artifact, Kind, Stage, Tag, TrialEnd, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run

_NOT_THE_TRIALS_FAULT = (StoreError, UpdateFinishedTrialError, *FAILURES)
_UNKNOWN_RUN = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "PERMISSION_DENIED")
_UNPRUNED_SHARE = 0.25  # Of the epochs. The learning rate is still rising in the first.
_CHANGE_A_MONITOR = ("monitor", "batch_size", "label_smoothing", "class_weights", "loss_scale")


def without_test(windows: Windows) -> Windows:
    """Empty the test part, and overwrite the target of every window that is left out."""
    split = windows.split
    kept = np.union1d(split.train, split.val)
    rows = np.full(len(windows.targets), split.train[0])
    rows[kept] = kept
    return replace(
        windows,
        split=replace(split, test=split.test[:0], refit=split.train),
        targets=windows.targets[rows],
        items=None if windows.items is None else windows.items[rows],
    )


def run_trial(
    study: Study, attempt: Attempt, windows: Windows, parent: RunWriter, place: str, *, fast: bool
) -> tuple[Trial, Exception | None]:
    """Fit and validate in a child of the study's run. A model's failure is returned."""
    job = replace(study.job, setup=study.space.applied(study.job.setup, attempt.params))
    settings = study.space.settings(attempt.params)
    tags = study.tags | {Tag.PARENT: parent.run_id, Tag.STUDY: parent.run_id}
    trial, shown = Trial(attempt.number, attempt.params), study.space.describe(attempt.params)
    try:
        with open_run(parent.store, f"{study} trial {trial.number}", Kind.TRIAL, tags) as run:
            attempt.note_run(run.run_id)
            run.log_json(Artifact.CONFIG, job_config(job, windows, fast=fast))
            params = {name.removeprefix("training."): value for name, value in settings.items()}
            run.log(params=params | job_params(job, windows) | {"trial": trial.number})
            state = TrialEnd.INTERRUPTED
            try:
                value = _value(study, job.setup, attempt, windows, run, fast)
                state = TrialEnd.PRUNED if value is None else TrialEnd.COMPLETE
            except Exception as error:
                state = TrialEnd.FAILED if _is_the_trials_fault(error) else state
                raise
            finally:
                run.log(tags={Tag.TRIAL_STATE: state})
    except Exception as error:  # A user's model can raise anything.
        if not _is_the_trials_fault(error):
            raise_if_shortage(error, f"run trial {trial.number} of {study}")
            raise
        say(f"{place}: failed ({shown}). {describe(error)}")
        # As in a run's tag, other messages are not stored, since they may hold file names.
        cause = str(error) if isinstance(error, TrainingError) else type(error).__name__
        return replace(trial, state=TrialEnd.FAILED, error=cause), error
    say(f"{place}: {'pruned' if value is None else f'val/{study.metric} {value:.3f}'} ({shown})")
    return replace(trial, state=state, value=value), None


def _is_the_trials_fault(error: Exception) -> bool:
    """Settings can need too much memory, but a full disk would fail every other trial too."""
    return not (isinstance(error, _NOT_THE_TRIALS_FAULT) or is_disk_full(error))


def _value(
    study: Study, setup: ModelSetup, attempt: Attempt, windows: Windows, run: RunWriter, fast: bool
) -> float | None:
    """Return the validation score, or None if the trial is pruned."""
    watched, n_epochs = _watched(study), setup.recipe.max_epochs if setup.recipe else 0
    is_pruned = False

    def on_epoch(epoch: int, loss: float, scores: dict[str, float]) -> None:
        nonlocal is_pruned
        log_epoch(run, epoch, loss, scores)
        if watched and math.isfinite(score := scores.get(watched, math.nan)):
            hopeless = attempt.is_hopeless(epoch, _directed(study, watched, score))
            if hopeless and max(2, _UNPRUNED_SHARE * n_epochs) <= epoch + 1 < n_epochs:
                is_pruned = True
                raise StopTraining

    fit = validate_model(setup, windows, study.job.seed, on_epoch, fast=fast, headline=study.metric)
    run.log(params={"device": fit.device})
    if fit.fair:
        store_val_predictions(run, fit.fair)
    if is_pruned:
        return None
    scores = fit.val.scores()
    if not math.isfinite(scores.get(study.metric, math.nan)):
        raise TrainingError(
            f"{study.metric} is not defined on the validation part: the predictions or the "
            "targets are constant, or it is too small."
        )
    chosen = main_scores(scores, [study.metric])
    metrics = {metric_key(Stage.CHOSEN, name): score for name, score in chosen.items()}
    run.log(metrics=metrics | fit.usage | {TRAINING_TIME: fit.seconds})
    return float(scores[study.metric])


def logged_curve(study: Study, trial: Trial, store: Store) -> dict[int, float]:
    """Return the values by which a trial was pruned, if its run is in this store."""
    if not (trial.run_id and (watched := _watched(study))):
        return {}
    with explained(store.uri, "read a trial's curve"):
        try:
            points = store.client.get_metric_history(trial.run_id, metric_key(Stage.VAL, watched))
        except MlflowException as error:
            if error.error_code not in _UNKNOWN_RUN:
                raise
            return {}
    return {p.step: _directed(study, watched, p.value) for p in points if math.isfinite(p.value)}


def _directed(study: Study, watched: str, score: float) -> float:
    return score if higher_is_better(watched) == study.maximizes else -score


def _watched(study: Study) -> str | None:
    """Prune by the metric if every epoch has it, and else by a monitor that trials share."""
    recipe, objective = study.job.setup.recipe, study.job.problem.task.objective
    if not (study.prune and recipe):
        return None
    if objective != "retrieval" and main_scores({study.metric: 0}, []):
        return study.metric
    varied = any(f"training.{key}" in study.space.distributions for key in _CHANGE_A_MONITOR)
    return None if varied else recipe.monitor or DEFAULT_MONITORS[objective]


def needs_validation(found: StudyResult, windows: Windows, store: Store) -> bool:
    """Whether the study's run lacks predictions that it could have."""
    if study_is_validated(store, found.run_id, found.study.metric, len(found.trials)):
        return False
    return Targets.of(windows).has_validation_folds


def validate_study(
    found: StudyResult, windows: Windows, store: Store, *, refit: bool, fast: bool
) -> None:
    """Store them in the study's run, unless it has them. ``refit`` replaces what trials lack."""
    if not needs_validation(found, windows, store):
        return
    study, n_trials, targets = found.study, len(found.trials), Targets.of(windows)

    def candidates() -> Iterator[Predictions]:
        # Without the pruned trials, only those would be left that the whole part has favoured.
        for trial in (trial for trial in found.trials if trial.state != TrialEnd.FAILED):
            try:
                yield load_val_predictions(trial.run_id or "", tracking_uri=store.uri)
            except InputError:
                if not refit:
                    raise
                yield from _fitted_again(study, trial, windows, fast)

    try:
        fair = fair_predictions(candidates(), study.metric, by_item=targets.holds_out_items)
    except InputError:
        if refit:
            raise
        warn(
            "Some trials have no validation predictions in this store, so the validation scores of "
            "their tuned models are too high. With --force, those trials are fitted again."
        )
        return
    if fair:
        run, key = RunWriter(store, found.run_id), metric_key(Stage.FAIR, study.metric)
        store_val_predictions(run, fair)
        run.log(metrics={key: fair.scores()[study.metric]}, step=n_trials)


def _fitted_again(
    study: Study, trial: Trial, windows: Windows, fast: bool
) -> Iterator[Predictions]:
    def on_epoch(epoch: int, loss: float, scores: dict[str, float]) -> None:
        if trial.state == TrialEnd.PRUNED and epoch >= max(trial.curve, default=math.inf):
            raise StopTraining

    say(f"{study}: fitting trial {trial.number} again, for its validation predictions.")
    setup = study.space.applied(study.job.setup, trial.params)
    fit = validate_model(setup, windows, study.job.seed, on_epoch, fast=fast, headline=study.metric)
    if fit.fair:
        yield fit.fair
