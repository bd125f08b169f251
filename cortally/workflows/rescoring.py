"""Adds a metric to finished runs, from their stored test predictions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import pandas as pd

from cortally.base.errors import InputError, StoreError, describe
from cortally.base.phrases import unknown
from cortally.base.shortages import raise_if_shortage
from cortally.base.terminal import progress_bar
from cortally.base.validation import type_checked
from cortally.catalog.own.importing import import_named
from cortally.metrics import Predictions, metric_info, own
from cortally.metrics.registry import added_names, every_metric, warn_if_ignored
from cortally.tracking.connection import is_server
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.paging import StoredRun
from cortally.tracking.predictions import (
    definition_tags,
    load_predictions,
    plugin_scores,
    voided_scores,
)
from cortally.tracking.schema import Stage, Tag, metric_key, rescoring_tags
from cortally.tracking.search import search_runs
from cortally.tracking.store import Store, open_store
from cortally.tracking.writer import RunWriter

_DIRECTIONS = {"higher": "max", "lower": "min"}
_NAMES = {"model": Tag.MODEL, "task": Tag.TASK, "dataset": Tag.DATASET, "seed": Tag.SEED}


@dataclass(frozen=True)
class _Metric:
    """``compute`` takes a run and its store's URI, and gives the run's new scores by their keys."""

    name: str
    compute: Callable[[StoredRun, str], dict[str, float]]
    tags: dict[str, str]


@type_checked
def rescore(
    metric: str | Callable[..., Any],
    *,
    name: str | None = None,
    takes: own.Takes | None = None,
    better: Literal["higher", "lower"] | None = None,
    force: bool = False,
    filter: str | None = None,
    experiment: str | None = None,
    tracking_uri: str | None = None,
) -> pd.DataFrame:
    """Log ``test/<name>`` to each run that stored predictions. Nothing is trained.

    Parameters
    ----------
    metric : str or function
        A built-in or a plugin's metric, a function, ``module:function`` or ``file.py:function``.
    name : str, optional
        Defaults to the function's name.
    takes : {"labels", "scores", "predictions"}
        What a function gets after the truth: predicted classes, or probabilities and numbers.
        With ``"predictions"`` it gets only the :class:`Predictions`.
    better : {"higher", "lower"}
        Needed unless cortally knows the name.
    force : bool
        Compute again what an earlier call logged.

    Returns
    -------
    DataFrame
        Each run's ``score`` and ``status``: ``new``, ``already there``, ``no predictions``,
        ``not applicable`` or ``failed``, with the ``cause``.
    """
    chosen = _named(metric, name, takes, better) or _own(metric, name, takes, better)
    store = open_store(experiment, tracking_uri)
    runs = list(search_runs(store, filter))
    if not any(Tag.TEST_SET in run.tags for run in runs):
        raise InputError(
            f"No finished run of {store.experiment!r} has stored predictions"
            + (" and matches the filter. Loosen it." if filter else ". Train some, or log them.")
        )
    for run in runs:
        _check_free(run, chosen, force=force)
    if force and chosen.tags and is_server(store.uri):
        _check_replaceable(runs, chosen, store)
    rows = []
    with progress_bar("Runs", len(runs)) as advance:
        for run in runs:
            names = [*map(run.tags.get, _NAMES.values()), run.run_id, chosen.name]
            rows.append((*names, *_rescore(run, chosen, store, force=force)))
            advance()
    return pd.DataFrame(rows, columns=[*_NAMES, "run_id", "metric", "score", "status", "cause"])


def _named(metric: object, *settings: str | None) -> _Metric | None:
    if not isinstance(metric, str) or ":" in metric:
        return None
    warn_if_ignored(metric)
    known = {*every_metric(), *added_names()}
    if metric not in known:
        raise InputError(f"{unknown('metric', metric, known)} Or give module:function.")
    if any(settings):
        raise InputError(f"`name`, `takes` and `better` describe a function, and not {metric}.")
    tags = definition_tags(metric)
    if tags:
        return _Metric(
            metric,
            lambda run, uri: plugin_scores(run.run_id, metric, uri, run.metrics, run.tags),
            tags,
        )
    return _of_test(metric, lambda predictions: predictions.scores().get(metric), {})


def _of_test(
    name: str, score_of: Callable[[Predictions], float | None], tags: dict[str, str]
) -> _Metric:
    def compute(run: StoredRun, uri: str) -> dict[str, float]:
        score = score_of(load_predictions(run.run_id, tracking_uri=uri))
        if score is None:
            return {}
        return voided_scores(name, run.metrics, run.tags) | {metric_key(Stage.TEST, name): score}

    return _Metric(name, compute, tags)


def _own(metric: Any, name: str | None, takes: own.Takes | None, better: str | None) -> _Metric:
    function = import_named(metric) if isinstance(metric, str) else metric
    if not callable(function):
        raise InputError(f"{metric!r} is not a function. Name one, as in sklearn.metrics:f1_score.")
    called = own.function_name(function)
    name = name or called
    taken = {*every_metric(), *added_names(), "loss"}
    if not own.NAME.fullmatch(name) or name in taken:
        raise InputError(
            f"{name!r} cannot name your metric. Give `name` with letters, digits and _, and "
            "unlike any of cortally's."
        )
    if takes is None or takes not in get_args(own.Takes):
        raise InputError(
            f'Say what {called} gets: `takes="labels"` (true and predicted classes), scores (the '
            "truth, and probabilities or numbers) or predictions (cortally's object)."
        )
    info = metric_info(name)
    better = better or (info and ("higher" if info.higher_is_better else "lower")) or None
    if better not in _DIRECTIONS:
        raise InputError(f'Say which way {name} is better: `better="higher"` or lower.')
    definition = own.function_text(function, takes)
    tags = dict(zip(rescoring_tags(name), (definition, _DIRECTIONS[better]), strict=True))
    return _of_test(name, partial(own.apply, function, takes), tags)


def _check_free(run: StoredRun, metric: _Metric, *, force: bool) -> None:
    """Only what rescoring logged may be replaced, and only on request."""
    if not metric.tags or metric_key(Stage.TEST, metric.name) not in run.metrics:
        return
    earlier = run.tags.get(rescoring_tags(metric.name)[0])
    if earlier is None:
        raise InputError(
            f"The run {run.run_id} logged its own {metric.name}. Choose another `name`."
        )
    if force or metric.tags.items() <= run.tags.items():
        return
    if metric.name in added_names():
        raise InputError(
            f"The run {run.run_id} has {metric.name} from {earlier}, which is not what its plugin "
            "computes now. Replace it with `force=True`."
        )
    raise InputError(
        f"The run {run.run_id} has {metric.name} from {earlier}, with other settings. Choose "
        "another `name`, or replace it with `force=True`."
    )


def _check_replaceable(runs: list[StoredRun], metric: _Metric, store: Store) -> None:
    """Log each value again as it is. A refusal halfway would leave the scores of two functions."""
    key = metric_key(Stage.TEST, metric.name)
    for run in (run for run in runs if key in run.metrics):
        try:
            RunWriter(store, run.run_id).log(metrics={key: run.value(key)})
        except StoreAwayError:
            raise
        except StoreError as error:
            raise StoreError(f"{error} No score was changed. Another `name` works.") from error


def _rescore(
    run: StoredRun, metric: _Metric, store: Store, *, force: bool
) -> tuple[float, str, str]:
    key = metric_key(Stage.TEST, metric.name)
    if key in run.metrics and not (force and metric.tags):
        return run.value(key), "already there", ""
    if Tag.TEST_SET not in run.tags:
        return math.nan, "no predictions", ""
    try:
        scores = metric.compute(run, store.uri)
    except StoreError:
        raise
    except Exception as error:  # A user's function can raise anything.
        raise_if_shortage(error, f"score the run {run.run_id}")
        if key in run.metrics:  # The value of an earlier function must not pass for this one's.
            RunWriter(store, run.run_id).log(
                metrics=voided_scores(metric.name, run.metrics, run.tags), tags=metric.tags
            )
        return math.nan, "failed", describe(error)
    if not scores:
        return math.nan, "not applicable", ""
    RunWriter(store, run.run_id).log(metrics=scores, tags=metric.tags)
    return scores[key], "new", ""
