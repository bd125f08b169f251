"""The validation predictions of a run or a study, from which no choice has an advantage."""

import copy

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.metrics import Predictions, main_scores
from cortally.metrics.retrieval import FULL
from cortally.metrics.selection import FairChoice
from cortally.tracking.failures import explained
from cortally.tracking.prediction_files import read_predictions
from cortally.tracking.predictions import load_file, store_arrays
from cortally.tracking.schema import Artifact, Stage, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter

_REMEDY = "Only runs with a val_fair/ score, and their studies and trials, store these predictions"


def store_val_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store them in the format of the test predictions."""
    store_arrays(run, Artifact.VAL_PREDICTIONS, predictions)


def load_val_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the validation predictions that a run stored."""
    return load_file(read_predictions, run_id, Artifact.VAL_PREDICTIONS, tracking_uri, _REMEDY)


def study_is_validated(store: Store, study_run: str, metric: str, n_trials: int) -> bool:
    """Whether a study's run holds the predictions that result from so many trials."""
    with explained(store.uri, "read the study's run"):
        points = store.client.get_metric_history(study_run, metric_key(Stage.FAIR, metric))
    return max((point.step for point in points), default=0) == n_trials


class ValidationLog:
    """Gathers the epochs or settings that a user's own loop chooses among."""

    def __init__(self, metric: str) -> None:
        self._metric = metric
        # A loop's training data are not known, and retrieval is usually tested on new stimuli.
        self._choice = FairChoice(metric, by_item=metric.startswith(FULL))
        self._first: Predictions | None = None

    def add(self, candidate: Predictions) -> None:
        """Take one more epoch's or setting's predictions."""
        first = self._first = self._first or copy.deepcopy(candidate)
        names = ("y_true", "subject", "recording", "classes")
        if not all(np.array_equal(getattr(first, n), getattr(candidate, n)) for n in names):
            raise InputError(
                "log_validation needs the same examples, in the same order, in each call. Do not "
                "shuffle the validation data, and start a run for each fold."
            )
        self._choice.add(candidate)

    def store(self, run: RunWriter) -> Predictions | None:
        """Store and return the fair predictions, if there are any, and log their main scores."""
        if not self._first:
            return None
        if not (fair := self._choice.finish(self._first)):
            warn(
                "The validation data are too few for some to choose the epoch for the others, so "
                "the run has no val_fair/ score. Use three people or more, and two of each class."
            )
            return None
        store_val_predictions(run, fair)
        scores = main_scores(fair.scores(), [self._metric])
        run.log(metrics={metric_key(Stage.FAIR, name): score for name, score in scores.items()})
        return fair
