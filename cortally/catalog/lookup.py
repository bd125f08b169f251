"""Finds tasks, models and suites by catalogue name or by the path of a YAML file."""

from pathlib import Path

from cortally.base.errors import InputError, unknown
from cortally.catalog.conditions import matches
from cortally.catalog.model import ModelSpec
from cortally.catalog.problem import Task
from cortally.catalog.suite import SuiteSpec
from cortally.catalog.task import TaskSpec
from cortally.catalog.yaml_files import read_spec

_HERE = Path(__file__).parent


def list_tasks() -> list[str]:
    """Return the names of the catalogue's tasks, such as ``eeg/motor_imagery``."""
    return sorted(_files("tasks"))


def list_models() -> list[str]:
    """Return the names of the catalogue's models."""
    return sorted(_files("models"))


def read_task(task: str | Path) -> Task:
    """Read a task of the catalogue, or a task file."""
    if is_file_name(task):
        path = Path(task).expanduser()
        spec = read_spec(path, TaskSpec, defaults={"name": path.stem})
        return Task(spec, path.absolute().parent)
    return Task(read_spec(_find("task", str(task)), TaskSpec, defaults={"name": task}))


def read_model(model: str | Path) -> ModelSpec:
    """Read a model of the catalogue, or a model file."""
    path = Path(model).expanduser() if is_file_name(model) else _find("model", str(model))
    return read_spec(path, ModelSpec, defaults={"name": path.stem})


def list_suites() -> list[str]:
    """Return the names of the catalogue's suites."""
    return sorted(_files("suites"))


def read_suite(suite: str | Path) -> SuiteSpec:
    """Read a suite of the catalogue, or a suite file, with each of its tasks spelt out."""
    path = Path(suite).expanduser() if is_file_name(suite) else _find("suite", str(suite))
    spec, known = read_spec(path, SuiteSpec, defaults={"name": path.stem}), list_tasks()
    tasks = []
    for name in spec.tasks:
        if is_file_name(name):
            tasks.append(str(path.parent / Path(name).expanduser()))
        elif found := [task for task in known if matches(name, task)]:
            tasks += found
        elif is_file_name(suite):
            raise InputError(f"In {path}: {unknown('task', name, known)}")
    return spec.model_copy(update={"tasks": tuple(dict.fromkeys(tasks))})


def is_file_name(name: str | Path) -> bool:
    """Whether ``name`` is a file's path, and not a name in the catalogue."""
    return isinstance(name, Path) or name.lower().endswith((".yaml", ".yml"))


def _files(folder: str) -> dict[str, Path]:
    root = _HERE / folder
    return {p.relative_to(root).with_suffix("").as_posix(): p for p in root.rglob("*.yaml")}


def _find(what: str, name: str) -> Path:
    files = _files(f"{what}s")
    if name not in files:
        raise InputError(f"{unknown(what, name, files)} A {what} file's name ends in .yaml.")
    return files[name]
