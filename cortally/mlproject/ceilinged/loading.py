"""Finds a benchmark by its name, its file, or the name of a user's object."""

import inspect
from pathlib import Path
from typing import Any

from cortally.base.errors import InputError, describe, unknown
from cortally.base.folders import data_folder
from cortally.catalog import is_file_name, list_tasks
from cortally.catalog.lookup import is_reference, list_benchmarks, read_benchmark
from cortally.catalog.own.importing import import_named
from cortally.catalog.plugins import load_plugin, plugin_names
from cortally.catalog.yaml_files import top_keys


def load_benchmark(
    name: str | Path, *, data: str | Path | None = None, dataset: str | None = None
) -> Any:
    """Return a benchmark or a decoding task, of the catalogue, a plugin, a file or ``module:name``.

    ``data`` is where its recordings are, and ``dataset`` keeps only that one.
    """
    from cortally.mlproject.ceilinged.decoding import TaskBenchmark

    tasks, built_in = [*list_tasks(), *plugin_names("task")], list_benchmarks()
    if name in tasks or (is_file_name(name) and "kind" not in top_keys(Path(name).expanduser())):
        return TaskBenchmark(name, dataset=dataset, data=data)
    if is_file_name(name) or name in built_in:
        return _from_file(name, data_folder(data), dataset)
    if name in plugin_names("benchmark"):
        found = load_plugin("benchmark", str(name))
        if isinstance(found, Path):
            return _from_file(found, data_folder(data), dataset)
    elif is_reference(str(name)):
        found = import_named(str(name))
    else:
        known = [*built_in, *plugin_names("benchmark"), *tasks]
        raise InputError(f"{unknown('benchmark', str(name), known)} A file's name ends in .yaml.")
    if dataset:
        raise InputError(f"{name} is an object, and has no datasets to choose from.")
    return called(found, str(name))


def called(found: Any, name: str) -> Any:
    """Return an object as it is, or what its class or function gives without arguments."""
    if not (inspect.isclass(found) or inspect.isfunction(found)):
        return found
    try:
        return found()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A user's code can raise anything.
        raise InputError(f"Cannot call {name} without arguments: {describe(error)}") from error


def _from_file(name: str | Path, data: Path | None, dataset: str | None) -> Any:
    from cortally.mlproject.ceilinged.responses import encoding_benchmark
    from cortally.mlproject.ceilinged.signals import SignalBenchmark

    spec, folder = read_benchmark(name)
    if dataset and dataset not in spec.datasets:
        raise InputError(unknown("dataset", dataset, spec.datasets))
    if dataset and len(spec.datasets) > 1:
        only = {"name": f"{spec.name}.{dataset}", "datasets": {dataset: spec.datasets[dataset]}}
        spec = spec.model_copy(update=only)
    return (encoding_benchmark if spec.kind == "encoding" else SignalBenchmark)(spec, folder, data)
