"""A study of neuralfetch, each of whose timelines is a recording."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

from cortally.base.errors import CortallyError, InputError, RecordingError, describe
from cortally.base.folders import public_folder
from cortally.base.hashing import hash_json
from cortally.base.shortages import raise_if_shortage
from cortally.base.terminal import say
from cortally.catalog import DataSpec
from cortally.catalog.sources import NeuralfetchSource
from cortally.mlproject.data.cache import Entry, fill
from cortally.mlproject.data.conditions import left_by_where
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.recording import Found, Recording
from cortally.mlproject.data.sources.neuralfetch.studies import (
    check_folder,
    download_study,
    facts_of,
)
from cortally.mlproject.data.sources.neuralfetch.timelines import (
    Timeline,
    as_text,
    open_study,
    quietly,
    releases,
)

_UNFINISHED = ".cortally-download"


def find(source: NeuralfetchSource, spec: DataSpec, data: Path | None) -> Found:
    """List the timelines that ``where`` admits, in the order from which NeuralBench splits.

    A study does not tell which files a timeline is made of. So each is read once, for its events
    and the hash of its samples, and again after any file in the study's folder has changed.
    """
    root = _root(data)
    study = open_study(source.study, root)
    listed = [
        Timeline(source.study, root, keys, spec.modality, source.space)
        for keys in _listed(study, spec)
    ]
    columns = {column for timeline in listed for column in _columns(timeline.keys)}
    screened = [
        left_by_where(spec, timeline.name, _of_person(study, timeline.keys), columns)
        for timeline in listed
    ]
    timelines = [timeline for timeline, entry in zip(listed, screened, strict=True) if not entry]
    state = [*releases(study), _state(study)]
    entries = [
        Entry.of(
            "timelines",
            [state, _columns(timeline.keys), timeline.modality, timeline.space],
            timeline.write_summary,
        )
        for timeline in timelines
    ]
    fill(entries, f"Listing the events of {source.study}")
    recordings = [
        _recording(timeline, entry, source.code, study)
        for timeline, entry in zip(timelines, entries, strict=True)
    ]
    return [*recordings, *filter(None, screened)]


def download(source: NeuralfetchSource, spec: DataSpec, data: Path | None) -> None:
    """Have the study fetch what it lacks. It cannot fetch less than all of itself."""
    study = open_study(source.study, _root(data))
    check_folder(study)
    marker = study.path / _UNFINISHED
    host = f" from {study.url}" if study.url else ""
    say(f"Downloading {source.study} ({_size(study)}){host} into {study.path}.")
    began_empty = _is_empty(study.path)
    try:
        study.path.mkdir(exist_ok=True)
        # A copy that was put there by hand is not made unusable by a download that fails.
        if began_empty:
            marker.touch()
        download_study(study, spec)
        marker.unlink(missing_ok=True)
    except NotImplementedError as error:
        raise RecordingError(
            f"neuralfetch cannot download {source.study}. {_by_hand(study, spec)}"
        ) from error
    except ImportError as error:
        # Unquoted, a shell would take a version's lower bound for a redirection.
        advice = " ".join(repr(word) if ">" in word else word for word in str(error).split())
        # In a launched job, the pip of the user's shell belongs to another environment.
        pip = f"{shlex.quote(sys.executable)} -m pip install"
        advice = advice.replace("pip install", f"Run: {pip}")
        raise InputError(f"Cannot start the download: {advice}\n{_by_hand(study, spec)}") from error
    except CortallyError:
        raise
    except Exception as error:  # Each host has its own client.
        raise_if_shortage(error, f"download into {study.path}", "point `data` at another disk")
        raise CortallyError(
            f"The download of {source.study} stopped: {describe(error)} Run the command again to "
            f"continue it. {_by_hand(study, spec)}"
        ) from error
    finally:
        if _is_empty(study.path):
            marker.unlink(missing_ok=True)


def _root(data: Path | None) -> Path:
    return public_folder(data).absolute()


def _listed(study: Any, spec: DataSpec) -> list[dict[str, Any]]:
    name = type(study).__name__
    if _is_empty(study.path):
        raise RecordingError(
            f"{study.path} holds no data. Fetch {name} ({_size(study)}) with `download=True`. "
            f"{_by_hand(study, spec)}"
        )
    if (study.path / _UNFINISHED).exists():
        raise RecordingError(
            f"The download into {study.path} is unfinished. Continue it with `download=True`. If "
            f"you have completed it by hand, delete {_UNFINISHED} there."
        )
    try:
        facts_of(study).arrange(study.path)
        with quietly():
            timelines = list(study.branches(None))
    except Exception as error:  # Each study checks its files in its own way.
        raise_if_shortage(error, f"list the recordings of {name}")
        raise RecordingError(
            f"{study.path} is not the whole of {name}: {describe(error)} Complete it with "
            "`download=True`."
        ) from error
    if facts_of(study).is_queried:
        timelines.sort(key=lambda keys: keys["subject"])
    return timelines


def _columns(keys: dict[str, Any]) -> dict[str, str]:
    return {key.casefold(): as_text(value) for key, value in keys.items() if key != "path"}


def _of_person(study: Any, keys: dict[str, Any]) -> dict[str, str]:
    """Return the columns, with a person's later names moved into their sessions'."""
    columns = _columns(keys)
    name = columns["subject"]
    first = facts_of(study).people.get(name)
    if first:
        return columns | {"subject": first, "session": f"{name}-{columns['session']}"}
    return columns


def _recording(timeline: Timeline, entry: Entry, code: str, study: Any) -> Recording:
    columns, summary = _of_person(study, timeline.keys), entry.load()[1]
    return Recording(
        name=timeline.name,
        content=summary["content"],
        read=partial(timeline.read, summary["row"]),
        subject=columns.pop("subject"),
        session=columns.pop("session", ""),
        run=columns.pop("run", ""),
        columns=columns,
        events=EventTable(hash_json([summary["events"], code]), partial(_events, entry, code)),
        folder=study.path,
    )


def _events(entry: Entry, code: str) -> list[Event]:
    return [
        Event(onset, duration, columns.get(code) or columns["type"], columns)
        for onset, duration, columns in entry.load()[1]["events"]
    ]


def _state(study: Any) -> str:
    """Hash what the file system says of every file that the study may read."""
    states = []
    for folder in (".", *facts_of(study).shared_folders):
        for path in _files((study.path / folder).resolve()):
            with suppress(OSError):
                status = path.stat()
                states.append([str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return hash_json([type(study).__name__, str(study.path), sorted(states)])


def _files(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder, followlinks=True):
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _is_empty(folder: Path) -> bool:
    return next(_files(folder), None) is None


def _size(study: Any) -> str:
    """neuralfetch states no sizes, only the number of recordings and the shape of one."""
    if not study._info:
        return "size unknown"
    gigabytes = 4 * study._info.num_timelines * prod(study._info.data_shape) / 1e9
    return f"roughly {max(gigabytes, 1):,.0f} GB of samples"


def _by_hand(study: Any, spec: DataSpec) -> str:
    access = spec.dataset.access
    terms = f"Access: {access}. " if access not in ("", "open") else ""
    return f"{terms}A copy in neuralfetch's layout belongs in {study.path}."
