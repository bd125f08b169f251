"""A BIDS folder. Its tables and the entities of its file names become columns."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.options import as_list
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import matches
from cortally.catalog.sources import BidsSource
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.conditions import failed_columns, filled_columns, left_by_where
from cortally.mlproject.data.downloads.copies import Copy
from cortally.mlproject.data.events import EventTable
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.fif import later_pieces
from cortally.mlproject.data.io.formats import hash_recording, read_file
from cortally.mlproject.data.io.nifti import n_volumes
from cortally.mlproject.data.recording import OWN_COLUMNS, Found, LeftOut, Recording, plain_name
from cortally.mlproject.data.sources import bids_signals, bids_volumes, folders, hosted, sidecars
from cortally.mlproject.data.sources.bids_names import (
    EMPTY_ROOM,
    acquisition,
    bids_roots,
    entities,
    is_signal,
    lookalikes,
    no_recording,
    numbered,
    recording_paths,
    signal_paths,
    suffix_of,
)
from cortally.mlproject.data.sources.folders import EXCLUDED, LATER_PIECE, ColumnsByName
from cortally.mlproject.data.sources.sidecars import Sidecar, Sidecars

_UNPROCESSED = "without a preprocessed version"
_OTHER_VERSION = "of which another version is used"
_MISPLACED = "not named or placed as BIDS requires"


def find(source: BidsSource, spec: DataSpec, data: Path | None) -> Found:
    """List the recordings of the task's modality that ``where`` admits, and all other signals."""
    folder, modality = _obtain(source, spec, data, asked=False), spec.modality
    roots = bids_roots(folder)
    if not roots:
        raise RecordingError(
            f"{folder} has no folders such as sub-01. Give the BIDS folder of "
            f"{spec.dataset_name!r} with `data`, or as 'root' in the source."
        )
    if not source.download or len(source.download.id) == 1:
        hosted.refuse_copies(roots)
    studies = [_BidsFolder.of(source, spec, root) for root in roots]
    names = [name for study in studies for name in study.paths]
    unfetched = _unfetched(source, spec, folder)
    strays = []
    if spec.folder and not source.layout:
        strays = [entry for root in roots for entry in _strays(root, modality)]
    passed_over = [*strays, *(entry for study in studies for entry in study.passed_over)]
    others = [*unfetched, *(entry.name for entry in passed_over if entry.name)]
    excluded = folders.excluded(source.exclude, names, spec, others) if names else set()
    entries = [entry for study in studies for entry in study.listed(excluded)]
    recordings = [entry for entry in entries if isinstance(entry, Recording)]
    if not recordings:
        files = [name.rpartition("/")[2] for name in names]
        raise RecordingError(
            f"{folder} has no {modality} recording that 'where' and 'exclude' admit. "
            f"It has: {listing(files, limit=3) or 'none'}. Check those, and 'modality'."
        )
    _refuse_twins(recordings)
    for name in unfetched:
        row = _of_name(name.rpartition("/")[2])
        entry = left_by_where(spec, name, row, row)
        entries.append(entry or LeftOut(name, EXCLUDED, row["subject"], row))
    counted = {plain_name(entry.subject) for entry in entries}
    entries += [entry for entry in strays if entry.name or plain_name(entry.subject) not in counted]
    return hosted.completed(source, spec, entries)


def download(source: BidsSource, spec: DataSpec, data: Path | None) -> None:
    """Fetch what is missing of the files that ``where`` admits, whatever its size."""
    _obtain(source, spec, data, asked=True)


def _obtain(source: BidsSource, spec: DataSpec, data: Path | None, asked: bool) -> Path:
    def holds(folder: Path, nested: bool) -> bool:
        roots = bids_roots(folder) if nested else bids_roots(folder, 0)
        modality = spec.modality
        if modality == "fmri" and nested:  # The raw runs may be gone once they are preprocessed.
            return bool(roots)
        return any(needs(path.name) for root in roots for path in recording_paths(root, modality))

    needs = partial(_is_needed, spec)
    return hosted.obtain(source, spec, data, holds=holds, needs=needs, asked=asked)


