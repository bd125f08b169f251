"""PhysioNet's EEG Motor Movement/Imagery Dataset, from a local copy or downloaded by MNE."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import progress_bar
from cortally.catalog import DataSpec
from cortally.catalog.sources import EegbciSource
from cortally.mlproject.data.io.formats import hash_recording, read_file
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

# NeuralBench drops these three, whose sampling rate and timing differ from the rest.
SUBJECTS = [subject for subject in range(1, 110) if subject not in (88, 92, 100)]
_BYTES_PER_RUN = 2.6e6
_PATTERN = "S???R??.edf"


def find(source: EegbciSource, spec: DataSpec, data: Path | None) -> Found:
    """List the runs of the subjects found below ``data``; download them all if there are none."""
    folder = library_folder(spec, data)
    paths = _on_disk(folder, source)
    if not paths or marker(folder, _name(source)).exists():
        download(source, spec, data, asked=False)
        paths = _on_disk(folder, source)
    subjects = sorted({subject for subject, _ in paths})
    caveats = []
    absent = [_stem(s, r) for s in subjects for r in source.runs if (s, r) not in paths]
    if absent:
        warn(f"{folder} lacks the runs {listing(absent)}; their subjects' other runs are used.")
        caveats.append("this copy lacks some of the subjects' runs")
    if not set(wanted_subjects(spec, SUBJECTS)) <= set(subjects):
        caveats.append(part_caveat(len(subjects), len(SUBJECTS)))
    return unwanted_subjects(spec, SUBJECTS, subjects) + [
        Recording(
            name=path.name,
            content=hash_json([hash_recording(path), run]),
            read=partial(_read, path, run),
            subject=str(subject),
            run=str(run),
            caveats=tuple(caveats),
        )
        for (subject, run), path in paths.items()
    ]


def download(source: EegbciSource, spec: DataSpec, data: Path | None, asked: bool = True) -> None:
    """Fetch the runs that are missing."""
    from mne.datasets import eegbci

    folder = library_folder(spec, data)
    paths, subjects = _on_disk(folder, source), wanted_subjects(spec, SUBJECTS)
    missing = [(s, run) for s in subjects for run in source.runs if (s, run) not in paths]
    url = os.environ.get("CORTALLY_EEGBCI_URL") or eegbci.eegbci.EEGMI_URL

    def fetch() -> None:
        with progress_bar("Downloading", len(missing)) as advance:
            for subject, run in missing:
                eegbci.load_data(
                    subject, run, path=folder, update_path=False, base_url=url, verbose="error"
                )
                advance()

    if missing:
        what = counted(len(missing), "file")
        announce(spec, folder, what, len(missing) * _BYTES_PER_RUN, asked=asked)
    fetch_files(folder, _name(source), _PATTERN, fetch)


def _name(source: EegbciSource) -> str:
    return "-".join(["eegbci", *map(str, sorted(source.runs))])


def _stem(subject: int, run: int) -> str:
    return f"S{subject:03d}R{run:02d}"


def _on_disk(folder: Path, source: EegbciSource) -> dict[tuple[int, int], Path]:
    paths = by_name(folder, _PATTERN)
    names = {(s, run): f"{_stem(s, run)}.EDF" for s in SUBJECTS for run in source.runs}
    return {key: paths[name] for key, name in names.items() if name in paths}


def _read(path: Path, run: int) -> Any:
    """From run 3 on, one side and both sides take turns, each first moved and then imagined."""
    raw = read_file(path)
    sides = (
        ("left_fist", "right_fist") if run % 4 in (3, 0) else ("bilateral_fist", "bilateral_feet")
    )
    how = "motor" if run % 2 else "imagery"
    meanings = {"T1": f"{how}_{sides[0]}", "T2": f"{how}_{sides[1]}"}
    codes = raw.annotations.description
    raw.annotations.extras = [{"movement": meanings.get(code, "rest")} for code in codes]
    return raw
