"""What the sources of a lab's own files share: their folder and table of subjects."""

from collections.abc import Collection, Mapping
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog import Problem
from cortally.catalog.sources.local import OwnFiles
from cortally.mlproject.data.patterns import compile_pattern
from cortally.mlproject.data.recording import plain_name
from cortally.mlproject.data.tables import read_rows

SUBJECT_COLUMNS = ("subject", "participant_id", "participant", "subject_id")


def root_folder(source: OwnFiles, problem: Problem, data: Path | None) -> Path:
    """Return ``root`` below ``data``, or else below the task's folder."""
    folder = (data or problem.folder or Path()) / Path(source.root or "").expanduser()
    roots = {getattr(own.source, "root", None) for own in problem.task.datasets.values()}
    if data and len(roots) == 1 and folder.is_relative_to(data) and not folder.exists():
        return data  # It names the task's only root itself.
    return folder


def below(folder: Path, written: str) -> Path:
    """Return a path as a user wrote it, with either kind of slash."""
    return (folder / Path(written.replace("\\", "/")).expanduser()).absolute()


def table_path(written: str, folder: Path, problem: Problem) -> Path:
    """Find a table among the recordings, or else beside the task file."""
    paths = [below(own, written) for own in (folder, problem.folder) if own]
    return next((path for path in paths if path.exists()), paths[0])


def is_excluded(source: OwnFiles, name: str) -> bool:
    """Whether ``exclude`` names the file."""
    return any(compile_pattern(f"**/{pattern}").fullmatch(name) for pattern in source.exclude)


def not_excluded(source: OwnFiles, names: Collection[str]) -> list[str]:
    """Leave out what ``exclude`` names, and point out a pattern that names nothing."""
    for pattern in source.exclude:
        if not any(map(compile_pattern(f"**/{pattern}").fullmatch, names)):
            warn(f"No recording matches {pattern!r}, which 'exclude' lists.")
    return [name for name in names if not is_excluded(source, name)]


def filled(template: str, columns: Mapping[str, str]) -> str:
    """Put each column's value in place of its ``{name}``."""
    for name, value in columns.items():
        template = template.replace(f"{{{name}}}", value)
    return template


def with_participants(path: Path, rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Add to each recording's columns its subject's row of the table at ``path``."""
    people: dict[str, dict[str, str]] = {}
    for line, cells in read_rows(path, SUBJECT_COLUMNS):
        key = next(name for name in SUBJECT_COLUMNS if name in cells)
        own = {name: cell for name, cell in cells.items() if name != key}
        if people.setdefault(plain_name(cells[key]), own) != own:
            raise RecordingError(
                f"{path}, line {line}: the subject {cells[key]!r} has two rows. Keep one."
            )
    subjects = [row.get("subject", "1") for row in rows]
    if absent := [name for name in dict.fromkeys(subjects) if plain_name(name) not in people]:
        warn(f"{path} has no row for the subjects {listing(absent)}.")
    for subject, row in zip(subjects, rows, strict=True):
        sites = {row.get("site"), people.get(plain_name(subject), {}).get("site")} - {None, ""}
        if len({str(site).casefold() for site in sites}) > 1:
            raise RecordingError(
                f"{path} and the recordings put the subject {subject!r} at different sites. Give "
                "each person one name across all sites."
            )
    return [
        people.get(plain_name(subject), {}) | {name: cell for name, cell in row.items() if cell}
        for subject, row in zip(subjects, rows, strict=True)
    ]
