"""Workers as SLURM jobs, through dask-jobqueue. A job that ends is replaced while work remains.

A whole command can be a job too, the coordinator, which goes back into the queue at its time limit.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import Client, Status

from cortally.base.errors import CortallyError, InputError
from cortally.base.imports import require
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.mlproject.cluster.pool import (
    SCHEDULER_OPTIONS,
    WORKER_FLAGS,
    Pool,
    log_folder,
    worker_environment,
)
from cortally.mlproject.cluster.resources import SlurmSpec

_SECONDS_BETWEEN_LOOKS = 10
_MOST_FALSE_STARTS = 3
_SQUEUE_S = 30
_ON_CLUSTER = "(?:;| on cluster )"
# Time to end the open runs and cancel the workers. SLURM may signal a minute earlier.
_WARNING_S = 60
_MOST_RESTARTS = 50
_COORDINATOR = """
requeue() {{
    kill -TERM "$command"
    wait "$command" && exit
    ((${{SLURM_RESTART_COUNT:-0}} < {restarts})) && exec scontrol requeue "$SLURM_JOB_ID"
    echo "Gave up after {restarts} restarts. Raise the coordinator's walltime, and submit it again."
    exit 1
}}
trap requeue USR1
{command} &
command=$!
wait "$command"
"""


def need_slurm() -> Any:
    """Return dask-jobqueue's cluster class, if jobs can be submitted here."""
    if not (shutil.which("sbatch") and shutil.which("squeue")):
        raise InputError("`slurm` needs sbatch and squeue. Run it on the cluster's login node.")
    return require("dask_jobqueue", "slurm", "`slurm`").SLURMCluster


def _job_class(base: Any) -> type:
    """dask-jobqueue forgets a job's cluster, and would cancel the local job of that number."""

    class Job(base):
        job_id_regexp = rf"(?P<job_id>\d+({_ON_CLUSTER}\S+)?)"
        job_id: str
        where: tuple[str, ...] = ()

        async def start(self) -> None:
            await super().start()
            self.job_id, *named = re.split(_ON_CLUSTER, self.job_id)
            self.where = tuple(f"--clusters={name}" for name in named)
            self.cancel_command = shlex.join(["scancel", *self.where])

    return Job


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
            job_cls=_job_class(cluster_class.job_cls),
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
        self._squeue_answered = True

    def advice(self) -> str:
        return "'squeue --me --all' says why the jobs wait."

    def tend(self, workers: dict[str, dict[str, Any]], n_sent: int, n_waiting: int) -> None:
        connected = {about["name"] for about in workers.values()}
        self._seen |= connected
        if time.monotonic() < self._next_look:
            return
        cluster, wanted = self._cluster, min(self._n_jobs, n_sent + n_waiting)
        ended = self._ended(connected)
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        if ended is None:
            return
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

    def _ended(self, connected: set[str]) -> list[str] | None:
        """Name the jobs that have ended, or return None if SLURM cannot tell now."""
        absent = {name: job for name, job in self._cluster.workers.items() if name not in connected}
        try:
            listed = {where: listed_jobs(*where) for where in {j.where for j in absent.values()}}
        except (OSError, subprocess.TimeoutExpired) as error:
            if self._squeue_answered:
                say(f"No job is replaced until squeue answers again: {str(error).rstrip('.')}.")
            self._squeue_answered = False
            return None
        self._squeue_answered = True
        return [name for name, job in absent.items() if job.job_id not in listed[job.where]]

    async def _resize(self, removed: list[str], wanted: int) -> None:
        """One job at a time, since Dask logs the errors of ``scale`` and does not raise them."""
        cluster = self._cluster
        await cluster.scale_down(removed)
        while len(cluster.workers) < wanted:
            new = cluster.new_worker_spec()
            cluster.worker_spec.update(new)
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


def listed_jobs(*where: str) -> set[str]:
    """Return the user's jobs that wait or run in any partition, here or where these flags say."""
    answer = subprocess.run(
        ["squeue", "--me", "--all", *(where or ["--federation"]), "--noheader", "--format=%i"],
        # Such variables as SQUEUE_PARTITION and SQUEUE_STATES would leave jobs out.
        env={name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")},
        capture_output=True,
        text=True,
        timeout=_SQUEUE_S,
    )
    # If a cluster of a federation is away, it prints an error and lists the others.
    if answer.returncode or "error" in answer.stderr:
        raise OSError(answer.stderr.strip() or f"exit status {answer.returncode}")
    return set(answer.stdout.split())


def coordinator_script(spec: SlurmSpec, arguments: Sequence[str], logs: Path) -> str:
    """Return the job that runs ``cortally`` with these arguments."""
    job = spec.coordinator
    options = {
        "job-name": "cortally",
        "partition": job.queue or spec.queue,
        "account": spec.account,
        "time": job.walltime if "walltime" in job.model_fields_set else spec.walltime,
        "cpus-per-task": job.cores,
        "mem": job.memory,
        "output": f'"{logs}/coordinator.log"',
        "open-mode": "append",
        "signal": f"B:USR1@{_WARNING_S}",
    }
    given = [f"--{name}={value}" for name, value in options.items() if value]
    header = [f"#SBATCH {option}" for option in (*given, "--requeue", *job.directives)]
    # A job's own limits would be inherited by the jobs that it submits.
    inherited = "unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_CPUS_PER_TASK"
    command = shlex.join([sys.executable, "-m", "cortally", *arguments])
    body = _COORDINATOR.format(command=command, restarts=_MOST_RESTARTS)
    return "\n".join(["#!/usr/bin/env bash", *header, *spec.prologue, inherited, body])


def submit(spec: SlurmSpec, arguments: Sequence[str]) -> tuple[str, Path]:
    """Return the job as ``scancel`` takes it, and the file that it prints to."""
    need_slurm()
    logs = log_folder()
    script = coordinator_script(spec, arguments, logs)
    answer = subprocess.run(["sbatch", "--parsable"], input=script, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(
            f"SLURM refuses the job: {answer.stderr.strip().rstrip('.')}. Correct 'coordinator' "
            "in its file."
        )
    return answer.stdout.strip().replace(";", " --clusters="), logs / "coordinator.log"
