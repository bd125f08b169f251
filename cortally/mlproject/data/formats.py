"""Opens recording files with MNE, and hashes every file that makes up one recording."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import InputError, RecordingError
from cortally.base.hashing import hash_json
from cortally.mlproject.data.edf_gaps import refuse_gaps
from cortally.mlproject.data.fif_files import is_fif, later_pieces, open_fif, pieces
from cortally.mlproject.data.file_hashes import content_of

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

__all__ = ["hash_recording", "later_pieces", "read_file", "reading"]

_SINGLE_FILE = (".edf", ".bdf", ".gdf", ".csv", ".tsv", ".txt", ".nii", ".nii.gz")


def read_file(path: Path) -> "BaseRaw | BaseEpochs":
    """Read any file that ``mne.io.read_raw`` knows, or MNE's epochs."""
    import mne

    if is_fif(path):
        pieces(path)
        if mne.io.constants.FIFF.FIFFB_MNE_EPOCHS in open_fif(path).blocks:
            return mne.read_epochs(path, proj=False)
        return mne.io.read_raw_fif(path, allow_maxshield="yes", preload=True)
    refuse_gaps(path)
    return mne.io.read_raw(path, preload=True)


def hash_recording(path: Path) -> str:
    """Hash a recording's file, with the data and marker files that a header file points to."""
    with reading(str(path)):
        if path.name.lower().endswith(_SINGLE_FILE):
            return content_of(path)
        return hash_json([content_of(part) for part in _parts(path)])


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a reader raises into an error that names the recording."""
    try:
        yield
    except InputError as error:
        raise RecordingError(f"Cannot use the recording {name}: {error}") from error
    except MemoryError:
        raise
    except Exception as error:  # MNE's readers raise many kinds on a damaged file.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise RecordingError(
            f"Cannot read the recording {name}: {cause}. Replace it with a whole copy, or move "
            "it out of the data folder."
        ) from error


def _parts(path: Path) -> list[Path]:
    import mne

    if path.is_dir():  # As CTF and EGI store a recording.
        return sorted(part for part in path.rglob("*") if part.is_file() and part.name[0] != ".")
    if is_fif(path):
        return pieces(path)
    parts = [path, *map(Path, filter(None, mne.io.read_raw(path, verbose="error").filenames))]
    if path.suffix.lower() in (".vhdr", ".ahdr"):
        named = re.findall(r"(?im)^MarkerFile=(.+?)\s*$", path.read_text(errors="replace"))
        markers = [*(path.parent / name for name in named), path.with_suffix(".vmrk")]
        parts += [marker for marker in markers if marker.is_file()]
    return list(dict.fromkeys(part.resolve() for part in parts))
