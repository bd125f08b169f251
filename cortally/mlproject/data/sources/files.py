"""A user's own folder of recordings, described by a file pattern."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import RecordingError, counted, listing, warn
from cortally.catalog import Problem
from cortally.catalog.sources import FilesSource
from cortally.mlproject.data.csv_recording import read_csv_recording
from cortally.mlproject.data.formats import hash_recording, read_file
from cortally.mlproject.data.patterns import compile_pattern, match_files, walk
from cortally.mlproject.data.recording import Recording

if TYPE_CHECKING:
    from mne.io import BaseRaw


def find(source: FilesSource, problem: Problem, data: Path | None) -> list[Recording]:
    """List the files that match, in ``root`` below ``data`` or else below the task's folder."""
    folder = (data or problem.folder or Path()) / Path(source.root or "").expanduser()
    roots = {getattr(own.source, "root", None) for own in problem.task.datasets.values()}
    if data and len(roots) == 1 and folder.is_relative_to(data) and not folder.exists():
        folder = data  # It names the task's only root itself.
    excluded = [compile_pattern(f"**/{pattern}") for pattern in source.exclude]
    matches = {
        name: fields
        for name, fields in match_files(folder, source.pattern)
        if not any(pattern.fullmatch(name) for pattern in excluded)
    }
    if not matches:
        raise RecordingError(
            f"No file in {folder} matches the pattern {source.pattern!r} of the dataset "
            f"{problem.dataset_name!r}. The folder holds: "
            f"{listing(islice(walk(folder, 4), 3)) or 'nothing'}. Give the recordings' folder "
            "with --data, or correct the pattern."
        )
    if codes := problem.dataset.labels.files:
        matches = _labelled(matches, codes)
    return [
        Recording(
            name=name,
            content=hash_recording(folder / name),
            read=_reader(folder / name, problem),
            subject=fields.get("subject", "1"),
            session=fields.get("session", ""),
            run=fields.get("run", ""),
            label=fields.get("label", ""),
        )
        for name, fields in matches.items()
    ]


def _labelled(
    matches: dict[str, dict[str, str]], codes: dict[str, str]
) -> dict[str, dict[str, str]]:
    others = [name for name, fields in matches.items() if fields["label"] not in codes]
    if len(others) == len(matches):
        found = sorted({fields["label"] for fields in matches.values()})
        raise RecordingError(
            f"No file name has one of the labels {listing(codes)}; they have {listing(found)}. "
            "Correct 'labels: files' or the pattern."
        )
    if others:
        warn(
            f"Left out {counted(len(others), 'file')} whose label is not under 'labels: files': "
            f"{listing(others, limit=5)}."
        )
    return {name: fields for name, fields in matches.items() if fields["label"] in codes}


def _reader(path: Path, problem: Problem) -> "Callable[[], BaseRaw]":
    dataset = problem.dataset
    if dataset.csv:
        return partial(read_csv_recording, path.absolute(), dataset.csv, dataset.channels.keep)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise RecordingError(
            f"{path} does not say its sampling rate or unit. Add "
            "'csv: {sfreq: 256, unit: uV, marker: Marker}', with your values, to the source."
        )
    return partial(read_file, path.absolute())
