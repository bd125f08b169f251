"""The names and places that BIDS gives to recordings."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from cortally.mlproject.data.io.patterns import walk
from cortally.mlproject.data.sources.folders import LATER_PIECE

EMPTY_ROOM, CALIBRATION = "of an empty room", "for the calibration of MEG"
# By modality: the folder, and the endings of recordings' names.
_KINDS = {
    "eeg": ("eeg", "edf|bdf|vhdr|set|fif"),
    "meg": ("meg", "fif|ds|con|sqd"),
    "emg": ("emg", "edf|bdf|vhdr|set|fif"),
    "fmri": ("func", r"nii(\.gz)?"),
}
_SUFFIXES = {"eeg", "meg", "emg", "ieeg", "nirs", "physio", "markers", "bold", "boldref"}
_NOT_RAW = ("derivatives", "sourcedata", "code", "stimuli")
_MAX_DEPTH = 3
_INDICES = ("run", "echo", "split", "chunk", "flip", "inv")
# The entities in which versions of one recording differ.
_VERSIONS = ("proc", "desc", "rec", "echo", "part", "recording", "space", "res", "den", "cohort")
# Files that go with a recording, and share its name.
_COMPANIONS = (".json", ".vmrk", ".eeg", ".fdt", ".mrk", ".trg", ".chn", ".mhd", ".dat", ".tsv")


@lru_cache(maxsize=2**16)
def _pairs(name: str) -> tuple[tuple[str, str], ...]:
    return tuple(re.findall(r"(?:^|_)([a-z]+)-([^_.]+)", name))


def entities(name: str) -> dict[str, str]:
    """Return the pairs of a file's name, with ``sub`` and ``ses`` spelt out."""
    return {{"sub": "subject", "ses": "session"}.get(k, k): value for k, value in _pairs(name)}


def numbered(name: str) -> dict[str, str]:
    """Return :func:`entities` with indices as numbers, so that ``run-01`` is ``run-1``."""
    return {
        key: str(int(value)) if key in _INDICES and value.isdecimal() else value
        for key, value in entities(name).items()
    }


def acquisition(name: str) -> frozenset[tuple[str, str]]:
    """Return what all formats, pieces and processed versions of one recording have in common."""
    return frozenset(
        pair for pair in numbered(name).items() if pair[0] not in (*_VERSIONS, "split")
    )


def bids_roots(folder: Path, depth: int = _MAX_DEPTH) -> list[Path]:
    """Return ``folder`` if it has subjects' folders, or else those below it that do."""
    if not folder.is_dir():
        return []
    inner = sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    if any(path.name.startswith("sub-") for path in inner):
        return [folder]
    nested = [path for path in inner if depth and path.name not in (*_NOT_RAW, "__MACOSX")]
    return [root for path in nested for root in bids_roots(path, depth - 1)]


def recording_paths(root: Path, modality: str) -> Iterator[Path]:
    """Yield the recordings, but no empty room, calibration, or later piece of a split file."""
    return (path for path in signal_paths(root, modality) if not no_recording(path, modality))


def signal_paths(root: Path, modality: str) -> Iterator[Path]:
    """Yield every file that is named as a signal of the modality, in whatever format."""
    datatype = _KINDS[modality][0]
    for pattern in (f"sub-*/{datatype}/sub-*", f"sub-*/ses-*/{datatype}/sub-*"):
        yield from (path for path in sorted(root.glob(pattern)) if is_signal(path, modality))


def lookalikes(folder: Path, modality: str) -> Iterator[Path]:
    """Yield the files in a subject's folder that may be recordings, whatever their names."""
    suffix, ending = suffix_of(modality), _KINDS[modality][1]
    for name in walk(folder, _MAX_DEPTH, strict=False):
        is_other = name_suffix(name.lower()) in _SUFFIXES - {suffix}
        # Many kinds of image and of FIF file are no recordings.
        is_likely = suffix in name.lower() or not re.search(r"(?i)\.(nii|fif|con|sqd)", name)
        if is_likely and not is_other and re.search(rf"(?i)\.({ending})$", name):
            yield folder / name


def is_signal(path: Path, modality: str) -> bool:
    """Whether it is named as a signal of the modality, and not as a file that goes with one."""
    name = path.name.lower()
    is_own = not name.endswith(_COMPANIONS) or name.endswith("_acq-calibration_meg.dat")
    return is_own and name_suffix(name) == suffix_of(modality) and "subject" in entities(path.name)


def suffix_of(modality: str) -> str:
    """Return the word that ends the names of the modality's recordings and sidecars."""
    return "bold" if modality == "fmri" else modality


def no_recording(path: Path, modality: str, tasks: Collection[str] = ()) -> str | None:
    """Say what a signal is, if it is no person's recording. ``tasks`` are never empty rooms."""
    pairs, is_meg = numbered(path.name), modality == "meg"
    if is_meg and pairs.get("acq") in ("calibration", "crosstalk") and "task" not in pairs:
        return CALIBRATION
    is_noise = pairs.get("task") in ("noise", "emptyroom") and pairs["task"] not in tasks
    if pairs["subject"] == "emptyroom" or (is_meg and is_noise):
        return EMPTY_ROOM
    if not re.search(
        rf"_{suffix_of(modality)}\.({_KINDS[modality][1]})$", path.name, re.IGNORECASE
    ):
        return "in a format that the bids source does not read"
    return LATER_PIECE if pairs.get("split", "1") not in ("0", "1") else None


def name_suffix(name: str) -> str:
    """Return the word that ends a file's name, such as ``eeg``."""
    return name.rpartition("_")[2].partition(".")[0]
