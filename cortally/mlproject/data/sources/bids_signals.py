"""Reads one EEG, MEG or EMG recording of a BIDS folder, with its channels and events."""

import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing, unknown
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.io.event_tables import read_event_file
from cortally.mlproject.data.io.formats import read_file
from cortally.mlproject.data.io.tables import read_rows
from cortally.mlproject.data.sources.sidecars import Header

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

# MNE's name for each type of BIDS. Any other, such as an eye tracker's, is "misc".
_TYPES = {name.upper(): name for name in ("eeg", "emg", "ecog", "seeg", "eog", "ecg", "dbs")}
_TYPES |= {"RESP": "resp", "GSR": "gsr", "TRIG": "stim", "TEMP": "temperature"}
_TYPES |= {"VEOG": "eog", "HEOG": "eog"}
_SENSORS = ("mag", "grad", "ref_meg")
_MADE_BY_MNE = "STI 014"


def read_bids(path: Path, channels: Path) -> "BaseRaw | BaseEpochs":
    """Read a recording, with the types in the table ``channels`` and its electrodes' positions."""
    signal = read_file(path)
    table = {row.cells["name"]: row.cells for row in read_rows(channels, ["name"])}
    if _MADE_BY_MNE in signal.ch_names and _MADE_BY_MNE not in table:
        signal.drop_channels([_MADE_BY_MNE])
    # The table may have any order, so each channel's row is found by its name.
    spelt = {canonical(name): name for name in table.keys() - set(signal.ch_names)}
    rows = {name: name if name in table else spelt.get(canonical(name)) for name in signal.ch_names}
    is_typed = any(row.get("type") for row in table.values())  # EEGLAB may write n/a for all.
    listed = {name: row["type"].upper() for name, row in table.items() if is_typed}
    types = _changed_types(signal, rows, listed, channels)
    signal.set_channel_types(types, on_unit_change="ignore")
    if any("status" in row for row in table.values()):  # Projectors leave bad channels alone.
        bad = {name for name, row in table.items() if row["status"].lower() == "bad"}
        signal.info["bads"] = [name for name, row in rows.items() if row in bad]
    _place_electrodes(signal, path)
    return signal


def _changed_types(
    signal: Any, rows: dict[str, str | None], listed: dict[str, str], table: Path
) -> dict[str, str]:
    """``rows`` has each channel's name in the table, and ``listed`` the table's types."""
    in_file = dict(zip(signal.ch_names, signal.get_channel_types(), strict=True))
    # The sensors of MEG have finer types in the file than BIDS can say, and a converter that does
    # not know a sensor's coil, such as CTF's after compensation, calls it OTHER.
    sensors = {rows[name] for name, kind in in_file.items() if kind in _SENSORS}
    types = {
        name: _TYPES.get(kind, "misc")
        for name, kind in listed.items()
        if not kind.startswith(("MEG", "HLU")) and not (kind == "OTHER" and name in sensors)
    }
    unlisted = [name for name, row in rows.items() if row is None]
    spare = sorted(types.keys() - set(rows.values()))
    if any(in_file[name] != types[row] for name in unlisted for row in spare):
        raise RecordingError(
            f"its channels {listing(unlisted, limit=4)} are not in {table.name}, which has "
            f"{listing(spare, limit=4)} instead, so their types are unknown. Give them the same "
            "names in both."
        )
    if unlisted and listed:
        text = (
            f"its channels.tsv lacks {listing(unlisted)}, which keep the types that the file gives"
        )
        warnings.warn(text, RuntimeWarning, stacklevel=2)
    # MNE refuses to take the unit from a channel that a projector covers, and "bio" keeps it.
    projected = {name for one in signal.info["projs"] for name in one["data"]["col_names"]}
    return {
        name: "bio" if name in projected and types[row] == "misc" else types[row]
        for name, row in rows.items()
        if row in types and types[row] != in_file[name]
    }


def _place_electrodes(signal: Any, path: Path) -> None:
    """Have mne-bids read ``electrodes.tsv``. Its one public way would open the file again."""
    datatype = path.parent.name
    if datatype == "emg" or not any(any(f.glob("*electrodes.tsv")) for f in path.parents[:4]):
        return
    from mne_bids import get_bids_path_from_fname
    from mne_bids.dig import _read_dig_bids

    find = partial(
        get_bids_path_from_fname(path, check=False).find_matching_sidecar, on_error="ignore"
    )
    electrodes, system = find("electrodes", ".tsv"), find("coordsystem", ".json")
    if electrodes and system:
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", r"(?is).*(acquire lock|coordsystem|without locations|DigMontage|fiducial)"
            )
            _read_dig_bids(electrodes, system, datatype=datatype, raw=signal)


def event_table(path: Path, code: str | None) -> EventTable:
    """Return an ``events.tsv`` whose codes are in the column ``code``, or in BIDS's own."""
    return EventTable(hash_json([content_of(path), code]), partial(_read_events, path, code))


def _read_events(path: Path, code: str | None) -> list[Event]:
    events = []
    for event in read_event_file(path, untimed=True):
        if code and code not in event.columns:
            raise RecordingError(f"In {path}: {unknown('column', code, event.columns)}")
        shown = {"file": f"stimuli/{event.get('stim_file')}"} if event.get("stim_file") else {}
        event_code = event.columns[code] if code else event.code or event.get("value")
        events.append(event._replace(code=event_code, columns={**shown, **event.columns}))
    return events


def epoch_table(table: EventTable, header: Header) -> EventTable | None:
    """Return the rows that describe a file's epochs, or None if its own events have to serve.

    EEGLAB times them as if the epochs lay end to end. Otherwise there must be one for each.
    """
    zeros = [n * header.seconds - header.tmin for n in range(header.n_epochs)]
    rows = table.read()
    at_zero: dict[int, list[Event]] = {}
    for row in rows:
        index = round((row.onset + header.tmin) / header.seconds)
        if 0 <= index < len(zeros) and abs(row.onset - zeros[index]) < 1.5 / header.sfreq:
            at_zero.setdefault(index, []).append(row)
    if len(at_zero) < len(zeros):
        if len(rows) != len(zeros):
            return None
        at_zero = {index: [row] for index, row in enumerate(rows)}
    events = [
        row._replace(onset=zeros[index], duration=header.seconds + header.tmin)
        for index, of_epoch in at_zero.items()
        for row in of_epoch
    ]
    return EventTable(hash_json([table.content, list(header)]), partial(list, events))
