"""Any class of ``moabb.datasets``."""

import inspect
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from packaging.version import Version

from cortally.base.errors import CortallyError, InputError, RecordingError
from cortally.base.hashing import hash_json
from cortally.base.imports import require
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.base.terminal import progress_bar
from cortally.catalog import DataSpec
from cortally.catalog.sources import MoabbSource
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.downloads.transfer import lending_session
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import read_file
from cortally.mlproject.data.recording import Found, LeftOut, Recording, with_caveat
from cortally.mlproject.data.sources.libraries import (
    announce,
    fetching,
    library_folder,
    marker,
    unwanted_subjects,
    wanted_subjects,
)
from cortally.mlproject.data.sources.moabb.corrections import CORRECTIONS
from cortally.mlproject.data.sources.moabb.runs import (
    NetworkNeeded,
    kept_in,
    save_runs,
    stamp,
    watching,
)

# The catalogue was held against this release. Earlier ones lose a session of Lee2019, and
# mislabel the trials of some c-VEP datasets.
_CHECKED_RELEASE = Version("1.7.2")


def find(source: MoabbSource, spec: DataSpec, data: Path | None, asked: bool = False) -> Found:
    """List every run of every subject, after fetching those that are missing if that is allowed."""
    dataset, folder = make_dataset(source), library_folder(spec, data)
    folder.mkdir(parents=True, exist_ok=True)
    subjects = wanted_subjects(spec, list(dataset.subject_list))
    has_terms = getattr(dataset, "accept", None) is False
    if has_terms:
        dataset.accept = True  # It guards only the download, which is asked for below.
    recordings, missing = [], []
    with progress_bar(f"Opening {spec.dataset_name}", len(subjects)) as advance:
        for subject in subjects:
            try:
                if marker(folder, f"{source.dataset}-{subject}").exists():
                    raise NetworkNeeded
                recordings += _runs(source, dataset, subject, folder, offline=True)
            except NetworkNeeded:
                missing.append(subject)
            advance()
    if missing:
        share = len(missing) / len(dataset.subject_list)
        size = 1e9 * source.gigabytes * share if source.gigabytes else None
        if has_terms and not asked:
            raise RecordingError(
                f"{folder} lacks {spec.dataset_name}, whose terms must be accepted: see "
                f"help(moabb.datasets.{source.dataset}). `download=True` accepts them, and "
                "fetches it."
            )
        announce(spec, folder, counted(len(missing), "subject"), size, asked=asked)
    for subject in missing:
        recordings += _fetched_runs(source, dataset, subject, folder)
    unread = sorted(set(map(str, subjects)) - {recording.subject for recording in recordings})
    if len(subjects) == len(dataset.subject_list) and not (unread and source.skip_unreadable):
        _check_count(source, len(recordings), folder)
    if unread:
        recordings = with_caveat(recordings, "subjects that MOABB cannot read are left out")
    return [
        *recordings,
        *(LeftOut("", "whose files MOABB cannot read", subject) for subject in unread),
        *unwanted_subjects(spec, list(dataset.subject_list), subjects),
    ]


def _check_count(source: MoabbSource, n_found: int, folder: Path) -> None:
    if source.recordings not in (None, n_found):
        raise RecordingError(
            f"MOABB {version('moabb')} finds {counted(n_found, 'recording')} of {source.dataset} "
            f"in {folder}, and the task expects {source.recordings}. Install moabb=="
            f"{_CHECKED_RELEASE}, or delete an incomplete subject's files to have them downloaded "
            "again. If you changed 'arguments', correct 'recordings' too."
        )


def _fetched_runs(source: MoabbSource, dataset: Any, subject: int, folder: Path) -> list[Recording]:
    fetch_subject(dataset, source.dataset, subject, folder)
    try:
        return _runs(source, dataset, subject, folder, offline=True)
    except NetworkNeeded:
        # Some classes fetch further files only as they read, such as Liu2024 its labels.
        with _downloading(folder, f"{source.dataset}-{subject}"), kept_in(folder):
            dataset.get_data([subject])
        with lending_session():
            return _runs(source, dataset, subject, folder, offline=False)


def fetch_subject(dataset: Any, name: str, subject: int, folder: Path) -> None:
    """Download one subject's files, or complete a download that stopped."""
    has_stopped = marker(folder, f"{name}-{subject}").exists()
    with _downloading(folder, f"{name}-{subject}"):
        if not has_stopped:
            _fetch_into(folder, dataset, subject)
            return
        # An archive that was half unpacked looks whole to MOABB, and its force_update deletes
        # the files that are there, whoever wrote them. So the subject is fetched beside them.
        with TemporaryDirectory(prefix=".cortally-", dir=folder) as aside:
            _fetch_into(Path(aside), dataset, subject)
            _complete(folder, Path(aside))


