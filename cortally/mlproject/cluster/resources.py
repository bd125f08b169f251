"""What workers are given: a share of this machine, or what a SLURM job asks for."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from cortally.base.errors import InputError
from cortally.base.options import as_list
from cortally.base.shortages import free_memory
from cortally.catalog.settings import Spec
from cortally.mlproject.devices import named_device
from cortally.mlproject.jobs import Cost
from cortally.mlproject.options import MAX_WORKERS, Compute

# What a worker holds before its first run, with PyTorch, braindecode and MLflow imported.
WORKER_BYTES = 2**30
# A worker needs about a sixth of this to start, so less work is done in the command's process.
WORTH_SECONDS = 60


class Machine(NamedTuple):
    """What this process may use. ``threads`` is the most that a run may have."""

    cores: int
    threads: int
    memory: float
    gpus: Sequence[str] = ()


class Slot(NamedTuple):
    """One worker, which trains one run at a time."""

    threads: int
    gpu: str | None = None


def local_slots(costs: Sequence[Cost], compute: Compute, look: Callable[[], Machine]) -> list[Slot]:
    """Return two or more workers, or none if the command's own process serves as well."""
    most = compute.most_workers
    if most == 1 or (not most and sum(cost.seconds for cost in costs) < WORTH_SECONDS):
        return []
    machine = look()
    # The largest runs may all come at once.
    needs = sorted((WORKER_BYTES + cost.memory for cost in costs), reverse=True)
    room = min(most or machine.cores, sum(total <= machine.memory for total in accumulate(needs)))
    n_networks = sum(cost.is_network for cost in costs) if machine.gpus else 0
    gpus: list[str | None] = [*machine.gpus] * compute.runs_per_gpu
    gpus = [*gpus[:n_networks], *[None] * min(len(costs) - n_networks, room)][:room]
    if len(gpus) < 2:
        return []
    return [Slot(max(min(machine.cores // len(gpus), machine.threads), 1), gpu) for gpu in gpus]


def this_machine() -> Machine:
    """Respect a container's or a job's limits, and ``OMP_NUM_THREADS``.

    GPUs are looked for only if a network has been built, so that PyTorch is imported.
    """
    from joblib import cpu_count

    cores = min(cpu_count(), max(cpu_count(only_physical_cores=True), 2))
    threads = os.environ.get("OMP_NUM_THREADS", "")
    room, torch = free_memory(), sys.modules.get("torch")
    n_gpus = torch.cuda.device_count() if torch and torch.cuda.is_available() else 0
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = (visible.split(",") if visible else list(map(str, range(n_gpus))))[:n_gpus]
    if named_device() not in (None, "cuda"):
        # It is one device. Its workers see all GPUs, so that they number them as the command does.
        gpus = [",".join(gpus)]
    return Machine(
        cores,
        int(threads) if threads.isdecimal() else cores,
        room.free if room else float("inf"),
        gpus,
    )


def _like(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"write it as {example}")
        return text

    return AfterValidator(check)


Word = Annotated[str, _like(r"[\w.,:+-]+", "one word")]
Line = Annotated[str, _like(r"[^\r\n]+", "a list of single lines")]
Lines = Annotated[tuple[Line, ...], BeforeValidator(as_list)]
Size = Annotated[str, _like(r"\d+[MGT]", "500M, 32G or 1T")]
Walltime = Annotated[str, _like(r"(\d+-)?\d+:\d\d:\d\d", "04:00:00, or with days as 2-00:00:00")]


class SlurmJob(Spec):
    """What one job asks for. ``directives`` are further options of ``sbatch``."""

    queue: Word | None = None
    walltime: Walltime = "04:00:00"
    cores: Annotated[int, Field(ge=1)] = 1
    memory: Size = "8G"
    directives: Lines = ()


class SlurmSpec(SlurmJob):
    """The file that ``slurm`` names: each worker's job, and with ``detach`` the coordinator's."""

    jobs: Annotated[int, Field(ge=1, le=MAX_WORKERS)] = 4
    gpu: bool = False
    account: Word | None = None
    interface: Word | None = None
    prologue: Lines = ()
    coordinator: SlurmJob = SlurmJob()


def embedded_store_error() -> InputError:
    """SQLite's locks do not hold across machines."""
    return InputError(
        "Workers on other machines cannot share a SQLite store. Name a tracking server with "
        "`tracking_uri`; 'cortally server up' starts one."
    )
