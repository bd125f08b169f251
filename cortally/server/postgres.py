"""The stack's own PostgreSQL server."""

import os
import pwd
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from cortally.base.atomic import drafted
from cortally.server import ports, programs
from cortally.server.database import OWNER, runs_database
from cortally.server.errors import ServerError
from cortally.server.service import Service
from cortally.server.state import LOOPBACK

_ACCOUNTS = ("postgres", "nobody")


class Postgres(Service):
    """PostgreSQL on loopback, with passwords and no socket file."""

    name = "postgres"
    title = "PostgreSQL"
    programs = ("postgres", "initdb")
    data = "PG_VERSION"
    stop_signal = signal.SIGINT  # On SIGTERM it would wait for every client to leave.

    def prepare(self) -> None:
        ports.reserve(self.state, [self.name])
        if not any(self.folder.iterdir()):
            self._initialise()
        self._remove_stale_lock()

    def command(self) -> list[str]:
        options = {
            "port": self.state.settings.internal_ports[self.name],
            "listen_addresses": LOOPBACK,
            "unix_socket_directories": "",
            "cluster_name": self.mark,
            "max_connections": 200,
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        return [str(self._program()), *flags]

    def check(self) -> None:
        runs_database(self.state).sibling("postgres").check()

    def owns(self, process: psutil.Process) -> bool:
        # PostgreSQL writes over its environment, but shows the cluster's name in each title.
        return process.name() == "postgres" and any(
            mark in " ".join(process.cmdline()) for mark in self.marks
        )

    def account(self) -> dict[str, Any]:
        """PostgreSQL refuses to run as root, so root runs it as the owner of its files."""
        if os.geteuid() != 0:
            return {}
        if sys.platform != "linux":
            raise ServerError("PostgreSQL refuses to run as root. Run this as an ordinary user.")
        status = self.folder.stat()
        if status.st_uid != 0:
            return {"user": status.st_uid, "group": status.st_gid, "extra_groups": []}
        for name in _ACCOUNTS:
            with suppress(KeyError):
                user = pwd.getpwnam(name)
                return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        raise ServerError(
            "PostgreSQL refuses to run as root. Run this as an ordinary user, or make an account "
            "for it with 'useradd --system postgres'."
        )

    @contextmanager
    def launch(self) -> Iterator[dict[str, Any]]:
        with self._reachable(self.folder) as (path, options):
            yield options | self.account() | {"args": [*self.command(), "-D", path]}

    @contextmanager
    def _reachable(self, folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield a path to ``folder`` for PostgreSQL's account, and what ``Popen`` needs for it.

        The stack's folder is closed to that account, so root hands it this one already open.
        """
        if not self.account():
            yield str(folder), {"cwd": "/"}
            return
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{descriptor}", {"cwd": "/", "pass_fds": [descriptor]}
        finally:
            os.close(descriptor)

    def _initialise(self) -> None:
        """Make the files beside their place, so that an interrupted start leaves none there."""
        flags = [f"--username={OWNER}", "--auth=scram-sha-256", "--pwfile=/dev/stdin"]
        flags += ["--encoding=UTF8", "--locale=C"]
        initdb = programs.find("initdb", self.state.settings.programs)
        account = self.account()
        with drafted(self.folder, draft=self.folder.with_suffix(".partial")) as draft:
            draft.mkdir(mode=0o700)
            reading, writing = os.pipe()
            with os.fdopen(writing, "w") as pipe:
                print(self.state.secrets.database_password, file=pipe)
            if account:
                os.chown(draft, account["user"], account["group"])
                os.fchown(reading, account["user"], account["group"])
            with os.fdopen(reading) as pipe, self._reachable(draft) as (path, options):
                self._run(initdb, *flags, "-D", path, stdin=pipe, **options)

    def _program(self) -> Path:
        """Return a server of the major version that wrote the files, as no other can read them."""
        wanted = (self.folder / "PG_VERSION").read_text().strip()
        for program in programs.locate("postgres", self.state.settings.programs):
            if re.search(rf"\) {wanted}\D", self._run(program, "--version", cwd="/")):
                return program
        raise ServerError(
            f"The database in {self.folder} needs PostgreSQL {wanted}. Install it with 'apt "
            f"install postgresql-{wanted}' or 'conda install -c conda-forge postgresql={wanted}'."
        )

    def _run(self, program: Path, *flags: str, **options: Any) -> str:
        try:
            return subprocess.check_output(
                [program, *flags],
                env=self.environment(),
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                **self.account(),
                **options,
            )
        except PermissionError as error:
            raise ServerError(
                f"PostgreSQL refuses to run as root, and other accounts may not run {program}. "
                "Install it where they may ('apt install postgresql'), or be an ordinary user."
            ) from error
        except subprocess.CalledProcessError as error:
            output = self.state.without_secrets(error.output).strip()[-600:]
            raise ServerError(f"{program} failed:\n{output}") from None

    def _remove_stale_lock(self) -> None:
        """PostgreSQL would not start if its old process ID now belongs to some other process."""
        lock = self.folder / "postmaster.pid"
        with suppress(OSError, ValueError, psutil.Error):
            pid, _, started, *_ = lock.read_text().splitlines()
            holder = psutil.Process(int(pid))
            if (
                holder.name() == "postgres"
                and holder.status() != psutil.STATUS_ZOMBIE
                and abs(holder.create_time() - int(started)) < 10
            ):
                raise ServerError(
                    f"A PostgreSQL that cortally did not start here (process {pid}) holds "
                    f"{lock}. Stop it first."
                )
        lock.unlink(missing_ok=True)
