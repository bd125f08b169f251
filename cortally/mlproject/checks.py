"""Whether a task's metric, a recipe and a model fit the task's objective and data."""

from collections.abc import Sequence

from cortally.base.errors import InputError, listing, unknown, warn
from cortally.catalog import ModelSetup, Problem, Recipe, list_models
from cortally.metrics import metric_names, monitor_names
from cortally.metrics.groups import Groups
from cortally.metrics.names import BY_RECORDING, BY_SUBJECT
from cortally.metrics.regression import BIN_EDGES, target_bins
from cortally.mlproject.data.windows import Windows

_CLASSES = ("binary", "multiclass")
_PIPELINES = {
    "cov_ts_lr": (*_CLASSES, "multilabel"),
    "xdawn_ts_lr": _CLASSES,
    "cospectra_log_lr": (*_CLASSES, "multilabel"),
    "cov_ts_ridge": (*_CLASSES, "regression", "retrieval"),
}
_SAMPLERS = {"class_balanced": _CLASSES, "bin_balanced": ("regression",)}
_LOSS_SETTINGS = {"class_weights": (*_CLASSES, "multilabel"), "label_smoothing": _CLASSES}


def not_applicable(problem: Problem, setup: ModelSetup) -> str | None:
    """Say why this model cannot exist on this problem, if it cannot."""
    task, spec, embedding = problem.task, setup.spec, problem.dataset.labels.embedding
    if task.modality not in spec.modalities:
        return f"{spec.name} is for {listing(spec.modalities)}, not for {task.modality}."
    if task.objective not in spec.objectives:
        return f"{spec.name} is for {listing(spec.objectives)}, not for {task.objective}."
    if spec.needs_frames and not (embedding and embedding.file):
        return f"{spec.name} needs targets that are time courses, from a file of vectors."
    if any(setup.arguments[name] is None for name in spec.task_arguments):
        return "The task has no handcrafted pipeline."
    return None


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

    check("metric", task.metric, metric_names(task.objective, **traits))
    for setup in (setup for setup in setups if not not_applicable(problem, setup)):
        for name in setup.spec.task_arguments:
            fitting = [key for key, fits in _PIPELINES.items() if task.objective in fits]
            check("handcrafted pipeline", str(setup.arguments[name]), fitting)
        if setup.recipe:
            check(
                "monitor", setup.recipe.monitor or "loss", monitor_names(task.objective, **traits)
            )
            _check_recipe(problem, setup.recipe)
    known = {*list_models(), *(setup.name for setup in setups)}
    for name in task.models.keys() - known:
        warn(f"Unused settings under 'models' in {task.name!r}: {unknown('model', name, known)}")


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
    for name in {"bmae", "bin_balanced"} & {*parts, recipe.sampler}:
        if (outside := target_bins(windows.targets) < 0).any():
            raise InputError(
                f"In {problem.task.name!r}: {name} has bins from {BIN_EDGES[0]:g} to "
                f"{BIN_EDGES[-1]:g} s, and a target is {windows.targets[outside].flat[0]:g}. "
                "Cap the targets, or do without it."
            )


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
