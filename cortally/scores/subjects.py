"""How each test subject moves each model's score, from the stored predictions."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from cortally.base.errors import CortallyError, describe, warn
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.version import VERSION
from cortally.metrics.leave_out import scores_without
from cortally.scores.grid import mean_of_present
from cortally.tracking.schema import Stage

# Each group costs one more scoring, and that of vectors is slow.
MOST_GROUPS, MOST_GROUPS_OF_VECTORS = 50, 10


class NoSubjectsError(Exception):
    """A dataset's subjects cannot be resampled, for the reason given."""


def pseudo_values(rows: pd.DataFrame, models: Sequence[str], uri: str | None) -> np.ndarray:
    """Return one dataset's jackknife values, of shape (n_models, n_subjects), with a mean of 0.

    Each subject is left out of every run at once, and folds and seeds are averaged as usual.
    """
    if uri is None or rows["run_id"].isna().any():
        raise NoSubjectsError("the scores do not come from runs")
    if rows["metric"].str.startswith(f"{Stage.VAL}/").any():
        raise NoSubjectsError("validation predictions are not stored")
    if "test_set" not in rows or rows["test_set"].isna().any() or set(models) - set(rows["model"]):
        raise NoSubjectsError("a model has no predictions")
    by_model, people = defaultdict(list), set()
    for (model, _), folds in rows.groupby(["model", "seed"], dropna=False):
        names, scores = _cached(folds, uri)
        people.add(names)
        if len(people) > 1:
            raise NoSubjectsError("the runs name different subjects, as with other pseudonym keys")
        by_model[model].append(scores)
    without = np.array([np.mean(by_model[model], axis=0) for model in models])
    return (without.shape[1] - 1) * (without.mean(axis=1, keepdims=True) - without)


def _cached(folds: pd.DataFrame, uri: str) -> tuple[str, list[float]]:
    """A run's predictions never change, so this machine reads them once."""
    key = hash_json(
        [VERSION, MOST_GROUPS, folds[["run_id", "metric", "score"]].to_csv(index=False)]
    )
    path = cache_folder() / "subjects" / f"{key}.json"
    with suppress(OSError, ValueError, TypeError):
        names, scores = json.loads(path.read_bytes())
        return names, scores
    found = _of_one_seed(folds, uri)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(found))
        draft.replace(path)
    return found


def _of_one_seed(folds: pd.DataFrame, uri: str) -> tuple[str, list[float]]:
    """Return a hash of the subjects' names, and the score without each group of them."""
    from cortally.tracking.predictions import load_predictions

    try:
        stored = [load_predictions(run_id, tracking_uri=uri) for run_id in folds["run_id"]]
    except (CortallyError, OSError, BadZipFile) as error:
        warn(f"Some predictions cannot be read, so their subjects are not used. {describe(error)}")
        raise NoSubjectsError("the predictions cannot be read") from error
    names = sorted({name for own in stored for name in own.subject.tolist()})
    if len(names) < 2:
        raise NoSubjectsError("there is one test subject")
    n_groups = min(len(names), MOST_GROUPS if stored[0].vectors is None else MOST_GROUPS_OF_VECTORS)
    groups = {name: number % n_groups for number, name in enumerate(names)}
    table = np.tile(folds["score"].to_numpy(float), (n_groups, 1))
    for column, (own, row) in enumerate(zip(stored, folds.itertuples(), strict=True)):
        if not math.isclose(own.scores().get(row.metric, math.nan), row.score, abs_tol=1e-6):
            raise NoSubjectsError("the score is not one that cortally computes from predictions")
        for group, score in scores_without(own, row.metric, groups).items():
            if score is not None and not math.isfinite(score):
                raise NoSubjectsError("the metric is not defined without one of the subjects")
            table[group, column] = np.nan if score is None else score
    return hash_json(names), mean_of_present(table).tolist()
