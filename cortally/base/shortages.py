"""Measures free memory, and recognises a full disk or a lack of memory in any library's error.

Either can show as a damaged file or a failed model, whose remedies would mislead. So the causes of
an error are searched before it is shown, and before any work is passed over because of it.
"""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cortally.base.errors import CortallyError, StoreError

# By the type of the file system: the files of the limit and of the use, and the prefix in
# memory.stat of cached files, which count as used but are dropped on demand.
_CGROUPS = {
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    "cgroup2": ("memory.max", "memory.current", ""),
}

_FULL_DISK = re.compile(
    f"{os.strerror(errno.ENOSPC)}|{os.strerror(errno.EDQUOT)}|not enough space on the disk"
    r"|database or disk is full"  # SQLite
    r"|^\d+ requested and \d+ written"  # NumPy
    r"|PytorchStreamWriter failed writing"
)
_NO_MEMORY = re.compile(
    f"{os.strerror(errno.ENOMEM)}|out of memory|bad_alloc|DefaultCPUAllocator"
    r"|failed to map segment"  # A library that is being imported
)
_NO_THREAD = re.compile("can't start new thread")
_LITTLE_BYTES = 2**27
_RESERVE_BYTES = 2**24


class ShortageError(CortallyError):
    """Work for which this machine lacks the room."""


class FullDiskError(ShortageError):
    """A disk is full, or the user's quota on it is used up."""


class TooLittleMemoryError(ShortageError, MemoryError):
    """A lack of memory. ``needed`` and ``free`` are in bytes, where they are known."""

    def __init__(self, message: str, needed: float = 0, free: float = 0) -> None:
        super().__init__(message)
        self.needed, self.free = needed, free


class Room(NamedTuple):
    """The bytes that are left under one limit, and its name."""

    free: int
    limit: str


def size_text(n_bytes: float) -> str:
    """Return a size such as ``1.12 GiB``."""
    return f"{n_bytes / 2**30:,.2f} GiB" if n_bytes >= 2**30 else f"{n_bytes / 2**20:,.0f} MiB"


def free_memory(root: Path = Path("/")) -> Room | None:
    """Return the tightest of the machine's, the container's and the process's limits, if any."""
    rooms = [*_of_machine(root), *_of_cgroups(root), *_of_process(root)]
    return min((Room(max(free, 0), limit) for free, limit in rooms), default=None)


def is_disk_full(error: BaseException | None) -> bool:
    """Whether a full disk is among an error's causes."""
    return any(isinstance(c, FullDiskError) or _says(_FULL_DISK, c) for c in _causes(error))


def shortage(error: BaseException, doing: str = "", instead: str = "") -> ShortageError | None:
    """Return the shortage behind an error, if there is one.

    ``doing`` completes 'Cannot …', and ``instead`` is an alternative to freeing disk space.
    """
    for cause in _causes(error):
        if isinstance(cause, StoreError):  # The disk may be a server's, and it says whose.
            return None
        if isinstance(cause, ShortageError):
            return cause
        if isinstance(cause, MemoryError) or _says(_NO_MEMORY, cause) or _hints_at_memory(cause):
            return _lack_of_memory(cause, doing or "go on")
        if _says(_FULL_DISK, cause):
            file = getattr(cause, "filename2", None) or getattr(cause, "filename", None)
            if not instead:
                doing = f"write {file}" if file else doing or "write a file"
                instead = "move the output, CORTALLY_CACHE or TMPDIR to another disk"
            return FullDiskError(
                f"Cannot {doing}: the disk is full. Free some space, or {instead}."
            )
    return None


def raise_if_shortage(error: BaseException, doing: str = "", instead: str = "") -> None:
    """Raise the shortage behind an error that is about to be explained or passed over."""
    lack = shortage(error, doing, instead)
    if lack is error:
        raise error
    if lack:
        raise lack from error


def job_failure(error: Exception, doing: str) -> Exception:
    """Return why one job of many failed, or raise it if the others would fail in the same way."""
    failure = shortage(error, doing) or error
    if failure is not error and failure.__cause__ is None:
        failure.__cause__ = error
    if isinstance(failure, StoreError | FullDiskError):
        raise failure
    return failure


