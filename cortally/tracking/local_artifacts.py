"""Artifacts in a plain folder, as the embedded store keeps them. MLflow only copies them there.

They are kept private and synced, and are followed when the store is moved, renamed or copied.
MLflow stores the absolute path of every artifact folder, and these paths are brought up to date
when the store is opened. A run's folder is named by its ID, so one that is found beside the
database can only be that run's.
"""

import os
import re
import sqlite3
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cortally.base.atomic import sync
from cortally.base.errors import StoreError
from cortally.base.folders import is_restricted, make_folder, restrict_entries, share
from cortally.base.hashing import hash_json
from cortally.tracking.mlflow_private import forget_artifact_locations

# Above a run's folder are the experiment's, the root, and the root's parent.
_N_FOLDERS_ABOVE = 3
_EXPERIMENT_FOLDER = "[0-9a-f]{12}"

_BUSY_TIMEOUT_S = 60
# The tables and columns that hold paths, and which of their rows will take new files.
_COLUMNS = (
    ("experiments", "artifact_location", "TRUE"),
    ("runs", "artifact_uri", "status = 'RUNNING'"),
    ("logged_models", "artifact_location", "status = 1"),  # PENDING
    ("model_versions", "source", "FALSE"),
    ("model_versions", "storage_location", "FALSE"),
    ("trace_tags", "value", "FALSE"),
)
# Runs whose files were left behind keep a root that their experiment no longer has.
_ROOTS = """
    SELECT artifact_location FROM experiments
    UNION SELECT substr(artifact_uri, 1, instr(artifact_uri, run_uuid) - 2) FROM runs
"""


def artifact_root(file: Path, experiment: str) -> str:
    """Return where a new experiment of the embedded store ``file`` keeps its artifacts."""
    return (file.parent / "mlartifacts" / hash_json(experiment)[:12]).as_uri()


def local_path(location: str) -> Path:
    """Return the folder of a ``file:`` URI or a path. MLflow decodes a ``%`` in either."""
    return Path(url2pathname(urlsplit(location).path if location.startswith("file:") else location))


def restrict_root(root: Path, location: str | None) -> None:
    """Keep an embedded store's artifacts private, and those to come at an experiment's location.

    ``mlflow server`` keeps its own in a folder of the same name, and those keep their modes.
    """
    with suppress(OSError):  # A folder that takes no files is named at the first artifact.
        restrict_entries(make_folder(root), _EXPERIMENT_FOLDER)
        name = (location or "").removeprefix(f"{root.as_uri()}/")
        if not is_restricted(root) and re.fullmatch(_EXPERIMENT_FOLDER, name):
            make_folder(root / name)


def check_open(artifact_uri: str) -> None:
    """Raise PermissionError for a folder that is closed to this account. MLflow calls it empty."""
    root = _folder(artifact_uri)
    if root:
        with suppress(FileNotFoundError, NotADirectoryError):
            root.stat()


def settle_files(artifact_uri: str, names: Iterable[str]) -> None:
    """Put the artifacts that were just stored on the disk, and within reach of the folder's group.

    Any other kind of storage answers only when it has done so itself.
    """
    root = _folder(artifact_uri)
    if root is None:
        return
    files = [root / name for name in names]
    below = {folder for file in files for folder in file.parents if folder.is_relative_to(root)}
    # A logged model's folder lies one deeper than a run's.
    depth = 2 if root.match("models/m-*/artifacts") else 1
    # An experiment's folder that the user chose keeps its mode.
    experiment = [one for one in root.parents[depth : depth + 1] if one.match("mlartifacts/*")]
    for path in (*experiment, *reversed(root.parents[:depth]), *sorted(below), *files):
        share(path)
    for path in (*files, *below, *root.parents[: depth + _N_FOLDERS_ABOVE]):
        sync(path)


class _Reference(NamedTuple):
    """A path in the database. ``inner`` is its part below the artifact root."""

    table: str
    column: str
    rowid: int
    inner: str
    takes_files: bool


