"""A user's own folder of recordings, described by a file pattern."""

from itertools import islice
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.catalog import Problem
from cortally.catalog.sources.local import FilesSource
from cortally.mlproject.data.patterns import match_files, walk
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import own_files
from cortally.mlproject.data.sources.own_recordings import own_recording


def find(source: FilesSource, problem: Problem, data: Path | None) -> list[Recording]:
    """List the files that match."""
    folder = own_files.root_folder(source, problem, data)
    found = dict(match_files(folder, source.pattern))
    matches = {name: found[name] for name in own_files.not_excluded(source, found)}
    if not matches:
        raise RecordingError(
            f"No file in {folder} matches the pattern {source.pattern!r} of the dataset "
            f"{problem.dataset_name!r}. The folder holds: "
            f"{listing(islice(walk(folder, 4), 3)) or 'nothing'}. Give the recordings' folder "
            "with --data, or correct the pattern."
        )
    rows = list(matches.values())
    if source.participants:
        table = own_files.table_path(source.participants, folder, problem)
        rows = own_files.with_participants(table, rows)

    def events(path: Path, columns: dict[str, str]) -> Path | None:
        stem = {"stem": Path(path.name.removesuffix(".gz")).stem}
        written = own_files.filled(source.events or "", stem | columns)
        return own_files.below(path.parent, written) if written else None

    return [
        own_recording(source, problem, folder, name, row, events(folder / name, row))
        for name, row in zip(matches, rows, strict=True)
    ]
