"""What the sources share whose files another library fetches, as MNE and MOABB do.

A download is announced first, and a marker shows that it is unfinished until it is done.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from cortally.base.errors import CortallyError, RecordingError, describe
from cortally.base.folders import public_folder
from cortally.base.shortages import raise_if_shortage
from cortally.base.terminal import say
from cortally.catalog import DataSpec
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.conditions import left_by_where
from cortally.mlproject.data.downloads import copies
from cortally.mlproject.data.downloads.transfer import check_permitted, lending_session
from cortally.mlproject.data.io.patterns import match_files
from cortally.mlproject.data.recording import Found


def library_folder(spec: DataSpec, data: Path | None) -> Path:
    """Return the folder in which a library keeps its own layout."""
    top = public_folder(data)
    named = top / spec.dataset_name
    return (named if named.is_dir() else top).absolute()


def marker(folder: Path, name: str) -> Path:
    """Return the file that exists while the download ``name`` is unfinished."""
    return folder / f".cortally-{name}-download"


def announce(spec: DataSpec, folder: Path, what: str, size: float | None, *, asked: bool) -> None:
    """State what is about to be fetched, or refuse if it is large and nobody ``asked`` for it."""
    check_permitted(folder)
    amount = "of unknown size"
    if size is not None:
        amount = f"about {size / 1e9:.3g} GB" if size >= 1e9 else f"about {size / 1e6:.0f} MB"
    licence = f" (licence {spec.dataset.licence})" if spec.dataset.licence else ""
    if not asked and (size is None or size > copies.MAX_UNASKED):
        raise RecordingError(
            f"{folder} lacks {what} of {spec.dataset_name}, {amount}{licence}. Fetch them with "
            "`download=True`, or give the folder of a copy with `data`."
        )
    say(f"Downloading {what}, {amount}{licence}, into {folder}.")


@contextmanager
def fetching(folder: Path, name: str) -> Iterator[None]:
    """Give the library cortally's retries, and leave the marker unless the block ends well."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        marker(folder, name).touch()
        with lending_session():
            yield
    except CortallyError:
        raise
    except Exception as error:  # Each library has its own ways to fail.
        raise_if_shortage(error, f"download into {folder}", "point `data` at another disk")
        raise CortallyError(
            f"The download into {folder} stopped ({describe(error)}). Run the command again to "
            "continue it, or point `data` at a copy of the dataset."
        ) from error
    marker(folder, name).unlink(missing_ok=True)


def by_name(folder: Path, pattern: str) -> dict[str, Path]:
    """Return the files that match, by their names in upper case."""
    paths: dict[str, Path] = {}
    if not folder.exists():
        return paths
    for name, _ in match_files(folder, f"**/{pattern}"):
        path = folder / name
        first = paths.setdefault(path.name.upper(), path)
        if first != path and content_of(first) != content_of(path):
            raise RecordingError(
                f"{first} and {path} are the same recording but differ. Point `data` at the "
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


def unwanted_subjects(spec: DataSpec, subjects: list[int], present: Collection[int] = ()) -> Found:
    """Account for the published subjects that ``where`` kept from being fetched or opened."""
    absent = ({"subject": str(subject)} for subject in subjects if subject not in present)
    entries = (left_by_where(spec, "", row, row) for row in absent)
    return [entry for entry in entries if entry]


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
