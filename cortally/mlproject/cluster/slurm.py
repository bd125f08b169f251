"""Workers as SLURM jobs, through dask-jobqueue. A job that ends is replaced while work remains."""

import getpass
import shlex
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import Client, Status

from cortally.base.errors import CortallyError, InputError
from cortally.base.extras import require
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.mlproject.cluster.compute import SlurmSpec
from cortally.mlproject.cluster.logs import log_folder
from cortally.mlproject.cluster.pool import (
    SCHEDULER_OPTIONS,
    WORKER_FLAGS,
    Pool,
    worker_environment,
)

_SECONDS_BETWEEN_LOOKS = 10
_MOST_FALSE_STARTS = 3


def need_slurm() -> Any:
    """Return dask-jobqueue's cluster class, if jobs can be submitted here."""
    if not (shutil.which("sbatch") and shutil.which("squeue")):
        raise InputError("--slurm needs sbatch and squeue. Run it on the cluster's login node.")
    return require("dask_jobqueue", "slurm", "--slurm").SLURMCluster


def worker_options(spec: SlurmSpec, logs: Path) -> dict[str, Any]:
    """Return dask-jobqueue's arguments for a job that is one worker."""
    exports = (f"export {n}={shlex.quote(v)}" for n, v in worker_environment(spec.cores).items())
    return {
        "job_name": "cortally-worker",
        "queue": spec.queue,
        "account": spec.account,
        "walltime": spec.walltime,
        "cores": 1,
        "processes": 1,
        "memory": f"{spec.memory}iB",
        "job_cpu": spec.cores,
        "job_mem": spec.memory,
        "nanny": False,
        "interface": spec.interface,
        "death_timeout": 120,
        "job_extra_directives": [
            f'--output="{logs}/worker-%j.log"',
            *(["--gpus=1"] if spec.gpu else []),
            *spec.directives,
        ],
        "job_script_prologue": [*spec.prologue, *exports],
        "worker_extra_args": list(WORKER_FLAGS),
    }


@contextmanager
def slurm_pool(spec: SlurmSpec) -> Iterator[Pool]:
    """Start a scheduler in this process, which takes only those who hold its TLS key."""
    cluster_class, logs = need_slurm(), log_folder()
    host = {} if spec.interface else {"host": socket.gethostname()}
    say(f"Submitting up to {counted(spec.jobs, 'SLURM job')}. Their logs are in {logs}")
    try:
        cluster = cluster_class(
            security=True,
            shared_temp_directory=str(logs),
            scheduler_options=SCHEDULER_OPTIONS | host,
            silence_logs=False,
            **worker_options(spec, logs),
        )
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot listen for workers: {error}. Name the cluster's network as 'interface'."
        ) from error
    with cluster:
        client = Client(cluster, set_as_default=False)
        try:
            yield _SlurmPool(client, cluster, spec.jobs, logs)
        finally:
            client.close()


class _SlurmPool(Pool):
    def __init__(self, client: Client, cluster: Any, n_jobs: int, logs: Path) -> None:
        super().__init__(client)
        self._cluster, self._n_jobs, self.logs = cluster, n_jobs, logs
        self._seen: set[str] = set()
        self._n_false_starts = 0
        self._next_look = 0.0

    def tend(self, workers: dict[str, dict[str, Any]], n_unfinished: int) -> None:
        self._seen |= {about["name"] for about in workers.values()}
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        cluster, wanted = self._cluster, min(self._n_jobs, n_unfinished)
        if (listed := _listed_jobs()) is None:
            return
        ended = [name for name, job in cluster.workers.items() if job.job_id not in listed]
        for name in ended:
            self._n_false_starts = 0 if name in self._seen else self._n_false_starts + 1
        if self._n_false_starts >= _MOST_FALSE_STARTS and not workers:
            raise CortallyError(
                f"The SLURM jobs end before their workers connect. See {self.logs}, and check "
                "'prologue' and 'interface'."
            )
        processing = self.client.processing()
        busy = {about["name"] for address, about in workers.items() if processing.get(address)}
        # Jobs that still wait in the queue are the first to go.
        idle = sorted(cluster.workers.keys() - {*ended, *busy}, key=self._seen.__contains__)
        spare = idle[: max(len(cluster.workers) - len(ended) - wanted, 0)]
        try:
            cluster.sync(self._resize, [*ended, *spare], wanted)
        except RuntimeError as error:
            cause = str(error).rpartition("stderr:")[2].strip().rstrip(".")
            if not cluster.workers:
                raise InputError(f"SLURM refuses the job: {cause}. Correct its file.") from error
            say(f"SLURM takes no more jobs for now: {cause}.")
            self._n_jobs = len(cluster.workers)

    async def _resize(self, removed: list[str], wanted: int) -> None:
        """One job at a time, since Dask logs the errors of ``scale`` and does not raise them."""
        cluster = self._cluster
        await cluster.scale_down(removed)
        while len(cluster.workers) < wanted:
            cluster.worker_spec.update(new := cluster.new_worker_spec())
            try:
                await cluster
            except RuntimeError:
                for name in new:
                    cluster.worker_spec.pop(name)
                    cluster.workers.pop(name, None)
                for job in cluster._created:  # Closing asserts that none is left unstarted.
                    if job.status == Status.created:
                        job.status = Status.failed
                raise


def _listed_jobs() -> set[str] | None:
    """Return the user's jobs that wait or run, or None if SLURM does not answer now."""
    command = ["squeue", "--noheader", "--format=%i", f"--user={getpass.getuser()}"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except subprocess.SubprocessError:
        return None
    return set(answer.stdout.split())
