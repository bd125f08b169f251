"""Whether a task's metric, a recipe and a model fit the task's objective and data."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import ModelSetup, ModelSpec, Problem, Recipe, list_models, read_model
from cortally.catalog.labels import ONE_CLASS
from cortally.catalog.plugins import plugin_names
from cortally.metrics import DEFAULT_MONITORS, metric_names, monitor_names
from cortally.metrics.arrays import Groups
from cortally.metrics.by_group import BY_RECORDING, BY_SUBJECT
from cortally.metrics.registry import added_names, plugin_metrics, warn_if_ignored
from cortally.metrics.regression import BIN_EDGES, target_bins
from cortally.mlproject.data.windows import Windows

_PIPELINES = {
    "cov_ts_lr": (*ONE_CLASS, "multilabel"),
    "xdawn_ts_lr": ONE_CLASS,
    "cospectra_log_lr": (*ONE_CLASS, "multilabel"),
    "cov_ts_ridge": (*ONE_CLASS, "regression", "retrieval"),
    "hudgins_lda": (*ONE_CLASS, "multilabel"),
    "hudgins_ridge": (*ONE_CLASS, "regression", "retrieval"),
}
_SAMPLERS = {"class_balanced": ONE_CLASS, "bin_balanced": ("regression",)}
_LOSS_SETTINGS = {"class_weights": (*ONE_CLASS, "multilabel"), "label_smoothing": ONE_CLASS}


def not_applicable(problem: Problem, spec: ModelSpec) -> str | None:
    """Say why this model cannot exist on this problem, if it cannot."""
    task, embedding = problem.task, problem.dataset.labels.embedding
    if task.modality not in spec.modalities:
        return f"{spec.name} is for {listing(spec.modalities)}, not for {task.modality}."
    if task.objective not in spec.objectives:
        return f"{spec.name} is for {listing(spec.objectives)}, not for {task.objective}."
    if spec.needs_frames and not (embedding and embedding.file):
        return f"{spec.name} needs targets that are time courses, from a file of vectors."
    given = spec.arguments | task.models.get(spec.name, spec).arguments
    if any(not given.get(name, getattr(task, key)) for name, key in spec.task_arguments.items()):
        return "The task has no handcrafted pipeline."
    return None


def absent_models(problem: Problem) -> list[str]:
    """Return the catalogue's models that cannot exist on this problem."""
    return [spec.name for spec in _catalogue() if not_applicable(problem, spec)]


def is_built_in(spec: ModelSpec) -> bool:
    """Whether it runs the code of a model of the catalogue, under whichever name and settings."""
    return not spec.code and any(spec.factory == known.factory for known in _catalogue())


def check_settings(problem: Problem, setups: Sequence[ModelSetup]) -> None:
    """Refuse a metric, monitor, sampler or pipeline that does not fit the objective."""
    task, labels = problem.task, problem.dataset.labels
    traits = {"positive": bool(labels.positive), "vectors": bool(labels.embedding)}

    def check(what: str, name: str, known: Sequence[str]) -> None:
        if name not in known:
            hint = " Sensitivity and specificity need 'positive' under 'labels'."
            raise InputError(
                f"In {task.name!r}: {unknown(what, name, known)} Its objective is {task.objective}."
                + (hint if name.endswith(("sensitivity", "specificity")) else "")
            )

    def check_metric(what: str, name: str, built_in: Sequence[str]) -> None:
        warn_if_ignored(name)
        check(what, name, [*built_in, *added_names()])
        added = plugin_metrics([name]).get(name)
        if added and task.objective not in added.objectives:
            raise InputError(
                f"In {task.name!r}: the {what} {name} is for {listing(added.objectives)}, and the "
                f"task's objective is {task.objective}. Name another {what}."
            )

    check_metric("metric", task.metric, metric_names(task.objective, **traits))
    for setup in (setup for setup in setups if not not_applicable(problem, setup.spec)):
        for name in setup.spec.task_arguments:
            fitting = [key for key, fits in _PIPELINES.items() if task.objective in fits]
            check("handcrafted pipeline", str(setup.arguments[name]), fitting)
        if setup.recipe:
            check_metric(
                "monitor", setup.recipe.monitor or "loss", monitor_names(task.objective, **traits)
            )
            _check_recipe(problem, setup.recipe)
    known = {*list_models(), *_PIPELINES, *plugin_names("model"), *(setup.name for setup in setups)}
    for name in task.models.keys() - known:
        warn(f"Unused settings under 'models' in {task.name!r}: {unknown('model', name, known)}")


