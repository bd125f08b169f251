"""Datasets of pictures. Each showing becomes an event ``Image`` with ``file`` and ``split``."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.text import read_text
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.io.tables import MAX_BYTES, read_rows
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources.layouts.changes import (
    required,
    root_of,
    with_cached_events,
    with_events,
    with_signal,
)

_COLLECTIONS = {"scenes": "Scene", "coco": "COCO", "imagenet": "ImageNet"}
_REPEATED = "repeated_stimuli_113_list.txt"
_MEG_PICTURE = 64
_EEG_CHANNELS, _EEG_SFREQ = 63, 1000


def alljoined(recordings: list[Recording]) -> list[Recording]:
    """Both Alljoined datasets, which hold their pictures."""
    return [with_events(run, _alljoined, run.name) for run in recordings]


def _alljoined(events: list[Event], name: str) -> list[Event]:
    """Markers that reached the recorder at one instant no longer say which picture was shown."""
    if events and "stim_file" not in events[0].columns:
        raise RecordingError(
            f"The events of {name} have no column 'stim_file', so this copy is an early release "
            "that does not name its pictures. Fetch the catalogue's release into an empty folder "
            "with `download=True`."
        )
    n_at = Counter(event.onset for event in events)
    return [
        _shown(event, event.get("file"), event.code.startswith("stim_test"))
        for event in events
        if event.get("file") and n_at[event.onset] == 1
    ]


def things_eeg(recordings: list[Recording]) -> list[Recording]:
    """THINGS-EEG1, whose tables mark the test pictures that end a session."""
    pictures = things_pictures(root_of(recordings[0]))
    connected = [with_signal(run, _first_channels, _EEG_CHANNELS) for run in recordings]
    shown = [with_cached_events(with_events(run, _things_eeg)) for run in connected]
    return [replace(run, folder=pictures) for run in shown]


def _first_channels(raw: Any, n_channels: int) -> Any:
    """Two subjects were recorded with a set-up for 128 electrodes, of which half were unplugged."""
    return raw.drop_channels(raw.ch_names[n_channels:])


def _things_eeg(events: list[Event]) -> list[Event]:
    """Durations count samples. So do the onsets of releases without the column ``sample``."""
    showings = []
    for event in events:
        onset = event.onset if event.get("sample") else event.onset / _EEG_SFREQ
        timed = Event(onset, event.duration / _EEG_SFREQ, "")
        showings.append(
            _shown(timed, _in_things(event.get("stim")), event.get("isteststim") == "1")
        )
    return showings


def things_meg(recordings: list[Recording]) -> list[Recording]:
    """THINGS-MEG. A table names each run's pictures, and the trigger channel times them."""
    root = root_of(recordings[0])
    pictures = things_pictures(root)

    @cache
    def runs_of(subject: str) -> dict[tuple[int, int], list[list[str]]]:
        table = root / f"sourcedata/sample_attributes_P{subject.removeprefix('BIGMEG')}.csv"
        runs: dict[tuple[int, int], list[list[str]]] = {}
        for _, cells in read_rows(required(table), ["image_path"]):
            run = (int(float(cells["session_nr"])), int(float(cells["run_nr"])))
            runs.setdefault(run, []).append([cells["trial_type"], cells["image_path"]])
        return runs

    return [
        replace(
            with_signal(
                recording,
                _things_meg,
                runs_of(recording.subject).get((int(recording.session), int(recording.run)), []),
            ),
            events=None,
            folder=pictures,
        )
        for recording in recordings
    ]


def _things_meg(raw: Any, trials: list[list[str]]) -> Any:
    import mne

    triggers = mne.find_events(raw, stim_channel="UPPT001")
    samples = triggers[triggers[:, 2] == _MEG_PICTURE, 0] - raw.first_samp
    if len(samples) != len(trials):
        raise RecordingError(
            f"it has {len(samples)} triggers, but its table of attributes {len(trials)} pictures. "
            "Replace both with whole copies."
        )
    events = [
        _shown(Event(sample / raw.info["sfreq"], 0.5, ""), _in_things(path), kind == "test")
        for sample, (kind, path) in zip(samples, trials, strict=True)
        if kind != "catch" and not path.startswith("images_catch")
    ]
    onsets, durations, codes, columns = zip(*events, strict=True)
    raw.set_annotations(mne.Annotations(onsets, durations, codes, extras=list(columns)))
    return raw.drop_channels(["UPPT001"])


def things_fmri(recordings: list[Recording]) -> list[Recording]:
    """THINGS-fMRI, without its catch trials."""
    pictures = things_pictures(root_of(recordings[0]))
    return [replace(with_events(run, _things_fmri), folder=pictures) for run in recordings]


def _things_fmri(events: list[Event]) -> list[Event]:
    return [
        _shown(event, _in_things(event.get("file_path")), event.code == "test")
        for event in events
        if event.code != "catch"
    ]


def bold5000(recordings: list[Recording]) -> list[Recording]:
    """BOLD5000, whose repeated pictures are the test."""
    stimuli = bold5000_stimuli(root_of(recordings[0]))
    repeated = read_text(stimuli / _REPEATED, max_bytes=MAX_BYTES).split()
    pictures = stimuli / "Presented_Stimuli"
    return [replace(with_events(run, _bold5000, repeated), folder=pictures) for run in recordings]


def _bold5000(events: list[Event], repeated: list[str]) -> list[Event]:
    showings = []
    for event in events:
        name, kind = event.get("stim_file"), event.get("imgtype").removeprefix("rep_")
        showings.append(_shown(event, f"{_COLLECTIONS.get(kind, kind)}/{name}", name in repeated))
    return showings


def _shown(event: Event, file: str, is_test: bool) -> Event:
    columns = {"file": file, "split": "test" if is_test else "train"}
    if event.code:
        columns["trial_type"] = event.code.partition(",")[0]
    return Event(event.onset, event.duration, "Image", columns)


def _in_things(written: str) -> str:
    """``images\\air_pump_03s.jpg`` lies in the folder ``air_pump``."""
    name = written.replace("\\", "/").rpartition("/")[2]
    return f"{name.rpartition('_')[0]}/{name}"


def things_pictures(root: Path) -> Path:
    """Find the THINGS images, which come apart from the dataset in ``root``."""
    advice = (
        "Accept the terms of the THINGS images at https://osf.io/jum2f/, and unpack them so that "
        "it has a folder for each concept"
    )
    folder = _shared_folder(root, "THINGS-images", advice)
    if not any(folder.glob("*/*.jpg")):
        raise RecordingError(
            f"{folder} has no pictures such as aardvark/aardvark_01b.jpg. {advice}."
        )
    return folder


def bold5000_stimuli(root: Path) -> Path:
    """Find the folder of BOLD5000's pictures and of its list of the repeated ones."""
    advice = "Unpack BOLD5000_Stimuli.zip from the dataset's website there"
    folder = _shared_folder(root, "BOLD5000_Stimuli", advice) / "Scene_Stimuli"
    required(folder / _REPEATED)
    return folder


def _shared_folder(root: Path, name: str, advice: str) -> Path:
    """Find a folder in the dataset's own, or up to three above it, where other datasets use it."""
    for parent in (root, *root.parents[:3]):
        if (parent / name).is_dir():
            return parent / name
    raise RecordingError(f"There is no folder {root.parent / name}. {advice}.")
