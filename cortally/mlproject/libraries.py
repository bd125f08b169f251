"""Keeps a cell's runs to one minor version of the libraries that define its model.

A key does not hold those versions, so an upgrade alone trains nothing again.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from cortally.base.errors import CortallyError
from cortally.base.notes import warn
from cortally.catalog import ModelSpec
from cortally.tracking.artifacts import read_record
from cortally.tracking.environment import (
    NO_LIBRARY,
    defining_libraries,
    describe_environment,
    library_names,
    minor_versions,
)
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Artifact, Tag
from cortally.tracking.store import Store


class CellRun(NamedTuple):
    """A planned run of a cell, and the finished run that would serve for it."""

    cell: Hashable
    spec: ModelSpec
    run: StoredRun | None


def installed_versions(spec: ModelSpec) -> str:
    """Return the minor versions that a run of the model would have in this process."""
    used = spec.own.libraries if spec.own else ()
    return minor_versions(defining_libraries(spec.factory, spec.kind, used), describe_environment())


def runs_to_replace(planned: Iterable[CellRun], store: Store) -> frozenset[str]:
    """Return the IDs of the runs of other versions than the installed, in cells that would mix."""
    cells: dict[Hashable, list[CellRun]] = {}
    for one in planned:
        cells.setdefault(one.cell, []).append(one)
    replaced: set[str] = set()
    for cell in cells.values():
        installed = installed_versions(cell[0].spec)
        runs = [one.run for one in cell if one.run]
        is_finished = len(runs) == len(cell)
        origins = {_origin(run) for run in runs}
        if installed == NO_LIBRARY or (is_finished and len(origins) == 1):
            continue
        examples = {_origin(run): run for run in runs}
        versions = {key: _versions(run, installed, store) for key, run in examples.items()}
        if not is_finished or len(set(versions.values())) > 1:
            replaced |= {run.run_id for run in runs if versions[_origin(run)] != installed}
    return frozenset(replaced)


def _origin(run: StoredRun) -> str:
    """Runs of 0.1.0 have no tag, but those of one sweep were made in one environment."""
    return run.tags.get(Tag.LIBRARIES) or run.tags.get(Tag.PARENT, run.run_id)


def _versions(run: StoredRun, installed: str, store: Store) -> str:
    if Tag.LIBRARIES in run.tags:
        return run.tags[Tag.LIBRARIES]
    try:
        environment = read_record(store, run.run_id, Artifact.ENVIRONMENT)
    except CortallyError as error:
        warn(f"It is unchecked that a finished run has the installed {installed}. {error}")
        return installed
    return minor_versions(library_names(installed), environment)
