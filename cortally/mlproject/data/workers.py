"""Makes the cache entries that are missing, on several cores when that pays."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from cortally.base.errors import InputError
from cortally.base.shortages import TooLittleMemoryError
from cortally.base.terminal import progress_bar
from cortally.mlproject.data.cache import Entry

# A worker needs about this long to import MNE, so less work than this is done without any.
START_SECONDS = 8.0
_MAX_WORKERS = 8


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
