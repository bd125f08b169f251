"""Submits a whole command as a SLURM job, which goes back into the queue at its time limit."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cortally.base.errors import InputError
from cortally.mlproject.cluster.compute import SlurmSpec
from cortally.mlproject.cluster.logs import log_folder
from cortally.mlproject.cluster.slurm import need_slurm

# Time to end the open runs and cancel the workers. SLURM may signal a minute earlier.
_WARNING_S = 60
_MOST_RESTARTS = 50
_BODY = """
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
    body = _BODY.format(command=command, restarts=_MOST_RESTARTS)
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
