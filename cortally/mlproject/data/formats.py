"""Opens recording files, hashes all that makes up one, and says why one cannot be read."""

import gzip
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import InputError, RecordingError
from cortally.base.hashing import hash_json
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.sources.local import XdfStreams
from cortally.mlproject.data.cnt import read_cnt
from cortally.mlproject.data.edf import read_edf
from cortally.mlproject.data.eeglab import eeglab_files, read_eeglab
from cortally.mlproject.data.fif_files import is_fif, pieces, read_fif
from cortally.mlproject.data.file_hashes import content_of
from cortally.mlproject.data.unquoted import unquoted, unquoted_cause
from cortally.mlproject.data.xdf import XDF_ENDINGS, read_xdf

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

CSV_ENDINGS = (".csv", ".tsv", ".txt")
_SINGLE_FILE = (".edf", ".bdf", ".gdf", *CSV_ENDINGS, ".nii", ".nii.gz", *XDF_ENDINGS)
_READERS = {".edf": read_edf, ".bdf": read_edf, ".set": read_eeglab, ".cnt": read_cnt}
# The file that stands for the whole recording, by the ending of another of its files.
_HEADERS = {".eeg": ".vhdr", ".dat": ".vhdr", ".vmrk": ".vhdr", ".amrk": ".ahdr", ".fdt": ".set"}
_SIGNATURES = {
    ".edf": rb"0|\xffBIOSEMI",
    ".bdf": rb"0|\xffBIOSEMI",
    ".gdf": rb"GDF",
    ".fif": rb"\x00\x00\x00d",
    ".set": rb"(?s).{126}(IM|MI)",
    ".xdf": rb"XDF:",
    ".gz": rb"\x1f\x8b",
}
_EDF_HEADER = re.compile(rb"(?s)(?:0 {7}|(\xffBIOSEMI)).{160}\d\d\.\d\d\.")
_POINTER = re.compile(rb"version https://git-lfs|/annex/objects/|(\.\./)*\.git/annex/")
_ENDS_EARLY = re.compile(r"(?i)could not read bytes|truncated|file (may|could) be damaged")
_REPLACE = "Replace it with a whole copy, or leave it out with 'exclude'."


def read_file(
    path: Path, *, xdf: XdfStreams | None = None, modality: str = "eeg"
) -> "BaseRaw | BaseEpochs":
    """Read a recording or epochs in any format but CSV and NIfTI, with its samples.

    ``xdf`` and ``modality`` choose among the streams of an XDF file.
    """
    import mne

    with _diagnosing(path):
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
    with reading(str(path)), _diagnosing(path):
        if path.name.lower().endswith(_SINGLE_FILE):
            return content_of(path)
        return hash_json([content_of(part) for part in _parts(path)])


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a reader raises into an error that names the recording and the cause."""
    try:
        yield
    except Exception as error:  # Readers raise many kinds.
        raise_if_shortage(error, f"prepare the recording {name}")
        if isinstance(error, InputError):
            raise RecordingError(f"Cannot use the recording {name}: {error}") from error
        message = f"Cannot read the recording {name}: {_explained(error)}"
        raise RecordingError(message) from unquoted_cause(error)


class _UnreadableError(Exception):
    """A failure whose cause and remedy are known."""


def _explained(error: Exception) -> str:
    said = " ".join(str(error).split()).rstrip(".")
    if isinstance(error, _UnreadableError):
        return str(error)
    if command := re.search(r"pip install +\S+", said):
        return f"its reader is not installed. Run: {command[0]}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"its reader is not installed. Run: pip install {error.name.partition('.')[0]}"
    if isinstance(error, PermissionError):
        return f"you have no permission to read {error.filename or 'it'}. Ask its owner for that."
    if isinstance(error, FileNotFoundError):
        return (
            f"a file is missing ({error.filename or said}). Keep all files of a recording in one "
            "folder, under the names that they were saved with."
        )
    if isinstance(error, EOFError | gzip.BadGzipFile | zlib.error) or _ENDS_EARLY.search(said):
        return f"it is cut short or garbled. {_REPLACE}"
    said = unquoted(error).removesuffix(".")
    return (
        f"its reader failed with {type(error).__name__}: {said[:400]}. If it opens in the program "
        "that wrote it, export it in another format. Otherwise leave it out with 'exclude'."
    )


@contextmanager
def _diagnosing(path: Path) -> Iterator[None]:
    """When a reader fails, look at the file for a plainer cause than the reader gives."""
    try:
        yield
    except Exception as error:
        if fault := _fault(path):
            raise _UnreadableError(fault) from error
        raise


def _fault(path: Path) -> str | None:
    if not path.exists():
        if path.is_symlink():
            return "it is a link to nothing. Fetch its content, as with 'datalad get'."
        return "there is no such file. Check the path."
    if path.is_dir():
        return None
    with path.open("rb") as file:
        start = file.read(256)
    suffix = path.suffix.lower()
    if not start:
        return f"it is empty. {_REPLACE}"
    if _POINTER.match(start):
        return "it only points to its content. Fetch that, with 'git lfs pull' or 'datalad get'."
    if suffix not in (".edf", ".bdf") and (header := _EDF_HEADER.match(start)):
        kind = "bdf" if header[1] else "edf"
        return f"it is in the format {kind.upper()}. Rename it to end in .{kind}."
    if suffix in _SIGNATURES and not re.match(_SIGNATURES[suffix], start):
        return (
            f"it does not begin as a {suffix} file does, so it is garbled or in another format. "
            "Give it its format's ending, or replace it with a whole copy."
        )
    if suffix in (".edf", ".bdf"):
        stated = start[184:192].strip()
        if len(start) < 256 or not stated.isdigit() or path.stat().st_size <= int(stated):
            return f"its header is cut short or garbled. {_REPLACE}"
    return None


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
