"""Clinical datasets: depression, Parkinson's disease, sleep, and Temple University's corpora."""

import math
import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.names import natural
from cortally.base.text import read_text
from cortally.catalog.conditions import as_number
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.tables import MAX_BYTES, read_rows
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources.layouts.changes import with_annotations, with_signal

# Nine patients came twice, and have another number in their second session.
_FIRST_NUMBERS = {f"PD2{n}": f"PD1{n}" for n in (815, 835, 845, 855, 865)} | {
    f"PD2{n}": f"PD3{n}" for n in (445, 515, 565, 625)
}
# NeuralBench gives these electrodes the name of the nearest one in the 10-5 system.
_NEAREST = {"A1": "T9", "A2": "T10", "T1": "FT9", "T2": "FT10", "C3P": "CP3", "C4P": "CP4"}
_SCALP = re.compile(r"(FP|AF|F|FC|FT|C|T|CP|TP|P|PO|O)(Z|\d\d?)")
_EVENTS = {1: "spsw", 2: "gped", 3: "pled", 4: "eyem", 5: "artf", 6: "bckg"}


def mumtaz(recordings: list[Recording]) -> list[Recording]:
    """Names such as ``MDD S3 EC.edf``. Of two uploads under one name, the later counts."""
    named = {}
    pattern = r"(?:\d+_)?(H|MDD) +S(\d+) +(EC|EO|TASK)\.edf"
    for recording in sorted(recordings, key=lambda recording: recording.name):
        group, number, condition = _parsed(recording, pattern, "MDD S3 EC.edf")
        subject = f"{group} S{number}"
        named[subject, condition] = replace(
            recording, subject=subject, run=condition, columns={"label": group}
        )
    return sorted(
        named.values(),
        key=lambda recording: (natural(recording.subject), recording.run != "TASK", recording.run),
    )


def singh(recordings: list[Recording]) -> list[Recording]:
    """Names such as ``Control1025.vhdr`` and ``PD1005.vhdr``."""
    named = []
    for recording in recordings:
        group, number = _parsed(recording, r"(Control|PD)(\d+)\.vhdr", "PD1005.vhdr")
        first = _FIRST_NUMBERS.get(group + number)
        subject, session = (first, "2") if first else (group + number, "1")
        named.append(replace(recording, subject=subject, session=session, columns={"label": group}))
    return sorted(named, key=Recording.order)


def _parsed(recording: Recording, pattern: str, example: str) -> tuple[str, ...]:
    if match := re.fullmatch(pattern, Path(recording.name).name):
        return match.groups()
    raise RecordingError(
        f"{recording.name} in {recording.folder} is not named as the dataset's files are, such as "
        f"{example!r}. Rename it, or move it away."
    )


def haaglanden(recordings: list[Recording]) -> list[Recording]:
    """A night's stages are the annotations of a second EDF file."""
    return [
        with_annotations(with_signal(recording, _without_mastoids), "_sleepscoring.edf", _stages)
        for recording in recordings
    ]


def _without_mastoids(raw: Any) -> Any:
    return raw.rename_channels(lambda name: re.sub(r"^EEG (\w+)-M[12]$", r"\1", name))


def _stages(path: Path) -> list[Event]:
    """Join the epochs of each unbroken stage, as Sleep-EDF's files have them."""
    import mne

    with reading(str(path)), mne.use_log_level("error"):
        scored = mne.read_annotations(path)
    if not len(scored):
        raise RecordingError(f"{path} has no sleep stages. Replace it with a whole copy.")
    codes = [text.removeprefix("Sleep stage ").replace("N4", "N3") for text in scored.description]
    events: list[Event] = []
    for event in map(Event, scored.onset.tolist(), scored.duration.tolist(), codes):
        if events and (events[-1].code, events[-1].end) == (event.code, event.onset):
            events[-1] = events[-1]._replace(duration=event.end - events[-1].onset)
        else:
            events.append(event)
    return events


def tuab(recordings: list[Recording]) -> list[Recording]:
    """TUAB, whose folders say all but which channels are on the scalp. Folders come in turn."""
    by_path = sorted(recordings, key=lambda recording: recording.name.split("/"))
    return [with_signal(recording, _on_scalp) for recording in by_path]


def tuar(recordings: list[Recording]) -> list[Recording]:
    """TUAR, with a table of artifacts by channel beside each recording."""
    return [with_annotations(recording, ".csv", _artifacts) for recording in tuab(recordings)]


def tuev(recordings: list[Recording]) -> list[Recording]:
    """TUEV, with a line for each annotated second of each channel."""
    return [with_annotations(recording, ".rec", _events) for recording in tuab(recordings)]


def _on_scalp(raw: Any) -> Any:
    names = {name: _NEAREST.get(canonical(name), canonical(name)) for name in raw.ch_names}
    scalp = {name: new for name, new in names.items() if _SCALP.fullmatch(new)}
    return raw.pick(list(scalp)).rename_channels(scalp)


def _artifacts(path: Path) -> list[Event]:
    artifacts = set()
    for line, cells in read_rows(path, ["start_time"]):
        start, stop = (as_number(cells.get(key, "")) for key in ("start_time", "stop_time"))
        if not stop >= start or not cells.get("label"):
            raise _damaged(path, line)
        artifacts |= {(start, stop - start, code) for code in cells["label"].lower().split("_")}
    return [Event(*event) for event in sorted(artifacts)]


def _events(path: Path) -> list[Event]:
    """Join the seconds that touch within a channel, and keep the longest of each onset and type."""
    rows = []
    for line, text in enumerate(read_text(path, max_bytes=MAX_BYTES).splitlines(), 1):
        if text.strip():
            channel, start, stop, code = [*map(as_number, text.split(",")), *[math.nan] * 3][:4]
            if not stop >= start or code not in _EVENTS:
                raise _damaged(path, line)
            rows.append((channel, _EVENTS[int(code)], round(start, 1), round(stop, 1)))
    ends: dict[tuple[float, str], float] = {}
    for (_, name), seconds in groupby(sorted(rows), key=lambda row: row[:2]):
        onset = end = -math.inf
        for *_, start, stop in seconds:
            onset, end = (start if start > end else onset), max(end, stop)
            ends[onset, name] = max(ends.get((onset, name), end), end)
    events = [Event(onset, round(end - onset, 1), name) for (onset, name), end in ends.items()]
    # Of the events that share an onset, the first has the windows.
    return sorted(events, key=lambda event: (event.onset, -event.duration, event.code))


def _damaged(path: Path, line: int) -> RecordingError:
    return RecordingError(
        f"{path}, line {line}: this is no annotation with a start, an end and a known label. "
        "Replace the file with a whole copy."
    )
