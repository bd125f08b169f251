"""Drives a real stack through the command line."""

import io
import os
import shlex
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress

import psutil
import pytest

from cortally.cli import main
from cortally.server import ports, programs, state
from cortally.server.bucket import Bucket
from cortally.server.stack import services
from tests.lab import Printed

CRON = {"PATH": "/usr/bin:/bin", "CORTALLY_SERVER_PROGRAMS": ""}
# What an administrator's shell may hold for some other database and bucket.
OTHER_SERVERS = {
    "PGSSLMODE": "require",
    "PGSERVICE": "missing",
    "PGOPTIONS": "-c default_transaction_read_only=on",
    "AWS_PROFILE": "missing",
    "AWS_DEFAULT_PROFILE": "missing",
    "AWS_SESSION_TOKEN": "expired",
    "AWS_USE_FIPS_ENDPOINT": "true",
}


def unavailable(reason):
    assert not os.environ.get("CORTALLY_TEST_FORBID_SKIPS"), reason
    pytest.skip(reason)


def need_programs(*names):
    """Return the path of the first, or skip the test if any is missing."""
    if missing := [name for name in names if not programs.locate(name)]:
        unavailable(f"not installed: {', '.join(missing)}")
    return programs.find(names[0])


def cortally(*words, env=None, **options):
    """Run the command line in a process of its own."""
    done = subprocess.run(
        [sys.executable, "-m", "cortally", *map(str, words)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=900,
        **options,
    )
    return Printed(done.returncode, done.stdout, done.stderr)


def files(folder):
    """Return the bytes of every file below a folder."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def read_login(path):
    return dict(shlex.split(line)[1].split("=", 1) for line in path.read_text().splitlines())


class Stack:
    """The services are called ``postgres``, ``s3`` and ``mlflow``."""

    def __init__(self, folder):
        self.folder = folder
        self.port = ports.free_port()
        self.uri = f"http://127.0.0.1:{self.port}"
        self.damaged = False
        self.printed = []

    def run(self, action, *words, **options):
        printed = cortally("server", action, "--dir", self.folder, *words, **options)
        self.printed.append(printed)
        return printed

    def call(self, action, *words, env=None):
        """Run an action in this process, which saves the seconds that Python takes to start."""
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            status = main(list(map(str, ["server", action, "--dir", self.folder, *words])))
        self.printed.append(Printed(status, out.getvalue(), err.getvalue()))
        return self.printed[-1]

    def up(self, *flags, **options):
        """Start whatever is not running."""
        printed = self.run("up", *flags, **options)
        assert printed.status == 0, printed.err
        self.damaged = False
        return printed

    def down(self):
        if state.has_stack(self.folder):
            self.damaged = True
            printed = self.call("down")
            assert printed.status == 0, printed.err

    def discard(self):
        """Stop a stack whose data are of no more use, without waiting for it."""
        for service in services(self.state) if state.has_stack(self.folder) else ():
            if service.name != "postgres" and service.processes():
                self.kill(service.name)
            service.stop()

    def objects(self, prefix):
        """Return the bucket's objects below a prefix, read with the server's own key."""
        bucket = self.bucket
        with bucket.client() as s3:
            return {
                path.removeprefix(prefix): s3.get_object(
                    Bucket=bucket.name, Key=bucket.prefix + path
                )["Body"].read()
                for path in bucket.paths()
                if path.startswith(prefix)
            }

    @property
    def state(self):
        return state.load(self.folder)

    @property
    def bucket(self):
        return Bucket(self.state)

    def service(self, name):
        return next(service for service in services(self.state) if service.name == name)

    def processes(self):
        return [process for service in services(self.state) for process in service.processes()]

    def kill(self, name, only_leader=False):
        """End a service with SIGKILL, as a crash would."""
        self.damaged = True
        service = self.service(name)
        victims = [service.leader()] if only_leader else service.processes()
        assert victims
        for process in victims:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        while set(victims) & set(service.processes()):
            time.sleep(0.05)

    def login(self, role="editor"):
        """Return the MLFLOW_TRACKING_ variables of the user ``admin``, ``editor`` or ``reader``."""
        path = self.folder / "logins" / f"{role}.env"
        if not path.exists():
            printed = self.call("add-user", role, "--role", role)
            assert printed.status == 0, printed.err
        return read_login(path)

    def auth(self, role="editor"):
        login = self.login(role)
        return login["MLFLOW_TRACKING_USERNAME"], login["MLFLOW_TRACKING_PASSWORD"]

    def log_in(self, monkeypatch, role="editor"):
        """Give this process, and those it starts, a login and no S3 credentials."""
        for name in [name for name in os.environ if name.startswith(("AWS_", "MLFLOW_S3_"))]:
            monkeypatch.delenv(name)
        nowhere = str(self.folder / "absent")
        closed = {"AWS_SHARED_CREDENTIALS_FILE": nowhere, "AWS_CONFIG_FILE": nowhere}
        closed["AWS_EC2_METADATA_DISABLED"] = "true"
        for name, value in (closed | self.login(role)).items():
            monkeypatch.setenv(name, value)
