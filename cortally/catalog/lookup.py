"""Finds tasks, models and suites: in the catalogue, in plugins, in files, or in a user's code."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

import yaml

from cortally.base.errors import InputError
from cortally.base.model_uris import is_model_uri, parse_model_uri
from cortally.base.phrases import unknown
from cortally.catalog.benchmark import BenchmarkSpec
from cortally.catalog.conditions import matches
from cortally.catalog.model import ModelFile, ModelSpec
from cortally.catalog.plugins import (
    What,
    broken,
    load_plugin,
    plugin_names,
    plugin_reference,
)
from cortally.catalog.pretrained import Weights
from cortally.catalog.problem import TaskFile
from cortally.catalog.settings import REFERENCE
from cortally.catalog.task import SuiteSpec, TaskSpec
from cortally.catalog.yaml_files import read_spec

_HERE = Path(__file__).parent
# Stands for the factory, and for a name that is not given, until the store has been read.
_STORED = "mlflow:stored"


def list_tasks() -> list[str]:
    """Return the names of the catalogue's tasks, such as ``eeg/motor_imagery``."""
    return sorted(_files("tasks"))


def list_models() -> list[str]:
    """Return the names of the catalogue's models."""
    return sorted(_files("models"))


def read_evidence() -> dict[str, tuple[str, str]]:
    """Return what each of the catalogue's datasets has been held against, and what was compared."""
    kinds = yaml.safe_load((_HERE / "evidence.yaml").read_bytes())
    return {
        name: (kind, detail) for kind, details in kinds.items() for name, detail in details.items()
    }


def read_task(task: str | Path) -> TaskFile:
    """Read a task of the catalogue, or a task file."""
    task = as_task(task)
    refuse_recordings(task)
    if is_file_name(task):
        path = Path(task).expanduser()
        spec = read_spec(path, TaskSpec, defaults={"name": path.stem})
        return TaskFile(spec, path.absolute().parent)
    path = _find("task", str(task))
    folder = None if path.is_relative_to(_HERE) else path.absolute().parent
    return TaskFile(read_spec(path, TaskSpec, defaults={"name": task}), folder)


def as_task(task: object) -> str | Path:
    """Return a task's name or path. Of anything else, say how to make a task of it."""
    if isinstance(task, str):
        return task
    if isinstance(task, os.PathLike):
        return Path(task)
    raise InputError(
        "A task is one name from the catalogue or the path of one task file, and this is of the "
        f"type {type(task).__name__}. cortally.task_from_epochs makes a task of MNE's epochs or "
        "braindecode's windows, cortally.task_from_arrays of arrays, and 'cortally init FOLDER' "
        "of continuous recordings."
    )


def refuse_recordings(task: str | Path) -> None:
    """Point to ``cortally init`` where a folder is given in place of a task."""
    try:
        folder = Path(task).expanduser()
        is_folder = bool(task) and folder.is_dir()
    except (OSError, RuntimeError):  # The name is too long for a path, or its ~user is unknown.
        return
    if is_folder and task not in [*list_tasks(), *plugin_names("task")]:
        inside = folder / "task.yaml"
        write = f"Give {inside}, or write" if inside.is_file() else "Write"
        raise InputError(
            f"{task} is a folder, and a task is a YAML file. {write} one for its recordings with: "
            f"cortally init {shlex.quote(str(folder))}"
        )


def read_model(model: Any) -> ModelSpec:
    """Read a model by its name, its file or its ``module:name``, or describe an object."""
    if not isinstance(model, str | Path):
        return define_model(model)
    if is_model_uri(model):
        raise InputError(
            f"{model} is in MLflow's store, and such a model is taken by 'run', 'train', 'tune' "
            "and 'check-model'. Here, name a model of the catalogue, a file or a class."
        )
    if is_file_name(model):
        return _read_model_file(Path(model).expanduser(), Path(model).stem)
    name, known = str(model), _files("models") | _files("pipelines")
    if is_reference(name):
        from cortally.catalog.own.models import from_reference

        return from_reference({"name": re.split("[:.]", name)[-1], "factory": name})
    if name not in known and name in plugin_names("model"):
        return _read_plugin_model(name)
    # Papers write ShallowFBCSPNet for shallow_fbcsp_net.
    spelt = {key.replace("_", ""): path for key, path in known.items()}
    path = spelt.get(re.sub("[_-]", "", name.casefold())) or _find("model", name)
    return read_spec(path, ModelSpec, defaults={"name": path.stem})


def define_model(model: Any, **settings: Any) -> ModelSpec:
    """Give a model the settings that a model file can hold, such as ``name`` or ``training``.

    The model is a ``torch.nn.Module``, an estimator, the class of one, a function that returns
    one, or whatever ``-m`` takes.
    """
    from cortally.catalog.own import models

    if is_stored(model):
        return _stand_in(model, settings)
    if isinstance(model, str | Path):
        model = read_model(model)
    if isinstance(model, ModelSpec):
        return models.refreshed(model, settings)
    return models.from_object(model, {"name": models.own_name(model)} | settings)


