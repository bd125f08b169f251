"""A user's own folder of recordings, which a file pattern or a manifest describes."""

import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import as_number
from cortally.catalog.sources import FilesSource, ManifestSource, OwnFiles
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.conditions import filled_columns, left_by_where
from cortally.mlproject.data.io.csv_recordings import read_csv_recording
from cortally.mlproject.data.io.event_tables import event_table, timed_table
from cortally.mlproject.data.io.fif import is_fif, later_pieces
from cortally.mlproject.data.io.formats import CSV_ENDINGS, hash_recording, read_file
from cortally.mlproject.data.io.mne_events import (
    OWN_EVENTS,
    event_files_beside,
    is_event_file,
    read_with_events,
)
from cortally.mlproject.data.io.nifti import header_time, is_nifti, nifti_reader
from cortally.mlproject.data.io.patterns import match_files, stem_of, walk
from cortally.mlproject.data.io.xdf import XDF_ENDINGS
from cortally.mlproject.data.recording import OWN_COLUMNS, Found, LeftOut, Recording
from cortally.mlproject.data.sources import folders, sidecars
from cortally.mlproject.data.sources.bids_volumes import is_raw_run
from cortally.mlproject.data.sources.folders import (
    EXCLUDED,
    LATER_PIECE,
    ColumnsByName,
    below,
    filled,
    table_path,
)
from cortally.mlproject.data.sources.sidecars import sidecar_of

_SIGNALS = (".edf", ".bdf", ".gdf", ".vhdr", ".set", ".cnt", ".xdf", ".mff", ".ds", ".con", ".sqd")
_FIF_SIGNALS = ("raw", "sss", "meg", "eeg", "epo")
# Other recordings are looked for this far below the deepest that is named, among so many files.
_DEEPER, _MAX_FILES = 2, 200_000


def find(source: FilesSource, spec: DataSpec, data: Path | None, *, screen: bool = True) -> Found:
    """List the files that match. Without ``screen``, ``where`` is left for later."""
    folder = folders.root_folder(source.root, spec, data)
    matches = dict(match_files(folder, source.pattern))
    if not matches:
        raise RecordingError(
            f"No file in {folder} matches the pattern {source.pattern!r} of the dataset "
            f"{spec.dataset_name!r}. The folder holds: "
            f"{listing(islice(walk(folder, 4), 3)) or 'nothing'}. Give the recordings' folder "
            "with `data`, or correct the pattern."
        )

    def events(name: str, columns: dict[str, str]) -> Path | None:
        path = folder / name
        stem = {"stem": stem_of(path)}
        written = folders.filled(source.events or "", stem | columns)
        return folders.below(path.parent, written) if written else None

    rows, left_out = choose_files(source, spec, folder, matches, screen=screen)
    return left_out + [
        listed_recording(source, spec, folder, name, row, events(name, row))
        for name, row in rows.items()
    ]


def choose_files(
    source: FilesSource | ManifestSource,
    spec: DataSpec,
    folder: Path,
    rows: ColumnsByName,
    *,
    screen: bool = True,
) -> tuple[ColumnsByName, list[LeftOut]]:
    """Return the files to open, with their participants' columns, and what is left out.

    With ``screen``, ``where`` is applied, so that a fault in a file that it leaves out stops
    nothing.
    """
    if isinstance(source, FilesSource):  # A pattern such as *.fif matches these too.
        rows = {name: row for name, row in rows.items() if not is_event_file(below(folder, name))}
    paths = {name: below(folder, name) for name in rows}
    masks = {folders.filled(row.get("mask") or source.mask or "", row) for row in rows.values()}
    known = [folders.table_path(mask, folder, spec) for mask in masks if mask]
    unnamed = _unnamed(source, folder, paths.values(), known) if spec.folder else []
    excluded = folders.excluded(source.exclude, rows, spec, unnamed)
    pieces = _pieces(source, paths, rows, excluded)
    # A pattern may take the piece's number for a part of the subject's name.
    left_out = [LeftOut(name, LATER_PIECE) for name in rows if name in pieces]
    rows = {name: {"subject": "1"} | row for name, row in rows.items() if name not in pieces}
    if source.participants:
        table = folders.table_path(source.participants, folder, spec)
        rows, unrecorded = folders.with_participants(table, rows, spec, excluded)
        left_out += unrecorded
    columns = filled_columns(row for name, row in rows.items() if name not in excluded)
    chosen = {}
    for name, row in rows.items():
        if name in excluded:
            left_out.append(LeftOut(name, EXCLUDED, row["subject"], row))
        elif screen and (entry := left_by_where(spec, name, row, columns)):
            left_out.append(entry)
        else:
            chosen[name] = row
    if excluded and len(excluded) >= len(rows):
        raise RecordingError(f"'exclude' leaves no recording of {spec.dataset_name!r}. Narrow it.")
    firsts = later_pieces(folder.absolute() / name for name in unnamed)
    named_by = "manifest" if isinstance(source, ManifestSource) else "pattern"
    for name in unnamed:
        is_read = firsts.get(folder.absolute() / name) in paths.values()
        left_out.append(LeftOut(name, LATER_PIECE if is_read else f"not named by the {named_by}"))
    return chosen, left_out


