"""Entries on disk, keyed by content. An entry is either whole or absent."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cortally.base.atomic import sync
from cortally.base.errors import CortallyError, describe
from cortally.base.folders import cache_folder, file_lock, make_folder, restrict
from cortally.base.hashing import hash_json
from cortally.base.shortages import FullDiskError, is_disk_full, raise_if_shortage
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
    except PermissionError as error:
        raise CortallyError(
            f"Cannot write the cache in {cache_folder()}: {error.strerror}. Set CORTALLY_CACHE to "
            "a folder of your own, or to one that is set up for your group, as by 'chgrp -R GROUP "
            "FOLDER' and 'chmod 2770 FOLDER' before its owner's next command."
        ) from error
    except Exception as error:
        what = f"Cannot write the cache in {cache_folder()}"
        if is_disk_full(error):
            raise FullDiskError(
                f"{what}: the disk is full. Free some space, or set CORTALLY_CACHE to another disk."
            ) from error
        raise_if_shortage(error, "prepare the data")
        if isinstance(error, OSError):
            raise CortallyError(
                f"{what} ({describe(error)}). Set CORTALLY_CACHE to another folder."
            ) from error
        raise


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
        return os.path.isdir(self.folder)  # noqa: PTH112  Path raises in a folder that is closed.

    def load(self) -> Stored:
        """Open it, making it first if need be. Of several processes, only one makes it."""
        if stored := self._open():
            return stored
        with writing_cache(), file_lock(self.folder.with_suffix(".lock")):
            return self._open() or self._make()

    def discard(self) -> None:
        """Remove it, so that it is made again."""
        with file_lock(self.folder.with_suffix(".lock")):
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
        make_folder(draft)
        try:
            about = self.write(draft / "array.npy")
            sync(draft / "array.npy")
            (draft / "about.json").write_text(json.dumps(about), encoding="utf-8")
            for path in draft.iterdir():
                restrict(path)
            draft.rename(self.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return self._read()
