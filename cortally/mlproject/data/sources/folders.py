"""What the sources of a lab's own files share: their folder, ``exclude`` and table of subjects."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

from cortally.base.errors import RecordingError
from cortally.base.names import natural
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import tidy
from cortally.mlproject.data.conditions import failed_columns, filled_columns
from cortally.mlproject.data.io.patterns import compile_pattern
from cortally.mlproject.data.io.tables import SUBJECT_COLUMNS, read_rows
from cortally.mlproject.data.recording import LeftOut, plain_name

EXCLUDED = "left out by 'exclude'"
LATER_PIECE = "read with the first piece of a split file"
# An empty name, or that of a summary below the table.
_NO_PERSON = re.compile(r"(?i)\W*(total|sum|mean|average|median|sd|std)?\W*")

ColumnsByName = dict[str, dict[str, str]]
"""The columns of each recording, by its name."""


def root_folder(root: str | None, spec: DataSpec, data: Path | None) -> Path:
    """Return ``root`` below ``data``, or else below the task's folder."""
    folder = (data or spec.folder or Path()) / Path(root or "").expanduser()
    roots = {getattr(dataset.source, "root", None) for dataset in spec.datasets.values()}
    if data and len(roots) == 1 and folder.is_relative_to(data) and not folder.exists():
        return data  # It names the task's only root itself.
    return folder


def below(folder: Path, written: str) -> Path:
    """Return a path as a user wrote it, with either slash and any encoding of its accents."""
    path = (folder / Path(written.replace("\\", "/")).expanduser()).absolute()
    has_one_spelling = written.isascii() and " " not in written
    return path if has_one_spelling or path.exists() else _as_on_disk(path)


def _as_on_disk(path: Path) -> Path:
    parent = path.parent if path.parent.exists() else _as_on_disk(path.parent)
    if (parent / path.name).exists() or not parent.is_dir():
        return parent / path.name
    name = tidy(path.name)
    twins = [sibling for sibling in parent.iterdir() if tidy(sibling.name) == name]
    return twins[0] if len(twins) == 1 else parent / path.name


def table_path(written: str, folder: Path, spec: DataSpec) -> Path:
    """Find a table among the recordings, or else beside the task file."""
    paths = [below(home, written) for home in (folder, spec.folder) if home]
    return next((path for path in paths if path.exists()), paths[0])


def is_excluded(patterns: Sequence[str], name: str) -> bool:
    """Whether one of the patterns matches the end of the path."""
    return any(_at_end(pattern).fullmatch(tidy(name)) for pattern in patterns)


def _at_end(pattern: str) -> re.Pattern[str]:
    bare = tidy(pattern).replace("\\", "/").removeprefix("./").rstrip("/")
    return compile_pattern(f"**/{bare}")


def excluded(
    patterns: Sequence[str], names: Collection[str], spec: DataSpec, others: Collection[str] = ()
) -> set[str]:
    """Return the recordings that ``exclude`` names, by themselves or else by a folder.

    A user's pattern that names none of them, nor one of the ``others``, is refused as misspelt.
    """
    tidied = {name: tidy(name) for name in (*names, *others)}
    named: set[str] = set()
    for pattern in patterns:
        fits = _at_end(pattern).fullmatch
        matched = {name for name, spelt in tidied.items() if fits(spelt)} or {
            name
            for name, spelt in tidied.items()
            if any(fits(str(folder)) for folder in PurePosixPath(spelt).parents[:-1])
        }
        is_file_type = pattern.startswith("*.")  # It names no one, and may be a precaution.
        if not matched and spec.folder and not is_file_type:
            files = [PurePosixPath(name).name for name in names]
            nearest = difflib.get_close_matches(pattern, files, n=1, cutoff=0)
            raise RecordingError(
                f"No recording of {spec.dataset_name!r} matches {pattern!r}, which 'exclude' "
                f"lists. The nearest is {listing(map(repr, nearest)) or 'none'}. Correct it, or "
                "remove it if its file is gone."
            )
        named |= matched
    return named.intersection(names)


def filled(template: str, columns: Mapping[str, str]) -> str:
    """Put each column's value in place of its ``{name}``."""
    for name, value in columns.items():
        template = template.replace(f"{{{name}}}", value)
    return template


def named_values(spec: DataSpec) -> set[str]:
    """Return the values of columns that the task file names, such as a site called ``NA``."""
    dataset = spec.dataset
    return {
        *dataset.labels.codes,
        *(name for rule in dataset.where.values() for name in rule.names),
    }


def with_participants(
    path: Path, rows: ColumnsByName, spec: DataSpec, unused: Collection[str] = ()
) -> tuple[ColumnsByName, list[LeftOut]]:
    """Add to each recording's columns its subject's row of the table at ``path``.

    Also returns the people of the table who have no recording. The recordings that are named in
    ``unused`` need no row.
    """
    recorded = {plain_name(row.get("subject", "1")) for row in rows.values()}
    people = _read_people(path, recorded, spec)
    joined, rowless = {}, set()
    for name, row in rows.items():
        subject = row.get("subject", "1")
        person = people.get(plain_name(subject), {})
        joined[name] = person | {key: cell for key, cell in row.items() if cell}
        joined[name]["subject"] = subject
        if name in unused or failed_columns(spec, row, filled_columns([row])):
            continue
        if not person:
            rowless.add(subject)
        if len({cells["site"].casefold() for cells in (row, person) if cells.get("site")}) > 1:
            raise RecordingError(
                f"{path} and the recordings put the subject {subject!r} at different sites. Give "
                "each person one name across all sites."
            )
    spare = [person for name, person in people.items() if name not in recorded]
    if rowless:
        _report_rowless(path, sorted(rowless, key=natural), spare, spec)
    reason = "in the table of participants, with no recording"
    return joined, [LeftOut("", reason, person["subject"], person) for person in spare]


def _read_people(path: Path, recorded: set[str], spec: DataSpec) -> ColumnsByName:
    """Of several columns of names, take the one that most recordings' subjects are in."""
    table = read_rows(path, SUBJECT_COLUMNS, texts=named_values(spec))
    if not table:
        return {}
    key = max(
        (name for name in SUBJECT_COLUMNS if name in table[0].cells),
        key=lambda name: len(recorded & {plain_name(row.cells[name]) for row in table}),
    )
    people: ColumnsByName = {}
    for line, cells in table:
        subject = cells.pop(key)
        if plain_name(subject) in recorded or not _NO_PERSON.fullmatch(subject):
            first = people.setdefault(plain_name(subject), cells | {"subject": subject})
            if first != cells | {"subject": first["subject"]}:
                raise RecordingError(
                    f"{path}, line {line}: the subject {subject!r} has two rows. Keep one."
                )
    return people


def _report_rowless(
    path: Path, subjects: list[str], spare: list[dict[str, str]], spec: DataSpec
) -> None:
    """A row that is under a misspelt name would not be seen by ``where``."""
    lack = f"{path} has no row for the subjects {listing(subjects)}"
    deciding = sorted((filled_columns(spare) - {"subject"}) & spec.dataset.where.keys())
    if deciding and spec.folder:
        raise RecordingError(
            f"{lack}, so 'where: {deciding[0]}' cannot judge them. Its rows for "
            f"{listing(person['subject'] for person in spare)} have no recording. Spell each "
            "name as the recordings do, or add the rows that are missing."
        )
    warn(f"{lack}.")
