"""Finds a benchmark by its name, its file, or the name of a user's object."""

from pathlib import Path
from typing import Any

from cortally.base.errors import InputError
from cortally.base.folders import data_folder
from cortally.base.phrases import unknown
from cortally.catalog import is_file_name, list_tasks
from cortally.catalog.benchmark import BenchmarkData
from cortally.catalog.lookup import is_reference, list_benchmarks, read_benchmark
from cortally.catalog.own.importing import import_made, made
from cortally.catalog.plugins import load_plugin, plugin_names
from cortally.catalog.yaml_files import top_keys
from cortally.mlproject.ceilinged.decoding import TaskBenchmark
from cortally.mlproject.ceilinged.recordings import read_encoding_benchmark
from cortally.mlproject.ceilinged.signals import SignalBenchmark


def load_benchmark(
    name: str | Path, *, data: str | Path | None = None, dataset: str | None = None
) -> Any:
    """Return a benchmark or a decoding task, of the catalogue, a plugin, a file or ``module:name``.

    ``data`` is where its recordings are, and ``dataset`` keeps only that one.
    """
    tasks, built_in = [*list_tasks(), *plugin_names("task")], list_benchmarks()
    if name in tasks or (is_file_name(name) and "kind" not in top_keys(Path(name).expanduser())):
        return TaskBenchmark(name, dataset=dataset, data=data)
    if is_file_name(name) or name in built_in:
        return _from_file(name, data_folder(data), dataset)
    is_plugin = name in plugin_names("benchmark")
    if not (is_plugin or is_reference(str(name))):
        known = [*built_in, *plugin_names("benchmark"), *tasks]
        raise InputError(f"{unknown('benchmark', str(name), known)} A file's name ends in .yaml.")
    plugin = load_plugin("benchmark", str(name)) if is_plugin else None
    if isinstance(plugin, Path):
        return _from_file(plugin, data_folder(data), dataset)
    if dataset:
        raise InputError(f"{name} is an object, and has no datasets to choose from.")
    return made(plugin, str(name)) if is_plugin else import_made(str(name))


def _from_file(name: str | Path, data: Path | None, dataset: str | None) -> Any:
    spec, folder = read_benchmark(name)
    if dataset and dataset not in spec.datasets:
        raise InputError(unknown("dataset", dataset, spec.datasets))
    if dataset and len(spec.datasets) > 1:
        only = {"name": f"{spec.name}.{dataset}", "datasets": {dataset: spec.datasets[dataset]}}
        spec = spec.model_copy(update=only)
    datasets = [BenchmarkData(spec, name, folder) for name in spec.datasets]
    read = read_encoding_benchmark if spec.kind == "encoding" else SignalBenchmark
    return read(datasets, data)