_Move = tuple[_Reference, Path, Path]  # With the old place and the new.


def follow_move(file: Path) -> None:
    """Point the store at the artifacts that have moved with it."""
    places = (place.stat() for place in (file, file.parent))
    _follow_move(file, tuple((place.st_ino, place.st_mtime_ns) for place in places))


@lru_cache(maxsize=1)
def _follow_move(file: Path, _version: Hashable) -> None:
    forget_artifact_locations()
    with closing(sqlite3.connect(file, timeout=_BUSY_TIMEOUT_S)) as database:
        roots = [root or "" for (root,) in database.execute(_ROOTS)]
        local = [root for root in roots if root.startswith(("file:///", "/"))]
        moves: list[_Move] = []
        for root in local:
            with suppress(PermissionError):  # Its artifacts are a colleague's, who will follow.
                moves += _moves(database, root, file)
        if os.access(file, os.W_OK) and os.access(file.parent, os.W_OK):
            with database:
                for (table, column, rowid, *_), _old, new in moves:
                    statement = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                    database.execute(statement, (new.as_uri(), rowid))
        elif any(new.exists() and not old.exists() for _, old, new in moves):
            raise StoreError(
                f"The store {file} has been moved, and is read-only, so it cannot record where its "
                "artifacts are now. Copy its folder to one that you can write to."
            )


def _moves(database: sqlite3.Connection, root: str, file: Path) -> list[_Move]:
    """Return the paths under one artifact root that have a new place."""
    old = local_path(root)
    for new in _candidates(old, file.parent):
        if old.exists() and old.samefile(new):
            return []
        paths = _references(database, root)
        if any(path.inner and (new / path.inner).exists() for path in paths):
            return [
                (path, old / path.inner, new / path.inner)
                for path in paths
                if (new / path.inner).exists() or not (old / path.inner).exists()
            ]
    new = file.parent.joinpath(*old.parts[-2:])
    if new != old and _is_abandoned(old, file):
        paths = _references(database, root)
        # The root may have been made since, by the store that this one was copied from.
        if not any(path.inner and (old / path.inner).exists() for path in paths):
            return [(p, old / p.inner, new / p.inner) for p in paths if p.takes_files]
    return []


def _candidates(old: Path, folder: Path) -> Iterator[Path]:
    """Yield the folders whose paths end as ``old`` does.

    The database may lie in a subfolder of what was moved, so a lost root is also sought above it.
    """
    searched = [folder] if old.exists() else [folder, *folder.parents]
    for above in searched:
        for former in old.parents:
            new = above / old.relative_to(former)
            if new.is_dir():
                yield new


def _is_abandoned(root: Path, file: Path) -> bool:
    """Whether a root was meant to lie beside the database, and no longer does.

    cortally's roots always were. MLflow's lie in the folder that was current, which is taken for
    the store's if it is gone, or holds the database that this one was copied from.
    """
    name = "/".join(root.parts[-2:])
    if not re.fullmatch(r"mlartifacts/[0-9a-f]{12}|mlruns/\d+", name):
        return False
    former = root.parents[1]
    original = former / file.name
    if original.exists():
        return not original.samefile(file)
    return name.startswith("mlartifacts") or not former.exists()


def _references(database: sqlite3.Connection, root: str) -> list[_Reference]:
    return [
        _Reference(table, column, rowid, url2pathname(uri[len(root) :].lstrip("/")), takes_files)
        for table, column, is_open in _COLUMNS
        for rowid, uri, takes_files in database.execute(
            f"SELECT rowid, {column}, {is_open} FROM {table} WHERE instr({column} || '/', ?) = 1",
            (root.rstrip("/") + "/",),
        )
    ]


def _folder(artifact_uri: str) -> Path | None:
    is_local = urlsplit(artifact_uri).scheme in ("", "file")
    return local_path(artifact_uri).absolute() if is_local else None
