"""Finds the recordings of a BIDS folder, and the sidecars that each inherits."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cortally.base.errors import RecordingError
from cortally.base.text import read_text
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.io.patterns import stem_of, walk
from cortally.mlproject.data.io.tables import MAX_BYTES, read_rows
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
_TIMING = ("RepetitionTime", "VolumeTiming")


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
        is_other = _suffix(name.lower()) in _SUFFIXES - {suffix}
        # Many kinds of image and of FIF file are no recordings.
        is_likely = suffix in name.lower() or not re.search(r"(?i)\.(nii|fif|con|sqd)", name)
        if is_likely and not is_other and re.search(rf"(?i)\.({ending})$", name):
            yield folder / name


def is_signal(path: Path, modality: str) -> bool:
    """Whether it is named as a signal of the modality, and not as a file that goes with one."""
    name = path.name.lower()
    is_own = not name.endswith(_COMPANIONS) or name.endswith("_acq-calibration_meg.dat")
    return is_own and _suffix(name) == suffix_of(modality) and "subject" in entities(path.name)


def suffix_of(modality: str) -> str:
    """Return the word that ends the names of the modality's recordings and sidecars."""
    return "bold" if modality == "fmri" else modality


def no_recording(path: Path, modality: str, tasks: Collection[str] = ()) -> str | None:
    """Say what a signal is, if it is no person's recording. ``tasks`` are never empty rooms."""
    own, is_meg = numbered(path.name), modality == "meg"
    if is_meg and own.get("acq") in ("calibration", "crosstalk") and "task" not in own:
        return CALIBRATION
    is_noise = own.get("task") in ("noise", "emptyroom") and own["task"] not in tasks
    if own["subject"] == "emptyroom" or (is_meg and is_noise):
        return EMPTY_ROOM
    if not re.search(
        rf"_{suffix_of(modality)}\.({_KINDS[modality][1]})$", path.name, re.IGNORECASE
    ):
        return "in a format that the bids source does not read"
    return LATER_PIECE if own.get("split", "1") not in ("0", "1") else None


class Sidecar(NamedTuple):
    """The merged JSON sidecars of a recording, and the file that each value is from."""

    values: dict[str, Any]
    origins: dict[str, Path]

    def get(self, key: str) -> Any:
        """Return a value, or None."""
        return self.values.get(key)

    def over(self, raw: "Sidecar") -> "Sidecar":
        """Add what a processed run inherits from its raw one, unless it was timed anew."""
        retimed = _TIMING if self.values.keys() & _TIMING else ()
        inherited = {key: value for key, value in raw.values.items() if key not in retimed}
        return Sidecar(inherited | self.values, raw.origins | self.origins)


def read_sidecars(paths: list[Path]) -> Sidecar:
    """Merge the files, later ones winning, without the values that say nothing."""
    merged = Sidecar({}, {})
    for path in paths:
        text = read_text(path, max_bytes=MAX_BYTES)
        try:
            values = {**json.loads(text)}
        except (ValueError, TypeError, RecursionError) as error:
            raise RecordingError(f"{path} is not a JSON object ({error}). Correct it.") from error
        merged.values.update(values)
        merged.origins.update(dict.fromkeys(values, path))
    stated = {key: value for key, value in merged.values.items() if value not in ("n/a", "", None)}
    return merged._replace(values=stated)


def sidecar_of(path: Path) -> Sidecar:
    """Return the sidecars of a file anywhere: all that it inherits if it lies in a BIDS folder."""
    stem = stem_of(path)
    subject = f"sub-{entities(stem).get('subject')}"
    home = next((folder.parent for folder in path.parents if folder.name == subject), None)
    if home is None:
        beside = path.with_name(f"{stem}.json")
        # Outside BIDS, a JSON file of that name may be anything.
        text = read_text(beside, max_bytes=MAX_BYTES) if beside.is_file() else ""
        is_sidecar = re.search(
            '"(RepetitionTime|VolumeTiming|SamplingFrequency|RecordingDur)', text
        )
        return read_sidecars([beside] if is_sidecar else [])
    suffix = stem.rpartition("_")[2]
    own = Sidecars(home).metadata(path, suffix)
    raw = next((f.parent for f in (home, *home.parents[:2]) if f.name == "derivatives"), None)
    if raw is None or suffix != "bold":
        return own
    return own.over(Sidecars(raw).metadata(raw / path.relative_to(home), suffix))


@dataclass
class Sidecars:
    """The tables and JSON files of one BIDS folder. Each directory is listed once.

    ``texts`` are the values that the task names, which no table takes for missing, and ``used``
    are the columns that it reads.
    """

    root: Path
    texts: Collection[str] = ()
    used: Collection[str] | None = None
    _names: dict[tuple[Path, str], list[Path]] = field(default_factory=dict)
    _tables: dict[Path, dict[str, dict[str, str]]] = field(default_factory=dict)

    def inherited(self, path: Path, ending: str) -> list[Path]:
        """Return the files with this ending that apply to a recording, the most specific last."""
        own, found = numbered(path.name).items(), []
        for parent in reversed(path.relative_to(self.root).parents):
            key = (self.root / parent, ending)
            if key not in self._names:
                names = [*key[0].glob(ending), *key[0].glob(f"[!.]*_{ending}")]
                self._names[key] = sorted(names, key=lambda other: (_specificity(other), other))
            found += [other for other in self._names[key] if numbered(other.name).items() <= own]
        return found

    def nearest(self, path: Path, ending: str) -> Path | None:
        """Return the one table with this ending that counts for a recording."""
        if not (tables := self.inherited(path, ending)):
            return None
        *others, table = tables
        for rival in others:
            is_peer = (rival.parent, _specificity(rival)) == (table.parent, _specificity(table))
            if is_peer and content_of(rival) != content_of(table):
                raise RecordingError(
                    f"{rival} and {table.name} differ, and both apply to {path.name}. Keep one."
                )
        return table

    def metadata(self, path: Path, suffix: str) -> Sidecar:
        """Return the merged JSON sidecars of a recording."""
        return read_sidecars(self.inherited(path, f"{suffix}.json"))

    def rows(self, path: Path) -> dict[str, str]:
        """Return a recording's cells in its subject's tables of sessions and of scans."""
        session = entities(path.name).get("session", "")
        sessions = self._rows(path, "sessions.tsv", "session_id")
        scans = self._rows(path, "scans.tsv", "filename")
        # A processed run, or one whose index is padded otherwise, has the row of its original.
        suffix, origin = _suffix(path.name), acquisition(path.name)
        same = [name for name in scans if _suffix(name) == suffix and acquisition(name) == origin]
        scan = scans.get(path.name if path.name in scans else next(iter(same), ""), {})
        return sessions.get(f"ses-{session}", sessions.get(session, {})) | scan

    def _rows(self, path: Path, ending: str, key: str) -> dict[str, dict[str, str]]:
        table = self.nearest(path, ending)
        if table and table not in self._tables:
            rows = self._tables[table] = {}
            for _, cells in read_rows(table, [key], texts=self.texts, used=self.used):
                if name := cells.pop(key).replace("\\", "/").rstrip("/").rpartition("/")[2]:
                    rows.setdefault(name, {}).update({k: cell for k, cell in cells.items() if cell})
        return self._tables[table] if table else {}


def _suffix(name: str) -> str:
    return name.rpartition("_")[2].partition(".")[0]


def _specificity(path: Path) -> tuple[int, int]:
    """More entities win, and a stray word, as in ``sub-1_task-x_old_events.tsv``, loses."""
    n_entities = len(entities(path.name))
    return n_entities, n_entities - path.name.count("_")
