"""The work of a study: its trials, which have no test part, and its validation predictions.

Those predictions lack the advantage of being the best of many. Each trial stores predictions that
are free of its choice of an epoch. The same folds then choose among the trials, and every seed of
the tuned model takes the result.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from cortally.base.errors import CortallyError, InputError, StoreError, TrainingError, describe
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.shortages import is_disk_full
from cortally.catalog import ModelSetup
from cortally.metrics import Predictions, main_scores
from cortally.metrics.selection import fair_predictions
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.jobs import Context
from cortally.mlproject.models import validate_model
from cortally.mlproject.models.fit import StopTraining, Targets
from cortally.mlproject.record import job_config, job_params
from cortally.mlproject.training import ModelWork, log_epoch
from cortally.mlproject.tuning.sampling import Pruner, Trial
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.tracking.connection import health_of
from cortally.tracking.failures import explained
from cortally.tracking.heartbeat import close_dead
from cortally.tracking.paging import iter_runs
from cortally.tracking.predictions import (
    load_val_predictions,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.schema import TRAINING_TIME, Artifact, Kind, Stage, Tag, TrialEnd, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run

_UNPRUNED_SHARE = 0.25  # Of the epochs. The learning rate is still rising in the first.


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


@dataclass(frozen=True)
class TrialReport:
    """A trial that has ended. ``error`` tells the user why it failed, if it did."""

    trial: Trial
    error: CortallyError | None = None


@dataclass(eq=False)
class TrialWork(ModelWork):
    """One attempt at a trial, in a child of the study's run. ``setup`` is the untuned model.

    It takes the ``earlier`` trials along to be pruned by, so its worker needs no storage.
    """

    study: Study
    trial: Trial
    attempt_key: str = ""
    study_run: str = ""
    earlier: Sequence[Trial] = ()

    @property
    def key(self) -> str:
        return self.attempt_key or self.study.key

    def do(self, runs: Mapping[str, RunWriter], context: Context) -> TrialReport:
        """Fit and validate. A failure that is the model's is part of the report."""
        study, trial, fast = self.study, self.trial, context.training.fast
        job = replace(study.job, setup=study.space.applied(self.setup, trial.params))
        settings = study.space.settings(trial.params)
        params = {name.removeprefix("training."): value for name, value in settings.items()}
        tags = {Tag.KEY: self.key, Tag.PARENT: self.study_run, Tag.STUDY: self.study_run}
        name, run = f"{study} trial {trial.number}", None
        pruner = Pruner(self.earlier, study.maximizes)
        try:
            with open_run(context.store, name, Kind.TRIAL, study.tags | tags) as run:
                run.log_json(Artifact.CONFIG, job_config(job, self.windows, fast=fast))
                run.log(params=params | job_params(job, self.windows) | {"trial": trial.number})
                state = TrialEnd.INTERRUPTED
                try:
                    value = self._value(job.setup, pruner, run, fast)
                    state = TrialEnd.PRUNED if value is None else TrialEnd.COMPLETE
                except Exception as error:
                    state = TrialEnd.FAILED if _is_the_trials_fault(error) else state
                    raise
                finally:
                    run.log(tags={Tag.TRIAL_STATE: state})
        except Exception as error:  # A user's model can raise anything.
            if not (run and _is_the_trials_fault(error)):
                raise
            return failed(replace(trial, curve=pruner.curve, run_id=run.run_id), error)
        ended = replace(trial, state=state, value=value, curve=pruner.curve, run_id=run.run_id)
        return TrialReport(ended)

    def _value(self, setup: ModelSetup, pruner: Pruner, run: RunWriter, fast: bool) -> float | None:
        """Return the validation score, or None if the trial is pruned."""
        study, n_epochs = self.study, setup.recipe.max_epochs if setup.recipe else 0
        is_pruned = False

        def on_epoch(epoch: int, loss: float, scores: dict[str, float]) -> None:
            nonlocal is_pruned
            log_epoch(run, epoch, loss, scores)
            score = scores.get(study.watched, math.nan) if study.watched else math.nan
            is_hopeless = math.isfinite(score) and pruner.is_hopeless(epoch, study.directed(score))
            if is_hopeless and max(2, _UNPRUNED_SHARE * n_epochs) <= epoch + 1 < n_epochs:
                is_pruned = True
                raise StopTraining

        seed, metric = study.job.seed, study.metric
        fit = validate_model(setup, self.windows, seed, on_epoch, fast=fast, headline=metric)
        run.log(params={"device": fit.device})
        if fit.fair:
            store_val_predictions(run, fit.fair)
        if is_pruned:
            return None
        scores = fit.val.scores(also=[metric])
        if not math.isfinite(scores.get(metric, math.nan)):
            raise TrainingError(
                f"{metric} is not defined on the validation part: the predictions or the "
                "targets are constant, or it is too small."
            )
        chosen = main_scores(scores, [metric])
        metrics = {metric_key(Stage.CHOSEN, name): score for name, score in chosen.items()}
        run.log(metrics=metrics | fit.usage | {TRAINING_TIME: fit.seconds})
        return float(scores[metric])

    def __str__(self) -> str:
        return f"trial {self.trial.number} of {self.study}"


