"""Starts, recognises and stops the processes of one service.

A process ID proves nothing after a crash or a reboot, when another program may have it. So each
process carries a mark made from its stack and its service, and only marked ones are signalled.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import psutil

from cortally.base.hashing import hash_json
from cortally.base.terminal import say
from cortally.server.errors import LoginError, MissingDataError, NoRoomError, ServerError
from cortally.server.state import LOOPBACK, State, write_private

_MARK = "CORTALLY_SERVICE"
_START_S, _STOP_S, _RECOVER_S = 300, 40, 30
_LOG_BYTES = 50_000_000
_LEAST_FREE_MIB = 200  # Below this SeaweedFS takes no more files.
_LASTING = (LoginError, MissingDataError)  # Neither waiting nor a restart mends these.
# A user's settings for other servers must not reach these.
_FOREIGN = ("MLFLOW_", "_MLFLOW_", "WEED_", "PG", "AWS_", "GUNICORN_", "CORTALLY_")


def inherited_environment() -> dict[str, str]:
    """Return this process's variables, without those that would reconfigure a service."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}
    direct = ",".join(filter(None, [LOOPBACK, kept.get("no_proxy") or kept.get("NO_PROXY")]))
    return kept | {"no_proxy": direct, "NO_PROXY": direct}


class Service(ABC):
    """A program that runs in the background, in a folder of its own."""

    name: ClassVar[str]
    title: ClassVar[str]
    programs: ClassVar[tuple[str, ...]] = ()
    data: ClassVar[str | None] = None  # A pattern that matches in its folder once it has run.
    stop_signal: ClassVar[signal.Signals] = signal.SIGTERM

    def __init__(self, state: State) -> None:
        self.state = state
        self.folder = state.folder / self.name
        self.log = state.folder / "logs" / f"{self.name}.log"
        self._record = state.folder / "run" / f"{self.name}.json"
        self.mark = self._mark_in(state.folder)
        self.marks = {self.mark}
        # Processes keep the mark of the folder in which they started, if it is renamed.
        started_in = Path(self._read_record().get("folder", state.folder))
        if started_in != state.folder and state.has_moved_from(started_in):
            self.marks.add(self._mark_in(started_in))

    @abstractmethod
    def prepare(self) -> None:
        """Find ports and write files, before each start."""

    @abstractmethod
    def command(self) -> list[str]:
        """Return the command line, which every user of the machine can read."""

    @abstractmethod
    def check(self) -> None:
        """Raise the reason, if the service does not do its job."""

    def check_data(self) -> None:
        """Refuse to go on if the service has lost its files, which it would make anew."""
        if self.data and self.state.in_use and not any(self.folder.glob(self.data)):
            raise MissingDataError(f"The folder {(self.folder / self.data).parent}")

    def check_room(self) -> None:
        """Raise an error if the disk of the service's data is full, or nearly."""
        folder = self.folder if self.folder.exists() else self.state.folder
        free_mib = shutil.disk_usage(folder).free // 2**20
        if self.data and free_mib < _LEAST_FREE_MIB:
            raise NoRoomError(
                f"The disk of {self.folder} is full: {free_mib} MiB are free, and {self.title} "
                f"needs {_LEAST_FREE_MIB}. Free some space, and run 'cortally server up'."
            )

    def check_start(self) -> None:
        """Refuse a start that would do harm, while any running process is still left alone."""
        self.check_room()

    def variables(self) -> dict[str, str]:
        """Return the service's own environment variables."""
        return {}

    def environment(self) -> dict[str, str]:
        """Return the whole environment of the process."""
        return inherited_environment() | self.variables()

    @contextmanager
    def launch(self) -> Iterator[dict[str, Any]]:
        """Yield the arguments of ``Popen`` that say what runs, where, and as whom."""
        yield {"args": self.command(), "cwd": self.folder}

    def owns(self, process: psutil.Process) -> bool:
        """Whether a process carries this service's mark."""
        return process.environ().get(_MARK) in self.marks

    def configuration(self) -> Any:
        """Return what a running process cannot take up without a restart."""
        return None

    def processes(self) -> list[psutil.Process]:
        """Return the service's living processes, including any that a crash left behind."""
        living = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if self.owns(process) and _is_alive(process):
                    living.append(process)
        return living

    def leader(self) -> psutil.Process | None:
        """Return the process that was started, if it is still running."""
        pid = self._recorded().get("pid")
        return next((process for process in self.processes() if process.pid == pid), None)

    def ensure(self) -> None:
        """Leave the service answering, with the current settings."""
        current = self._recorded().get("configuration") == hash_json(self.configuration())
        if current and self.marks == {self.mark} and self.leader():
            fault = self._await_answer(lambda: bool(self.leader()), _RECOVER_S)
            if not fault:
                return
            if isinstance(fault, _LASTING):
                raise fault
            say(f"{self.title} does not answer. {fault}")
        self.check_start()
        self.stop()
        say(f"Starting {self.title}")
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.prepare()
        self._start()

    def stop(self) -> None:
        """End every process of the service, and by force if it will not end."""
        leader, processes = self.leader(), self.processes()
        if processes:
            say(f"Stopping {self.title}")
            _signal([leader] if leader else processes, self.stop_signal)
            first = [leader] if leader else processes
            _wait(lambda: not any(map(_is_alive, first)), _STOP_S)
            processes += self.processes()
            _signal(processes, signal.SIGKILL)
            if not _wait(lambda: not any(map(_is_alive, processes)), _STOP_S):
                raise ServerError(f"{self.title} does not stop. Its log is {self.log}.")
        self._record.unlink(missing_ok=True)

    def _mark_in(self, folder: Path) -> str:
        return hash_json([self.state.settings.identity, str(folder), self.name])[:24]

    def _await_answer(self, runs: Callable[[], bool], seconds: float) -> ServerError | None:
        """Return why the service does not answer, once waiting is of no more use."""
        fault: ServerError | None = None

        def settled() -> bool:
            nonlocal fault
            try:
                self.check()
            except ServerError as error:
                fault = error
                return isinstance(error, _LASTING) or not runs()
            fault = None
            return True

        _wait(settled, seconds)
        return fault

    def _start(self) -> None:
        self.log.parent.mkdir(mode=0o700, exist_ok=True)
        if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
            self.log.replace(self.log.with_suffix(".old"))
        self.log.touch(mode=0o600)
        with self.log.open("ab") as log, self.launch() as launch:
            start = log.tell()
            process = subprocess.Popen(
                env=self.environment() | {_MARK: self.mark},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
                **launch,
            )
        record = {
            "pid": process.pid,
            "host": socket.gethostname(),
            "folder": str(self.state.folder),
            "configuration": hash_json(self.configuration()),
        }
        write_private(self._record, json.dumps(record))
        fault = self._await_answer(lambda: process.poll() is None, _START_S)
        ended = process.poll() is not None
        if not (fault or ended):
            process.returncode = 0  # It is meant to outlive us, which Popen would warn of.
            return
        self.stop()
        if isinstance(fault, _LASTING):
            raise fault
        lines = self.log.read_bytes()[start:].decode(errors="replace").strip().splitlines()
        ending = "\n".join(f"  {line[:400]}" for line in lines[-6:])
        what = "stopped as it started." if ended else f"did not answer in {_START_S} s. {fault}"
        raise ServerError(
            f"{self.title} {what} The end of {self.log}:\n{self.state.without_secrets(ending)}"
        )

    def _read_record(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._record.read_text()))
        except (OSError, TypeError, ValueError):
            return {}

    def _recorded(self) -> dict[str, Any]:
        record = self._read_record()
        # On a shared disk, a second PostgreSQL on the same files would destroy them.
        if (
            record.get("host", socket.gethostname()) != socket.gethostname()
            and not self.processes()
        ):
            raise ServerError(
                f"This server was started on the machine {record['host']}. Run the command there. "
                f"If it no longer runs there, delete the folder {self._record.parent}."
            )
        return record


def _is_alive(process: psutil.Process) -> bool:
    try:
        if not process.is_running():
            return False
        # A process shows as a zombie while its other threads still hold its ports and locks.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def _signal(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)  # psutil checks that the ID has not been reused.


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
