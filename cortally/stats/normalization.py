"""Puts every dataset on one scale: ``z = (x - zero) / (one - zero)``, not clipped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.metrics.family import plain_name
from cortally.metrics.lookup import CEILED
from cortally.scores.grid import Dataset, Grid
from cortally.scores.table import base_name
from cortally.tracking.schema import BASELINE_MODELS, FLOOR_MODELS

Scheme = Literal["auto", "ceiling", "dummy", "max", "minmax", "bounds"]
Bound = float | str | Mapping[str, float | str] | None

_BEST = "the best model (1)"
_MINMAX = f"the worst model (0) to {_BEST}"
_NATURAL = "the metric's worst possible score (0) to a perfect one (1)"
_UP_TO = "a score of zero (0) to a score of"
_FROM_ZERO = f"a score of zero (0) to {_BEST}"
_TWICE_THE_ERROR = f"twice the smallest error (0) to {_BEST}"
_TWICE_THE_SCORE = f"twice the best negative score (0) to {_BEST}"
_BY_LARGEST = f"the best score less the largest absolute score (0) to {_BEST}"
_RATIOS = (_FROM_ZERO, _TWICE_THE_ERROR, _TWICE_THE_SCORE, _BY_LARGEST)
_FLOORLESS = (_NATURAL, _UP_TO, *_RATIOS)


@dataclass(frozen=True)
class Anchors:
    """The raw scores that become 0 and 1 on one dataset, and in words what they are."""

    zero: float
    one: float
    rule: str
    usable: bool

    @property
    def ends_at_best(self) -> bool:
        """Whether 1 is only the best model's score."""
        return self.rule.endswith(_BEST)

    @property
    def is_minmax(self) -> bool:
        """Whether 0 is also only the worst model's."""
        return self.rule == _MINMAX


def find_anchors(
    grid: Grid, ranked: Sequence[str], scheme: Scheme, low: Bound = None, high: Bound = None
) -> dict[str, Anchors]:
    """Return each dataset's anchors. Best and worst cells are those of the ``ranked`` models.

    ``auto`` is ``dummy`` where a dataset has a floor model, else the metric's range, else a ratio
    to the best score. A ceiling stands in for the perfect score. ``ceiling`` is the same, but
    starts at a score of 0 wherever higher is better and there is an upper reference.
    """
    anchors = {}
    for dataset, column in zip(grid.datasets, grid.cells.T, strict=True):
        cells = {m: float(x) for m, x in zip(grid.models, column, strict=True) if not math.isnan(x)}
        contenders = {model: cells[model] for model in ranked if model in cells}
        if scheme == "bounds":
            zero, one, rule = _between_bounds(dataset, cells, contenders, low, high)
        else:
            zero, one, rule = _by_scheme(dataset, cells, contenders, scheme)
        usable = one > zero if dataset.higher_is_better else one < zero
        anchors[dataset.label] = Anchors(zero, one, rule, usable)
    _warn_about(anchors, scheme)
    _warn_about_ceilings(grid, scheme)
    _warn_about_range(grid, anchors if scheme == "bounds" else {})
    return anchors


def normalize(grid: Grid, anchors: Mapping[str, Anchors]) -> tuple[list[Dataset], np.ndarray]:
    """Return the datasets that have a scale, and their normalised runs. Higher is better."""
    kept = [j for j, dataset in enumerate(grid.datasets) if anchors[dataset.label].usable]
    if not kept:
        raise TooFewScoresError(
            "No dataset can be normalised, since on each the score for 1 is no better than the "
            "score for 0. Add a model that differs, or give bounds."
        )
    datasets = [grid.datasets[j] for j in kept]
    zero, one = np.array([(anchors[d.label].zero, anchors[d.label].one) for d in datasets]).T
    runs = (grid.runs[:, kept] - zero[:, None]) / (one - zero)[:, None]
    # On a ratio scale ordinary scores fall below 0, and a gap must not beat them.
    is_ratio = np.array([anchors[d.label].rule in _RATIOS for d in datasets])
    lowest = np.fmin.reduce((grid.cells[:, kept] - zero) / (one - zero), axis=0, initial=0)
    runs[..., 0] = np.where(grid.floored[:, kept], np.where(is_ratio, lowest, 0), runs[..., 0])
    return datasets, runs


