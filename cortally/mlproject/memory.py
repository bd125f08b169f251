"""The peak memory of one run, in a process that makes many."""

import re
import sys
from contextlib import suppress
from pathlib import Path


def reset_peak_memory() -> None:
    """Start a new peak. Only Linux can; elsewhere the peak stays the whole process's."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_memory_mb() -> float | None:
    """Return the largest resident memory, in MiB, or None where the system does not say."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text()):
            return int(found[1]) / 2**10
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
