"""A sweep on a Dask cluster that it did not start, with the team's stack as its store."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client
from mlflow import MlflowClient

from tests.sweeps.models import finished_scores, lines, until, write_all

RUN = "run task.yaml -m net.py:Net ridge --seeds 2 --no-figures --format json"


@pytest.fixture
def scheduler(stack, tmp_path_factory):
    """Its processes have another folder, cache and state than the command, and the same login."""
    folder = tmp_path_factory.mktemp("node")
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


def test_a_cluster_gives_the_local_leaderboard_though_a_worker_is_killed(lab, stack, scheduler):
    write_all(lab.folder)
    local = lab.cortally(RUN, "--tracking-uri", lab.uri).json()
    Path("epochs").unlink()
    Path("kill").touch()
    team = ["--tracking-uri", stack.uri, "--experiment", "cluster"]
    printed = lab.cortally(RUN, "--scheduler", scheduler, *team)
    assert printed.json() == local

    client = MlflowClient(stack.uri)
    runs = client.search_runs([client.get_experiment_by_name("cluster").experiment_id])
    assert finished_scores(runs) == finished_scores(lab.runs())
    (dead,) = (run for run in runs if run.info.status != "FINISHED")
    (resumed,) = (run for run in runs if "cortally.resumed_at_epoch" in run.data.tags)
    assert dead.info.status == "FAILED"
    assert dead.data.tags["cortally.key"] == resumed.data.tags["cortally.key"]
    assert resumed.data.tags["cortally.resumed_at_epoch"] == "3"
    assert len(lines(Path("epochs"))) == 2 * 5 + 1
    assert str(os.getpid()) not in lines(Path("epochs"))