@contextmanager
def shortages_named(doing: str = "", instead: str = "") -> Iterator[None]:
    """Raise a shortage in the block as what it is, unless the error states it already."""
    try:
        yield
    except Exception as error:
        lack = shortage(error, doing, instead)
        if lack and str(lack) not in str(error):
            raise lack from error
        raise


@contextmanager
def memory_in_reserve() -> Iterator[None]:
    """Keep some memory back until the block ends, since reporting its lack takes memory too."""
    reserve = bytes(_RESERVE_BYTES)  # It is never touched, so it takes only address space.
    try:
        yield
    finally:
        del reserve


def _of_machine(root: Path) -> Iterator[Room]:
    available = _figures(root / "proc/meminfo").get("MemAvailable")
    if available is not None:
        yield Room(available * 1024, "on this machine")
    else:
        import psutil

        yield Room(psutil.virtual_memory().available, "on this machine")


def _of_cgroups(root: Path) -> Iterator[Room]:
    """A limit holds for a group and all below it, so every group above this one counts."""
    groups = {}
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    pattern = r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$"
    for top, mount, kind, options in re.findall(pattern, _text(root / "proc/self/mountinfo"), re.M):
        if kind not in groups or (kind == "cgroup" and "memory" not in options.split(",")):
            continue
        group = groups[kind]
        group = group.relative_to(top) if group.is_relative_to(top) else PurePosixPath()
        limit_file, use_file, prefix = _CGROUPS[kind]
        for folder in (root / mount.lstrip("/") / path for path in (group, *group.parents)):
            limit, used = (_text(folder / name).strip() for name in (limit_file, use_file))
            if limit.isdecimal() and int(limit) < 2**60:
                stat = _figures(folder / "memory.stat")
                cached = sum(stat.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                free = int(limit) - max(int(used or 0) - cached, 0)
                yield Room(free, f"under the container's limit of {size_text(int(limit))}")


def _of_process(root: Path) -> Iterator[Room]:
    if sys.platform != "linux":
        return
    import resource

    for kind, field, flag in (
        (resource.RLIMIT_AS, "VmSize", "v"),
        (resource.RLIMIT_DATA, "VmData", "d"),
    ):
        limit = resource.getrlimit(kind)[0]
        if limit != resource.RLIM_INFINITY:
            used = _figures(root / "proc/self/status").get(field, 0) * 1024
            yield Room(limit - used, f"under the limit of {size_text(limit)} (ulimit -{flag})")


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _figures(path: Path) -> dict[str, int]:
    return {name: int(n) for name, n in re.findall(r"^(\w+):?[ \t]+(\d+)", _text(path), re.M)}


def _says(signs: re.Pattern[str], error: BaseException) -> bool:
    """Our own messages and files' names are not searched, since they hold users' text."""
    if isinstance(error, CortallyError):
        return False
    return bool(signs.search(str(getattr(error, "strerror", None) or error)))


def _hints_at_memory(error: BaseException) -> bool:
    """These errors have other causes too, so they count only while little memory is free."""
    is_hint = isinstance(error, SystemError) or _says(_NO_THREAD, error)
    room = free_memory() if is_hint else None
    return room is not None and room.free < _LITTLE_BYTES


def _lack_of_memory(error: BaseException, doing: str) -> TooLittleMemoryError:
    asked = re.search(r"allocate ([\d.]+ \w+)", str(error))
    on_gpu = type(error).__name__ == "OutOfMemoryError" or "CUDA" in str(error)
    facts = [f"{asked[1]} more was needed"] if asked else []
    room = None if on_gpu else free_memory()
    if room:
        facts.append(f"{size_text(room.free)} is free {room.limit}")
    memory = "memory on the GPU" if on_gpu else "memory"
    details = f": {', and '.join(facts)}" if facts else ""
    return TooLittleMemoryError(
        f"There is too little {memory} to {doing}{details}. Free some, run fewer workers, or use "
        "a machine or a job with more."
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ if error.__suppress_context__ else error.__context__
