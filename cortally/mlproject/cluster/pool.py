"""What every kind of cluster offers a sweep, and the Dask settings that cortally's own share."""

import shutil
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client, Future

from cortally.base.folders import cache_folder, make_folder
from cortally.mlproject.options import MAX_WORKERS

GPU, CPU = "GPU", "CPU"
LOOPBACK = "127.0.0.1"

# Dask's web pages have no login, so none is served.
SCHEDULER_OPTIONS = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
SCHEDULER_CONFIG = {
    "distributed.scheduler.http.routes": [],
    # The sweep itself tries again, and counts only the deaths that brought a run no further.
    "distributed.scheduler.allowed-failures": 0,
    "distributed.deploy.lost-worker-timeout": "600s",
    "distributed.worker.profile.enabled": False,
    # Dask would keep the last thousand messages, each with its batch.
    "distributed.admin.low-level-log-length": 0,
}
# Without a nanny, a worker keeps the threads and the allocator that it is given, and may start
# processes. With a memory limit, Dask would pause a run that has nothing to spill.
WORKER_FLAGS = [
    *("--no-nanny", "--nthreads", "1", "--memory-limit", "0"),
    *("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
]
_LOGS_KEPT_S = 30 * 24 * 3600
# The cache may be a folder in which the user keeps logs too.
_LOGS_PREFIX = "cortally-"
_DATE, _TIME = "[0-9]" * 8, "[0-9]" * 6


def task_key() -> str:
    """Return a new key for a batch's task. Dask expects tasks of one prefix to take as long."""
    return f"cortally-{uuid.uuid4().hex}"


def worker_environment(threads: int) -> dict[str, str]:
    """Return the variables of a worker whose run has so many threads."""
    libraries = ("OMP", "MKL", "OPENBLAS", "NUMEXPR")
    return {
        **{f"{library}_NUM_THREADS": str(threads) for library in libraries},
        "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        "DASK_DISTRIBUTED__ADMIN__LOW_LEVEL_LOG_LENGTH": "0",
        "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
        "DASK_DISTRIBUTED__ADMIN__TICK__LIMIT": "300s",
    }


class Pool:
    """A cluster that someone else keeps.

    ``logs`` is where its workers write, if that is known, and ``has_gpus`` whether any of them has
    had a GPU, or will.
    """

    is_local = False
    has_gpus = False
    logs: Path | None = None

    def __init__(self, client: Client) -> None:
        self.client = client
        self._placeholders: list[Future] = []

    def workers(self) -> dict[str, dict[str, Any]]:
        """Return what the scheduler knows of each worker, by its address."""
        workers = self.client.sync(self.client.scheduler.identity, n_workers=-1)["workers"]
        self.has_gpus |= any(GPU in about["resources"] for about in workers.values())
        return workers

    def advice(self) -> str:
        """Say what to do if no worker comes."""
        if self.logs:
            return f"If none comes, see the logs in {self.logs}."
        return (
            f"The runs are queued on {self.client.scheduler.address}. If its cluster does not "
            "grow by itself, start workers with 'dask worker'; if it does, see its logs."
        )

    def tend(self, workers: dict[str, dict[str, Any]], n_sent: int, n_waiting: int) -> None:
        """Ask for the workers that the unfinished batches need.

        An adaptive cluster sizes itself by its queue, so each waiting batch has a placeholder
        there, which no worker can run. The batches themselves stay here: Dask would hand a worker
        several at once, out of order, and count its death against all of them.
        """
        wanted = min(n_waiting, MAX_WORKERS)
        # Dask forgets a task with its last future, and fails it after its no-workers-timeout.
        self._placeholders = [future for future in self._placeholders if not future.done()][:wanted]
        keys = [task_key() for _ in range(wanted - len(self._placeholders))]
        if keys:
            self._placeholders += self.client.map(len, keys, key=keys, resources={"placeholder": 1})


def log_folder() -> Path:
    """Make a folder in the cache that only its owner reads, and remove those unused for a month."""
    root = make_folder(cache_folder().absolute() / "logs")
    for folder in root.glob(f"{_LOGS_PREFIX}{_DATE}-{_TIME}-*"):
        with suppress(OSError):
            last = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - last > _LOGS_KEPT_S:
                shutil.rmtree(folder)
    return Path(tempfile.mkdtemp(prefix=time.strftime(f"{_LOGS_PREFIX}%Y%m%d-%H%M%S-"), dir=root))