def normalize_for_ranks(grid: Grid, anchors: Mapping[str, Anchors]) -> np.ndarray:
    """Return runs that keep every dataset's order of models, for analyses of who is ahead.

    A dataset without a scale counts from its worst cell to its best, and a floored cell is last.
    """
    runs = np.empty_like(grid.runs)
    for j, dataset in enumerate(grid.datasets):
        anchor, cells = anchors[dataset.label], grid.cells[:, j]
        zero, one = anchor.zero, anchor.one
        if not anchor.usable:
            zero, one = _extremes(dataset, cells[~np.isnan(cells)].tolist())
        span = one - zero or grid.signs[j] * (abs(zero) or 1)
        runs[:, j] = (grid.runs[:, j] - zero) / span
        lowest = np.fmin.reduce((cells - zero) / span, initial=1)
        runs[grid.floored[:, j], j, 0] = min(0, lowest - 1e-9)
    return runs


def metric_bounds(
    grid: Grid, given: Mapping[str, tuple[float | str, float | str]]
) -> tuple[dict[str, float | str], dict[str, float | str]]:
    """Return each dataset's low and high bound: those given for its metric, or its natural ones."""
    by_name = {name.casefold(): bounds for name, bounds in given.items()}
    low, high = {}, {}
    for dataset in grid.datasets:
        info = dataset.natural
        bounded = info and math.isfinite(info.perfect - info.worst)
        natural = (info.worst, info.perfect) if info and bounded else None
        bounds = by_name.get(dataset.metric.casefold(), natural)
        if bounds is None:
            raise InputError(
                f"The metric {dataset.metric!r} has no natural bounds. Add it to "
                "metric_type_bounds as (low, high); high may be a model's name."
            )
        low[dataset.label], high[dataset.label] = bounds
    return low, high


def describe(anchors: Mapping[str, Anchors]) -> str:
    """Say what 0 and 1 mean."""
    rules = _by_rule(anchors)
    if len(rules) == 1:
        return f"Normalised scores run from {next(iter(rules))}."
    parts = [f"from {rule} on {listing(labels, limit=4)}" for rule, labels in rules.items()]
    return f"Normalised scores run {'; '.join(parts)}."


def _by_scheme(
    dataset: Dataset, cells: dict[str, float], contenders: dict[str, float], scheme: Scheme
) -> tuple[float, float, str]:
    worst, best = _extremes(dataset, list(contenders.values()))
    by_length = sorted(cells, key=len)  # A local floor comes before its published twin.
    floor = next((m for name in FLOOR_MODELS for m in by_length if base_name(m) == name), None)
    info = dataset.info
    if scheme == "minmax":
        return worst, best, _MINMAX
    top = dataset.ceiling if dataset.ceiling is not None or not info else info.perfect
    upper = "a perfect score (1)" if dataset.ceiling is None else "the ceiling (1)"
    from_zero = scheme == "ceiling" or (
        scheme == "auto" and not floor and dataset.ceiling is not None
    )
    if from_zero and top is not None and dataset.higher_is_better:
        return 0.0, top, f"a score of zero (0) to {upper}"
    if floor is None and scheme not in ("auto", "ceiling"):
        raise InputError(
            f"The normalisation {scheme!r} needs a score of dummy or chance on {dataset.label!r}. "
            "Add one, or choose 'auto' or 'minmax'."
        )
    if floor is None:
        return _without_floor(dataset, worst, best)
    if top is not None and scheme != "max":
        return cells[floor], top, f"{floor.casefold()} (0) to {upper}"
    learned = [x for model, x in contenders.items() if base_name(model) not in BASELINE_MODELS]
    top = _extremes(dataset, learned)[1] if learned else best
    return cells[floor], top, f"{floor.casefold()} (0) to {_BEST}"


def _without_floor(dataset: Dataset, worst: float, best: float) -> tuple[float, float, str]:
    """Choose a scale that a poor model cannot move, and on which a small gap stays small."""
    info, limits = dataset.info, dataset.limits
    if info and math.isfinite(info.worst):
        return info.worst, info.perfect, _NATURAL
    if limits and limits.higher_is_better and limits.perfect > 0:
        return 0.0, limits.perfect, f"{_UP_TO} {limits.perfect:g} (1)"
    origin = info.perfect if info else 0.0
    sign = 1 if dataset.higher_is_better else -1
    lead, last = sign * (best - origin), sign * (worst - origin)
    if lead < 0:
        rule = _TWICE_THE_SCORE if dataset.higher_is_better else _TWICE_THE_ERROR
        return 2 * best - origin, best, rule
    if lead >= -last and lead > 0:
        return origin, best, _FROM_ZERO
    # The scores touch or straddle zero, so the best one does not tell their size.
    return best - sign * abs(last), best, _BY_LARGEST


