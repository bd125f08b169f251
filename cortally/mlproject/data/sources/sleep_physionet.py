"""The cassette study of Sleep-EDF, from a local copy or downloaded by MNE."""

import os
import re
from functools import partial
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.phrases import counted, listing
from cortally.catalog import DataSpec
from cortally.catalog.sources import SleepPhysionetSource
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.io.edf import read_edf
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import hash_recording
from cortally.mlproject.data.recording import Found, Recording
from cortally.mlproject.data.sources.libraries import (
    announce,
    by_name,
    fetch_files,
    library_folder,
    marker,
    part_caveat,
    unwanted_subjects,
    wanted_subjects,
)

SUBJECTS = [subject for subject in range(83) if subject not in (39, 68, 69, 78, 79)]
_BYTES_PER_SUBJECT = 98e6
_NAME, _PATTERN = "sleep-edf", "SC4*.edf"
_NIGHT = re.compile(r"SC4(\d\d)(\d)..-(PSG|HYPNOGRAM)\.EDF")
# The files type breathing, temperature and the rest as EEG too.
_CHANNELS = ["EEG Fpz-Cz", "EEG Pz-Oz"]
_STAGES = {"W": "W", "1": "N1", "2": "N2", "3": "N3", "4": "N3", "R": "R"}


def find(source: SleepPhysionetSource, spec: DataSpec, data: Path | None) -> Found:
    """List the nights found below ``data``, each as a session."""
    folder = library_folder(spec, data)
    if not _nights(folder) or marker(folder, _NAME).exists():
        download(source, spec, data, asked=False)
    nights = _nights(folder)
    halves = [path.name for files in nights.values() if len(files) < 2 for path in files.values()]
    if halves:
        raise RecordingError(
            f"In {folder}, {listing(halves)} lack their recording or their hypnogram. Fetch those "
            "with `download=True`."
        )
    subjects = {subject for subject, _ in nights}
    is_whole = set(wanted_subjects(spec, SUBJECTS)) <= subjects
    ordered = sorted(nights.items())
    if spec.dataset.events.edges:
        # In trimming the nights, NeuralBench sorts them by the letters that end a hypnogram's name.
        ordered.sort(key=lambda item: (item[1]["HYPNOGRAM"].name[6:8].upper(), item[0][1]))
    return unwanted_subjects(spec, SUBJECTS, subjects) + [
        Recording(
            name=files["PSG"].name,
            content=hash_json([hash_recording(files["PSG"]), _CHANNELS]),
            read=partial(read_edf, files["PSG"], _CHANNELS),
            subject=str(subject),
            session=str(night),
            events=EventTable(
                hash_recording(files["HYPNOGRAM"]), partial(_stages, files["HYPNOGRAM"])
            ),
            caveats=() if is_whole else (part_caveat(len(subjects), len(SUBJECTS)),),
        )
        for (subject, night), files in ordered
    ]


def download(
    source: SleepPhysionetSource, spec: DataSpec, data: Path | None, asked: bool = True
) -> None:
    """Fetch the subjects that lack a night."""
    from mne.datasets.sleep_physionet import age

    folder = library_folder(spec, data)
    whole = {key for key, files in _nights(folder).items() if len(files) == 2}
    whole |= {(13, 2), (36, 1), (52, 1)}  # These nights were lost.
    subjects = [s for s in wanted_subjects(spec, SUBJECTS) if not {(s, 1), (s, 2)} <= whole]
    url = os.environ.get("CORTALLY_SLEEP_EDF_URL") or age.BASE_URL
    if subjects:
        what = counted(len(subjects), "subject")
        announce(spec, folder, what, len(subjects) * _BYTES_PER_SUBJECT, asked=asked)
    fetch = partial(age.fetch_data, path=folder, base_url=url, on_missing="ignore", verbose="error")
    fetch_files(folder, _NAME, _PATTERN, lambda: [fetch([subject]) for subject in subjects])


def _nights(folder: Path) -> dict[tuple[int, int], dict[str, Path]]:
    nights: dict[tuple[int, int], dict[str, Path]] = {}
    for name, path in by_name(folder, _PATTERN).items():
        if match := _NIGHT.fullmatch(name):
            nights.setdefault((int(match[1]), int(match[2])), {})[match[3]] = path
    return nights


def _stages(path: Path) -> list[Event]:
    import mne

    with reading(path.name):
        annotations = mne.read_annotations(path)
    events = []
    for annotation in annotations:
        stage = _STAGES.get(annotation["description"].removeprefix("Sleep stage "))
        if stage:
            events.append(Event(float(annotation["onset"]), float(annotation["duration"]), stage))
    return events
