"""Which of a run's metrics is its validation score."""

from cortally.base.notes import warn
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import PARAM_PREFIX, Stage, Tag, metric_key


def validation_key(run: StoredRun, name: str) -> tuple[str, bool]:
    """Return the metric's key, and whether a choice made on validation data flatters it."""
    fair, chosen, curve = (metric_key(s, name) for s in (Stage.FAIR, Stage.CHOSEN, Stage.VAL))
    if fair in run.metrics:
        return fair, False
    if chosen in run.metrics:
        return chosen, not _chose_nothing(run)
    if curve in run.metrics:
        warn(f"Some runs have no {fair}, so the last value of {curve} is used for them.")
        return curve, False
    return fair, False


def _chose_nothing(run: StoredRun) -> bool:
    """Only of its own runs does cortally know how many epochs and settings they chose among."""
    if Tag.KEY not in run.tags or run.tags.get(Tag.TUNING_TRIALS, "1") != "1":
        return False
    has_epochs = metric_key(Stage.TRAIN, "loss") in run.metrics
    return not has_epochs or run.params.get(f"{PARAM_PREFIX}max_epochs") == "1"
