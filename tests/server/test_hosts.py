"""A sweep across hosts, each with its own name, cache and outbox."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tests.server.hosts import Network
from tests.sweeps.models import finished_scores, lines, until, write_all

pytestmark = pytest.mark.long

RUN = "run task.yaml -m net.py:Net ridge --seeds 3 --no-figures --format json"
BENCHMARK = "benchmark --no-figures --format json"
WORKERS = ("north", "south")


def module(line):
    return [sys.executable, "-m", *line.split()]


@pytest.fixture
def network(tmp_path_factory):
    with ExitStack() as cleanup:
        yield Network(tmp_path_factory.mktemp("hosts"), cleanup, "head", "store", *WORKERS)


def start_cluster(network, database):
    """Start MLflow, the scheduler and the workers. Return each worker's process."""
    home = network.folder / "store"
    (home / "mlflow.db").write_bytes(database.read_bytes())
    flags = "--backend-store-uri sqlite:///mlflow.db --host 0.0.0.0 --allowed-hosts store:5000"
    with (home / "log").open("w") as log:
        network.start("store", module(f"mlflow server --workers 1 {flags}"), cwd=home, stderr=log)
    network.start("head", module("distributed.cli.dask_scheduler --host head --no-dashboard"))
    until(lambda: "startup complete" in (home / "log").read_text(), 600)
    worker = "distributed.cli.dask_worker head:8786 --nthreads 1 --no-nanny --no-dashboard"
    return {
        host: network.start(host, module(worker), cwd=network.folder / host) for host in WORKERS
    }


@pytest.mark.parametrize("first_lost", ["everything", "the store"])
def test_a_sweep_gives_the_local_leaderboard_though_a_host_is_cut_off(
    lab, network, monkeypatch, empty_database, first_lost
):
    def n_epochs_on_north():
        assert sweep.poll() is None
        return lines(Path("epochs")).count(str(workers["north"].pid))

    def results_kept_on_north():
        records = (network.folder / "north").glob("state/outbox/*/run.json")
        return [path for path in records if json.loads(path.read_text())["status"] == "FINISHED"]

    write_all(lab.folder)
    local, local_benchmark = lab.cortally(RUN).json(), lab.cortally(BENCHMARK).json()
    Path("epochs").unlink()
    monkeypatch.setenv("EPOCH_S", "3")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://store:5000")
    workers = start_cluster(network, empty_database)
    command = module(f"cortally {RUN} --scheduler head:8786")
    sweep = network.start("head", command, stdout=subprocess.PIPE)

    until(lambda: n_epochs_on_north() >= 2, 600)
    if first_lost == "the store":  # Its receipt arrives, and the result stays behind.
        network.ip("north", f"route add unreachable {network.addresses['store']}")
        until(results_kept_on_north, 600)
        until(lambda: n_epochs_on_north() > 5 or len(lines(Path("epochs"))) == 3 * 5, 600)
    network.ip("switch", "link set to-north down")
    cut_at = time.monotonic()
    assert json.loads(sweep.communicate(timeout=900)[0]) == local
    print(f"The sweep ended {time.monotonic() - cut_at:.0f} s after the cut.")
    assert sweep.returncode == 0

    client = MlflowClient(f"sqlite:///{network.folder}/store/mlflow.db")
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(experiments)
    print(Counter(run.info.status for run in runs))
    assert finished_scores(runs) == finished_scores(lab.runs())
    assert "RUNNING" not in {run.info.status for run in runs}
    assert all(list((network.folder / host).glob("cache/copies/*/*.npy")) for host in WORKERS)
    assert str(os.getpid()) not in lines(Path("epochs"))

    workers["north"].wait(600)  # Dask ends a worker that has lost its scheduler.
    n_kept = len(results_kept_on_north())
    assert n_kept >= 1
    network.ip("switch", "link set to-north up")
    network.ip("north", "route flush type unreachable")
    assert f"Delivered {n_kept} result" in network.run("north", module("cortally runs"))[1]
    finished = client.search_runs(experiments, "attributes.status = 'FINISHED'")
    keys = Counter(run.data.tags.get("cortally.key") for run in finished)
    assert list(keys.values()).count(2) == n_kept

    out, _ = network.run("head", module(f"cortally {BENCHMARK}"))
    assert json.loads(out) == local_benchmark
    out, err = network.run("head", module(f"cortally {RUN}"))
    assert "0 runs to train" in err
    assert json.loads(out) == local
