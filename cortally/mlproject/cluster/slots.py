"""Sizes this machine's workers to its cores, memory and GPUs."""

import os
import sys
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from cortally.base.shortages import free_memory
from cortally.mlproject.devices import named_device
from cortally.mlproject.jobs import Cost
from cortally.mlproject.options import Compute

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
