"""Public files that are known by their names, wherever they lie below a folder."""

from collections.abc import Callable, Collection
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.catalog import DataSpec
from cortally.mlproject.data.file_hashes import content_of
from cortally.mlproject.data.patterns import match_files
from cortally.mlproject.data.recording import Found
from cortally.mlproject.data.sources.fetching import fetching, marker
from cortally.mlproject.data.where import left_by_where


def by_name(folder: Path, pattern: str) -> dict[str, Path]:
    """Return the files that match, by their names in upper case."""
    paths: dict[str, Path] = {}
    for name, _ in match_files(folder, f"**/{pattern}") if folder.exists() else ():
        path = folder / name
        first = paths.setdefault(path.name.upper(), path)
        if first != path and content_of(first) != content_of(path):
            raise RecordingError(
                f"{first} and {path} are the same recording but differ. Point --data at the "
                "folder of one copy."
            )
    return paths


def wanted_subjects(spec: DataSpec, subjects: list[int]) -> list[int]:
    """Leave out the subjects that ``where`` does, so that they are not fetched."""
    condition = spec.dataset.where.get("subject")
    kept = [subject for subject in subjects if not condition or condition.admits(str(subject))]
    if not kept:
        raise RecordingError(
            f"'where: subject' admits none of the subjects {subjects[0]} to {subjects[-1]} of "
            f"{spec.dataset_name}. Correct it."
        )
    return kept


def unwanted_subjects(spec: DataSpec, subjects: list[int], found: Collection[int] = ()) -> Found:
    """Account for the published subjects that ``where`` kept from being fetched or opened."""
    absent = ({"subject": str(subject)} for subject in subjects if subject not in found)
    return [entry for row in absent if (entry := left_by_where(spec, "", row, row))]


def part_caveat(n_found: int, n_published: int) -> str:
    """Say that a copy is not the whole dataset."""
    return f"this copy has {n_found} of the {n_published} published subjects"


def fetch_files(folder: Path, name: str, pattern: str, fetch: Callable[[], object]) -> None:
    """Call ``fetch``, under the marker of the download ``name``."""
    try:
        with fetching(folder, name):
            fetch()
    finally:
        # With nothing fetched there is nothing to finish, and a copy put here later must load.
        if marker(folder, name).exists() and not by_name(folder, pattern):
            marker(folder, name).unlink()