def _is_needed(spec: DataSpec, name: str) -> bool:
    return not any(failed_columns(spec, row, row) for row in map(_of_name, name.split("/")))


def _unfetched(source: BidsSource, spec: DataSpec, folder: Path) -> list[str]:
    """Name the host's recordings that a user's ``where`` or ``exclude`` kept from being fetched."""
    if not (source.download and spec.folder):
        return []
    modality, listed = spec.modality, Copy(source.download, folder, lambda _: True).listed()
    # A CTF recording is a folder, of which the host lists only the files.
    return [
        name
        for name in dict.fromkeys(re.sub(r"(?<=\.ds)/.*", "", name) for name in listed)
        if is_signal(Path(name), modality)
        and not no_recording(Path(name), modality)
        and (not _is_needed(spec, name) or folders.is_excluded(source.exclude, name))
        and not (folder / name).exists()
    ]


def _strays(root: Path, modality: str) -> Iterator[LeftOut]:
    """Yield the recordings that BIDS's rules do not lead to, and the subjects without any."""
    signals = set(signal_paths(root, modality))
    recorded = {path.relative_to(root).parts[0] for path in signals}
    for folder in sorted(root.glob("[Ss][Uu][Bb]-*/")):
        subject = folder.name.partition("-")[2]
        if subject == "emptyroom":
            continue
        for path in lookalikes(folder, modality):
            if path not in signals:
                yield LeftOut(path.relative_to(root).as_posix(), _MISPLACED, subject)
        if folder.name not in recorded:
            yield LeftOut("", f"with a folder, but no {modality} recording", subject)


def _used_columns(spec: DataSpec) -> set[str]:
    """Name the columns of a recording that can decide a result."""
    named = {*spec.dataset.where, spec.dataset.labels.read_from, *spec.group_columns}
    return {*filter(None, named), "site", "device", "unit", "file"}


def _of_name(name: str) -> dict[str, str]:
    """``split`` numbers the pieces of a file, and ``recording`` is cortally's word for its name."""
    return {
        key: value for key, value in entities(name).items() if key not in ("split", "recording")
    }


