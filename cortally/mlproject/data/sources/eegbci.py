"""PhysioNet's EEG Motor Movement/Imagery Dataset, from a local copy or downloaded by MNE."""

import os
from functools import partial
from pathlib import Path

from cortally.base.errors import CortallyError, RecordingError, listing, warn
from cortally.base.terminal import progress_bar, say
from cortally.catalog import Problem
from cortally.catalog.sources.libraries import EegbciSource
from cortally.mlproject.data.formats import hash_recording, read_file
from cortally.mlproject.data.patterns import match_files
from cortally.mlproject.data.recording import Recording

# NeuralBench drops these three, whose sampling rate and timing differ from the rest.
SUBJECTS = [subject for subject in range(1, 110) if subject not in (88, 92, 100)]
_MEGABYTES_PER_RUN = 2.6
_UNFINISHED = ".cortally-eegbci-download"


def find(source: EegbciSource, problem: Problem, data: Path | None) -> list[Recording]:
    """List the runs of the subjects found below ``data``; download them all if there are none."""
    folder = data or Path.home() / "cortally_data"
    paths = _on_disk(folder, source.runs)
    if not paths or (folder / _UNFINISHED).exists():
        _download(folder, source.runs, n_present=len(paths))
        paths = _on_disk(folder, source.runs)
    subjects = sorted({subject for subject, _ in paths})
    if absent := [_stem(s, r) for s in subjects for r in source.runs if (s, r) not in paths]:
        warn(f"{folder} lacks the runs {listing(absent)}; their subjects' other runs are used.")
    return [
        Recording(
            name=path.name,
            content=hash_recording(path),
            read=partial(read_file, path.absolute()),
            subject=str(subject),
            run=str(run),
        )
        for (subject, run), path in paths.items()
    ]


def _stem(subject: int, run: int) -> str:
    return f"S{subject:03d}R{run:02d}"


def _on_disk(folder: Path, runs: tuple[int, ...]) -> dict[tuple[int, int], Path]:
    wanted = {_stem(subject, run): (subject, run) for subject in SUBJECTS for run in runs}
    paths: dict[tuple[int, int], Path] = {}
    for name, _ in match_files(folder, "**/S???R??.edf") if folder.exists() else ():
        path = folder / name
        if key := wanted.get(path.stem.upper()):
            first = paths.setdefault(key, path)
            if first != path and hash_recording(first) != hash_recording(path):
                raise RecordingError(
                    f"{first} and {path} are the same run but differ. Point --data at the folder "
                    "of one copy."
                )
    return paths


def _download(folder: Path, runs: tuple[int, ...], *, n_present: int) -> None:
    from mne.datasets import eegbci

    n_files = len(SUBJECTS) * len(runs) - n_present
    url = os.environ.get("CORTALLY_EEGBCI_URL") or eegbci.eegbci.EEGMI_URL
    reason = "An earlier download is unfinished" if n_present else "No recordings were found"
    say(
        f"{reason} in {folder}. Downloading {n_files} files, about "
        f"{n_files * _MEGABYTES_PER_RUN:.0f} MB, from {url} (licence ODC-By 1.0)."
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _UNFINISHED).touch()
        with progress_bar("Downloading", len(SUBJECTS)) as advance:
            for subject in SUBJECTS:
                eegbci.load_data(
                    subject, runs, path=folder, update_path=False, base_url=url, verbose="error"
                )
                advance()
    except (OSError, ValueError) as error:
        raise CortallyError(
            f"The download into {folder} stopped ({type(error).__name__}: {str(error)[:200]}). "
            "Run the command again to continue it, or point --data at a copy of the dataset."
        ) from error
    finally:
        # With nothing fetched there is nothing to finish, and a copy put here later must load.
        if (folder / _UNFINISHED).exists() and not _on_disk(folder, runs):
            (folder / _UNFINISHED).unlink()
    (folder / _UNFINISHED).unlink(missing_ok=True)
