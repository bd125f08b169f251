"""Downloads that another library makes: announced first, and known for unfinished until done."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cortally.base.errors import CortallyError, RecordingError, describe
from cortally.base.folders import public_folder
from cortally.base.shortages import raise_if_shortage
from cortally.base.terminal import say
from cortally.catalog import DataSpec
from cortally.mlproject.data.downloads import copies
from cortally.mlproject.data.downloads.connection import lending_session
from cortally.mlproject.data.downloads.permission import check_permitted


def library_folder(spec: DataSpec, data: Path | None) -> Path:
    """Return the folder in which a library keeps its own layout."""
    top = public_folder(data)
    own = top / spec.dataset_name
    return (own if own.is_dir() else top).absolute()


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
            "--download, or give the folder of a copy with --data."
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
        raise_if_shortage(error, f"download into {folder}", "point --data at another disk")
        raise CortallyError(
            f"The download into {folder} stopped ({describe(error)}). Run the command again to "
            "continue it, or point --data at a copy of the dataset."
        ) from error
    marker(folder, name).unlink(missing_ok=True)
