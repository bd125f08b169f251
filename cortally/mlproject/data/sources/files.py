"""A user's own folder of recordings, described by a file pattern."""

from itertools import islice
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.sources.local import FilesSource
from cortally.mlproject.data.patterns import match_files, stem_of, walk
from cortally.mlproject.data.recording import Found
from cortally.mlproject.data.sources import own_files
from cortally.mlproject.data.sources.listed_files import choose_files, listed_recording


def find(source: FilesSource, spec: DataSpec, data: Path | None, *, screen: bool = True) -> Found:
    """List the files that match. Without ``screen``, ``where`` is left for later."""
    folder = own_files.root_folder(source, spec, data)
    matches = dict(match_files(folder, source.pattern))
    if not matches:
        raise RecordingError(
            f"No file in {folder} matches the pattern {source.pattern!r} of the dataset "
            f"{spec.dataset_name!r}. The folder holds: "
            f"{listing(islice(walk(folder, 4), 3)) or 'nothing'}. Give the recordings' folder "
            "with --data, or correct the pattern."
        )

    def events(name: str, columns: dict[str, str]) -> Path | None:
        path = folder / name
        stem = {"stem": stem_of(path)}
        written = own_files.filled(source.events or "", stem | columns)
        return own_files.below(path.parent, written) if written else None

    rows, left_out = choose_files(source, spec, folder, matches, screen=screen)
    return left_out + [
        listed_recording(source, spec, folder, name, row, events(name, row))
        for name, row in rows.items()
    ]
