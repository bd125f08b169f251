"""Finds the recordings in a folder, and describes them as a task file's ``source``."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from cortally.base.errors import InputError, RecordingError
from cortally.base.names import natural
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog.conditions import column_name
from cortally.mlproject.data.io.csv_recordings import CsvDescription, describe_csv
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.fif import later_pieces
from cortally.mlproject.data.io.formats import hash_recording
from cortally.mlproject.data.io.mne_events import is_event_file
from cortally.mlproject.data.io.patterns import compile_pattern, stem_of, walk
from cortally.mlproject.data.io.tables import SUBJECT_COLUMNS, read_rows
from cortally.mlproject.data.recording import plain_name
from cortally.mlproject.data.sources.bids_names import bids_roots, recording_paths
from cortally.mlproject.data.sources.manifest import PATH_COLUMNS
from cortally.mlproject.drafting.options import InitOptions, Question, UnansweredError
from cortally.mlproject.drafting.paths import (
    UNKNOWN,
    PathFields,
    PathScheme,
    infer_scheme,
    who_is_who,
)

MAX_FILES = 200_000
# Of one recording in two formats that are equally common, the earlier here is used.
_SIGNALS = ["fif", "vhdr", "ahdr", "set", "bdf", "edf", "gdf", "xdf", "cnt", "mff", "ds", "sqd"]
_SIGNALS += ["con", "cdt", "nedf", "nxe", "lay"]
_VOLUMES, _TEXTS = ["nii"], ["csv", "tsv", "txt"]
_EXTENSION = re.compile(rf"(?i)(?:\.({'|'.join(_SIGNALS + _VOLUMES + _TEXTS)}))+(\.gz)?$")
_MNE_ENDING = re.compile(r"(?i)[-_.](raw|epo|eeg|meg)$")
_NO_RECORDING = re.compile(r"(?i)[-_](ave|cov|ica|trans|fwd|inv|src|proj|bem|sol|head)\.fif")
_PROCESSED = re.compile(
    r"(?i)[-_. ]?(?<![^\W_])"
    r"(filt(ered)?|clean(ed)?|(pre)?proc(essed)?|ica|t?sss|reref|resampled|epo(chs|ched)?)(?![^\W_])"
)
_MIN_ROWS = 100
_MAX_NAMELESS = 0.25


@dataclass
class RecordingFiles:
    """The recordings of a folder.

    Attributes
    ----------
    source : dict
        The keys of the task file, without ``exclude``.
    excluded : dict
        The files for ``exclude``, each with the reason.
    ignored : dict
        The files that the source does not reach, each with the reason.
    manifest : str
        The text of the manifest, where no pattern describes the files.
    channels : list of str
        The columns of CSV files that look like signals.
    """

    source: dict[str, Any]
    layout: str
    modality: str | None = None
    people: str = ""
    excluded: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    manifest: str = ""
    channels: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


def find_files(options: InitOptions) -> RecordingFiles:
    """Describe a BIDS folder, or any other by a pattern or else a manifest."""
    folder = options.folder
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the recordings.")
    bids = None if options.pattern else _bids(options)
    if bids:
        return bids
    everything = list(islice(walk(folder), MAX_FILES + 1))
    if len(everything) > MAX_FILES:
        raise InputError(f"{folder} has over {MAX_FILES:,} files. Give the folder of one study.")
    files = RecordingFiles({"root": str(folder)}, "")
    table, listed = _participants(folder, everything)
    manifest = None if options.pattern or options.subject else _own_manifest(folder, everything)
    if manifest:
        rows = {row[key]: row for row in manifest[1] for key in PATH_COLUMNS if key in row}
        names = list(rows)
        texts = [name for name in names if _format(name) in _TEXTS and (folder / name).is_file()]
        described = _describe_texts(folder, texts, files)
        if described:
            _csv_layout(options, list(described.values()), files)
        files.source["manifest"], files.layout = manifest[0], f"as {manifest[0]} lists them"
    else:
        names = _recordings(options, everything, files)
        scheme = _scheme(names, options.pattern)
        rows = _rows(names, _with_subjects(options, scheme, names, listed, files), files)
        _describe(options, rows, scheme, everything, files)
    if table and {plain_name(row.get("subject", "")) for row in rows.values()} & set(listed):
        files.source["participants"] = table
    if _format(names[0]) in _VOLUMES:
        files.modality = "fmri"
        masks = [name for name in everything if _format(name) in _VOLUMES and _is_mask(name)]
        files.source |= {"mask": masks[0]} if len(masks) == 1 else {}
        files.source |= {"tr": options.tr} if options.tr else {}
    return files


def _own_manifest(folder: Path, everything: list[str]) -> tuple[str, list[dict[str, str]]] | None:
    """Return the name and the rows of a table that gives each recording's path and subject."""
    for name in everything:
        if "/" not in name and _format(name) in ("csv", "tsv"):
            path = folder / name
            if _has_column(path, PATH_COLUMNS) and _has_column(path, SUBJECT_COLUMNS):
                rows = [row.cells for row in read_rows(path, PATH_COLUMNS)]
                return (name, rows) if rows else None
    return None


