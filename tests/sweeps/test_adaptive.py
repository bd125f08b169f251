"""A sweep on a cluster that sizes itself by its scheduler's queue."""

import json
import os
import subprocess
import sys
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

from cortally.mlproject.cluster import dispatch
from tests.sweeps.models import finished_scores, until, write_all

RUN = "run task.yaml --no-figures --format json"


def empty_cluster(**options):
    return LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        memory_limit="16GiB",
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )


def test_a_sweep_without_workers_says_so_and_stays_queued_until_the_cluster_grows(lab, monkeypatch):
    def n_timed_out():
        return sum(len(e.get("keys", ())) for _, e in cluster.scheduler.get_events("scheduler"))

    def say(line):
        if not said:
            until(lambda: n_timed_out() >= 3)  # Those of ridge, dummy and chance.
            cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        said.append(line)

    write_all(lab.folder)
    said, line = [], f"{RUN} -m ridge --seeds 1"
    monkeypatch.setattr(dispatch, "_PATIENCE_S", 1)
    monkeypatch.setattr(dispatch, "say", say)
    timeout = {"distributed.scheduler.no-workers-timeout": "500ms"}
    with dask.config.set(timeout), empty_cluster(processes=False) as cluster:
        leaderboard = lab.cortally(line, "--scheduler", cluster.scheduler_address).json()
        assert said[0].startswith("Waiting for a worker.")
        assert cluster.scheduler_address in said[0]
        until(lambda: not cluster.scheduler.tasks)
    assert leaderboard == lab.cortally(line, "--experiment", "alone").json()


@pytest.mark.long
def test_a_cluster_grows_from_nothing_replaces_a_retired_worker_and_shrinks(lab):
    def n_workers_that_began():
        assert command.poll() is None
        return len(list(Path().glob("holder-*")))

    write_all(lab.folder)
    line = f"{RUN} -m hold.yaml --seeds 3"
    with empty_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        cluster.adapt(minimum=0, maximum=2, interval="200ms")
        words = [*line.split(), "--scheduler", cluster.scheduler_address]
        command = subprocess.Popen(
            [sys.executable, "-m", "cortally", *words],
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        try:
            until(lambda: n_workers_that_began() == 2, 600)
            assert [len(keys) for keys in client.processing().values()] == [1, 1]
            assert len(cluster.scheduler.unrunnable) == 4  # One seed, and three of chance.

            name = next(iter(cluster.workers))
            client.retire_workers([cluster.workers[name].worker_address], close_workers=False)
            cluster.sync(cluster.scale_down, [name])
            until(lambda: n_workers_that_began() == 3, 600)
            Path("go").touch()
            leaderboard = json.loads(command.communicate(timeout=600)[0])
        finally:
            command.kill()
        until(lambda: not (cluster.scheduler.workers or cluster.scheduler.tasks))

    assert len(finished_scores(lab.runs())) == 3 * 3
    assert sum(run.info.status != "FINISHED" for run in lab.runs()) == 1
    assert leaderboard == lab.cortally(line, "--experiment", "alone").json()
