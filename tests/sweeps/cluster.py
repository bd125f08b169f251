"""A Dask cluster on loopback that the command did not start."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from distributed import Client

from tests.sweeps.models import lines, until


@contextmanager
def two_workers(folder):
    """Yield a scheduler's address. Its workers have their own cache and state, and one's login."""
    env = os.environ | {name: str(folder) for name in ("CORTALLY_CACHE", "CORTALLY_STATE")}
    own = ["--scheduler-file", "address", "--host", "127.0.0.1"]
    own += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask_worker", "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{name}", *flags, *own], cwd=folder, env=env
        )
        for name, *flags in (["dask_scheduler", "--port", "0"], worker, worker)
    ]
    try:
        until(lambda: "}" in lines(folder / "address"))
        address = json.loads((folder / "address").read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()
