"""How much more memory this process may take, under the limits of its machine and its job."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# By the type of the file system: the files of the limit and of the use, and the prefix in
# memory.stat of cached files, which count as used but are dropped on demand.
_CGROUPS = {
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    "cgroup2": ("memory.max", "memory.current", ""),
}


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


def _of_machine(root: Path) -> Iterator[Room]:
    if (available := _figures(root / "proc/meminfo").get("MemAvailable")) is not None:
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
        own = groups[kind]
        own = own.relative_to(top) if own.is_relative_to(top) else PurePosixPath()
        limit_file, use_file, prefix = _CGROUPS[kind]
        for folder in (root / mount.lstrip("/") / path for path in (own, *own.parents)):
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
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            used = _figures(root / "proc/self/status").get(field, 0) * 1024
            yield Room(limit - used, f"under the limit of {size_text(limit)} (ulimit -{flag})")


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _figures(path: Path) -> dict[str, int]:
    return {name: int(n) for name, n in re.findall(r"^(\w+):?[ \t]+(\d+)", _text(path), re.M)}