def failed(trial: Trial, error: Exception) -> TrialReport:
    """Report a failure, in an error that can be pickled whatever the user's was."""
    # As in a run's tag, other messages are not stored, since they may hold file names.
    cause = str(error) if isinstance(error, TrainingError) else type(error).__name__
    kind = InputError if isinstance(error, InputError) else TrainingError
    return TrialReport(replace(trial, state=TrialEnd.FAILED, error=cause), kind(describe(error)))


def _is_the_trials_fault(error: Exception) -> bool:
    """Settings can need too much memory, but a full disk would fail every other trial too."""
    return not (isinstance(error, StoreError) or is_disk_full(error))


def close_interrupted(store: Store, trial: Trial, key: str | None) -> None:
    """End the runs that the dead workers of an attempt have left open, unless the store is away.

    They have the attempt's ``key``. An attempt that 0.1.0 stored has none, and names its run.
    """
    health = health_of(store.uri)
    if health.resting:
        return
    with suppress(StoreError), health.attempt("search"), explained(store.uri, "end a trial's run"):
        if key:
            runs = iter_runs(store, f"tags.`{Tag.KEY}` = '{key}'")
            unended = [run.run_id for run in runs if Tag.TRIAL_STATE not in run.tags]
            dead = [run_id for run_id in unended if run_id != trial.run_id]
        else:
            dead = [trial.run_id] if trial.run_id else []
        for run_id in dead:
            close_dead(store.client, run_id)
            RunWriter(store, run_id).log(tags={Tag.TRIAL_STATE: TrialEnd.INTERRUPTED})


@dataclass(eq=False)
class TrialRefit(ModelWork):
    """Fits a finished trial again, for the validation predictions that its run lacks."""

    study: Study
    trial: Trial

    @property
    def key(self) -> str:
        return hash_json([self.study.key, self.trial.settings_key])

    def do(self, runs: Mapping[str, RunWriter], context: Context) -> Predictions | None:
        """A trial that was pruned stops where it did."""
        study, trial, fast = self.study, self.trial, context.training.fast

        def on_epoch(epoch: int, loss: float, scores: dict[str, float]) -> None:
            if trial.state == TrialEnd.PRUNED and epoch >= max(trial.curve, default=math.inf):
                raise StopTraining

        setup, seed = study.space.applied(self.setup, trial.params), study.job.seed
        fit = validate_model(setup, self.windows, seed, on_epoch, fast=fast, headline=study.metric)
        return fit.fair


def needs_validation(result: StudyResult, windows: Windows, store: Store) -> bool:
    """Whether the study's run lacks predictions that it could have."""
    if study_is_validated(store, result.run_id, result.study.metric, len(result.trials)):
        return False
    return Targets.of(windows).has_validation_folds


def lacking_predictions(result: StudyResult, store: Store) -> list[Trial]:
    """Return the trials that have to be fitted again before the study can be validated."""
    lacking = []
    for trial in result.fitted:
        try:
            _stored_predictions(trial, store)
        except InputError:
            lacking.append(trial)
    return lacking


def validate_study(
    result: StudyResult, windows: Windows, store: Store, refitted: Mapping[str, Predictions | None]
) -> None:
    """Store its predictions in its run, unless that has them. ``refitted`` is by settings."""
    if not needs_validation(result, windows, store):
        return
    metric, by_item = result.study.metric, Targets.of(windows).holds_out_items

    def candidates() -> Iterator[Predictions]:
        # Without the pruned trials, only those would be left that the whole part has favoured.
        for trial in result.fitted:
            key = trial.settings_key
            predictions = refitted[key] if key in refitted else _stored_predictions(trial, store)
            if predictions:
                yield predictions

    try:
        fair = fair_predictions(candidates(), metric, by_item=by_item)
    except InputError:
        warn(
            "Some trials have no validation predictions in this store, so the validation scores of "
            "their tuned models are too high. With `force=True`, those trials are fitted again."
        )
        return
    if fair:
        run, key = RunWriter(store, result.run_id), metric_key(Stage.FAIR, metric)
        store_val_predictions(run, fair)
        run.log(metrics={key: fair.scores(also=[metric])[metric]}, step=len(result.trials))


def _stored_predictions(trial: Trial, store: Store) -> Predictions:
    return load_val_predictions(trial.run_id or "", tracking_uri=store.uri)
