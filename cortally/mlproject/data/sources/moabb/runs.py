"""Has MOABB read one subject, and keeps the runs in the cache, where each can be read alone.

MOABB fetches whatever it lacks as soon as it is asked to read, and has no way to ask first. So it
is kept off the network while it reads, and the files that it opens are noted.
"""

import hashlib
import logging
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.sources import CodeCycles
from cortally.mlproject.data.sources.moabb.corrections import ADDED_CODES, read_subject

_NETWORK = ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect")
_SYMBOL_OFFSET = 200


class NetworkNeeded(BaseException):
    """The library tried to connect. It is no ``Exception``, so that nothing retries on it."""


def save_runs(
    dataset: Any, subject: int, folder: Path, symbols: CodeCycles | None, offline: bool, path: Path
) -> dict[str, Any]:
    """Save the runs beside ``path``, and describe them and the files that they came from."""
    with kept_in(folder), watching(offline=offline) as opened, _logged_errors() as errors:
        sessions = read_subject(dataset, subject)
    runs: list[dict[str, Any]] = []
    for session, by_run in sessions.items():
        for run, raw in by_run.items():
            events = _cycles(raw, symbols, session) if symbols else _annotated(raw, dataset)
            file = f"{len(runs)}_raw.fif"
            about = {"session": session, "run": run, "file": file, "events": events}
            runs.append(about | {"content": _save(raw, path.with_name(file))})
    np.save(path, np.empty(0))
    read = [Path(name) for name in sorted(opened) if Path(name).is_relative_to(folder)]
    files = {str(file): stamp(file) for file in read if file.is_file()}
    return {"runs": runs, "files": files, "errors": [error.getMessage() for error in errors]}


def stamp(file: Path) -> list[int] | None:
    """Return what changes when a file does."""
    try:
        status = file.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Make MOABB use this folder, without reading or changing MNE's configuration."""
    import mne

    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in [name for name in before if name.startswith("MNE_DATASETS_")]:
            del os.environ[name]
        os.environ.update(MNE_DATA=str(folder), _MNE_FAKE_HOME_DIR=home)
        # Otherwise it asks a mirror first, even for files that it has.
        os.environ.setdefault("MOABB_DOWNLOAD_PROVIDER", "upstream")
        try:
            with mne.use_log_level("error"):
                yield
        finally:
            for name in os.environ.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)


@contextmanager
def _logged_errors() -> Iterator[list[logging.LogRecord]]:
    """Some of MOABB's readers pass over a run that they cannot read, and only log it."""
    handler = BufferingHandler(capacity=sys.maxsize)
    handler.setLevel(logging.ERROR)
    handler.addFilter(_is_no_shortage)
    logging.getLogger().addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger().removeHandler(handler)


def _annotated(raw: Any, dataset: Any) -> list[tuple[float, float, str]]:
    codes = {*dataset.event_id, *ADDED_CODES}
    return [
        (float(a["onset"] - raw.first_time), float(a["duration"]), str(a["description"]))
        for a in raw.annotations
        if a["description"] in codes
    ]


def _cycles(raw: Any, symbols: CodeCycles, session: str) -> list[tuple[float, float, str]]:
    """A trial's cycles begin before the next trial does."""
    frames = symbols.frames.get(session) if isinstance(symbols.frames, dict) else symbols.frames
    if frames is None or "stim_trial" not in raw.ch_names:
        raise RecordingError(f"'symbols' does not fit its session {session!r}. Correct that.")
    (marks,), sfreq, period = raw.get_data("stim_trial"), raw.info["sfreq"], frames / symbols.rate
    starts = np.flatnonzero(marks)
    return [
        (float(onset), period, str(round(marks[start]) - _SYMBOL_OFFSET))
        for start, end in zip(starts, [*starts[1:], len(marks)], strict=False)
        for onset in start / sfreq + period * np.arange(symbols.cycles)
        if onset + period / 2 < end / sfreq
    ]


def _save(raw: Any, path: Path) -> str:
    """Save all but the triggers, and return a hash of what is saved."""
    raw.pick([i for i, kind in enumerate(raw.get_channel_types()) if kind != "stim"])
    raw.set_meas_date(None).info["subject_info"] = None
    raw.save(path, verbose="error")
    digest = hashlib.sha256()
    for channel in raw.get_data():
        digest.update(channel.astype("<f4").tobytes())
    described = [raw.ch_names, raw.get_channel_types(), float(raw.info["sfreq"])]
    return hash_json([digest.hexdigest(), described])


def _is_no_shortage(_: logging.LogRecord) -> bool:
    """A run that merely found no room is not unreadable, so the error being logged is raised."""
    handled = sys.exc_info()[1]
    if handled:
        raise_if_shortage(handled, "read a run of MOABB's")
    return True


@dataclass(eq=False)
class _Watch:
    offline: bool
    bystanders: set[int | None]
    opened: set[str] = field(default_factory=set)


_watches: list[_Watch] = []


@contextmanager
def watching(*, offline: bool) -> Iterator[set[str]]:
    """Yield the paths that this thread, and any that it starts, open during the block."""
    _install()
    others = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
    watch = _Watch(offline, others)
    _watches.append(watch)
    try:
        yield watch.opened
    finally:
        _watches.remove(watch)


@cache
def _install() -> None:
    sys.addaudithook(_notice)


def _notice(event: str, arguments: tuple[Any, ...]) -> None:
    for watch in _watches:
        if event == "open" and not isinstance(arguments[0], int):
            watch.opened.add(os.fsdecode(arguments[0]))
        elif event in _NETWORK and watch.offline and threading.get_ident() not in watch.bystanders:
            raise NetworkNeeded
