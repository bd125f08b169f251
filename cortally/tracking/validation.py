"""The validation predictions of a run or a study, from which no choice has an advantage."""

import tempfile
from pathlib import Path

import numpy as np

from cortally.metrics import Predictions
from cortally.tracking.artifacts import download
from cortally.tracking.failures import explained
from cortally.tracking.prediction_files import read_predictions
from cortally.tracking.schema import Artifact, Stage, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter

_REMEDY = "Only runs with a val_fair/ score, and their studies and trials, store these predictions"


def store_val_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store them in the format of the test predictions."""
    arrays = {name: value for name, value in vars(predictions).items() if value is not None}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Artifact.VAL_PREDICTIONS)
        np.savez_compressed(path, **arrays)
        run.log_file(path)


def load_val_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the validation predictions that a run stored."""
    name = Artifact.VAL_PREDICTIONS
    with tempfile.TemporaryDirectory() as folder:
        path = download(run_id, name, Path(folder), tracking_uri, _REMEDY)
        return read_predictions(path, f"The {name} of the run {run_id}")


def study_is_validated(store: Store, study_run: str, metric: str, n_trials: int) -> bool:
    """Whether a study's run holds the predictions that result from so many trials."""
    with explained(store.uri, "read the study's run"):
        points = store.client.get_metric_history(study_run, metric_key(Stage.FAIR, metric))
    return max((point.step for point in points), default=0) == n_trials
