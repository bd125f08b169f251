"""A user's own folder of recordings, described by a table with a row for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import tidy
from cortally.catalog.sources import ManifestSource
from cortally.mlproject.data.io.tables import SUBJECT_COLUMNS, TableRow, read_rows
from cortally.mlproject.data.recording import Found
from cortally.mlproject.data.sources import folders
from cortally.mlproject.data.sources.files import choose_files, listed_recording

PATH_COLUMNS = ("path", "file", "filename", "file_name", "filepath", "file_path")


def find(source: ManifestSource, spec: DataSpec, data: Path | None) -> Found:
    """List the manifest's files. Its paths start at the dataset's folder, or else at its own."""
    root = folders.root_folder(source.root, spec, data)
    manifest = folders.table_path(source.manifest, root, spec)
    rows, lines = {}, {}
    for row in read_rows(manifest, PATH_COLUMNS, texts=folders.named_values(spec)):
        name, columns = _described(manifest, row)
        if name in rows:
            raise RecordingError(f"{manifest}, line {row.line}: {name} is listed twice. Keep one.")
        rows[name], lines[name] = columns, row.line
    if not rows:
        raise RecordingError(f"{manifest} lists no recording. Add a row for each.")

    def path_of(folder: Path, name: str) -> Path:
        with _on_line(manifest, lines[name]):
            path = folders.below(folder, name)
            path.exists()  # This raises for a name that the file system cannot hold.
            return path

    folder = root if any(path_of(root, name).exists() for name in rows) else manifest.parent
    first_names: dict[Path, str] = {}
    for name in rows:
        if first_names.setdefault(path_of(folder, name), name) != name:
            raise RecordingError(
                f"{manifest}, line {lines[name]}: {name} is listed twice. Keep one."
            )
    rows, left_out = choose_files(source, spec, folder, rows)
    absent = [name for name in rows if not path_of(folder, name).exists()]
    if absent:
        raise RecordingError(
            f"{manifest} lists files that are not in {folder}: "
            f"{listing((f'{name} (line {lines[name]})' for name in absent), limit=3)}. Correct "
            "the paths, or give their folder with `data`."
        )
    entries: Found = [*left_out]
    for name, columns in rows.items():
        with _on_line(manifest, lines[name]):
            events = folders.below(folder, columns["events"]) if columns.get("events") else None
            entries.append(listed_recording(source, spec, folder, name, columns, events))
    return entries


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


def _described(manifest: Path, row: TableRow) -> tuple[str, dict[str, str]]:
    columns = dict(row.cells)
    name = columns.pop(next(key for key in PATH_COLUMNS if key in columns))
    key = next((key for key in SUBJECT_COLUMNS if key in columns), None)
    if key is None:
        raise RecordingError(
            f"{manifest} has no column 'subject', only {listing(row.cells)}. Add it, even for "
            "one person."
        )
    columns["subject"] = columns.pop(key)
    for what, value in (("path", name), ("subject", columns["subject"])):
        if not tidy(value):
            raise RecordingError(
                f"{manifest}, line {row.line}: the {what} is empty. Fill it, or delete the row."
            )
    return name.replace("\\", "/").removeprefix("./"), columns
