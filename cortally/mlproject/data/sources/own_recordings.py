"""Chooses the reader of each of a lab's own files."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.catalog import DataSpec
from cortally.catalog.conditions import as_number
from cortally.catalog.sources.local import OwnFiles
from cortally.mlproject.data.csv_recording import read_csv_recording
from cortally.mlproject.data.event_files import event_table, timed_table
from cortally.mlproject.data.file_hashes import content_of
from cortally.mlproject.data.formats import CSV_ENDINGS, hash_recording, read_file
from cortally.mlproject.data.mne_events import (
    OWN_EVENTS,
    event_files_beside,
    is_event_file,
    read_with_events,
)
from cortally.mlproject.data.nifti import is_nifti, nifti_reader
from cortally.mlproject.data.recording import OWN_COLUMNS, Recording
from cortally.mlproject.data.sources.own_files import below, filled, table_path
from cortally.mlproject.data.xdf import XDF_ENDINGS


def own_recording(
    source: OwnFiles,
    spec: DataSpec,
    folder: Path,
    name: str,
    columns: Mapping[str, str],
    events: Path | None,
) -> Recording:
    """Describe the file ``name``. Its ``columns`` may replace the source's settings for it."""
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
        own = {"sfreq": _positive(name, others, "sfreq"), "unit": others.get("unit") and "V"}
        layout = source.csv.model_copy(update={key: value for key, value in own.items() if value})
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
