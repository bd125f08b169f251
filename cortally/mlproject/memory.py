"""The memory of runs: the peak of each, and the refusal of work that has no room."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from cortally.base.shortages import Room, TooLittleMemoryError, free_memory, size_text
from cortally.mlproject.devices import current_device

SKIP_VARIABLE = "CORTALLY_SKIP_MEMORY_CHECK"
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse what a step frees, not return it to the system and fault it in again."""
    with suppress(OSError, AttributeError, TypeError):
        mallopt = ctypes.CDLL(None).mallopt
        for option, size in ((_TRIM_THRESHOLD, 2**29), (_TOP_PAD, 2**28), (_MMAP_THRESHOLD, 2**25)):
            mallopt(option, size)


def reset_peak_memory() -> None:
    """Start a new peak. Only Linux can; elsewhere the peak stays the whole process's."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_memory_mb() -> float | None:
    """Return the largest resident memory, in MiB, or None where the system does not say."""
    with suppress(OSError):
        line = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
        if line:
            return int(line[1]) / 2**10
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def is_checked() -> bool:
    """Whether the pre-flight is on."""
    return os.environ.get(SKIP_VARIABLE, "").casefold() in ("", "0", "false", "no")


def require_memory(needed: float, what: str, remedy: str, *, on_gpu: float = 0) -> None:
    """Raise ``MemoryError`` unless so many more bytes fit here, and ``on_gpu`` on the GPU."""
    if not is_checked():
        return
    for size, room in ((needed, free_memory()), (on_gpu, free_gpu_memory() if on_gpu else None)):
        if room and size > room.free:
            raise TooLittleMemoryError(
                f"{what} needs about {size_text(size)} more memory, and {size_text(room.free)} is "
                f"free {room.limit}. {remedy} {SKIP_VARIABLE}=1 skips this check.",
                size,
                room.free,
            )


def free_gpu_memory() -> Room:
    """Return what the driver has left, with what PyTorch holds for reuse."""
    from torch import cuda

    device = current_device()
    spare = cuda.memory_reserved(device) - cuda.memory_allocated(device)
    return Room(cuda.mem_get_info(device)[0] + spare, "on the GPU")
