"""The cache of prepared data: entries that are keyed by content, and either whole or absent."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from cortally.base.atomic import drafted, replacing, sync
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.folders import cache_folder, file_lock, make_folder, restrict
from cortally.base.hashing import hash_file, hash_json
from cortally.base.shortages import (
    FullDiskError,
    TooLittleMemoryError,
    is_disk_full,
    raise_if_shortage,
)
from cortally.base.terminal import progress_bar
from cortally.catalog.fixes import cache_fixes

T = TypeVar("T")

# Raise it when entries are laid out otherwise. Those of other formats are then unused.
_FORMAT = "v3"
_DAMAGE = (OSError, EOFError, ValueError, KeyError, TypeError)
# The hash of a smaller file is sooner made than looked up.
_MIN_BYTES = 2**20
# A file this fresh could be changed again without its timestamps moving.
_MIN_AGE_NS = 5 * 10**9
# A worker needs about this long to import MNE, so less work than this is done without any.
START_SECONDS = 8.0
_MAX_WORKERS = 8


@dataclass(frozen=True)
class ArrayFile:
    """A ``.npy`` file. Unlike a memory map, it adds nothing to the process's size as it is read."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype
    offset: int

    @classmethod
    def open(cls, path: Path) -> "ArrayFile":
        """Read the header, and raise ValueError if the file is not whole."""
        with path.open("rb") as file:
            np.lib.format.read_magic(file)
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
            array = cls(path, shape, dtype, file.tell())
        size = array.offset + dtype.itemsize * int(np.prod(shape))
        if by_column or dtype.hasobject or path.stat().st_size != size:
            raise ValueError(f"{path} is not a whole array in row order")
        return array

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> np.ndarray:
        first, *rest = index if isinstance(index, tuple) else (index,)
        is_numbered = isinstance(first, np.ndarray) and first.dtype != bool
        rows = first if is_numbered else np.arange(len(self))[first]
        values = np.empty((rows.size, *self.shape[1:]), self.dtype)
        with self.path.open("rb") as file:
            for row, into in zip(rows.flat, values.reshape(rows.size, self._width), strict=True):
                file.seek(self.offset + int(row) * into.nbytes)
                if file.readinto(into.data) != into.nbytes:
                    raise IndexError(f"{self.path} has no row {row}")
        return values[(slice(None) if rows.ndim else 0, *rest)]

    @property
    def _width(self) -> int:
        return int(np.prod(self.shape[1:]))

    def load(self) -> np.ndarray:
        """Read all of it."""
        return np.load(self.path, allow_pickle=False)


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
    """An array and its description, in a folder of the cache.

    ``write`` saves the array as a ``.npy`` file at the path that it is given, and returns the
    description. An entry without it is filled through :meth:`making`.
    """

    folder: Path
    write: Callable[[Path], dict[str, Any]] | None

    @classmethod
    def of(
        cls, kind: str, identity: Any, write: Callable[[Path], dict[str, Any]] | None = None
    ) -> "Entry":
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
        return self.load_as(lambda array, about: (array, about))

    def load_as(self, parse: Callable[[ArrayFile, dict[str, Any]], T]) -> T:
        """Do as :meth:`load`, and parse it. An entry that ``parse`` fails on is made again."""
        with suppress(*_DAMAGE):
            return parse(*self._read())
        with writing_cache(), self.lock():
            with suppress(*_DAMAGE):  # Another process may have made it in the meantime.
                return parse(*self._read())
            assert self.write
            about: dict[str, Any] = {}
            with self._drafted(about) as path:
                about |= self.write(path)
            return parse(*self._read())

    def stored(self) -> Stored | None:
        """Open it, unless it is absent or damaged."""
        with suppress(*_DAMAGE):
            return self._read()
        return None

    @contextmanager
    def making(self, about: dict[str, Any]) -> Iterator[Path]:
        """Yield the path for its array, so that one computation can fill several entries."""
        with self.lock(), self._drafted(about) as path:
            yield path

    def lock(self) -> AbstractContextManager[object]:
        """Return the lock that keeps other processes from changing it."""
        return file_lock(self.folder.with_suffix(".lock"))

    def discard(self) -> None:
        """Remove it, so that it is made again."""
        with self.lock():
            shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self) -> Stored:
        about = json.loads((self.folder / "about.json").read_text(encoding="utf-8"))
        return ArrayFile.open(self.folder / "array.npy"), about

    @contextmanager
    def _drafted(self, about: dict[str, Any]) -> Iterator[Path]:
        shutil.rmtree(self.folder, ignore_errors=True)
        with drafted(self.folder, draft=self.folder.with_suffix(".part")) as draft:
            yield make_folder(draft) / "array.npy"
            sync(draft / "array.npy")
            (draft / "about.json").write_text(json.dumps(about), encoding="utf-8")
            for path in draft.iterdir():
                restrict(path)


def content_of(path: Path) -> str:
    """Return the SHA-256 of a file's bytes. That of a large file is kept until the file changes."""
    status = path.stat()
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    if status.st_size < _MIN_BYTES or time.time_ns() - changed < _MIN_AGE_NS:
        return hash_file(path)
    state = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    memo = cache_folder() / "hashes" / hash_json([str(path.resolve()), state])
    with suppress(OSError, ValueError):
        known = memo.read_text(encoding="ascii")
        if re.fullmatch("[0-9a-f]{64}", known):
            return known
    content = hash_file(path)
    with suppress(OSError), replacing(memo) as file:
        file.write(content.encode())
    return content


def fill(entries: Sequence[Entry], description: str) -> None:
    """Make every entry that does not exist."""
    missing = list({entry.folder: entry for entry in entries if not entry.exists}.values())
    n_workers = _n_workers()
    with progress_bar(description, len(missing)) as advance:
        seconds: list[float] = []
        while missing:
            # The first entry also pays for imports, so it says little about the others.
            remaining = len(missing) * min(seconds, default=0)
            is_known = len(seconds) > 1 or remaining > 4 * START_SECONDS * len(missing)
            if min(n_workers, len(missing)) > 1 and is_known and remaining > START_SECONDS:
                break
            start = time.perf_counter()
            _make(missing.pop(0))
            seconds.append(time.perf_counter() - start)
            advance()
        if missing:
            from joblib import Parallel, delayed

            pool = Parallel(min(n_workers, len(missing)), return_as="generator", batch_size=1)
            try:
                for _ in pool(map(delayed(_make), missing)):
                    advance()
            except BrokenExecutor as error:
                if "SIGKILL" not in str(error):
                    raise
                raise TooLittleMemoryError(
                    "A process that read recordings was killed, as happens when there is too "
                    "little memory. Set CORTALLY_READERS=1, or use a machine or a job with more."
                ) from None


def _make(entry: Entry) -> None:
    entry.load()


def _n_workers() -> int:
    from joblib import cpu_count

    given = os.environ.get("CORTALLY_READERS")
    if given and (not given.isdecimal() or not int(given)):
        raise InputError(f"CORTALLY_READERS counts processes, and is {given!r}. Set 1 or more.")
    return int(given or min(cpu_count(), _MAX_WORKERS))
