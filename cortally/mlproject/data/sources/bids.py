"""A BIDS folder. Its tables and the entities of its file names become columns."""

import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing, unknown
from cortally.catalog import Problem
from cortally.catalog.sources.hosted import BidsSource
from cortally.catalog.sources.local import OwnFiles
from cortally.mlproject.data.edf_gaps import refuse_gaps
from cortally.mlproject.data.event_files import read_event_file
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.file_hashes import content_of
from cortally.mlproject.data.formats import hash_recording, read_file
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import bids_volumes, hosted, own_files
from cortally.mlproject.data.sources.bids_files import (
    Sidecars,
    bids_roots,
    entities,
    recording_paths,
)

if TYPE_CHECKING:
    from mne.io import BaseRaw

_FIELDS = ("subject", "session", "run")
_VARIANT = re.compile(r"_(proc|desc|rec|echo|part)-[^_]+|\.[^/]*$")
# mne-bids speaks of tables that cortally reads itself, and of positions.
_IMMATERIAL = (
    r"(?is).*(HED annot|acquire lock|participants|Unable to map|events\.tsv|annotation|"
    r"coordsystem|DigMontage|fiducial|Did not find any)"
)


def find(source: BidsSource, problem: Problem, data: Path | None) -> list[Recording]:
    """List the recordings of the task's modality whose names ``where`` admits."""
    folder = _obtain(source, problem, data, asked=False)
    roots = bids_roots(folder)
    if not roots:
        raise RecordingError(
            f"{folder} has no folders such as sub-01. Give the BIDS folder of "
            f"{problem.dataset_name!r} with --data, or as 'root' in the source."
        )
    if not source.download or len(source.download.id) == 1:
        hosted.refuse_copies(roots)
    recordings = [recording for root in roots for recording in _of_root(source, problem, root)]
    if not recordings:
        names = [path.name for path in recording_paths(roots[0], problem.task.modality)]
        raise RecordingError(
            f"{folder} has no {problem.task.modality} recording that 'where' and 'exclude' admit. "
            f"It has: {listing(names, limit=3) or 'none'}. Check those, and 'modality'."
        )
    _refuse_twins(recordings)
    return hosted.completed(source, problem, recordings)


def download(source: BidsSource, problem: Problem, data: Path | None) -> None:
    """Fetch what is missing of the files that ``where`` admits, whatever its size."""
    _obtain(source, problem, data, asked=True)


def read_bids(path: Path) -> "BaseRaw":
    """Read a recording with mne-bids, which takes the channels' types from ``channels.tsv``."""
    import mne_bids

    refuse_gaps(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _IMMATERIAL)
        return mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(path, check=False))


def _obtain(source: BidsSource, problem: Problem, data: Path | None, asked: bool) -> Path:
    def holds(folder: Path, nested: bool) -> bool:
        roots = bids_roots(folder) if nested else bids_roots(folder, 0)
        modality = problem.task.modality
        if modality == "fmri" and nested:  # The raw runs may be gone once they are preprocessed.
            return bool(roots)
        return any(needs(path.name) for root in roots for path in recording_paths(root, modality))

    def needs(name: str) -> bool:
        return all(_admits(problem, part) for part in name.split("/"))

    return hosted.obtain(source, problem, data, holds=holds, needs=needs, asked=asked)


def _admits(problem: Problem, name: str, expected: Iterable[str] = ()) -> bool:
    """Judge the entities of a name, and as empty those of ``expected`` that it lacks."""
    own = dict.fromkeys(expected, "") | entities(name)
    own.pop("split", None)  # It numbers the pieces of a large file.
    return all(rule.admits(own[key]) for key, rule in problem.dataset.where.items() if key in own)