@dataclass
class _BidsFolder:
    """One BIDS folder. ``paths`` lie below ``home.root``, which for fMRI may be a derivative's."""

    source: BidsSource
    spec: DataSpec
    raw: Sidecars
    home: Sidecars
    paths: dict[str, Path]
    passed_over: list[LeftOut]

    @classmethod
    def of(cls, source: BidsSource, spec: DataSpec, root: Path) -> "_BidsFolder":
        """Tell the recordings from the other signals."""
        modality, named = spec.modality, folders.named_values(spec)
        home, reasons = root, {}
        if modality == "fmri":
            home, paths = bids_volumes.preprocessed_runs(source, root, "desc" in spec.dataset.where)
            reasons = dict.fromkeys(bids_volumes.unprocessed_runs(root, paths), _UNPROCESSED)
        else:
            kinds = {p: no_recording(p, modality, named) for p in signal_paths(root, modality)}
            paths = [path for path, kind in kinds.items() if not kind]
            reasons = {path: kind for path, kind in kinds.items() if kind}
        passed_over = []
        for path, reason in reasons.items():
            row = _of_name(path.name)
            subject = "" if row["subject"] == "emptyroom" else row["subject"]
            passed_over.append(LeftOut(path.relative_to(root).as_posix(), reason, subject, row))
        named_paths = {path.relative_to(home).as_posix(): path for path in paths}
        raw = Sidecars(root, named, _used_columns(spec))
        return cls(source, spec, raw, Sidecars(home), named_paths, passed_over)

    def listed(self, excluded: set[str]) -> Found:
        """Apply ``exclude`` and ``where``, and open only the files that are left."""
        spec, source = self.spec, self.source
        rows = {name: _of_name(path.name) for name, path in self.paths.items()}
        keys = filled_columns(rows.values())
        left = {
            name: left_by_where(spec, name, row, keys)
            for name, row in rows.items()
            if name not in excluded
        }
        paths = {name: self.paths[name] for name, entry in left.items() if not entry}
        mask = self._common_mask(list(paths.values()))
        metadata = {name: self._sidecar(path) for name, path in paths.items()}
        rows |= {name: self.raw.rows(self.raw.root / name) | rows[name] for name in paths}
        rows, left_out = self._with_participants(rows, rows.keys() - paths.keys())
        rows |= {name: _completed(rows[name], paths[name], metadata[name]) for name in paths}
        # A layout may change any column but the entities.
        columns = keys if source.layout else filled_columns(rows[name] for name in paths)
        rooms = {name for sidecar in metadata.values() for name in _empty_rooms(sidecar)}
        chosen = {}
        for name, row in rows.items():
            if name in excluded:
                left_out.append(LeftOut(name, EXCLUDED, row["subject"], row))
            elif entry := left[name] or left_by_where(spec, name, row, columns):
                left_out.append(replace(entry, facts=row))
            elif paths[name].name in rooms:
                left_out.append(LeftOut(name, EMPTY_ROOM, row["subject"], row))
            else:
                chosen[name] = row
        self._refuse_broken([paths[name] for name in chosen])
        left_out = _as_versions(left_out, {acquisition(paths[name].name) for name in chosen})
        recordings = [
            self._recording(name, row, metadata[name], mask)
            for name, row in _with_one_padding(chosen).items()
        ]
        if spec.folder:
            _refuse_eventless(spec, recordings)
        return [*recordings, *left_out, *self.passed_over]

    def _common_mask(self, paths: list[Path]) -> Path | None:
        if self.spec.modality != "fmri":
            return None
        bids_volumes.refuse_spaces(paths)
        return None if self.source.mask else bids_volumes.common_mask(paths)

    def _sidecar(self, path: Path) -> Sidecar:
        suffix = suffix_of(self.spec.modality)
        sidecar = self.home.metadata(path, suffix)
        if self.home.root == self.raw.root:
            return sidecar
        return sidecar.over(
            self.raw.metadata(self.raw.root / path.relative_to(self.home.root), suffix)
        )

    def _with_participants(
        self, rows: ColumnsByName, unused: set[str]
    ) -> tuple[ColumnsByName, list[LeftOut]]:
        table = self.raw.root / "participants.tsv"
        if not (rows and table.exists()):
            return rows, []
        # Someone whose only files were passed over is counted with those.
        extra = {
            f"/{entry.name}": {"subject": entry.subject or "emptyroom"}
            for entry in self.passed_over
        }
        joined, unrecorded = folders.with_participants(
            table, rows | extra, self.spec, unused | extra.keys()
        )
        self.passed_over = [
            replace(entry, facts={**joined[f"/{entry.name}"], **entry.facts})
            for entry in self.passed_over
        ]
        people = [entry for entry in unrecorded if entry.subject != "sub-emptyroom"]
        return {name: joined[name] for name in rows}, [
            replace(entry, subject=entry.subject.removeprefix("sub-")) for entry in people
        ]

    def _refuse_broken(self, paths: list[Path]) -> None:
        masks = [] if self.source.mask else bids_volumes.brain_masks(paths)
        absent = [path.name for path in (*paths, *masks) if not path.exists()]
        if absent:
            raise RecordingError(
                f"In {self.home.root}, {listing(absent, limit=3)} are links to nothing. Fetch "
                "their content, as with 'datalad get', or leave them out with 'exclude'."
            )
        for path in paths:
            folder, named = (
                path.relative_to(self.home.root).parts[0],
                entities(path.name)["subject"],
            )
            if self.spec.folder and plain_name(folder) != plain_name(named):
                raise RecordingError(
                    f"{path} is named for the subject {named!r}, but lies in {folder}. Rename or "
                    "move it, or leave it out with 'exclude'."
                )
        used = {acquisition(path.name) for path in paths}
        unused = {acquisition(path.name) for path in self.paths.values()} - used
        pieces = [
            self.raw.root / entry.name
            for entry in self.passed_over
            if entry.reason == LATER_PIECE
            and acquisition(entry.name.rpartition("/")[2]) not in unused
            and not folders.is_excluded(self.source.exclude, entry.name)
            and _is_needed(self.spec, entry.name)
        ]
        firsts = later_pieces(pieces)
        for piece in pieces:
            if piece not in firsts or numbered(firsts[piece].name).get("split", "1") > "1":
                raise RecordingError(
                    f"{piece} is named as a later piece, but no first piece leads to it. Add that, "
                    "write the recording again with mne-bids, or leave it out with 'exclude'."
                )

    @cached_property
    def _raw_runs(self) -> dict[object, Path]:
        return {acquisition(path.name): path for path in recording_paths(self.raw.root, "fmri")}

    def _refuse_trimmed(self, path: Path, sidecar: Sidecar) -> None:
        """The raw run's events do not fit a run whose first volumes were removed."""
        raw = self._raw_runs.get(acquisition(path.name))
        tr = sidecar.get("RepetitionTime")
        if raw is None or self.raw.metadata(raw, "bold").get("RepetitionTime") != tr:
            return
        try:
            n_raw = n_volumes(raw)
        except RecordingError:  # Its content may never have been fetched.
            return
        n_left = n_volumes(path)
        if n_left != n_raw:
            raise RecordingError(
                f"{path} has {n_left} volumes, and the raw run whose events it takes has {n_raw}. "
                "Put an events.tsv beside it, with onsets that count from its own first volume."
            )

    def _recording(
        self, name: str, row: dict[str, str], sidecar: Sidecar, mask: Path | None
    ) -> Recording:
        source, spec, path = self.source, self.spec, self.paths[name]
        # A preprocessed run has the events of the run that it was made of.
        events = self.home.nearest(path, "events.tsv") or self.raw.nearest(
            self.raw.root / name, "events.tsv"
        )
        table = bids_signals.event_table(events, source.code) if events else None
        read: Callable[[], Any] = partial(read_file, path)
        signal = hash_recording(path)
        others: list[object] = []
        caveats: tuple[str, ...] = ()
        if spec.modality == "fmri":
            if source.mask:
                written = folders.filled(source.mask, entities(path.name))
                mask = folders.table_path(written, self.raw.root, spec)
            tr, caveats = sidecars.repetition_time(path, sidecar, source.tr)
            read, others = bids_volumes.volume_reader(path, mask, tr)
            if events and spec.folder and not self.home.nearest(path, "events.tsv"):
                self._refuse_trimmed(path, sidecar)
            if bids_volumes.is_raw_run(path) and not source.derivatives:
                caveats += (sidecars.NOT_PREPROCESSED,)
        else:
            channels = self.home.nearest(path, "channels.tsv")
            if channels and not source.layout:
                read = partial(bids_signals.read_bids, path, channels)
                used = [channels, events, *sorted(path.parent.glob("sub-*_electrodes.tsv"))]
                others = [content_of(file) for file in used if file]
            if spec.folder:
                caveats = sidecars.check_signal(path, signal, sidecar, has_table=bool(table))
            table = _for_epochs(path, signal, sidecar, table)
        return Recording(
            name=name,
            content=hash_json([signal, others]),
            read=read,
            subject=row["subject"],
            session=row.get("session", ""),
            run=row.get("run", ""),
            columns={
                key: cell for key, cell in row.items() if key not in (*OWN_COLUMNS, "recording")
            },
            events=table,
            folder=self.raw.root,
            caveats=caveats,
        )