def _rows(names: list[str], fields: PathFields, files: RecordingFiles) -> dict[str, dict[str, str]]:
    """Return each file's fields. A few files may lack a subject, and are left out."""
    rows = {
        name: {key: values[n] for key, values in fields.items()} for n, name in enumerate(names)
    }
    nameless = [name for name, row in rows.items() if row.get("subject") == ""]
    if len(nameless) > _MAX_NAMELESS * len(rows):
        raise InputError(
            f"The paths follow no one scheme, and {listing(nameless, limit=3)} name no subject. "
            "Describe the recordings with --pattern, as in --pattern '{subject}/day{session}.edf', "
            "or put a CSV table with the columns path and subject into the folder."
        )
    files.ignored |= dict.fromkeys(nameless, "its path names no subject")
    return {name: row for name, row in rows.items() if row.get("subject") != ""}


def _bids(options: InitOptions) -> RecordingFiles | None:
    roots = bids_roots(options.folder)
    if len(roots) != 1:
        return None
    homes = [roots[0], *(root for top in roots[0].glob("derivatives*") for root in bids_roots(top))]
    held = [
        modality
        for modality in ("eeg", "meg", "emg", "fmri")
        if any(any(recording_paths(home, modality)) for home in homes)
    ]
    if not held:
        return None
    if options.subject:
        raise InputError("A BIDS folder names its subjects itself. Leave out --subject.")
    if len(held) > 1 and not options.modality:
        text = f"The folder holds {listing(held)}. Choose one, as with --modality {held[0]}."
        raise UnansweredError([Question("--modality", text)])
    source = {"kind": "bids", "root": str(roots[0])} | ({"tr": options.tr} if options.tr else {})
    return RecordingFiles(source, "BIDS", options.modality or held[0])


def _format(name: str) -> str:
    match = _EXTENSION.search(name)
    return match[1].lower() if match else ""


def _stem(name: str) -> str:
    return _MNE_ENDING.sub("", _EXTENSION.sub("", name))


def _is_mask(name: str) -> bool:
    return "mask" in PurePosixPath(name).name.lower()


def _recordings(options: InitOptions, everything: list[str], files: RecordingFiles) -> list[str]:
    """Return the files that hold recordings, each recording once."""
    folder = options.folder
    if options.pattern:
        names = list(filter(compile_pattern(options.pattern).fullmatch, everything))
    else:
        names = [name for name in everything if _format(name) and not _NO_RECORDING.search(name)]
    pieces = later_pieces(folder / name for name in names)
    names = [n for n in names if folder / n not in pieces and not is_event_file(folder / n)]
    volumes = [name for name in names if _format(name) in _VOLUMES and not _is_mask(name)]
    signals = [name for name in names if _format(name) not in _VOLUMES + _TEXTS]
    if options.modality == "fmri" or not signals:
        signals = [name for name in volumes if _is_run(folder / name)]
    texts = [] if signals else [name for name in names if _format(name) in _TEXTS]
    described = _describe_texts(folder, texts, files)
    names = _each_once(signals or list(described), files)
    if not names:
        kinds = Counter(PurePosixPath(name).suffix or name for name in everything).most_common()
        held = listing((f"{count:,} {kind}" for kind, count in kinds), limit=5) or "nothing"
        which = "that --pattern matches" if options.pattern else "in a format that init knows"
        raise InputError(
            f"{folder} has no recording {which}. It holds: {held}. For another format that MNE "
            "reads, give a pattern, as in "
            "--pattern '{subject}/*.eeg'. Arrays go to cortally.task_from_arrays."
        )
    if described:
        _csv_layout(options, [described[name] for name in names], files)
    return sorted(names, key=natural)


def _is_run(path: Path) -> bool:
    import nibabel

    with reading(path.name):
        image: Any = nibabel.load(path)
    return bool(image.ndim == 4)


