"""Writes files into a user's folder, and replaces only those that cortally wrote there.

A hidden record in the folder has the hash of each. A file that is not in it, or has been edited
since, is the user's.
"""

import hashlib
import json
import math
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cortally.base.atomic import replace_together
from cortally.base.errors import InputError
from cortally.base.hashing import hash_file
from cortally.base.phrases import listing
from cortally.base.shortages import raise_if_shortage, shortages_named

RECORD = ".cortally-files.json"
_ELSEWHERE = "choose an `output` on another disk"
# Reports of 0.1.0 have no record. This file lists the others, and was written just after them.
_OLD_LIST, _OLD_SECONDS = "stats/summary.json", 60
# Nor have its tasks of arrays. Their manifest was written last.
_OLD_MANIFEST, _OLD_HEADER = "manifest.csv", "path,subject,run"

FileRecord = dict[str, tuple[str, str]]
"""Each file's hash, and the name of the set that it belongs to."""


def check_writable(folder: Path, names: Iterable[str] = (), instead: str = _ELSEWHERE) -> None:
    """Make the folder, and refuse it if any of these files is there and is not cortally's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise_if_shortage(error, f"write to the folder {folder}", instead)
        raise InputError(
            f"Cannot write to the folder {folder}: {error.strerror}. Choose another `output`."
        ) from error
    record = _read_record(folder)
    theirs = [name for name in names if not _is_free(folder, name, record)]
    if theirs:
        raise InputError(
            f"cortally would replace {listing(sorted(theirs), limit=4)} in the folder {folder}, "
            "which it did not write or which were edited since. Choose another `output`, or move "
            "them away."
        )


def is_own(folder: Path) -> bool:
    """Whether cortally has written files into the folder."""
    return bool(_read_record(folder))


def write_files(
    files: Mapping[str, bytes],
    folder: Path,
    *,
    as_set: str = "",
    source: str | None = None,
    instead: str = _ELSEWHERE,
) -> None:
    """Write all of the files or none, by their relative paths.

    The earlier files of the set ``as_set`` are out of date, and are removed. ``source`` is the
    file that was read, and is left as it is. ``instead`` is what to do about a full disk.
    """
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    changed = [name for name in files if not _has_hash(folder / name, hashes[name])]
    check_writable(folder, changed, instead)
    inputs = [name for name in changed if _is_source(folder / name, source)]
    if inputs:
        raise InputError(
            f"cortally would replace its input, {folder / inputs[0]}. Choose another `output`."
        )
    record = _read_record(folder)
    stale = [
        name
        for name, (_, its_set) in record.items()
        if as_set and its_set == as_set and name not in files
        if (folder / name).resolve().is_relative_to(folder.resolve())
        and not _is_source(folder / name, source)
    ]
    removable = [name for name in stale if _is_free(folder, name, record)]
    record = {name: entry for name, entry in record.items() if name not in stale}
    record |= {name: (hashes[name], as_set) for name in changed}
    contents = {folder / name: files[name] for name in changed}
    with shortages_named(f"write to the folder {folder}", instead):
        replace_together(contents | {folder / RECORD: json.dumps(record, indent=1).encode()})
    for name in removable:
        (folder / name).unlink(missing_ok=True)


def _is_free(folder: Path, name: str, record: FileRecord) -> bool:
    path = folder / name
    if any((folder / above).is_file() for above in Path(name).parents) or path.is_symlink():
        return False
    return not path.exists() or (name in record and _has_hash(path, record[name][0]))


def _has_hash(path: Path, expected: str) -> bool:
    return path.is_file() and hash_file(path) == expected


def _is_source(path: Path, source: str | None) -> bool:
    return source is not None and path.resolve() == Path(source).resolve()


def _read_record(folder: Path) -> FileRecord:
    unreadable = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)
    with suppress(*unreadable):
        if (folder / RECORD).exists():
            stored = json.loads((folder / RECORD).read_bytes())
            return {name: (digest, its_set) for name, (digest, its_set) in stored.items()}
        last, names, its_set = _old_files(folder)
        written = (folder / last).stat().st_mtime
        span = _OLD_SECONDS if its_set == "report" else math.inf
        record = {}
        for name in (*names, last):
            path = folder / name
            if path.is_file() and 0 <= written - path.stat().st_mtime <= span:
                record[name] = (hash_file(path), its_set)
        return record
    return {}


def _old_files(folder: Path) -> tuple[str, list[str], str]:
    """Return the file that 0.1.0 wrote last, those that it wrote before, and their set."""
    if (folder / _OLD_LIST).exists():
        return _OLD_LIST, json.loads((folder / _OLD_LIST).read_bytes())["files"], "report"
    header, *rows = (folder / _OLD_MANIFEST).read_text(encoding="utf-8").splitlines()
    names = [f"{number}-epo.fif" for number in range(1, len(rows) + 1)]
    if header != _OLD_HEADER or [row.partition(",")[0] for row in rows] != names:
        raise ValueError("The manifest is the user's own.")
    return _OLD_MANIFEST, ["task.yaml", *names], "task"
