"""Reads the signal and the events of one timeline of a neuralfetch study, in any process."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from packaging.specifiers import SpecifierSet

from cortally.base.errors import InputError, RecordingError
from cortally.base.hashing import hash_array, hash_json
from cortally.base.imports import lacks_extra
from cortally.base.phrases import listing, unknown
from cortally.catalog.conditions import column_name
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.recording import Series
from cortally.mlproject.data.sources.neuralfetch.studies import wraps_moabb

_EventRow = tuple[float, float, dict[str, str]]

_SIGNALS = ("Eeg", "Meg", "Fmri")
_NOT_COLUMNS = {"start", "duration", "stop", "timeline", "study", "frequency", "offset"}
# The readers decide what a dataset is. Earlier releases give some studies other people or labels.
_RELEASES = {"neuralfetch": "==0.4.0", "neuralset": "==0.4.0", "moabb": ">=1.7.2,<1.8"}
_PACKAGES = ("neuralfetch", "neuralset")
_FSAVERAGE5_VERTICES = 10_242
_FSAVERAGE_SIZES = (_FSAVERAGE5_VERTICES, 40_962, 163_842)
_ROW_FIELDS = "type start duration timeline subject filepath frequency offset space"


def open_study(name: str, root: Path) -> Any:
    """Return the study of that name, without neuralfetch's own processes and cache."""
    if find_spec("neuralfetch") is None:
        older = "neuralfetch takes Python 3.12 or later. " if sys.version_info < (3, 12) else ""
        raise InputError(older + lacks_extra(name, "neuralfetch", "neuralfetch"))
    for package in _PACKAGES:
        _check_release(name, package)
    from neuralset import Study

    try:
        root.mkdir(parents=True, exist_ok=True)
        return Study(name=name, path=root, timelines={"infra": None})
    except ImportError as error:
        raise InputError(unknown("neuralfetch study", name, Study.catalog())) from error
    except OSError as error:
        raise RecordingError(
            f"Cannot use {error.filename}: {error.strerror}. Name another folder with `data`."
        ) from error


def releases(study: Any) -> list[str]:
    """Return the versions of the packages that read the study."""
    packages = [*_PACKAGES, "moabb"] if wraps_moabb(study) else _PACKAGES
    return [_check_release(type(study).__name__, package) for package in packages]


def _check_release(name: str, package: str) -> str:
    if find_spec(package) is None:
        raise InputError(lacks_extra(name, package, "neuralfetch"))
    installed, wanted = version(package), _RELEASES[package]
    if installed not in SpecifierSet(wanted):
        raise InputError(
            f"{package} {installed} may give {name} other recordings or labels than the release "
            f"that cortally was checked against. Run: pip install '{package}{wanted}'"
        )
    return installed


@contextmanager
def _local() -> Iterator[None]:
    """Studies print among the results, and MOABB asks its mirror even for files that it has."""
    with redirect_stdout(StringIO()), patch.dict(os.environ, MOABB_DOWNLOAD_PROVIDER="upstream"):
        yield