def _as_versions(left_out: list[LeftOut], used: set[frozenset[tuple[str, str]]]) -> list[LeftOut]:
    """A name without ``space`` or ``proc`` is not missing a value if ``where`` chose its twin."""
    return [
        replace(entry, reason=_OTHER_VERSION)
        if entry.reason.endswith("being empty")
        and acquisition(entry.name.rpartition("/")[2]) in used
        else entry
        for entry in left_out
    ]


def _for_epochs(
    path: Path, content: str, sidecar: Sidecar, table: EventTable | None
) -> EventTable | None:
    """Return the table as it applies, if the file holds epochs."""
    is_epoched = sidecar.get("RecordingType") == "epoched"
    if not (is_epoched or (table and path.suffix.lower() == ".set")):
        return table
    header = sidecars.read_header(path, content)
    if header.n_epochs:
        return table and bids_signals.epoch_table(table, header)
    if is_epoched:
        raise RecordingError(
            f"By its sidecar {path} holds epochs, but its format cannot say where they end. Save "
            "them as an EEGLAB set, or leave it out with 'exclude'."
        )
    return table


def _completed(row: dict[str, str], path: Path, sidecar: Sidecar) -> dict[str, str]:
    """Add ``site`` and ``device`` where no table has them. Only its name says a file's run."""
    row = {key: cell for key, cell in row.items() if key not in OWN_COLUMNS} | _of_name(path.name)
    device = [sidecar.get(key) for key in ("Manufacturer", "ManufacturersModelName")]
    stated = {
        "site": str(sidecar.get("InstitutionName") or ""),
        "device": " ".join(map(str, filter(None, device))),
    }
    return row | {key: cell for key, cell in stated.items() if cell and not row.get(key)}


