"""The sources of recordings. Each ``kind`` is the module of that name here.

A source has ``find(source, problem, data)``, which lists its recordings without the network if
they are on disk, with a ``LeftOut`` for whatever else it finds. One that can fetch them also has
``download(source, problem, data)``.
A new source needs no kind of its own: ``reader`` takes any function that lists recordings.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from cortally.catalog import Problem
from cortally.mlproject.data.recording import LeftOut, Recording


def search_source(problem: Problem, data: Path | None) -> tuple[list[Recording], list[LeftOut]]:
    """List the recordings of the problem's own dataset, and what its source passed over."""
    found = _module(problem).find(problem.dataset.source, problem, data)
    return (
        [entry for entry in found if isinstance(entry, Recording)],
        [entry for entry in found if isinstance(entry, LeftOut)],
    )


def find_recordings(problem: Problem, data: Path | None) -> list[Recording]:
    """List only the recordings."""
    return search_source(problem, data)[0]


def download_recordings(problem: Problem, data: Path | None) -> int:
    """Fetch what is missing of the dataset, if its source can, and count its recordings."""
    if download := getattr(_module(problem), "download", None):
        download(problem.dataset.source, problem, data)
    return len(find_recordings(problem, data))


def _module(problem: Problem) -> ModuleType:
    return import_module(f"{__name__}.{problem.dataset.source.kind}")