def _each_once(names: list[str], files: RecordingFiles) -> list[str]:
    """Leave out processed copies, and the same recording in a rarer format."""
    originals = [name for name in names if "derivatives" not in name.split("/")] or names
    files.ignored |= dict.fromkeys(set(names) - set(originals), "it lies under derivatives")
    counts = Counter(map(_format, originals))
    order = {kind: place for place, kind in enumerate(_SIGNALS)}

    def rank(name: str) -> tuple[int, ...]:
        kind = _format(name)
        return len(_PROCESSED.findall(name)), -counts[kind], order.get(kind, 0)

    first: dict[tuple[str, ...], str] = {}
    for name in sorted(originals, key=rank):
        # A folder such as edf/ or raw/ is no part of a recording's name.
        parts = (_PROCESSED.sub("", part).casefold() for part in _stem(name).split("/"))
        key = tuple(_MNE_ENDING.sub("", p) for p in parts if p not in (_format(name), "raw", ""))
        twin = first.setdefault(key, name)
        if twin != name:
            files.ignored[name] = f"by its name it is {twin}, processed or in another format"
    return list(first.values())


def _describe_texts(
    folder: Path, names: list[str], files: RecordingFiles
) -> dict[str, CsvDescription]:
    """Tell recordings from tables and notes."""
    described = {}
    for name in names:
        with (folder / name).open("rb") as file:
            is_long = len(list(islice(file, _MIN_ROWS))) == _MIN_ROWS
        if not is_long or _has_column(folder / name, ["onset", "participant_id", *PATH_COLUMNS]):
            continue
        try:
            with reading(name):
                about = describe_csv(folder / name)
        except RecordingError as error:
            files.ignored[name] = str(error)
            continue
        if about.channels:
            described[name] = about
    return described


def _has_column(path: Path, columns: Collection[str]) -> bool:
    with path.open("rb") as file:
        header = file.readline(10_000).decode(errors="ignore").replace("\0", "").casefold()
    cells = {column_name(cell.strip("\"'\ufeff")) for cell in re.split("[,;\t\r\n]", header)}
    return not cells.isdisjoint(columns)


def _csv_layout(
    options: InitOptions, described: list[CsvDescription], files: RecordingFiles
) -> None:
    columns = Counter(name for about in described for name in about.channels)
    files.channels = [name for name, count in columns.items() if count > len(described) / 2]
    rates = [about.sfreq for about in described if about.sfreq]
    if not options.unit:
        text = "A CSV file does not say its unit. Give it as --unit uV, --unit mV or --unit V."
        files.questions.append(Question("--unit", text))
    if not (options.sfreq or rates):
        text = "The CSV files do not say their sampling rate. Give it in Hz, as in --sfreq 250."
        raise UnansweredError([*files.questions, Question("--sfreq", text)])
    layout: dict[str, Any] = {"sfreq": options.sfreq or median(rates), "unit": options.unit or "uV"}
    markers = list(dict.fromkeys(name for about in described for name in about.markers[:1]))
    if markers:
        layout["marker"] = markers
    files.source["csv"] = layout


def _scheme(names: list[str], pattern: str | None) -> PathScheme:
    if not pattern:
        inferred = infer_scheme([_stem(name) for name in names])
        ending = Counter(name[len(_stem(name)) :] for name in names).most_common(1)[0][0]
        patterns = [
            start + end for end in (ending, f".{_format(names[0])}") for start in inferred.patterns
        ]
        return replace(inferred, patterns=patterns)
    expression = compile_pattern(pattern)
    rows = [match.groupdict() for match in map(expression.fullmatch, names) if match]
    return PathScheme({key: [row[key] for row in rows] for key in rows[0]}, [pattern])


def _participants(folder: Path, everything: list[str]) -> tuple[str | None, list[str]]:
    """Return the table that has a row for each subject, if there is one, and its names."""
    for name in everything:
        if "/" not in name and _format(name) in ("csv", "tsv"):
            with suppress(InputError):
                path = folder / name
                if _has_column(path, SUBJECT_COLUMNS) and not _has_column(path, PATH_COLUMNS):
                    rows = [row.cells for row in read_rows(folder / name, SUBJECT_COLUMNS)]
                    keys = [next(row[key] for key in SUBJECT_COLUMNS if key in row) for row in rows]
                    if rows and len(set(keys)) == len(keys):
                        return name, [plain_name(key) for key in keys]
    return None, []


def _free_fields(options: InitOptions, fields: PathFields) -> PathFields:
    """Leave out those that ``--where`` fixes, and the one unknown word if it is the class."""
    fixed = {name for name, values in options.where.items() if len(values) == 1} - {"subject"}
    other = [name for name in fields if name.startswith(UNKNOWN)]
    words = {code.casefold() for code in options.classes if not code.isdecimal()}
    is_alone = len(other) == 1 and "subject" not in fields
    if is_alone and words and words <= {value.casefold() for value in fields[other[0]]}:
        fixed.add(other[0])
    return {name: values for name, values in fields.items() if name not in fixed}