def is_stored(model: Any) -> bool:
    """Whether it is a ``models:/`` URI, or what :func:`define_model` has made of one."""
    return is_model_uri(model) or (isinstance(model, ModelSpec) and model.factory == _STORED)


def stated_settings(stand_in: ModelSpec) -> dict[str, Any]:
    """Return the settings that :func:`define_model` was given with a ``models:/`` URI."""
    settings = stand_in.model_dump(exclude_unset=True, exclude={"weights"})
    return {key: value for key, value in settings.items() if value not in (_STORED, None)}


def list_suites() -> list[str]:
    """Return the names of the catalogue's suites."""
    return sorted(_files("suites"))


def read_suite(suite: str | Path) -> SuiteSpec:
    """Read a suite of the catalogue, or a suite file, with each of its tasks spelt out."""
    path = Path(suite).expanduser() if is_file_name(suite) else _find("suite", str(suite))
    label = path.stem if is_file_name(suite) else suite
    spec, known = read_spec(path, SuiteSpec, defaults={"name": label}), list_tasks()
    tasks = []
    for name in spec.tasks:
        if is_file_name(name):
            tasks.append(str(path.parent / Path(name).expanduser()))
        elif matching := [task for task in known if matches(name, task)]:
            tasks += matching
        elif name in plugin_names("task"):
            tasks.append(name)
        elif not path.is_relative_to(_HERE):
            raise InputError(f"In {path}: {unknown('task', name, known)}")
    return spec.model_copy(update={"tasks": tuple(dict.fromkeys(tasks))})


def list_benchmarks() -> list[str]:
    """Return the names of the catalogue's benchmarks of encoding, forecasting and denoising."""
    return sorted(_files("benchmarks"))


def read_benchmark(name: str | Path) -> tuple[BenchmarkSpec, Path | None]:
    """Read a benchmark of the catalogue, or a benchmark file, whose folder is then given too."""
    path = Path(name).expanduser() if is_file_name(name) else _find("benchmark", str(name))
    folder = None if path.is_relative_to(_HERE) else path.absolute().parent
    return read_spec(path, BenchmarkSpec, defaults={"name": path.stem}), folder


def is_reference(name: str) -> bool:
    """Whether ``name`` has the form ``module:name`` or ``file.py:name``."""
    return bool(re.fullmatch(REFERENCE, name))


def is_file_name(name: str | Path) -> bool:
    """Whether ``name`` is a file's path, and not a name in the catalogue."""
    return isinstance(name, Path) or name.lower().endswith((".yaml", ".yml"))


def _read_model_file(path: Path, name: str) -> ModelSpec:
    from cortally.catalog.own.models import from_reference

    file = read_spec(path, ModelFile, defaults={"name": name})
    settings = file.model_dump(exclude_unset=True)
    if file.kind is None:
        settings.pop("kind", None)
    if file.weights:
        settings["weights"] = file.weights.relative_to(path.parent)
    return from_reference(settings, path.absolute().parent)


def _stand_in(model: str | ModelSpec, settings: dict[str, Any]) -> ModelSpec:
    from cortally.catalog.own.models import validated

    fixed = sorted(settings.keys() & {"factory", "code", "weights", "loads_weights"})
    if fixed:
        raise InputError(f"A model in MLflow's store has its own {fixed[0]!r}. Leave that out.")
    if isinstance(model, str):
        parse_model_uri(model)
        model = ModelFile(name=_STORED, factory=_STORED, weights=Weights(source=model))
    given = model.model_dump(exclude_unset=True) | settings
    validated({"kind": "encoder"} | given)
    return ModelFile.model_validate(given)


def _read_plugin_model(name: str) -> ModelSpec:
    from cortally.catalog.own import models

    plugin = load_plugin("model", name)
    try:
        if isinstance(plugin, Path):
            return define_model(_read_model_file(plugin, name), name=name)
        if isinstance(plugin, ModelSpec):
            return define_model(plugin, name=name)
        return models.from_reference({"name": name, "factory": plugin_reference("model", name)})
    except InputError as error:
        raise broken("model", name, str(error)) from error


def _files(folder: str) -> dict[str, Path]:
    root = _HERE / folder
    return {p.relative_to(root).with_suffix("").as_posix(): p for p in root.rglob("*.yaml")}


def _find(what: What, name: str) -> Path:
    files = _files(f"{what}s")
    if name in files:
        return files[name]
    added = plugin_names(what)
    if name not in added:
        hint = " Your own class is given as module:Class." if what == "model" else ""
        raise InputError(
            f"{unknown(what, name, [*files, *added])} A {what} file's name ends in .yaml.{hint}"
        )
    path = load_plugin(what, name)
    if not isinstance(path, Path):
        raise broken(what, name, "its entry point is not the pathlib.Path of a YAML file")
    return path