@contextmanager
def quietly() -> Iterator[None]:
    """Read events without the studies' remarks on their own tables."""
    import mne

    with _local(), mne.use_log_level("error"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@dataclass(frozen=True)
class Timeline:
    """``keys`` is what the study calls it, such as its subject, session and task."""

    study: str
    root: Path
    keys: dict[str, Any]
    modality: str
    space: str | None

    @property
    def name(self) -> str:
        """Its keys as text, without a path."""
        texts = {key: as_text(value) for key, value in self.keys.items() if key != "path"}
        return ",".join(f"{key}={text}" for key, text in texts.items() if text)

    def write_summary(self, path: Path) -> dict[str, Any]:
        """Describe it for the cache: its events, the row that reads its signal, and their hash."""
        study = open_study(self.study, self.root)
        with reading(f"{self.study} ({self.name})"), quietly():
            table = _table(study, self.keys)
            row = self._signal_row(table)
            signal = self.read(row)
            if isinstance(signal, Series):
                samples, about = signal.samples, [signal.tr, signal.space]
            else:
                samples, kinds = signal.get_data(), signal.get_channel_types()
                about = [signal.info["sfreq"], signal.ch_names, kinds]
            events = study_events(table, row["start"], {*self.keys}, study.path)
        np.save(path, np.zeros(1))
        return {"content": hash_json([hash_array(samples), about]), "row": row, "events": events}

    def read(self, row: dict[str, Any]) -> Any:
        """Return the signal that a row of its events stands for."""
        # Opening the study tells its loaders, in this process, where the files are.
        open_study(self.study, self.root)
        from neuralset.events import Event

        with _local():
            signal = Event.from_dict(row).read()
        # Some studies keep what they have read, and preprocessing would change it.
        return _series(signal, row) if self.modality == "fmri" else signal.copy()

    def _signal_row(self, table: Any) -> dict[str, Any]:
        rows = table[table["type"] == self.modality.capitalize()]
        if rows.empty:
            raise RecordingError(f"it has no {self.modality} signal. Correct 'modality'.")
        spaces = sorted(rows.get("space", ()))
        if self.space and spaces:
            rows = rows[rows["space"] == self.space]
        if len(rows) != 1:
            raise RecordingError(
                f"it has {len(rows)} signals where one is needed. Its spaces are: "
                f"{listing(spaces) or 'none'}. Name one as 'space' in the source."
            )
        (row,) = rows.filter(_ROW_FIELDS.split()).dropna(axis=1).to_dict("records")
        return dict(row)


def _table(study: Any, keys: dict[str, Any]) -> Any:
    if type(study).__name__ != "Liu2024Eeg2video":
        return study.take(None, keys)
    # This study loses the type of its clips as it reads them back. Told their length and rate,
    # it also does not start ffmpeg for each.
    clips = study._get_video_events(keys).reset_index(drop=True)
    clips = clips.assign(type="Video", duration=study.CLIP_DURATION_S, frequency=24.0)
    with patch.object(type(study), "_get_video_events", return_value=clips):
        return study.take(None, keys)


def _series(image: Any, row: dict[str, Any]) -> Series:
    samples, tr = np.asanyarray(image.dataobj), 1 / row["frequency"]
    if samples.ndim != 2:
        raise RecordingError(
            "it is a volume. Name a surface as 'space', or read the files with 'pattern' and "
            "'mask'."
        )
    half = len(samples) // 2
    if not (row["space"].startswith("fsaverage") and half in _FSAVERAGE_SIZES):
        return Series(samples.astype(np.float32), tr, f"{row['space']} of {row['subject']}")
    # Each finer mesh of fsaverage begins with the vertices of the coarser ones.
    hemispheres = samples.reshape(2, half, -1)[:, :_FSAVERAGE5_VERTICES]
    return Series(np.concatenate(hemispheres, dtype=np.float32), tr, "fsaverage5")


def as_text(value: Any) -> str:
    """Spell a cell. A column with gaps holds its whole numbers as floats."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def study_events(
    table: pd.DataFrame, start: float, keys: set[str], folder: Path
) -> list[_EventRow]:
    """Return the onset from ``start``, duration and columns of each event but the signals.

    ``keys`` names the columns that belong to the recording. A stimulus gets its ``file``, as a
    path from ``folder``, and a word gets ``word``, its text in lower case without punctuation.
    """
    events = []
    sound: dict[str, Any] | None = None
    table = table[~table["type"].isin(_SIGNALS)]
    for row in table.to_dict("records"):
        columns = {
            column_name(name): text
            for name, value in row.items()
            if name not in _NOT_COLUMNS and name not in keys and not name.endswith("filepath")
            if (text := as_text(value))
        }
        sound = row if row["type"] == "Audio" else sound
        file = as_text(row.get("filepath"))
        if file:
            columns["file"] = _relative(Path(file), folder)
        if sound and (sound is row or not file) and row["start"] < sound["stop"]:
            columns["file"] = _relative(Path(sound["filepath"]), folder)
            columns["file_onset"] = f"{row['start'] - sound['start'] + sound['offset']:.6f}"
        if row["type"] == "Word":
            kept = (letter for letter in row["text"] if letter.isalnum() or letter in " -'")
            columns["word"] = "".join(kept).lower().strip()
        events.append((row["start"] - start, row["duration"], columns))
    return events


def _relative(file: Path, folder: Path) -> str:
    base = folder if file.is_relative_to(folder) else folder.resolve()
    return Path(os.path.relpath(file, base)).as_posix()
