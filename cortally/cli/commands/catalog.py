"""``cortally list``."""

import argparse
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from cortally.cli import arguments
from cortally.cli.printing import print_table

if TYPE_CHECKING:
    from cortally.catalog.plugins import What

T = TypeVar("T")
_HELD_AGAINST = {
    "real_recordings": "real recordings",
    "real_metadata": "real metadata",
    "reader_source": "its reader's source",
    "nothing": "nothing",
}
_OF_PLUGIN = ("nothing", "it is a plugin's, and not the catalogue's")


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "list", "print the catalogue", execute)
    parser.add_argument("what", choices=list(_LISTS))
    arguments.add_format(parser)


def execute(args: argparse.Namespace) -> None:
    """Print one part of the catalogue."""
    import pandas as pd

    print_table(pd.DataFrame(_LISTS[args.what]()), args.format)


def _tasks() -> list[dict[str, object]]:
    from cortally.catalog import list_tasks, read_task

    return [
        {"task": task.name, "objective": task.objective, "metric": task.metric}
        | {"n_datasets": len(task.datasets), "description": task.description}
        for task in (task_file.spec for task_file in _read("task", list_tasks(), read_task))
    ]


def _datasets() -> list[dict[str, object]]:
    from cortally.catalog import list_tasks, read_task
    from cortally.catalog.dataset import RUN_ON
    from cortally.catalog.lookup import read_evidence

    evidence, rows = read_evidence(), []
    for task in _read("task", list_tasks(), read_task):
        for name, dataset in task.spec.datasets.items():
            kind, detail = _OF_PLUGIN if task.folder else evidence[name]
            rows.append(
                {"task": task.spec.name, "dataset": name, "core": name == task.spec.core}
                | {"source": dataset.source.kind, "held_against": _HELD_AGAINST[kind]}
                | {"evidence": detail, "run_on": RUN_ON[dataset.run_on]}
                | {"licence": dataset.licence, "access": dataset.access}
            )
    return rows


def _models() -> list[dict[str, object]]:
    from cortally.catalog import list_models, read_model

    models = _read("model", list_models(), read_model)
    return [{"model": m.name, "family": m.family, "description": m.description} for m in models]


def _suites() -> list[dict[str, object]]:
    from cortally.catalog import list_suites, read_suite

    suites = _read("suite", list_suites(), read_suite)
    return [
        {"suite": s.name, "n_tasks": len(s.tasks), "description": s.description} for s in suites
    ]


def _benchmarks() -> list[dict[str, object]]:
    from cortally.catalog.lookup import list_benchmarks, read_benchmark
    from cortally.catalog.plugins import origin, plugin_names

    specs = [read_benchmark(name)[0] for name in list_benchmarks()]
    rows = [(spec.name, str(spec.kind), spec.description) for spec in specs]
    rows += [(name, "plugin", origin("benchmark", name)) for name in plugin_names("benchmark")]
    return [{"benchmark": name, "kind": kind, "description": text} for name, kind, text in rows]


def _metrics() -> list[dict[str, object]]:
    from cortally.catalog.plugins import origin
    from cortally.metrics.registry import FAMILIES, built_in_names, plugin_metrics

    ranking = [(family, "") for family in FAMILIES if family.ranks]
    added = [
        (metric.family(name), origin("metric", name))
        for loaded in _read("metric", sorted(built_in_names()), lambda name: plugin_metrics([name]))
        for name, metric in loaded.items()
    ]
    return [
        {"metric": name, "objectives": ", ".join(family.objectives)}
        | {"worst": f"{info.worst:g}", "perfect": f"{info.perfect:g}", "package": package}
        for family, package in ranking + added
        for name, info in family.metrics.items()
    ]


def _plugins() -> list[dict[str, object]]:
    from cortally.catalog.plugins import GROUPS, origin, plugin_names, plugin_reference

    return [
        {"adds": what, "name": name, "package": origin(what, name)}
        | {"entry_point": plugin_reference(what, name)}
        for what in GROUPS
        for name in plugin_names(what)
    ]


def _adaptations() -> list[dict[str, object]]:
    from cortally.catalog.pretrained import PRESETS

    return [{"adaptation": name, "description": way.description} for name, way in PRESETS.items()]


def _read(what: "What", built_in: list[str], read: Callable[[str], T]) -> Iterator[T]:
    """Yield the built-in entries, then those of plugins. A broken plugin stops no other."""
    from cortally.base.errors import InputError
    from cortally.base.notes import warn
    from cortally.catalog.plugins import plugin_names, warn_of_clashes

    warn_of_clashes(what, built_in)
    yield from map(read, built_in)
    for name in sorted(set(plugin_names(what)) - set(built_in)):
        try:
            yield read(name)
        except InputError as error:
            warn(str(error))


_LISTS = {
    "tasks": _tasks,
    "datasets": _datasets,
    "models": _models,
    "adaptations": _adaptations,
    "suites": _suites,
    "benchmarks": _benchmarks,
    "metrics": _metrics,
    "plugins": _plugins,
}