@contextmanager
def _downloading(folder: Path, name: str) -> Iterator[None]:
    """Leave no marker after a failure that touched no file, so that a copy can be put there."""
    unfinished = marker(folder, name)
    has_stopped = unfinished.exists()
    with watching(offline=False) as opened:
        try:
            with fetching(folder, name):
                try:
                    yield
                except NetworkNeeded:
                    raise ConnectionError("the network is closed") from None
        except CortallyError:
            files = {Path(path) for path in opened} - {unfinished}
            if not has_stopped and not any(f.is_relative_to(folder) and f.is_file() for f in files):
                unfinished.unlink(missing_ok=True)
            raise


def _fetch_into(folder: Path, dataset: Any, subject: int) -> None:
    """Call ``data_path``, and give any further argument that it demands the class's own value."""
    _, *others = inspect.signature(dataset.data_path).parameters.values()
    demanded = {
        other.name: getattr(dataset, other.name)
        for other in others
        if other.default is other.empty and hasattr(dataset, other.name)
    }
    with kept_in(folder):
        dataset.data_path(subject, **demanded)


def _complete(folder: Path, fetched: Path) -> None:
    """Move in each fetched file that the folder lacks, or has only the beginning of."""
    kept = []
    for source in [path for path in fetched.rglob("*") if path.is_file()]:
        name = source.relative_to(fetched)
        target = folder / name
        if os.path.lexists(target) and not (target.is_file() and _begins_with(source, target)):
            kept.append(name.as_posix())
        elif not target.exists() or target.stat().st_size < source.stat().st_size:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
    if kept:
        warn(
            f"In {folder}, these files differ from the host's, and are kept: "
            f"{listing(sorted(kept), limit=5)}. Delete one to have it downloaded again."
        )


def _begins_with(path: Path, beginning: Path) -> bool:
    with path.open("rb") as whole, beginning.open("rb") as part:
        chunks = iter(partial(part.read, 2**20), b"")
        return all(chunk == whole.read(len(chunk)) for chunk in chunks)


def download(source: MoabbSource, spec: DataSpec, data: Path | None) -> None:
    """Fetch the subjects that are missing."""
    find(source, spec, data, asked=True)


def make_dataset(source: MoabbSource) -> Any:
    """Construct the class, and check that it puts onsets where the task file expects them."""
    datasets = require("moabb.datasets", "moabb", source.dataset)
    if Version(version("moabb")) < _CHECKED_RELEASE:
        raise InputError(
            f"MOABB {version('moabb')} is too old: releases before {_CHECKED_RELEASE} may misread "
            "a dataset. Run: pip install 'cortally[moabb]'"
        )
    classes = {
        name: value
        for name, value in vars(datasets).items()
        if isinstance(value, type) and issubclass(value, datasets.base.BaseDataset)
    }
    if source.dataset not in classes:
        raise InputError(unknown("MOABB dataset", source.dataset, classes))
    try:
        dataset = classes[source.dataset](**source.arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"MOABB's {source.dataset} refuses its 'arguments': {error}") from error
    if source.shift is not None and abs(dataset.interval[0] - source.shift) > 1e-6:
        raise InputError(
            f"MOABB {version('moabb')} puts the onsets of {source.dataset} {dataset.interval[0]:g} "
            f"s after their markers, and the task expects {source.shift:g} s. Install the MOABB "
            "that cortally's extra names, or correct 'shift' and the window's 'start' together."
        )
    return dataset


def _runs(
    source: MoabbSource, dataset: Any, subject: int, folder: Path, *, offline: bool
) -> list[Recording]:
    how = source.identity(exclude={"shift", "recordings", "gigabytes", "skip_unreadable"})
    if source.dataset in CORRECTIONS:
        how["corrected"] = True
    write = partial(save_runs, dataset, subject, folder, source.symbols, offline)

    def named(path: Path) -> dict[str, Any]:
        with reading(f"{source.dataset}, subject {subject}"):
            return write(path)

    entry = Entry.of("moabb", [how, version("moabb"), str(folder), subject], named)
    try:
        about = entry.load()[1]
        if any(stamp(Path(name)) != old for name, old in about["files"].items()):
            entry.discard()
            about = entry.load()[1]
    except RecordingError as error:
        if not source.skip_unreadable:
            raise
        warn(f"A subject is left out. {error}")
        return []
    errors = about.get("errors", [])
    for logged in errors:
        warn(f"MOABB passed over part of {source.dataset}, subject {subject}: {logged}")
    return [
        Recording(
            name=f"sub-{subject}_ses-{run['session']}_run-{run['run']}",
            content=run["content"],
            read=partial(read_file, entry.folder / run["file"]),
            subject=str(subject),
            session=run["session"],
            run=run["run"],
            events=EventTable(hash_json(run["events"]), partial(_events, run["events"])),
            caveats=("runs that MOABB cannot read are left out",) if errors else (),
        )
        for run in about["runs"]
    ]


def _events(rows: list[list[Any]]) -> list[Event]:
    return [Event(*row) for row in rows]
