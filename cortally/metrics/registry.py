"""Every metric that runs compute: the built-in ones, and those that plugins add."""

import math
from collections.abc import Collection, Iterable, Mapping

from cortally.catalog.labels import Objective
from cortally.catalog.plugins import (
    broken,
    load_plugin,
    package_hashes,
    plugin_names,
    warn_of_clashes,
)
from cortally.metrics import by_group, classification, regression, retrieval
from cortally.metrics.arrays import PredictionArrays
from cortally.metrics.family import Family
from cortally.metrics.own import NAME, Metric

FAMILIES = [
    classification.CLASSES,
    classification.RATES,
    by_group.VOTES,
    by_group.VOTED_RATES,
    classification.LABELS,
    regression.NUMBERS,
    regression.WINDOWS,
    regression.BINNED,
    by_group.SUBJECT_MEANS,
    retrieval.ALL_ITEMS,
    retrieval.BATCHES,
]

DEFAULT_MONITORS = {
    "binary": "bal_acc",
    "multiclass": "bal_acc",
    "multilabel": "f1_score_macro",
    "regression": "pearsonr",
    "retrieval": "batch_top5_acc",
}


def every_metric() -> set[str]:
    """Return the built-in metrics that can rank models on some task."""
    return {name for family in FAMILIES if family.ranks for name in family.metrics}


def built_in_names() -> set[str]:
    """Return the names that no plugin can take."""
    return {"loss", *(name for family in FAMILIES for name in family.metrics)}


def added_names() -> list[str]:
    """Return the metrics that plugins add, without importing any."""
    return sorted(set(plugin_names("metric")) - built_in_names())


def plugin_metrics(names: Iterable[str]) -> dict[str, Metric]:
    """Import those of these metrics that plugins add. Other names are passed over."""
    others = set(names) - built_in_names()
    return {name: _load(name) for name in added_names() if name in others} if others else {}


def definitions(names: Iterable[str]) -> dict[str, str]:
    """Return what runs record of those of these metrics that plugins add."""
    return {
        name: metric.definition(package_hashes("metric", name))
        for name, metric in plugin_metrics(names).items()
    }


def warn_if_ignored(name: str) -> None:
    """Say so if a plugin has this name of a built-in metric, since its author expects theirs."""
    warn_of_clashes("metric", built_in_names() & {name})


def families_of(predictions: PredictionArrays, also: Iterable[str] = ()) -> list[Family]:
    """Return the built-in families that apply, and one for each plugin's metric in ``also``."""
    added = [metric.family(name) for name, metric in plugin_metrics(also).items()]
    positive, vectors = predictions.positive is not None, predictions.vectors is not None
    return [
        family
        for family in (*FAMILIES, *added)
        if family.applies(predictions.objective, positive=positive, vectors=vectors)
    ]


def metric_names(objective: Objective, *, positive: bool, vectors: bool) -> tuple[str, ...]:
    """Return the built-in metrics that can rank models, given a positive class or vectors."""
    names, ranking = monitor_names(objective, positive=positive, vectors=vectors), every_metric()
    return tuple(name for name in names if name in ranking)


def monitor_names(objective: Objective, *, positive: bool, vectors: bool) -> tuple[str, ...]:
    """Return the built-in validation scores that can choose a network's epoch."""
    families = (f for f in FAMILIES if f.applies(objective, positive=positive, vectors=vectors))
    return ("loss", *(name for family in families for name in family.metrics))


def main_scores(scores: Mapping[str, float], also: Collection[str]) -> dict[str, float]:
    """Keep the main scores that are defined, and those named in ``also`` even if they are not."""
    main = {"loss", *(name for family in FAMILIES for name in family.main)}
    return {
        name: score
        for name, score in scores.items()
        if name in also or (name in main and not math.isnan(score))
    }


def _load(name: str) -> Metric:
    if not NAME.fullmatch(name):
        raise broken("metric", name, "its name may hold only letters, digits, _ and -")
    metric = load_plugin("metric", name)
    if not isinstance(metric, Metric):
        raise broken("metric", name, "its entry point is not a cortally.Metric")
    return metric