def check_loggable(setup: ModelSetup) -> None:
    """Refuse to log a network that no other process could build."""
    if setup.spec.kind != "estimator" and setup.spec.factory.startswith("__main__:"):
        raise InputError(
            f"{setup.name} exists only in this process, so a logged model could not be loaded. "
            "Put its class in a file, and name it as 'module:Class'."
        )


def check_targets(problem: Problem, setup: ModelSetup, windows: Windows) -> None:
    """Refuse, before any training, a metric or sampler that these targets do not allow."""
    recipe = setup.recipe or Recipe()
    parts = {problem.task.metric: windows.split.test, recipe.monitor or "": windows.split.val}
    origins = {BY_RECORDING: windows.recordings, BY_SUBJECT: windows.subjects}
    for name, part in parts.items():
        by = name.partition("/")[0] + "/"
        if by in origins and not Groups.with_one_target(origins[by][part], windows.targets[part]):
            raise InputError(
                f"In {problem.task.name!r}: {name} needs one target for each "
                f"{'subject' if by == BY_SUBJECT else 'recording'}, and some have several. "
                f"Use {name.removeprefix(by)}."
            )
    binned = [name for name in ("bmae", "bin_balanced") if name in (*parts, recipe.sampler)]
    if binned:
        outside = target_bins(windows.targets) < 0
        if outside.any():
            raise InputError(
                f"In {problem.task.name!r}: {binned[0]} has bins from {BIN_EDGES[0]:g} to "
                f"{BIN_EDGES[-1]:g} s, and a target is {windows.targets[outside].flat[0]:g}. "
                "Cap the targets, or do without it."
            )
    if windows.objective == "retrieval":
        _warn_of_few_items(problem, setup, windows)


def _warn_of_few_items(problem: Problem, setup: ModelSetup, windows: Windows) -> None:
    """Top-k says nothing among k items, or where each target has 2k twins in its batch."""
    task, split = problem.task, windows.split
    items = windows.targets if windows.items is None else windows.items
    top = re.search(r"top(\d+)_", task.metric)
    if top and len(np.unique(items[split.test])) <= int(top[1]):
        warn(
            f"The test part of {problem.dataset_name!r} has too few items for {task.metric}, which "
            "is 1 for every model. Set 'metric: full_retrieval/inv_norm_rank_mean'."
        )
    if not setup.recipe:
        return
    monitor, size = setup.recipe.monitor or DEFAULT_MONITORS["retrieval"], setup.recipe.batch_size
    top = re.match(r"batch_top(\d+)_", monitor)
    if top:
        batches = np.split(windows.targets[split.val], range(size, len(split.val), size))
        counts = np.concatenate([np.unique(batch, return_counts=True)[1] for batch in batches])
        if counts[counts > 2 * int(top[1])].sum() > len(split.val) / 2:
            warn(
                f"In {problem.dataset_name!r}, most validation windows tie with too many others of "
                f"their batch to count for {monitor}, so it chooses epochs badly. Set 'monitor: "
                "batch_inv_norm_rank_mean' under 'training'."
            )


@cache
def _catalogue() -> list[ModelSpec]:
    return [read_model(name) for name in list_models()]


def _check_recipe(problem: Problem, recipe: Recipe) -> None:
    task = problem.task
    if recipe.sampler and (
        task.objective not in _SAMPLERS[recipe.sampler] or problem.dataset.labels.embedding
    ):
        raise InputError(
            f"In {task.name!r}: the sampler {recipe.sampler} does not fit these targets. "
            "class_balanced is for one class a window, and bin_balanced for one number."
        )
    for key, objectives in _LOSS_SETTINGS.items():
        if getattr(recipe, key) and task.objective not in objectives:
            warn(f"In {task.name!r}, '{key}' has no effect on {task.objective}.")
