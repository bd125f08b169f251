"""Turns the files that a pattern or a manifest names into recordings, and counts the rest."""

import math
import os
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from cortally.base.errors import RecordingError
from cortally.catalog import DataSpec
from cortally.catalog.conditions import as_number
from cortally.catalog.sources.local import FilesSource, ManifestSource, OwnFiles
from cortally.mlproject.data.fif_files import is_fif, later_pieces
from cortally.mlproject.data.formats import CSV_ENDINGS
from cortally.mlproject.data.mne_events import is_event_file
from cortally.mlproject.data.nifti import header_time, is_nifti
from cortally.mlproject.data.patterns import walk
from cortally.mlproject.data.recording import LeftOut, Recording
from cortally.mlproject.data.sources import own_files, timing
from cortally.mlproject.data.sources.bids_files import sidecar_of
from cortally.mlproject.data.sources.bids_volumes import is_raw_run
from cortally.mlproject.data.sources.own_files import EXCLUDED, LATER_PIECE, Rows, below
from cortally.mlproject.data.sources.own_recordings import own_recording
from cortally.mlproject.data.where import filled_columns, left_by_where

_SIGNALS = (".edf", ".bdf", ".gdf", ".vhdr", ".set", ".cnt", ".xdf", ".mff", ".ds", ".con", ".sqd")
_FIF_SIGNALS = ("raw", "sss", "meg", "eeg", "epo")
# Other recordings are looked for this far below the deepest that is named, among so many files.
_DEEPER, _MAX_FILES = 2, 200_000


def choose_files(
    source: FilesSource | ManifestSource,
    spec: DataSpec,
    folder: Path,
    rows: Rows,
    *,
    screen: bool = True,
) -> tuple[Rows, list[LeftOut]]:
    """Return the files to open, with their participants' columns, and what is left out.

    With ``screen``, ``where`` is applied, so that a fault in a file that it leaves out stops
    nothing.
    """
    if isinstance(source, FilesSource):  # A pattern such as *.fif matches these too.
        rows = {name: row for name, row in rows.items() if not is_event_file(below(folder, name))}
    paths = {name: below(folder, name) for name in rows}
    masks = {own_files.filled(row.get("mask") or source.mask or "", row) for row in rows.values()}
    known = [own_files.table_path(mask, folder, spec) for mask in masks if mask]
    unnamed = _unnamed(source, folder, paths.values(), known) if spec.folder else []
    excluded = own_files.excluded(source.exclude, rows, spec, unnamed)
    pieces = _pieces(source, paths, rows, excluded)
    # A pattern may take the piece's number for a part of the subject's name.
    left_out = [LeftOut(name, LATER_PIECE) for name in rows if name in pieces]
    rows = {name: {"subject": "1"} | row for name, row in rows.items() if name not in pieces}
    if source.participants:
        table = own_files.table_path(source.participants, folder, spec)
        rows, unrecorded = own_files.with_participants(table, rows, spec, excluded)
        left_out += unrecorded
    columns = filled_columns(row for name, row in rows.items() if name not in excluded)
    chosen = {}
    for name, row in rows.items():
        if name in excluded:
            left_out.append(LeftOut(name, EXCLUDED, row["subject"], row))
        elif screen and (entry := left_by_where(spec, name, row, columns)):
            left_out.append(entry)
        else:
            chosen[name] = row
    if excluded and len(excluded) >= len(rows):
        raise RecordingError(f"'exclude' leaves no recording of {spec.dataset_name!r}. Narrow it.")
    firsts = later_pieces(folder.absolute() / name for name in unnamed)
    named_by = "manifest" if isinstance(source, ManifestSource) else "pattern"
    for name in unnamed:
        is_read = firsts.get(folder.absolute() / name) in paths.values()
        left_out.append(LeftOut(name, LATER_PIECE if is_read else f"not named by the {named_by}"))
    return chosen, left_out


