"""A run's score without each of its independent units: subjects, recordings, or blocks in time."""

import math
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from cortally.base.hashing import hash_json
from cortally.metrics.arrays import Groups
from cortally.metrics.by_group import BY_RECORDING, BY_SUBJECT
from cortally.metrics.classification import balanced_accuracy
from cortally.metrics.family import SHARE, Family
from cortally.metrics.lookup import computed_info
from cortally.metrics.predictions import Predictions
from cortally.metrics.registry import families_of

UnitKind = Literal["subjects", "recordings", "blocks"]
FEWEST_UNITS, N_BLOCKS = 3, 10
# Each group costs one more scoring, and that of vectors is slow.
MOST_GROUPS, MOST_GROUPS_OF_VECTORS = 50, 10
GROUP = "group of subjects "
_BY_CLASS = ("bal_acc", "f1_score_macro", "auroc", "auprc")


class LeftOutUnit(BaseModel):
    """One unit, or a group of ``n_members``.

    ``share`` is its weight in the run's score, and ``score`` the run's without it, if it has one.
    """

    n_members: int = Field(gt=0)
    share: float = Field(gt=0, allow_inf_nan=False)
    score: float | None = Field(allow_inf_nan=False)


class LeaveOut(BaseModel):
    """A run's score in one metric, and its units by kind and name.

    Attributes
    ----------
    people : str
        A hash of the test subjects' names.
    doubt : float
        The least standard error that the score can have, which is 0 unless it is a share.
    lacks_classes : bool
        Whether the metric averages over classes, and the test set has only one.
    """

    score: float = Field(allow_inf_nan=False)
    people: str
    doubt: float = Field(ge=0, allow_inf_nan=False)
    lacks_classes: bool
    units: dict[UnitKind, dict[str, LeftOutUnit]]


def leave_out(predictions: Predictions, metric: str) -> LeaveOut | None:
    """Score the predictions without each unit. None if they have no score in this metric.

    Recordings and blocks serve only where there are too few subjects. Examples whose subjects have
    no names may come from any number of people, so they are not cut into blocks.
    """
    family, score = _family_and_score(predictions, metric)
    if family is None or not math.isfinite(score):
        return None
    names: dict[UnitKind, np.ndarray] = {}
    if (predictions.subject != "").all():
        names["subjects"] = predictions.subject
    if len(np.unique(predictions.subject)) < FEWEST_UNITS:
        if (predictions.recording != "").all():
            names["recordings"] = predictions.subject + "/" + predictions.recording
        if "subjects" in names:
            places = np.argsort(np.argsort(predictions.example, kind="stable"))
            names["blocks"] = (places * N_BLOCKS // len(places)).astype(str)
    weights = _weights(predictions, metric)
    return LeaveOut(
        score=score,
        people=hash_json(np.unique(predictions.subject).tolist())[:16],
        doubt=_doubt(predictions, metric, weights),
        lacks_classes=_is_by_class(predictions, metric) and np.ptp(predictions.y_true) == 0,
        units={
            kind: _without_each(predictions, family, metric, of_kind, weights)
            for kind, of_kind in names.items()
        },
    )


def _family_and_score(predictions: Predictions, metric: str) -> tuple[Family | None, float]:
    families = families_of(predictions, [metric])
    # Some names of retrieval hold a size, and are known only once they are computed.
    for family in sorted(families, key=lambda family: metric not in family.metrics):
        scores = family.compute(predictions)
        if metric in scores:
            return family, float(scores[metric])
    return None, math.nan


def _without_each(
    predictions: Predictions, family: Family, metric: str, names: np.ndarray, weights: np.ndarray
) -> dict[str, LeftOutUnit]:
    """A subject's group follows from its name alone, so it is the same in every task and fold."""
    members, places = np.unique(names, return_inverse=True)
    most = MOST_GROUPS if predictions.vectors is None else MOST_GROUPS_OF_VECTORS
    if len(members) > most:
        members = np.array(
            [f"{GROUP}{int(hash_json(name), 16) % most}" for name in members.tolist()]
        )
    groups, homes, sizes = np.unique(members, return_inverse=True, return_counts=True)
    owners = homes[places]
    scores = _scores_without(predictions, family, metric, owners) if len(groups) > 1 else [math.nan]
    return {
        name: LeftOutUnit(
            n_members=size, share=share, score=score if math.isfinite(score) else None
        )
        for name, size, share, score in zip(
            groups.tolist(), sizes, np.bincount(owners, weights), scores, strict=True
        )
    }


def _scores_without(
    predictions: Predictions, family: Family, metric: str, owners: np.ndarray
) -> list[float]:
    n_groups = int(owners.max()) + 1
    if metric == "bal_acc" and predictions.has_one_class:  # Most tasks have it, and counts add up.
        shape = (n_groups, *[predictions.y_score.shape[1]] * 2)
        counts = np.zeros(shape, np.int32)
        np.add.at(counts, (owners, predictions.y_true, predictions.predicted), 1)
        return balanced_accuracy(counts.sum(axis=0) - counts).tolist()
    rests = (predictions.only(np.flatnonzero(owners != group)) for group in range(n_groups))
    return [float(family.compute(rest).get(metric, math.nan)) for rest in rests]


def _is_by_class(predictions: Predictions, metric: str) -> bool:
    return predictions.has_one_class and metric.rpartition("/")[2] in _BY_CLASS


def _weights(predictions: Predictions, metric: str) -> np.ndarray:
    """Return each example's weight in the score. A class may count the same however rare it is."""
    weights = np.ones(len(predictions.y_true))
    if metric.startswith((BY_SUBJECT, BY_RECORDING)):
        voters = Groups.of(_voters(predictions, metric))
        weights /= voters.sizes[voters.members]
    if _is_by_class(predictions, metric):
        weights /= np.bincount(predictions.y_true, weights)[predictions.y_true]
    return weights / weights.sum()


def _doubt(predictions: Predictions, metric: str, weights: np.ndarray) -> float:
    """Near a perfect score, a few units often have no wrong answer at all.

    So the variance is at least that of two wrong answers. Where each person has one class, their
    examples tend to be wrong together, and it is at least that of one wrong person.
    """
    if computed_info(metric) != SHARE:
        return 0
    if not predictions.has_one_class:
        return math.sqrt(2) / len(weights)
    answer = float(weights.max())
    if metric.startswith((BY_SUBJECT, BY_RECORDING)):
        answer = float(np.bincount(Groups.of(_voters(predictions, metric)).members, weights).max())
    people = Groups.with_one_target(predictions.subject, predictions.y_true)
    person = 0.0
    if people:  # The mean weight of a person of the class in which they weigh most.
        classes = predictions.y_true[people.firsts]
        totals = np.bincount(classes, np.bincount(people.members, weights))
        person = float((totals / np.maximum(np.bincount(classes), 1)).max())
    return max(math.sqrt(2) * answer, person)


def _voters(predictions: Predictions, metric: str) -> np.ndarray:
    return predictions.subject if metric.startswith(BY_SUBJECT) else predictions.recording