def _of_root(source: BidsSource, problem: Problem, root: Path) -> list[Recording]:
    modality, excluded = problem.task.modality, OwnFiles(exclude=source.exclude)
    home, paths = root, list(recording_paths(root, modality))
    if modality == "fmri":
        home, paths = bids_volumes.preprocessed_runs(source, root)
    keys = {key for path in paths for key in entities(path.name)}
    paths = [
        path
        for path in paths
        if _admits(problem, path.name, keys)
        and not own_files.is_excluded(excluded, path.relative_to(home).as_posix())
    ]
    if absent := [path.name for path in paths if not path.exists()]:
        raise RecordingError(
            f"In {home}, {listing(absent, limit=3)} are links to nothing. Fetch their content, "
            "as with 'datalad get', or leave them out with 'exclude'."
        )
    if modality == "fmri":
        bids_volumes.refuse_spaces(paths)
    common = bids_volumes.common_mask(paths) if modality == "fmri" and not source.mask else None
    raw, own, recordings = Sidecars(root), Sidecars(home), []
    for path in paths:
        written = own_files.filled(source.mask or "", entities(path.name))
        mask = own_files.table_path(written, root, problem) if written else common
        recordings.append(_recording(source, modality, path, raw, own, mask))
    rows = [recording.facts for recording in recordings]
    if rows and (root / "participants.tsv").exists():
        rows = own_files.with_participants(root / "participants.tsv", rows)
    return [
        replace(recording, columns=_columns(recording, row))
        for recording, row in zip(recordings, rows, strict=True)
    ]


def _columns(recording: Recording, row: dict[str, str]) -> dict[str, str]:
    """A table's own ``site`` or ``device`` wins over the sidecar's."""
    columns = {key: cell for key, cell in row.items() if key not in (*_FIELDS, "recording")}
    for key in ("site", "device"):
        if cell := columns.get(key) or columns.pop(f".{key}", ""):
            columns[key] = cell
    return {key: cell for key, cell in columns.items() if key[0] != "."}


def _recording(
    source: BidsSource, modality: str, path: Path, raw: Sidecars, own: Sidecars, mask: Path | None
) -> Recording:
    name, suffix = path.relative_to(own.root), "bold" if modality == "fmri" else modality
    # A preprocessed run inherits from the run that it was made of.
    original = raw.root / name
    about = raw.metadata(original, suffix) | own.metadata(path, suffix)
    events = own.nearest(path, "events.tsv") or raw.nearest(original, "events.tsv")
    if about.get("RecordingType") == "epoched":
        raise RecordingError(
            f"{path} holds epochs, and the bids source reads continuous recordings. Leave it out "
            "with 'exclude', or save it as *-epo.fif for the files source."
        )
    read: Callable[[], Any] = partial(read_file, path)
    others: list[object] = []
    if modality == "fmri":
        tr = source.tr or about.get("RepetitionTime")
        read, others = bids_volumes.volume_reader(path, mask, tr)
    elif (channels := own.nearest(path, "channels.tsv")) and not source.layout:
        read = partial(read_bids, path)
        used = [channels, events, *sorted(path.parent.glob("sub-*_electrodes.tsv"))]
        others = [content_of(table) for table in used if table]
    columns = entities(path.name)
    columns.pop("split", None)
    device = [about.get(key) for key in ("Manufacturer", "ManufacturersModelName")]
    return Recording(
        name=name.as_posix(),
        content=hash_json([hash_recording(path), others]),
        read=read,
        subject=columns["subject"],
        session=columns.get("session", ""),
        run=columns.get("run", ""),
        columns=raw.rows(original)
        | columns
        | {".site": str(about.get("InstitutionName", ""))}
        | {".device": " ".join(map(str, filter(None, device)))},
        events=_event_table(events, source.code) if events else None,
        folder=raw.root,
    )


def _event_table(path: Path, code: str | None) -> EventTable:
    return EventTable(hash_json([content_of(path), code]), partial(_read_events, path, code))


def _read_events(path: Path, code: str | None) -> list[Event]:
    events = []
    for event in read_event_file(path, untimed=True):
        if code and code not in event.columns:
            raise RecordingError(f"In {path}: {unknown('column', code, event.columns)}")
        shown = {"file": f"stimuli/{event.get('stim_file')}"} if event.get("stim_file") else {}
        own = event.columns[code] if code else event.code or event.get("value")
        events.append(event._replace(code=own, columns={**shown, **event.columns}))
    return events


def _refuse_twins(recordings: list[Recording]) -> None:
    """One recording in two formats, or before and after processing, would count twice."""
    first: dict[str, Recording] = {}
    for recording in recordings:
        twin = first.setdefault(_VARIANT.sub("", recording.name), recording)
        if twin is not recording:
            paths = [f"{own.folder}/{own.name}" for own in (twin, recording)]
            raise RecordingError(
                f"{listing(paths, separator=' and ')} are one recording. Choose one with "
                "'where', or leave the other out with 'exclude'."
            )