def _pieces(
    source: FilesSource | ManifestSource, paths: dict[str, Path], rows: Rows, excluded: set[str]
) -> set[str]:
    """MNE reads all later pieces with the first, so by themselves they would be scored twice."""
    names = {path: name for name, path in paths.items()}
    firsts = later_pieces(names)
    for piece, first in firsts.items():
        name = names[piece]
        if first not in names and name not in excluded:
            raise RecordingError(
                f"{name} is a later piece of {first.name}, which the source does not name. Name "
                "that first piece instead, since reading it reads all of them."
            )
        if first in names and name not in excluded and isinstance(source, ManifestSource):
            own = rows[names[first]]
            if differing := [
                key for key in ("subject", "label") if rows[name].get(key) != own.get(key)
            ]:
                raise RecordingError(
                    f"{name} is a later piece of {names[first]}, but the manifest gives it "
                    f"another {differing[0]}. Delete its row, or save it as a recording of its own."
                )
    return {names[piece] for piece in firsts}


def _unnamed(
    source: FilesSource | ManifestSource, folder: Path, named: Collection[Path], masks: list[Path]
) -> list[str]:
    """List the other files that look like recordings, in the folder where the pattern starts."""
    pattern = getattr(source, "pattern", "").replace("\\", "/")
    start = PurePosixPath(re.split(r"[*?{]", pattern)[0].rpartition("/")[0])
    if pattern.startswith("**"):  # It leaves open where, in a folder of many datasets, this one is.
        common = os.path.commonpath([path.parent for path in named])
        start = PurePosixPath(Path(common).relative_to(folder.absolute()).as_posix())
    folder = folder.absolute() / start
    depths = [len(path.relative_to(folder).parts) for path in named if path.is_relative_to(folder)]
    if not depths:
        return []
    suffixes = {path.suffix.lower() for path in named}
    headers = {_header(path) for path in named if path.suffix.lower() in CSV_ENDINGS}
    known = {path.resolve() for path in (*named, *masks)}

    def is_recording(path: Path) -> bool:
        name = path.name.lower()
        if name.endswith(CSV_ENDINGS):
            return path.suffix.lower() in suffixes and _header(path) in headers
        if is_fif(path):
            is_other = name.partition(".fif")[0].endswith(("eve", "annot", "ica", "cov", "ave"))
            return not is_other and (".fif" in suffixes or any(k in name for k in _FIF_SIGNALS))
        if is_nifti(path):
            return any(map(is_nifti, named)) and not any(k in name for k in ("mask", "t1w", "ref"))
        return name.endswith(_SIGNALS)

    names = islice(walk(folder, max(depths) - 1 + _DEEPER, strict=False), _MAX_FILES)
    others = (name for name in names if is_recording(folder / name))
    return [str(start / name) for name in others if (folder / name).resolve() not in known]


def _header(path: Path) -> bytes:
    """A table is taken for a recording if it begins as one that is named does."""
    try:
        with path.open("rb") as file:
            return file.readline(20)
    except OSError:
        return b""


def listed_recording(
    source: OwnFiles,
    spec: DataSpec,
    folder: Path,
    name: str,
    row: dict[str, str],
    events: Path | None,
) -> Recording:
    """Describe a file, after holding its header against its JSON sidecars if it has any."""
    path = below(folder, name)
    caveats: tuple[str, ...] = ()
    if is_nifti(path):
        given = as_number(row["tr"]) if row.get("tr") else source.tr
        tr, caveats = timing.repetition_time(path, sidecar_of(path), given)
        # Where the sidecar only repeats the header, it is no part of the run's hash.
        if (
            tr
            and not given
            and not math.isclose(tr, header_time(path) or 0, abs_tol=timing.SAME_TR)
        ):
            source = source.model_copy(update={"tr": tr})
        if is_raw_run(path):
            caveats += (timing.NOT_PREPROCESSED,)
    recording = own_recording(source, spec, folder, name, row, events)
    if spec.folder and not is_nifti(path) and path.suffix.lower() not in CSV_ENDINGS:
        sidecar, has_table = sidecar_of(path), recording.events is not None
        caveats = timing.check_signal(path, recording.content, sidecar, has_table=has_table)
    return replace(recording, caveats=(*recording.caveats, *caveats))
