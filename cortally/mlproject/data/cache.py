"""Entries on disk, keyed by content. An entry is either whole or absent."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from cortally.base.errors import CortallyError
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json

# Raise it when the same key would give other samples; entries of other formats are then unused.
_FORMAT = "v1"

Entry = tuple[np.ndarray, dict[str, Any]]


def cached(kind: str, identity: Any, write: Callable[[Path], dict[str, Any]]) -> Entry:
    """Return a memory-mapped array and its description, making them first if need be.

    ``write`` saves the array as the ``.npy`` file that it is given, and returns the description.
    """
    folder = cache_folder() / _FORMAT / kind / hash_json(identity)
    if entry := _open(folder):
        return entry
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            return _open(folder) or _make(folder, write)
    except OSError as error:
        raise CortallyError(
            f"Cannot write the cache in {cache_folder()}: {error.strerror}. Free some space, or "
            "set CORTALLY_CACHE to another folder."
        ) from error


def _open(folder: Path) -> Entry | None:
    try:
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        return np.load(folder / "array.npy", mmap_mode="r", allow_pickle=False), about
    except (OSError, ValueError, EOFError):
        return None


def _make(folder: Path, write: Callable[[Path], dict[str, Any]]) -> Entry:
    draft = folder.with_suffix(".part")
    for leftover in (draft, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    try:
        about = write(draft / "array.npy")
        with (draft / "array.npy").open("rb+") as file:
            os.fsync(file.fileno())
        (draft / "about.json").write_text(json.dumps(about), encoding="utf-8")
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return np.load(folder / "array.npy", mmap_mode="r", allow_pickle=False), about