def _empty_rooms(sidecar: Sidecar) -> list[str]:
    """Name the files that a sidecar calls its empty rooms, whatever their task."""
    listed = sidecar.get("AssociatedEmptyRoom") or []
    return [str(uri).rpartition("/")[2] for uri in as_list(listed)]


def _with_one_padding(rows: ColumnsByName) -> ColumnsByName:
    """A subject's ``run-1`` of one task and ``run-01`` of another have the same number."""
    numbers = {
        name: (row["subject"], numbered(f"run-{row['run']}").get("run", row["run"]))
        for name, row in rows.items()
        if row.get("run")
    }
    spellings = Counter(number for number, _ in {(numbers[n], rows[n]["run"]) for n in numbers})
    return rows | {
        name: rows[name] | {"run": number[1]}
        for name, number in numbers.items()
        if spellings[number] > 1
    }


def _refuse_eventless(spec: DataSpec, recordings: list[Recording]) -> None:
    """A run whose table of events is misnamed or lost would give no window, without a word."""
    codes, labels = list(spec.dataset.codes), spec.dataset.labels
    if not codes and labels.read_from in filled_columns(
        recording.facts for recording in recordings
    ):
        return
    tasks = {recording.columns.get("task") for recording in recordings if recording.events}
    for recording in recordings:
        if recording.events or (tasks and recording.columns.get("task") not in tasks):
            continue
        is_derived = spec.modality == "fmri" and "desc" in recording.columns
        is_in_root = recording.folder and (recording.folder / recording.name).exists()
        if is_derived and is_in_root and not tasks:
            raise RecordingError(
                f"{recording.folder} has preprocessed runs, but no events.tsv for them. Give the "
                "raw BIDS folder as 'root' in the source, and this one as 'derivatives'."
            )
        if spec.modality == "fmri" or (tasks and not _has_own_events(recording, codes)):
            though = ", though other runs of its task have one" if tasks else ""
            raise RecordingError(
                f"No events.tsv in {recording.folder} applies to {recording.name}{though}. Add "
                "it, with the run's entities in its name, or leave the run out with 'exclude'."
            )


def _has_own_events(recording: Recording, codes: list[str]) -> bool:
    import mne

    with (
        reading(recording.name),
        mne.use_log_level("error"),
        warnings.catch_warnings(action="ignore"),
    ):
        signal: Any = recording.read()
    if isinstance(signal, mne.BaseEpochs):
        return True
    if "stim" in signal and any(code.isdecimal() for code in codes):
        return True
    return any(
        matches(code, text) for text in set(signal.annotations.description) for code in codes
    )


def _refuse_twins(recordings: list[Recording]) -> None:
    """One recording in two formats, or before and after processing, would count twice."""
    first: dict[object, Recording] = {}
    for recording in recordings:
        twin = first.setdefault(acquisition(recording.name.rpartition("/")[2]), recording)
        if twin is not recording:
            paths = [f"{each.folder}/{each.name}" for each in (twin, recording)]
            raise RecordingError(
                f"{listing(paths, separator=' and ')} are one recording. Choose one with "
                "'where', or leave the other out with 'exclude'."
            )
