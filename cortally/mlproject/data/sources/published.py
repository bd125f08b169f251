"""A public dataset in its own layout: a file pattern, and a reader for what that leaves open."""

from pathlib import Path

from cortally.catalog import DataSpec
from cortally.catalog.sources import FilesSource, PublishedSource
from cortally.mlproject.data.io.patterns import match_files
from cortally.mlproject.data.recording import Found, Recording, recordings_and_rest
from cortally.mlproject.data.sources import files, hosted
from cortally.mlproject.data.sources.folders import is_excluded


def find(source: PublishedSource, spec: DataSpec, data: Path | None) -> Found:
    """List the files that match, at whatever depth of the dataset's folder they were unpacked."""
    folder = _obtain(source, spec, data, asked=False)
    roots = _roots(source, folder, nested=True)
    hosted.refuse_copies(roots)
    as_files = FilesSource(
        pattern=source.pattern, exclude=source.exclude, participants=source.participants
    )
    entries = files.find(as_files, spec, roots[0] if roots else folder, screen=False)
    recordings, left_out = recordings_and_rest(entries)
    # A layout may change this order to the one in which NeuralBench lists the recordings.
    recordings.sort(key=Recording.order)
    return hosted.completed(source, spec, [*recordings, *left_out])


def download(source: PublishedSource, spec: DataSpec, data: Path | None) -> None:
    """Fetch what is missing, whatever its size."""
    _obtain(source, spec, data, asked=True)


def _obtain(source: PublishedSource, spec: DataSpec, data: Path | None, asked: bool) -> Path:
    def holds(folder: Path, nested: bool) -> bool:
        return bool(_roots(source, folder, nested))

    # A required file may be under 'exclude' because it is no recording. It is fetched all the same.
    required = source.download.requires if source.download else ()
    unwanted = [
        pattern
        for pattern in source.exclude
        if not any(is_excluded([pattern], name) for name in required)
    ]
    source = source.model_copy(update={"exclude": tuple(unwanted)})
    return hosted.obtain(source, spec, data, holds=holds, asked=asked)


def _roots(source: PublishedSource, folder: Path, nested: bool) -> list[Path]:
    """Return the folders from which the pattern matches."""
    if "**" in source.pattern:
        return [folder] if any(match_files(folder, source.pattern)) else []
    matches = match_files(folder, f"**/{source.pattern}" if nested else source.pattern)
    return sorted({(folder / name).parents[source.pattern.count("/")] for name, _ in matches})
