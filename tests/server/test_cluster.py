"""A sweep on a Dask cluster that it did not start, with the team's stack as its store."""

import os
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tests.sweeps.cluster import two_workers
from tests.sweeps.models import finished_scores, lines, write_all

RUN = "run task.yaml -m net.py:Net ridge --seeds 2 --no-figures --format json"


@pytest.fixture
def scheduler(stack, tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("node")) as address:
        yield address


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
