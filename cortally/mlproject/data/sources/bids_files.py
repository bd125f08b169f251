"""Finds the recordings of a BIDS folder, and the sidecars that each inherits."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.text import read_text
from cortally.mlproject.data.tables import MAX_BYTES, read_rows

# By modality: the folder, and the ends of recordings' names.
_KINDS = {
    "eeg": ("eeg", r"_eeg\.(edf|bdf|vhdr|set|fif)"),
    "meg": ("meg", r"_meg\.(fif|ds|con|sqd)"),
    "fmri": ("func", r"_bold\.nii(\.gz)?"),
}
_NOT_RAW = ("derivatives", "sourcedata", "code", "stimuli")
_MAX_DEPTH = 3


def entities(name: str) -> dict[str, str]:
    """Return the pairs of a file's name, with ``sub`` and ``ses`` spelt out."""
    pairs = re.findall(r"(?:^|_)([a-z]+)-([^_.]+)", name)
    return {{"sub": "subject", "ses": "session"}.get(key, key): value for key, value in pairs}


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
    datatype, ending = _KINDS[modality]
    for pattern in (f"sub-*/{datatype}/sub-*", f"sub-*/ses-*/{datatype}/sub-*"):
        for path in sorted(root.glob(pattern)):
            own = entities(path.name)
            if (
                re.search(f"{ending}$", path.name, re.IGNORECASE)
                and own.get("subject") not in (None, "emptyroom")
                and own.get("acq") not in ("calibration", "crosstalk")
                and own.get("split", "1").lstrip("0") == "1"
            ):
                yield path


@dataclass
class Sidecars:
    """The tables and JSON files of one BIDS folder. Each directory is listed once."""

    root: Path
    _names: dict[tuple[Path, str], list[Path]] = field(default_factory=dict)

    def inherited(self, path: Path, ending: str) -> list[Path]:
        """Return the files with this ending that apply to a recording, the most specific last."""
        own, found = entities(path.name).items(), []
        for parent in reversed(path.relative_to(self.root).parents):
            key = (self.root / parent, ending)
            if key not in self._names:
                names = [*key[0].glob(ending), *key[0].glob(f"[!.]*_{ending}")]
                self._names[key] = sorted(names, key=lambda p: (len(entities(p.name)), p))
            found += [other for other in self._names[key] if entities(other.name).items() <= own]
        return found

    def nearest(self, path: Path, ending: str) -> Path | None:
        """Return the one table with this ending that counts for a recording."""
        return next(reversed(self.inherited(path, ending)), None)

    def metadata(self, path: Path, suffix: str) -> dict[str, Any]:
        """Return the merged JSON sidecars of a recording, without the values that say nothing."""
        merged: dict[str, Any] = {}
        for sidecar in self.inherited(path, f"{suffix}.json"):
            text = read_text(sidecar, max_bytes=MAX_BYTES)
            try:
                merged |= json.loads(text)
            except (ValueError, TypeError) as error:
                raise RecordingError(
                    f"{sidecar} is not a JSON object ({error}). Correct it."
                ) from error
        return {key: value for key, value in merged.items() if value not in ("n/a", "", None)}

    def rows(self, path: Path) -> dict[str, str]:
        """Return a recording's cells in its subject's tables of sessions and of scans."""
        cells: dict[str, str] = {}
        session = "ses-" + entities(path.name).get("session", "")
        for ending, key, name in (
            ("sessions.tsv", "session_id", session),
            ("scans.tsv", "filename", path.name),
        ):
            table = self.nearest(path, ending)
            for _, row in read_rows(table, [key]) if table else ():
                written = row.pop(key).replace("\\", "/").rpartition("/")[2]
                if name in (written, f"ses-{written}"):
                    cells |= {column: cell for column, cell in row.items() if cell}
        return cells
