"""How each test subject moves each model's score, from the stored predictions."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from typing import TypedDict

import numpy as np
import pandas as pd

from cortally.base.errors import CortallyError, describe
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.version import VERSION
from cortally.metrics import leave_out
from cortally.tracking.schema import Stage


class Jackknife(TypedDict):
    """Pseudo-values of ``count`` subjects, by model, and the weight of a vote. All are raw."""

    values: dict[str, list[float]]
    count: int
    vote: float


class NoSubjectsError(Exception):
    """A dataset's subjects cannot be resampled, for the reason given."""


_OfOneSeed = tuple[str, int, float, list[float]]
"""A hash of the subjects' names, their number, the weight of a vote, and the pseudo-values."""


def read_jackknife(rows: pd.DataFrame, uri: str | None) -> Jackknife:
    """Leave each of one dataset's subjects out of every run at once, and average the seeds."""
    if uri is None or rows["run_id"].isna().any():
        raise NoSubjectsError("the scores do not come from runs")
    if rows["metric"].str.startswith(f"{Stage.VAL}/").any():
        raise NoSubjectsError("validation predictions are not stored")
    if "test_set" not in rows or rows.empty or rows["test_set"].isna().any():
        raise NoSubjectsError("a model has no predictions")
    by_model, people = defaultdict(list), set()
    for (model, _), folds in rows.groupby(["model", "seed"], dropna=False):
        names, count, vote, values = _cached(folds, uri)
        people.add(names)
        if len(people) > 1:
            raise NoSubjectsError("the runs name different subjects, as with other pseudonym keys")
        by_model[model].append(values)
    means = {model: np.mean(seeds, axis=0).tolist() for model, seeds in by_model.items()}
    return Jackknife(values=means, count=count, vote=vote)


def _cached(folds: pd.DataFrame, uri: str) -> _OfOneSeed:
    """A run's predictions never change, so this machine reads them once."""
    runs = folds[["run_id", "metric", "score"]].to_csv(index=False)
    path = cache_folder() / "subjects" / f"{hash_json([VERSION, leave_out.MOST_GROUPS, runs])}.json"
    with suppress(OSError, ValueError, TypeError):
        names, count, vote, values = json.loads(path.read_bytes())
        return names, count, vote, values
    found = _of_one_seed(folds, uri)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(found))
        draft.replace(path)
    return found


def _of_one_seed(folds: pd.DataFrame, uri: str) -> _OfOneSeed:
    from cortally.tracking.predictions import load_predictions

    try:
        stored = [load_predictions(run_id, tracking_uri=uri) for run_id in folds["run_id"]]
    except (CortallyError, OSError) as error:
        warn(f"Some predictions cannot be read, so their subjects are not used. {describe(error)}")
        raise NoSubjectsError("the predictions cannot be read") from error
    names, metric = leave_out.subject_names(stored), folds["metric"].iloc[0]
    metric = metric.replace("_size_", "_size=")  # As it was before it became a key.
    if len(names) < 2:
        raise NoSubjectsError("there is one test subject")
    scores = [own.scores().get(metric, np.nan) for own in stored]
    if not np.allclose(scores, folds["score"], atol=1e-6):
        raise NoSubjectsError("the score is not one that cortally computes from predictions")
    if np.isnan(values := leave_out.jackknife(stored, scores, metric)).any():
        raise NoSubjectsError("the metric is not defined without one of the subjects")
    return hash_json(names), len(names), leave_out.vote_weight(stored, metric), values.tolist()