def _pieces(
    source: FilesSource | ManifestSource,
    paths: dict[str, Path],
    rows: ColumnsByName,
    excluded: set[str],
) -> set[str]:
    """MNE reads all later pieces with the first, so by themselves they would be scored twice."""
    names = {path: name for name, path in paths.items()}
    firsts = later_pieces(names)
    for piece, first in firsts.items():
        name = names[piece]
        if first not in names and name not in excluded:
            raise RecordingError(
                f"{name} is a later piece of {first.name}, which the source does not name. Name "
                "that first piece instead, since reading it reads all of them."
            )
        if first in names and name not in excluded and isinstance(source, ManifestSource):
            first_row = rows[names[first]]
            differing = [
                key for key in ("subject", "label") if rows[name].get(key) != first_row.get(key)
            ]
            if differing:
                raise RecordingError(
                    f"{name} is a later piece of {names[first]}, but the manifest gives it "
                    f"another {differing[0]}. Delete its row, or save it as a recording of its own."
                )
    return {names[piece] for piece in firsts}


def _unnamed(
    source: FilesSource | ManifestSource, folder: Path, named: Collection[Path], masks: list[Path]
) -> list[str]:
    """List the other files that look like recordings, in the folder where the pattern starts."""
    pattern = getattr(source, "pattern", "").replace("\\", "/")
    start = PurePosixPath(re.split(r"[*?{]", pattern)[0].rpartition("/")[0])
    if pattern.startswith("**"):  # It leaves open where, in a folder of many datasets, this one is.
        common = os.path.commonpath([path.parent for path in named])
        start = PurePosixPath(Path(common).relative_to(folder.absolute()).as_posix())
    folder = folder.absolute() / start
    depths = [len(path.relative_to(folder).parts) for path in named if path.is_relative_to(folder)]
    if not depths:
        return []
    suffixes = {path.suffix.lower() for path in named}
    headers = {_header(path) for path in named if path.suffix.lower() in CSV_ENDINGS}
    known = {path.resolve() for path in (*named, *masks)}

    def is_recording(path: Path) -> bool:
        name = path.name.lower()
        if name.endswith(CSV_ENDINGS):
            return path.suffix.lower() in suffixes and _header(path) in headers
        if is_fif(path):
            is_other = name.partition(".fif")[0].endswith(("eve", "annot", "ica", "cov", "ave"))
            return not is_other and (".fif" in suffixes or any(k in name for k in _FIF_SIGNALS))
        if is_nifti(path):
            return any(map(is_nifti, named)) and not any(k in name for k in ("mask", "t1w", "ref"))
        return name.endswith(_SIGNALS)

    names = islice(walk(folder, max(depths) - 1 + _DEEPER, strict=False), _MAX_FILES)
    others = (name for name in names if is_recording(folder / name))
    return [str(start / name) for name in others if (folder / name).resolve() not in known]


def _header(path: Path) -> bytes:
    """A table is taken for a recording if it begins as one that is named does."""
    try:
        with path.open("rb") as file:
            return file.readline(20)
    except OSError:
        return b""


