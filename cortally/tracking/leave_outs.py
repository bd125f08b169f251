"""A run's leave-one-out values: stored when it finishes, or computed from its predictions."""

import math
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cortally.base.atomic import replacing
from cortally.base.errors import CortallyError, InputError, StoreError, describe
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.text import read_text
from cortally.base.version import VERSION
from cortally.metrics import Predictions
from cortally.metrics.leave_out import LeaveOut, leave_out
from cortally.tracking.artifacts import RunFiles
from cortally.tracking.connection import identity
from cortally.tracking.prediction_files import MAX_SCORES_BYTES, read_predictions
from cortally.tracking.schema import Artifact, Stage, metric_key
from cortally.tracking.writer import RunWriter

_PREDICTIONS = {Stage.TEST: Artifact.PREDICTIONS, Stage.VAL: Artifact.VAL_PREDICTIONS}
_BY_KEY = TypeAdapter(dict[str, LeaveOut | None])


def store_leave_outs(run: RunWriter, predictions: Mapping[Stage, Predictions], metric: str) -> None:
    """Store the values of the headline metric, for ``Stage.TEST`` and ``Stage.VAL`` as given."""
    values = {
        metric_key(stage, metric): leave_out(own, metric) for stage, own in predictions.items()
    }
    run.log_json(Artifact.LEAVE_OUT, _BY_KEY.dump_python(values, mode="json"))


def load_leave_out(
    run_id: str, stage: Stage, metric: str, score: float, tracking_uri: str
) -> LeaveOut | None:
    """Return the values of a run that stored predictions; None if they give no such score.

    They change only with the run's ``score``, so this machine reads its files once.
    """
    key = metric_key(stage, metric)
    name = hash_json([VERSION, identity(tracking_uri), run_id, key, score])
    path = cache_folder() / "leave-out" / f"{name}.json"
    with suppress(OSError, ValueError, KeyError):
        return _BY_KEY.validate_json(path.read_bytes())[key]
    try:
        values = _read(run_id, stage, metric, tracking_uri)
    except (CortallyError, OSError) as error:
        raise StoreError(
            f"The predictions of the run {run_id} cannot be read, and the intervals need them. "
            f"{describe(error)}"
        ) from error
    if values and not math.isclose(values.score, score, rel_tol=1e-5, abs_tol=1e-6):
        values = None  # The score is not the one that cortally computes from them.
    with suppress(OSError), replacing(path) as file:
        file.write(_BY_KEY.dump_json({key: values}))
    return values


def _read(run_id: str, stage: Stage, metric: str, tracking_uri: str) -> LeaveOut | None:
    remedy = "Restore its artifacts from a backup, or make the run again"
    files, key = RunFiles(run_id, tracking_uri, remedy), metric_key(stage, metric)
    with tempfile.TemporaryDirectory() as folder:
        if Artifact.LEAVE_OUT in files.names:
            path = files.download(Artifact.LEAVE_OUT, Path(folder))
            try:
                stored = _BY_KEY.validate_json(read_text(path, max_bytes=MAX_SCORES_BYTES))
            except (ValidationError, InputError) as error:
                raise InputError(f"Its {Artifact.LEAVE_OUT} is damaged. {remedy}.") from error
            if key in stored:
                return stored[key]
        name = _PREDICTIONS[stage]
        if name not in files.names and Artifact.PREDICTIONS in files.names:
            return None  # It stored only its test predictions.
        predictions = read_predictions(files.download(name, Path(folder)), f"Its {name}")
    return leave_out(predictions, metric.replace("_size_", "_size="))  # A key cannot hold the "=".