def _with_subjects(
    options: InitOptions,
    scheme: PathScheme,
    names: list[str],
    listed: list[str],
    files: RecordingFiles,
) -> PathFields:
    """Return the fields, with one called ``subject`` that names each person in one way."""
    fields = {name: values for name, values in scheme.fields.items() if name != "date"}
    offered = scheme.fields | {"file": [_stem(name) for name in names]}
    chosen = [] if list(options.subject) == ["none"] else list(options.subject)
    if not options.subject:
        free = _free_fields(options, scheme.fields)
        chosen, question = who_is_who(replace(scheme, fields=free), options.folder.name, listed)
        if question:
            files.questions.append(Question("--subject", question))
            return fields
    for name in chosen:
        if name not in offered:
            raise InputError(unknown("field for --subject", name, [*offered, "none"]))
    if not chosen:
        files.people = "all recordings are taken to be one person's"
        return {name: values for name, values in fields.items() if name != "subject"}
    files.people = "" if chosen == ["subject"] else f"each is named by {' and '.join(chosen)}"
    if not options.subject and chosen[0].startswith(UNKNOWN):
        files.people = "the paths' first part is taken to name them; if not, give --subject"
    parts = zip(*(offered[name] for name in chosen), strict=True)
    subjects = [" ".join(words) if all(words) else "" for words in parts]
    spellings: dict[str, str] = {}
    joined = [spellings.setdefault(plain_name(name), name) for name in subjects]
    others = sorted(
        {f"{a} is taken to be {b}" for a, b in zip(subjects, joined, strict=True) if a != b}
    )
    if others:
        files.people = listing(filter(None, [files.people, *others]), limit=4, separator="; ")
    if len(chosen) == 1 and chosen != ["subject"]:
        fields.pop(chosen[0], None)
        scheme.patterns[:] = [
            pattern.replace("{subject}", "{number}").replace(f"{{{chosen[0]}}}", "{subject}")
            for pattern in scheme.patterns
        ]
        fields |= {"number": fields["subject"]} if "subject" in fields else {}
    return fields | {"subject": joined}


def _describe(
    options: InitOptions,
    rows: dict[str, dict[str, str]],
    scheme: PathScheme,
    everything: list[str],
    files: RecordingFiles,
) -> None:
    """Use the first pattern that gives exactly these files and fields, or else a manifest."""
    for name in rows:
        try:
            hash_recording(options.folder / name)
        except RecordingError as error:
            files.excluded[name] = str(error)
    tables = _event_tables(options.folder, list(rows), everything)
    templates = {
        PurePosixPath(tables.get(name, "")).name.replace(stem_of(name), "{stem}") for name in rows
    }
    pieces = later_pieces(options.folder / name for name in everything)
    usable_patterns = scheme.patterns if len(templates) == 1 else []
    for pattern in usable_patterns:
        try:
            expression = compile_pattern(pattern)
        except InputError:  # Two fields touch.
            continue
        matched = {
            name: match.groupdict()
            for name in everything
            if (match := expression.fullmatch(name)) and options.folder / name not in pieces
        }
        if {name: fields for name, fields in matched.items() if name not in files.ignored} == rows:
            files.excluded |= {n: files.ignored.pop(n) for n in matched if n in files.ignored}
            files.source |= {"pattern": pattern} | ({"events": templates.pop()} if tables else {})
            files.layout = pattern
            return
    text = io.StringIO()
    table = [
        {"path": name, "subject": "1"} | row | ({"events": tables.get(name, "")} if tables else {})
        for name, row in rows.items()
    ]
    writer = csv.DictWriter(text, list(table[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    files.manifest = text.getvalue()
    files.layout = (
        f"like {scheme.patterns[0]}, but no pattern says it all, so a manifest lists the "
        f"{counted(len(rows), 'file')}"
    )


def _event_tables(folder: Path, names: list[str], everything: list[str]) -> dict[str, str]:
    """Return each recording's table of events: the one beside it whose name begins its own."""
    tables: dict[PurePosixPath, dict[str, str]] = {}
    for name in everything:
        path = folder / name
        if _format(name) in _TEXTS and _has_column(path, ["onset"]) and not is_event_file(path):
            start = re.sub(r"(?i)[-_.]?(events?|markers?)$", "", stem_of(name))
            tables.setdefault(PurePosixPath(name).parent, {})[start] = name
    n_beside = Counter(PurePosixPath(name).parent for name in names)
    by_recording = {}
    for name in names:
        parent, stem = PurePosixPath(name).parent, stem_of(name)
        starts = [stem, *(stem[: match.start()] for match in re.finditer("[-_. ]", stem))]
        starts.sort(key=len, reverse=True)
        if n_beside[parent] == 1:
            starts.append("")
        fitting = [tables[parent][start] for start in starts if start in tables.get(parent, ())]
        if fitting:
            by_recording[name] = fitting[0]
    # A table that fits several recordings is the events of none.
    n_uses = Counter(by_recording.values())
    return {name: table for name, table in by_recording.items() if n_uses[table] == 1}
