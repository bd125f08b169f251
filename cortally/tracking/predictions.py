"""A run's test predictions: checked, scored, stored, and read back without pickle."""

import tempfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from cortally.base.hashing import hash_json
from cortally.metrics import confusion_matrix, multiclass_scores
from cortally.tracking.artifacts import download
from cortally.tracking.schema import Artifact, Tag
from cortally.tracking.writer import RunWriter


@dataclass(frozen=True)
class Predictions:
    """One row per test example.

    Attributes
    ----------
    y_true : array of shape (n_examples,)
        Indices into ``classes``.
    y_score : array of shape (n_examples, n_classes)
        Class probabilities.
    example, subject, recording : arrays of shape (n_examples,)
        The example's number in its dataset, and where it came from.
    """

    y_true: np.ndarray
    y_score: np.ndarray
    example: np.ndarray
    subject: np.ndarray
    recording: np.ndarray
    classes: np.ndarray

    def scores(self) -> dict[str, float]:
        """Compute every metric."""
        return multiclass_scores(self.y_true, self.y_score)

    def confusion(self) -> np.ndarray:
        """Count examples by true class (rows) and predicted class (columns)."""
        return confusion_matrix(self.y_true, self.y_score)


def store_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store the predictions and their confusion matrix as artifacts."""
    arrays = {field.name: getattr(predictions, field.name) for field in fields(predictions)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Artifact.PREDICTIONS)
        np.savez_compressed(path, **arrays)
        run.log_file(path)
    counts = sorted(int(n) for n in np.bincount(predictions.y_true) if n)
    run.log(tags={Tag.TEST_SET: hash_json(counts)[:16]})
    run.log_json(
        Artifact.CONFUSION,
        {"classes": predictions.classes.tolist(), "true_by_row": predictions.confusion().tolist()},
    )


def load_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the test predictions that a run stored."""
    remedy = "Only training runs, and runs that called log_predictions, store predictions"
    with tempfile.TemporaryDirectory() as folder:
        path = download(run_id, Artifact.PREDICTIONS, Path(folder), tracking_uri, remedy)
        with np.load(path, allow_pickle=False) as file:
            return Predictions(**{field.name: file[field.name] for field in fields(Predictions)})
