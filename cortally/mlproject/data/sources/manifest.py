"""A user's own folder of recordings, described by a table with a row for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.catalog import Problem
from cortally.catalog.sources.local import ManifestSource
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import own_files
from cortally.mlproject.data.sources.own_recordings import own_recording
from cortally.mlproject.data.tables import Row, read_rows

_PATH_COLUMNS = ("path", "file", "filename", "file_name", "filepath", "file_path")


def find(source: ManifestSource, problem: Problem, data: Path | None) -> list[Recording]:
    """List the manifest's files. Its paths start at the dataset's folder, or else at its own."""
    root = own_files.root_folder(source, problem, data)
    manifest = own_files.table_path(source.manifest, root, problem)
    rows = {}
    for row in read_rows(manifest, _PATH_COLUMNS):
        name, columns = _described(manifest, row)
        if name in rows:
            raise RecordingError(f"{manifest}, line {row.line}: {name} is listed twice. Keep one.")
        rows[name] = (row.line, columns)
    rows = {name: rows[name] for name in own_files.not_excluded(source, rows)}
    if not rows:
        raise RecordingError(f"{manifest} lists no recording. Add a row for each.")

    def exists(folder: Path, name: str) -> bool:
        with _on_line(manifest, rows[name][0]):
            return own_files.below(folder, name).exists()

    folder = root if exists(root, next(iter(rows))) else manifest.parent
    if absent := [name for name in rows if not exists(folder, name)]:
        raise RecordingError(
            f"{manifest} lists files that are not in {folder}: "
            f"{listing((f'{name} (line {rows[name][0]})' for name in absent), limit=3)}. Correct "
            "the paths, or give their folder with --data."
        )
    described = [columns for _, columns in rows.values()]
    if source.participants:
        table = own_files.table_path(source.participants, folder, problem)
        described = own_files.with_participants(table, described)
    found = []
    for name, columns in zip(rows, described, strict=True):
        with _on_line(manifest, rows[name][0]):
            events = own_files.below(folder, columns["events"]) if columns.get("events") else None
            found.append(own_recording(source, problem, folder, name, columns, events))
    return found


@contextmanager
def _on_line(manifest: Path, line: int) -> Iterator[None]:
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{manifest}, line {line}: {error}") from error
    except (OSError, RuntimeError) as error:  # The second is for a ~name that is no user's.
        cause = (getattr(error, "strerror", None) or str(error)).rstrip(".")
        raise RecordingError(
            f"{manifest}, line {line}: a path cannot be used ({cause}). Correct it."
        ) from error


def _described(manifest: Path, row: Row) -> tuple[str, dict[str, str]]:
    columns = dict(row.cells)
    name = columns.pop(next(key for key in _PATH_COLUMNS if key in columns))
    key = next((key for key in own_files.SUBJECT_COLUMNS if key in columns), None)
    if key is None:
        raise RecordingError(
            f"{manifest} has no column 'subject', only {listing(row.cells)}. Add it, even for "
            "one person."
        )
    columns["subject"] = columns.pop(key)
    for what, value in (("path", name), ("subject", columns["subject"])):
        if not value:
            raise RecordingError(
                f"{manifest}, line {row.line}: the {what} is empty. Fill it, or delete the row."
            )
    return name.replace("\\", "/").removeprefix("./"), columns
