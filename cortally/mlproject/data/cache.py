"""Entries on disk, keyed by content. An entry is either whole or absent."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from cortally.base.errors import CortallyError
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.catalog.fixes import cache_fixes
from cortally.mlproject.data.array_file import ArrayFile

# Raise it when entries are laid out otherwise. Those of other formats are then unused.
_FORMAT = "v3"

Stored = tuple[ArrayFile, dict[str, Any]]


@contextmanager
def writing_cache() -> Iterator[None]:
    """Explain a failure of the file system within the block."""
    try:
        yield
    except OSError as error:
        raise CortallyError(
            f"Cannot write the cache in {cache_folder()}: {error.strerror}. Free some space, or "
            "set CORTALLY_CACHE to another folder."
        ) from error


@dataclass(frozen=True)
class Entry:
    """An array and its description. ``write`` saves the first as a ``.npy`` file at the path
    that it is given, and returns the second."""

    folder: Path
    write: Callable[[Path], dict[str, Any]]

    @classmethod
    def of(cls, kind: str, identity: Any, write: Callable[[Path], dict[str, Any]]) -> "Entry":
        """Return the entry of this identity, whether or not it is made yet."""
        fixes = cache_fixes(kind)
        name = hash_json([identity, fixes] if fixes else identity)
        return cls(cache_folder().absolute() / _FORMAT / kind / name, write)

    @property
    def exists(self) -> bool:
        """Whether it was made. :meth:`load` still remakes one that has been damaged since."""
        return self.folder.is_dir()

    def load(self) -> Stored:
        """Open it, making it first if need be. Of several processes, only one makes it."""
        if stored := self._open():
            return stored
        with writing_cache():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_suffix(".lock")):
                return self._open() or self._make()

    def discard(self) -> None:
        """Remove it, so that it is made again."""
        with FileLock(self.folder.with_suffix(".lock")):
            shutil.rmtree(self.folder, ignore_errors=True)

    def _open(self) -> Stored | None:
        try:
            return self._read()
        except (OSError, ValueError, EOFError):
            return None

    def _read(self) -> Stored:
        about = json.loads((self.folder / "about.json").read_text(encoding="utf-8"))
        return ArrayFile.open(self.folder / "array.npy"), about

    def _make(self) -> Stored:
        draft = self.folder.with_suffix(".part")
        for leftover in (draft, self.folder):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir()
        try:
            about = self.write(draft / "array.npy")
            with (draft / "array.npy").open("rb+") as file:
                os.fsync(file.fileno())
            (draft / "about.json").write_text(json.dumps(about), encoding="utf-8")
            draft.rename(self.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return self._read()