def _between_bounds(
    dataset: Dataset, cells: dict[str, float], contenders: dict[str, float], low: Bound, high: Bound
) -> tuple[float, float, str]:
    def value(bound: Bound, default: float) -> float:
        if isinstance(bound, Mapping):
            if dataset.label not in bound:
                raise InputError(f"The bounds have no entry for {dataset.label!r}. Add one.")
            bound = bound[dataset.label]
        if isinstance(bound, str) and bound not in cells:
            raise InputError(f"As a bound on {dataset.label!r}: {unknown('model', bound, cells)}")
        if bound is None:
            return default
        return cells[bound] if isinstance(bound, str) else bound

    scores = list(contenders.values())
    ends = value(low, min(scores, default=math.nan)), value(high, max(scores, default=math.nan))
    if not dataset.higher_is_better and ends[0] >= ends[1] and (low is None) != (high is None):
        # A lone low of a baseline's error, or a lone high of 0, means worse and better.
        ends = value(low, max(scores)), value(high, min(scores))
    zero, one = _extremes(dataset, ends)
    if isinstance(low, float | int) and isinstance(high, float | int):
        return zero, one, f"the worse (0) to the better (1) of the bounds {low:g} and {high:g}"
    return zero, one, "the worse bound (0) to the better one (1)"


def _extremes(dataset: Dataset, scores: Sequence[float]) -> tuple[float, float]:
    low, high = min(scores, default=math.nan), max(scores, default=math.nan)
    return (low, high) if dataset.higher_is_better else (high, low)


def _by_rule(anchors: Mapping[str, Anchors]) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for label, anchor in anchors.items():
        rules.setdefault(anchor.rule, []).append(label)
    return rules


def _warn_about(anchors: Mapping[str, Anchors], scheme: Scheme) -> None:
    if len(_by_rule(anchors)) > 1:
        warn(f"The datasets do not share one kind of scale. {describe(anchors)}")
    for rule, labels in _by_rule(anchors).items():
        where = "" if len(labels) == len(anchors) else f" on {listing(labels, limit=4)}"
        if scheme in ("auto", "ceiling") and rule.startswith(_FLOORLESS):
            warn(f"There is no dummy or chance score{where}, so scores run from {rule}.")
        if rule.endswith(_BEST):
            warn(
                f"Normalised scores{where} depend on the models present, and change when one joins."
            )
    flat = [label for label, anchor in anchors.items() if not anchor.usable]
    if flat:
        warn(
            f"Left out of the normalised scores, but kept in the ranks: {listing(flat)}. There the "
            "score for 1 is no better than the score for 0."
        )


def _warn_about_ceilings(grid: Grid, scheme: Scheme) -> None:
    unused = [d.label for d in grid.datasets if d.ceiling and plain_name(d.metric) != CEILED]
    if unused and scheme in ("max", "minmax", "bounds"):
        warn(
            f"The normalised scores do not use the ceilings of {listing(unused, limit=4)}. To "
            "divide by them, choose the normalization 'ceiling'."
        )


def _warn_about_range(grid: Grid, bounds: Mapping[str, Anchors]) -> None:
    outside = []
    for j, dataset in enumerate(grid.datasets):
        if dataset.info and plain_name(dataset.metric) != CEILED:  # Noise can lift that above 1.
            ends = [dataset.info.worst, dataset.info.perfect]
            given = bounds.get(dataset.label)
            if given and sorted([given.zero, given.one]) == [0, 1] and max(ends) == 100:
                ends = [0, 1]
            elif given:
                ends += [given.zero, given.one]
            low, high = min(ends), max(ends)
            if ((grid.runs[:, j] < low - 1e-6) | (grid.runs[:, j] > high + 1e-6)).any():
                outside.append(dataset.label)
    if outside:
        warn(
            f"Scores on {listing(outside, limit=4)} lie outside their metric's range. Check "
            "them, and that any bounds are in their unit."
        )
