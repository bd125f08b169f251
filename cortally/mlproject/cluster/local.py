"""Workers on this machine. Every socket is on loopback, and other users lack its TLS key.

They are plain processes, because Dask's own would import the user's script again, and would
share the terminal's Ctrl-C.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster, Security

from cortally.base.errors import CortallyError
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.mlproject.cluster.pool import (
    CPU,
    GPU,
    LOOPBACK,
    SCHEDULER_OPTIONS,
    WORKER_FLAGS,
    Pool,
    log_folder,
    worker_environment,
)
from cortally.mlproject.cluster.resources import Slot

_MOST_FALSE_STARTS = 3


@contextmanager
def local_pool(slots: Sequence[Slot]) -> Iterator[Pool]:
    """Start a scheduler in this process, and a worker for each slot."""
    security = Security.temporary()
    n_gpus = len({slot.gpu for slot in slots} - {None})
    say(
        f"Starting {counted(len(slots), 'worker')} of {counted(slots[0].threads, 'thread')}"
        + (f", on {counted(n_gpus, 'GPU')}." if n_gpus else ".")
    )
    with (
        tempfile.TemporaryDirectory() as private,
        LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            protocol="tls://",
            security=security,
            dashboard_address=SCHEDULER_OPTIONS["dashboard_address"],
            scheduler_kwargs=SCHEDULER_OPTIONS,
            silence_logs=False,
        ) as cluster,
    ):
        pool = _LocalPool(Client(cluster, set_as_default=False), slots, security, Path(private))
        try:
            pool.start()
            yield pool
        finally:
            pool.stop()
            pool.client.close()


class _LocalPool(Pool):
    is_local = True

    def __init__(
        self, client: Client, slots: Sequence[Slot], security: Security, private: Path
    ) -> None:
        super().__init__(client)
        self.logs = self._logs = log_folder()
        self._slots, self._private = slots, private
        self.has_gpus = any(slot.gpu is not None for slot in slots)
        self._processes: dict[str, tuple[int, subprocess.Popen[bytes]]] = {}
        self._seen: set[str] = set()
        self._n_false_starts = 0
        self._tls = []
        for flag, text in (
            ("--tls-ca-file", security.tls_ca_file),
            ("--tls-cert", security.tls_worker_cert),
            ("--tls-key", security.tls_worker_key),
        ):
            (private / flag[2:]).write_text(text)
            self._tls += [flag, str(private / flag[2:])]

    def start(self) -> None:
        for number in range(len(self._slots)):
            self._start(number)

    def stop(self) -> None:
        """Their runs have ended, so nothing is lost, and a gentler way takes seconds."""
        for _, process in self._processes.values():
            _end(process)

    def tend(self, workers: dict[str, dict[str, Any]], n_sent: int, n_waiting: int) -> None:
        self._seen |= {about["name"] for about in workers.values()}
        for name, (number, process) in list(self._processes.items()):
            if process.poll() is None:
                continue
            _end(self._processes.pop(name)[1])
            self._n_false_starts = 0 if name in self._seen else self._n_false_starts + 1
            if self._n_false_starts >= _MOST_FALSE_STARTS * len(self._slots):
                raise CortallyError(
                    f"The workers do not start. See {self._logs}, or train in this process with "
                    "`workers=1`."
                )
            self._start(number)

    def _start(self, number: int) -> None:
        slot, name = self._slots[number], f"worker-{number}-{time.monotonic_ns()}"
        command = [
            *(sys.executable, "-P", "-m", "distributed.cli.dask_worker"),
            *(self.client.scheduler.address, "--name", name, "--host", LOOPBACK),
            *("--resources", f"{CPU if slot.gpu is None else GPU}=1", "--death-timeout", "120"),
            *("--local-directory", str(self._private), *WORKER_FLAGS, *self._tls),
        ]
        variables = {"CUDA_VISIBLE_DEVICES": slot.gpu or "", "PYTHONUNBUFFERED": "1"}
        variables["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        with (self._logs / f"worker-{number}.log").open("ab") as log:
            process = subprocess.Popen(
                command,
                env=os.environ | worker_environment(slot.threads) | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes[name] = number, process


def _end(worker: subprocess.Popen[bytes]) -> None:
    """End it with the processes that its models started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
    worker.kill()
    worker.wait()