def listed_recording(
    source: OwnFiles,
    spec: DataSpec,
    folder: Path,
    name: str,
    row: dict[str, str],
    events: Path | None,
) -> Recording:
    """Describe a file, after holding its header against its JSON sidecars if it has any."""
    path = below(folder, name)
    caveats: tuple[str, ...] = ()
    if is_nifti(path):
        given = as_number(row["tr"]) if row.get("tr") else source.tr
        tr, caveats = sidecars.repetition_time(path, sidecar_of(path), given)
        # Where the sidecar only repeats the header, it is no part of the run's hash.
        if (
            tr
            and not given
            and not math.isclose(tr, header_time(path) or 0, abs_tol=sidecars.SAME_TR)
        ):
            source = source.model_copy(update={"tr": tr})
        if is_raw_run(path):
            caveats += (sidecars.NOT_PREPROCESSED,)
    recording = _with_reader(source, spec, folder, name, row, events)
    if spec.folder and not is_nifti(path) and path.suffix.lower() not in CSV_ENDINGS:
        sidecar, has_table = sidecar_of(path), recording.events is not None
        caveats = sidecars.check_signal(path, recording.content, sidecar, has_table=has_table)
    return replace(recording, caveats=(*recording.caveats, *caveats))


def _with_reader(
    source: OwnFiles,
    spec: DataSpec,
    folder: Path,
    name: str,
    columns: Mapping[str, str],
    events: Path | None,
) -> Recording:
    """Choose the reader of the file ``name``. Its ``columns`` may replace the source's settings."""
    path, others = below(folder, name), {k: v for k, v in columns.items() if k not in OWN_COLUMNS}
    read: Callable[[], Any] = partial(read_file, path)
    content, has_clock = hash_recording(path), False
    is_own = events is not None and events.name == OWN_EVENTS and not events.is_file()
    table = event_table(events) if events and not is_own and not is_event_file(events) else None
    if is_nifti(path):
        if events and not table:
            raise RecordingError(f"{name} is fMRI, so 'events' must name a table of onsets.")
        written = others.get("mask") or source.mask
        mask = table_path(filled(written, columns), folder, spec) if written else None
        read, content = nifti_reader(path, mask, _positive(name, others, "tr") or source.tr)
    elif path.suffix.lower() in CSV_ENDINGS:
        if not source.csv:
            raise RecordingError(
                f"{path} does not say its sampling rate or unit. Add "
                "'csv: {sfreq: 256, unit: uV, marker: Marker}', with your values, to the source."
            )
        # A unit of the file's own is applied later, as for any other format.
        of_file = {"sfreq": _positive(name, others, "sfreq"), "unit": others.get("unit") and "V"}
        layout = source.csv.model_copy(
            update={key: value for key, value in of_file.items() if value}
        )
        channels = spec.dataset.channels.keep
        read = partial(read_csv_recording, path, layout, channels)
        content = hash_json([content, layout.identity(), channels])
        has_clock = True
    elif path.name.lower().endswith(XDF_ENDINGS):
        read = partial(read_file, path, xdf=source.xdf, modality=spec.modality)
        content = hash_json([content, source.xdf.identity(), spec.modality])
        has_clock = True
    if table and has_clock:
        table, read = timed_table(table, read, source.origin, name, content)
    if not (is_own or table or is_nifti(path)):
        files = [events] if events else event_files_beside(path)
        if files:
            triggers, used = spec.dataset.triggers, sorted(spec.dataset.codes)
            read = partial(read_with_events, read, files, triggers, used, replace=bool(events))
            how = [bool(events), triggers.identity(), used]
            content = hash_json([content, [content_of(file) for file in files], how])
    return Recording(
        name=name,
        content=content,
        read=read,
        subject=columns.get("subject", "1"),
        session=columns.get("session", ""),
        run=columns.get("run", ""),
        columns=others,
        events=table,
        folder=folder.absolute(),
    )


def _positive(name: str, columns: Mapping[str, str], column: str) -> float | None:
    text = columns.get(column)
    if text and not as_number(text) > 0:
        raise RecordingError(f"The {column} of {name} is {text!r}. Give a number above 0.")
    return float(text) if text else None
