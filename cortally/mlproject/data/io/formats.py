"""Opens a recording file of any format, and hashes all the files that make it up."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.catalog.sources import XdfStreams
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.io.cnt import read_cnt
from cortally.mlproject.data.io.edf import read_edf
from cortally.mlproject.data.io.eeglab import eeglab_files, read_eeglab
from cortally.mlproject.data.io.errors import diagnosing, reading
from cortally.mlproject.data.io.fif import is_fif, pieces, read_fif
from cortally.mlproject.data.io.xdf import XDF_ENDINGS, read_xdf

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw


CSV_ENDINGS = (".csv", ".tsv", ".txt")
_SINGLE_FILE = (".edf", ".bdf", ".gdf", *CSV_ENDINGS, ".nii", ".nii.gz", *XDF_ENDINGS)
_READERS = {".edf": read_edf, ".bdf": read_edf, ".set": read_eeglab, ".cnt": read_cnt}
# The file that stands for the whole recording, by the ending of another of its files.
_HEADERS = {".eeg": ".vhdr", ".dat": ".vhdr", ".vmrk": ".vhdr", ".amrk": ".ahdr", ".fdt": ".set"}


def read_file(
    path: Path, *, xdf: XdfStreams | None = None, modality: str = "eeg"
) -> "BaseRaw | BaseEpochs":
    """Read a recording or epochs in any format but CSV and NIfTI, with its samples.

    ``xdf`` and ``modality`` choose among the streams of an XDF file.
    """
    import mne

    with diagnosing(path):
        if is_fif(path):
            return read_fif(path)
        if path.name.lower().endswith(XDF_ENDINGS):
            return read_xdf(path, xdf or XdfStreams(), modality)
        if path.suffix.lower() in _READERS:
            return _READERS[path.suffix.lower()](path)
        _check_format(path)
        return mne.io.read_raw(path, preload=True)


def hash_recording(path: Path) -> str:
    """Hash a recording's file, with the data and marker files that a header file points to."""
    with reading(str(path)), diagnosing(path):
        if path.name.lower().endswith(_SINGLE_FILE):
            return content_of(path)
        return hash_json([content_of(part) for part in _parts(path)])


def _check_format(path: Path) -> None:
    from mne.io._read_raw import split_name_ext

    header = _HEADERS.get(path.suffix.lower())
    if header and (path.with_suffix(header).exists() or path.suffix.lower() == ".fdt"):
        raise RecordingError(
            f"it is only a part of the recording {path.with_suffix(header).name}. Name that file, "
            f"as with a pattern that ends in {header}."
        )
    if split_name_ext(path)[1] is None or path.suffix.lower() == ".mat":
        raise RecordingError(
            f"cortally knows no format with the ending {path.suffix!r}. Convert it to FIF, EDF or "
            "BrainVision, or leave it out with 'exclude' if it is no recording."
        )


def _parts(path: Path) -> list[Path]:
    if path.is_dir():  # As CTF and EGI store a recording.
        return sorted(part for part in path.rglob("*") if part.is_file() and part.name[0] != ".")
    if is_fif(path):
        return pieces(path)
    if path.suffix.lower() == ".cnt":
        return [path]
    if path.suffix.lower() == ".set":
        parts = eeglab_files(path)
    elif path.suffix.lower() in (".vhdr", ".ahdr"):
        markers = [
            *_in_header(path, "MarkerFile"),
            *filter(Path.is_file, [path.with_suffix(".vmrk")]),
        ]
        parts = [path, *(_in_header(path, "DataFile") or _opened_by_mne(path)), *markers]
    else:
        parts = [path, *_opened_by_mne(path)]
    return list(dict.fromkeys(part.resolve() for part in parts))


def _in_header(path: Path, key: str) -> list[Path]:
    """Return the existing files that a BrainVision header names under ``key``."""
    names = re.findall(rf"(?im)^{key}=(.+?)\s*$", path.read_text(errors="replace"))
    return [path.parent / name for name in names if (path.parent / name).is_file()]


def _opened_by_mne(path: Path) -> list[Path]:
    import mne

    _check_format(path)
    with warnings.catch_warnings(action="ignore"):
        return [Path(name) for name in mne.io.read_raw(path, verbose="error").filenames if name]
