"""What an interrupted run leaves in the cache, for the next run of its key to go on from."""

import shutil
from contextlib import suppress
from pathlib import Path

from cortally.base.folders import cache_folder
from cortally.mlproject.plan import Job


def snapshot_folder(job: Job) -> Path:
    """Return where a network keeps the state of its training."""
    return cache_folder().absolute() / "unfinished" / job.key


def last_snapshot(job: Job) -> int | None:
    """Return when an unfinished run of the job last saved an epoch, if one did."""
    with suppress(OSError, ValueError):
        return max(path.stat().st_mtime_ns for path in snapshot_folder(job).glob("*.pt"))
    return None


def remove_snapshots(job: Job) -> None:
    """Make the job's next run start from its first epoch."""
    shutil.rmtree(snapshot_folder(job), ignore_errors=True)
