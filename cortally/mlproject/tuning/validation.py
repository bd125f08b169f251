"""A study's validation predictions, without the advantage of being the best of its trials.

Each trial stores predictions that are free of its choice of an epoch. The same folds then choose
among the trials, and every seed of the tuned model takes the result.
"""

import math
from collections.abc import Iterator

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.terminal import say
from cortally.metrics import Predictions
from cortally.metrics.selection import fair_predictions
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models import validate_model
from cortally.mlproject.models.fit import StopTraining, Targets
from cortally.mlproject.tuning.outcome import Found
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.study import Study
from cortally.tracking.predictions import (
    load_val_predictions,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.schema import Stage, TrialEnd, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter


def needs_validation(found: Found, windows: Windows, store: Store) -> bool:
    """Whether the study's run lacks predictions that it could have."""
    if study_is_validated(store, found.run_id, found.study.metric, len(found.trials)):
        return False
    return Targets.of(windows).has_validation_folds


def validate_study(
    found: Found, windows: Windows, store: Store, *, refit: bool, fast: bool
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
