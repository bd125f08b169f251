"""A run's score without each of its independent units: subjects, recordings, or blocks in time."""

import math
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from cortally.base.hashing import hash_json
from cortally.metrics.by_group import BY_RECORDING, BY_SUBJECT
from cortally.metrics.family import Family
from cortally.metrics.info import SHARE
from cortally.metrics.lookup import metric_info
from cortally.metrics.multiclass import balanced_accuracy
from cortally.metrics.predictions import Predictions
from cortally.metrics.registry import FAMILIES

Kind = Literal["subjects", "recordings", "blocks"]
FEWEST_UNITS, N_BLOCKS = 3, 10
# Each group costs one more scoring, and that of vectors is slow.
MOST_GROUPS, MOST_GROUPS_OF_VECTORS = 50, 10


class LeftOut(BaseModel):
    """One unit, or a group of ``n_members``. ``score`` is the run's without it, if it has one."""

    n_members: int = Field(gt=0)
    n_examples: int = Field(gt=0)
    score: float | None = Field(allow_inf_nan=False)


class LeaveOut(BaseModel):
    """A run's score in one metric, and its units by kind and name.

    ``n_votes`` counts the examples, recordings or people that the metric marks as right or wrong.
    It is 0 for a metric that is not such a share.
    """

    score: float = Field(allow_inf_nan=False)
    n_votes: int = Field(ge=0)
    units: dict[Kind, dict[str, LeftOut]]


def leave_out(predictions: Predictions, metric: str) -> LeaveOut | None:
    """Score the predictions without each unit. None if they have no score in this metric.

    Recordings and blocks serve only where there are too few subjects. Examples whose subjects have
    no names may come from any number of people, so they are not cut into blocks.
    """
    family, score = _family_and_score(predictions, metric)
    if family is None or not math.isfinite(score):
        return None
    names: dict[Kind, np.ndarray] = {}
    if (predictions.subject != "").all():
        names["subjects"] = predictions.subject
    if len(np.unique(predictions.subject)) < FEWEST_UNITS:
        if (predictions.recording != "").all():
            names["recordings"] = predictions.subject + "/" + predictions.recording
        if "subjects" in names:
            places = np.argsort(np.argsort(predictions.example, kind="stable"))
            names["blocks"] = (places * N_BLOCKS // len(places)).astype(str)
    units = {kind: _without_each(predictions, family, metric, own) for kind, own in names.items()}
    return LeaveOut(score=score, n_votes=_count_votes(predictions, metric), units=units)


def _family_and_score(predictions: Predictions, metric: str) -> tuple[Family | None, float]:
    positive, vectors = predictions.positive is not None, predictions.vectors is not None
    families = [
        family
        for family in FAMILIES
        if family.applies(predictions.objective, positive=positive, vectors=vectors)
    ]
    # Some names of retrieval hold a size, and are known only once they are computed.
    for family in sorted(families, key=lambda family: metric not in family.metrics):
        scores = family.compute(predictions)
        if metric in scores:
            return family, float(scores[metric])
    return None, math.nan


def _without_each(
    predictions: Predictions, family: Family, metric: str, names: np.ndarray
) -> dict[str, LeftOut]:
    members, places = np.unique(names, return_inverse=True)
    most = MOST_GROUPS if predictions.vectors is None else MOST_GROUPS_OF_VECTORS
    n_groups = min(len(members), most)
    owners = places % n_groups
    scores = _scores_without(predictions, family, metric, owners) if n_groups > 1 else [math.nan]
    units = {}
    for number, (score, size) in enumerate(zip(scores, np.bincount(owners), strict=True)):
        group = members[number::n_groups].tolist()
        name = group[0] if len(group) == 1 else f"group-{hash_json(group)[:12]}"
        units[name] = LeftOut(
            n_members=len(group), n_examples=size, score=score if math.isfinite(score) else None
        )
    return units


def _scores_without(
    predictions: Predictions, family: Family, metric: str, owners: np.ndarray
) -> list[float]:
    n_groups = int(owners.max()) + 1
    if metric == "bal_acc" and predictions.has_one_class:  # Most tasks have it, and counts add up.
        shape = (n_groups, *[predictions.y_score.shape[1]] * 2)
        counts = np.zeros(shape, np.int32)
        np.add.at(counts, (owners, predictions.y_true, predictions.y_score.argmax(axis=1)), 1)
        return balanced_accuracy(counts.sum(axis=0) - counts).tolist()
    rests = (predictions.only(np.flatnonzero(owners != group)) for group in range(n_groups))
    return [float(family.compute(rest).get(metric, math.nan)) for rest in rests]


def _count_votes(predictions: Predictions, metric: str) -> int:
    if metric_info(metric) != SHARE:
        return 0
    if predictions.has_one_class and metric.startswith((BY_SUBJECT, BY_RECORDING)):
        voters = predictions.subject if metric.startswith(BY_SUBJECT) else predictions.recording
        return len(np.unique(voters))
    return len(predictions.y_true)
