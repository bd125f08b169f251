"""Validation predictions without the advantage of a choice that was made on them.

The best of several epochs or trials scores too high on the data that chose it. So the validation
part is divided into folds, and each fold is predicted by the candidate that is best on other folds
(Tsamardinos, Greasidou and Borboudakis 2018).

Those others are the next half of the folds, in a circle, so that no two folds choose for each
other. If they did, one lucky candidate would lift both, and an interval that takes subjects as
independent would be too narrow. ``benchmarks/validation_bias.py`` measures both ways.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cortally.metrics.arrays import Groups, Rows, pieces, room_for
from cortally.metrics.classification import balanced_accuracy, confusion_of
from cortally.metrics.leave_out import FEWEST_UNITS, N_BLOCKS
from cortally.metrics.lookup import higher_is_better
from cortally.metrics.predictions import Predictions
from cortally.metrics.probabilities import from_logits, to_logits
from cortally.metrics.registry import families_of
from cortally.metrics.regression import moments

_MOST_FOLDS = 5
# With fewer, the choosing folds have so few items that every candidate finds them in its top five.
_FEWEST_ITEMS = 50
_IGNORE_OFFSET_AND_SCALE = ("auroc", "auprc", "pearsonr", "subject/pearsonr")

LossOf = Callable[[Predictions], float]


def fair_predictions(
    candidates: Iterable[Predictions],
    metric: str,
    *,
    headline: str | None = None,
    by_item: bool = False,
) -> Predictions | None:
    """Predict each fold of the validation part with the candidate that other folds choose.

    Parameters
    ----------
    candidates : iterable of Predictions
        Each epoch's or trial's predictions of the same examples. One is held at a time.
    metric : str
        The score by which a candidate is chosen.
    headline : str, optional
        The score that will rank the result, if that is another.
    by_item : bool, default False
        Divide the examples by their items, where those and not the people are held out.

    Returns
    -------
    Predictions or None
        None if the examples have no independent parts that can choose for each other.
    """
    choice, candidate = FairChoice(metric, by_item=by_item), None
    for candidate in candidates:
        choice.add(candidate)
    return choice.finish(candidate, headline) if candidate else None


@dataclass(frozen=True)
class ValidationFold:
    """Some examples, and those that choose the candidate for them."""

    rows: np.ndarray
    choosers: np.ndarray


def validation_folds(predictions: Predictions, *, by_item: bool = False) -> list[ValidationFold]:
    """Deal subjects, or else recordings or blocks in time, into folds with similar targets.

    Folds with one class, or one value of the target, cannot choose. Where that leaves too few
    folds, each is chosen for by all others. Where those cannot choose either, there are none.
    """
    units, y_true = _units(predictions, by_item), predictions.y_true
    if len(units) < FEWEST_UNITS:
        return []
    means = np.zeros(len(units))
    if predictions.vectors is None and predictions.objective != "multilabel":
        means = np.bincount(units.members, y_true.reshape(len(y_true), -1)[:, 0]) / units.sizes
    # Names play no part, since pseudonyms differ between machines.
    places = np.lexsort((units.firsts, means)).argsort()[units.members]
    most = min(_MOST_FOLDS, len(units))

    def can_choose(rows: np.ndarray) -> bool:
        return bool((y_true[rows] != y_true[rows[0]]).any())

    for n_folds in range(most, FEWEST_UNITS - 1, -1):
        folds = [_in_a_circle(places % n_folds, number, n_folds) for number in range(n_folds)]
        if all(can_choose(fold.rows) for fold in folds):
            return folds
    members = (places % most == number for number in range(most))
    folds = [ValidationFold(np.flatnonzero(is_in), np.flatnonzero(~is_in)) for is_in in members]
    return folds if all(can_choose(fold.choosers) for fold in folds) else []


class FairChoice:
    """:func:`fair_predictions` for candidates that come one by one, as epochs do.

    It keeps one row for each example, however many candidates there are. ``loss`` computes the
    metric ``loss``, which predictions alone do not have.
    """

    def __init__(self, metric: str, *, by_item: bool = False, loss: LossOf | None = None) -> None:
        self.metric, self.by_item, self.loss = metric, by_item, loss
        self._folds: list[ValidationFold] | None = None
        self._n_candidates = 0
        self._y_score = np.empty((0, 0))
        # Kept from the first candidate on whose scores do not imply its classes.
        self._y_pred: np.ndarray | None = None
        # For each fold: how good its choice is, and that candidate's mean and SD of each output.
        self._merits: dict[int, tuple[float, float]] = {}
        self._moments = np.empty((0, 2, 0))

    def add(self, candidate: Predictions) -> None:
        """Give the candidate's predictions to each fold whose choosers find it the best so far."""
        folds, y_score = self._folds_of(candidate), candidate.y_score
        if folds and not self._n_candidates:
            self._y_score = room_for(y_score.shape, y_score.dtype)
            self._moments = np.zeros((len(folds), 2, y_score.shape[1]))
        if folds and self._y_pred is None and candidate.y_pred is not None:
            self._y_pred = replace(candidate, y_score=self._y_score, y_pred=None).predicted
        self._n_candidates += 1
        improved = []
        for number, fold in enumerate(folds):
            merit = self._merit(candidate, fold.choosers, self._merits.get(number))
            if number not in self._merits or merit > self._merits[number]:
                self._merits[number] = merit
                improved.append(number)
                for part in pieces(len(fold.rows), y_score.shape[1]):
                    self._y_score[fold.rows[part]] = y_score[fold.rows[part]]
                if self._y_pred is not None:
                    self._y_pred[fold.rows] = candidate.predicted[fold.rows]
        if improved and (candidate.has_one_class or candidate.objective == "regression"):
            outputs = to_logits(y_score, len(y_score)) if candidate.has_one_class else y_score
            self._moments[improved] = moments(Rows(outputs))

    def merit(self, candidate: Predictions) -> tuple[float, float]:
        """Return how good it is on all examples, by the folds' own rule. More is better."""
        return self._merit(candidate, np.arange(len(candidate.y_true)), None)

    def finish(self, candidate: Predictions, headline: str | None = None) -> Predictions | None:
        """Return the result, once. ``candidate`` is any of those that were added.

        ``headline`` is the metric that will rank the result, if that is not the one that chose.
        """
        if self._n_candidates == 1:
            return candidate
        folds = self._folds_of(candidate)
        if not folds:
            return None
        with_offset = (headline or self.metric) in _IGNORE_OFFSET_AND_SCALE
        if (candidate.has_one_class or with_offset) and (self._moments != self._moments[0]).any():
            self._to_one_scale(folds, candidate.has_one_class, with_offset)
        if self._y_pred is not None:
            return candidate.answering(self._y_score, self._y_pred)
        return replace(candidate, y_score=self._y_score, y_pred=None)

    def state(self) -> dict[str, Any]:
        """Return what has been gathered, as arrays and plain values."""
        return {
            "n_candidates": self._n_candidates,
            "merits": self._merits,
            "y_score": self._y_score,
            "y_pred": self._y_pred,
            "moments": self._moments,
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from what :meth:`state` returned."""
        self._n_candidates, self._merits = state["n_candidates"], dict(state["merits"])
        y_score, self._moments = np.asarray(state["y_score"]), np.asarray(state["moments"]).copy()
        self._y_score = room_for(y_score.shape, y_score.dtype)
        self._y_score[:] = y_score
        self._y_pred = None if state["y_pred"] is None else np.asarray(state["y_pred"]).copy()

    def _folds_of(self, candidate: Predictions) -> list[ValidationFold]:
        if self._folds is None:
            self._folds = validation_folds(candidate, by_item=self.by_item)
        return self._folds

    def _merit(
        self, candidate: Predictions, rows: np.ndarray, best: tuple[float, float] | None
    ) -> tuple[float, float]:
        """Few examples often tie, or have no score. The squared error then decides."""
        part = candidate.only(rows)
        if self.metric == "loss" and self.loss:
            score = self.loss(part)
        else:
            score = _score(part, self.metric)
        if math.isnan(score):
            score = -math.inf
        elif not higher_is_better(self.metric):
            score = -score
        if best and score < best[0]:
            return score, -math.inf
        return score, -_squared_error(part)

    def _to_one_scale(
        self, folds: list[ValidationFold], are_classes: bool, with_offset: bool
    ) -> None:
        """Give all folds' candidates the spread, and perhaps the offset, of the middle one.

        An AUROC or a correlation compares examples across folds, and would otherwise suffer from
        one candidate being more confident than another. No target is used.
        """
        means, spreads = self._moments[:, 0], self._moments[:, 1]
        if not with_offset:
            means, spreads = np.zeros_like(means), np.hypot(means, spreads)
        sizes = np.linalg.norm(spreads, axis=1)
        middle = sizes.argsort()[len(folds) // 2]
        if are_classes:  # One temperature for all classes keeps the class that is predicted.
            spreads = sizes[:, None]
        varies = (spreads > 0) & (spreads[middle] > 0)
        factors = np.divide(spreads[middle], spreads, out=np.ones_like(spreads), where=varies)
        for fold, mean, factor in zip(folds, means, factors, strict=True):
            for part in pieces(len(fold.rows), len(mean)):
                values = self._y_score[fold.rows[part]]
                values = to_logits(values, len(self._y_score)) if are_classes else values
                self._y_score[fold.rows[part]] = (values - mean) * factor + means[middle]
        if are_classes:
            self._y_score[:] = from_logits(self._y_score, "multiclass")[0]


def _units(predictions: Predictions, by_item: bool) -> Groups:
    if by_item:
        items = Groups.of(predictions.items)
        if len(items) >= _FEWEST_ITEMS:
            return items
    for names in (predictions.subject, predictions.recording):
        groups = Groups.of(names)
        # The parts of a person with one diagnosis are all right or wrong together.
        if len(groups) >= FEWEST_UNITS or Groups.with_one_target(names, predictions.y_true):
            return groups
    n_examples = len(predictions.y_true)
    return Groups.of(np.arange(n_examples) * N_BLOCKS // n_examples)


def _in_a_circle(members: np.ndarray, number: int, n_folds: int) -> ValidationFold:
    """Of two folds that lie opposite each other, the later chooses for the earlier."""
    ahead = (members - number) % n_folds
    is_opposite = (2 * ahead == n_folds) & (members > number)
    chooses = (ahead > 0) & (2 * ahead < n_folds) | is_opposite
    return ValidationFold(np.flatnonzero(ahead == 0), np.flatnonzero(chooses))


def _score(predictions: Predictions, metric: str) -> float:
    """Compute no more metrics than come with this one, since every epoch pays for it."""
    if metric == "bal_acc":
        return float(balanced_accuracy(confusion_of(predictions)))
    for family in families_of(predictions, [metric]):
        if metric in family.metrics:
            return float(family.compute(predictions).get(metric, math.nan))
    return math.nan


def _squared_error(predictions: Predictions) -> float:
    """Each class counts the same, or the choosers' commonest class would be favoured."""
    y_true, y_score = predictions.y_true, predictions.y_score
    if predictions.has_one_class:
        errors = np.square(y_score).sum(axis=1) - 2 * y_score[np.arange(len(y_true)), y_true]
        return float(np.sum(errors / np.bincount(y_true)[y_true]))
    targets, parts = predictions.targets, pieces(len(y_score), y_score.shape[1])
    return float(sum(np.square(y_score[part] - targets[part]).sum() for part in parts))
