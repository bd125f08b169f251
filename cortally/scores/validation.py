"""Which of a run's metrics is its validation score."""

from cortally.base.notes import warn
from cortally.tracking.schema import Stage, metric_key
from cortally.tracking.search import StoredRun


def validation_key(run: StoredRun, name: str) -> tuple[str, bool]:
    """Return the metric's key, and whether a choice made on validation data flatters it."""
    chosen, curve = metric_key(Stage.CHOSEN, name), metric_key(Stage.VAL, name)
    if chosen in run.metrics or curve not in run.metrics:
        return chosen, metric_key(Stage.TRAIN, "loss") in run.metrics
    warn(f"Some runs have no {chosen}, so the last value of {curve} is used for them.")
    return curve, False
