"""Faults and refusals of the real stack: PostgreSQL, SeaweedFS, and MLflow with logins."""

import socket
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import boto3
import pytest
from mlflow import MlflowClient
from mlflow.server.auth.client import AuthServiceClient
from mlflow.store.artifact import s3_artifact_repo

import cortally
from cortally.base.errors import StoreError
from cortally.tracking.schema import Kind
from cortally.tracking.store import open_store
from cortally.tracking.writer import open_run
from tests import faults
from tests.faults import ended, eventually, kept, python, read_until
from tests.recordings import write_folder, write_task
from tests.tracking.test_moved_store import GATE, log_a_lead_that_rests_on_one_subject

SWEEP = "run task.yaml --data data -m hooked.yaml --seeds 3 --no-figures --format json"
TRAIN = "train --task task.yaml --data data -m hooked.yaml"
N_JOBS = 9  # With dummy and chance.


class Team:
    def __init__(self, lab, stack):
        self.lab, self.client, self.name = lab, MlflowClient(stack.uri), uuid.uuid4().hex

    def cortally(self, line, *more):
        return self.lab.cortally(line, "--experiment", self.name, *more)

    def worker(self, line, **variables):
        return python("-m", "cortally", *line.split(), "--experiment", self.name, **variables)

    def runs(self, kind="train"):
        found = self.client.get_experiment_by_name(self.name)
        return self.client.search_runs([found.experiment_id], f"tags.`cortally.kind` = '{kind}'")

    def statuses(self, kind="train"):
        return Counter(run.info.status for run in self.runs(kind))

    def check_each_counts_once(self):
        table = cortally.load_runs(self.name).table
        assert sorted(zip(table["model"], table["seed"], strict=True)) == [
            (model, seed) for model in ("chance", "dummy", "hooked") for seed in (33, 34, 35)
        ]
        for row in table.itertuples():
            assert cortally.load_predictions(row.run_id).scores()["bal_acc"] == row.score
        assert not kept()


@pytest.fixture
def team(lab, stack, monkeypatch):
    stack.log_in(monkeypatch)
    monkeypatch.setenv("CORTALLY_STATE", str(lab.folder / "state"))
    # The first retry is immediate, and replaces an idle connection that the server has closed.
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    faults.while_training.clear()
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    faults.write_hooked_model(lab.folder)
    return Team(lab, stack)


def test_the_server_is_killed_and_restarted_in_mid_sweep(team, stack):
    faults.while_training.update({33: lambda: stack.kill("mlflow"), 35: stack.up})
    printed = team.cortally(SWEEP)
    assert printed.by_model("n_runs") == {"hooked": 3}
    assert printed.err.count("The store is away") >= 2
    assert team.statuses() == {"FINISHED": N_JOBS}
    assert team.statuses("benchmark") == {"FINISHED": 1}
    team.check_each_counts_once()


def test_s3_is_away_during_an_upload(team, stack, monkeypatch):
    monkeypatch.setenv("CORTALLY_WAIT_S", "0")
    faults.while_training[34] = lambda: stack.kill("s3")
    team.cortally(SWEEP).refused("cannot reach its artifact store", "Kept 8 results", status=1)
    assert team.statuses()["FINISHED"] == 1
    stack.up()
    printed = team.cortally(SWEEP)
    assert "Delivered 8 results" in printed.err
    assert "0 runs to train" in printed.err
    assert team.statuses() == {"FINISHED": N_JOBS}
    assert team.statuses("benchmark") == {"FAILED": 1, "FINISHED": 1}
    team.check_each_counts_once()


def test_a_worker_is_killed_on_another_host(team, stack, monkeypatch, tmp_path):
    elsewhere = {"CORTALLY_STATE": tmp_path / "elsewhere", "CORTALLY_HEARTBEAT_S": 0.2}
    with team.worker(SWEEP, PAUSE_AT_SEED=34, **elsewhere) as worker:
        read_until(worker, "paused")
    (dead,) = (run for run in team.runs() if run.info.status == "RUNNING")
    monkeypatch.setenv("CORTALLY_HEARTBEAT_S", "0.2")
    with monkeypatch.context() as patch:
        stack.log_in(patch, "reader")
        vouched = team.client.get_run(dead.info.run_id).data.tags["cortally.heartbeat"]
        eventually(lambda: datetime.now(UTC).isoformat() > vouched.split()[-1])
        time.sleep(1.5)  # The server tells its time in whole seconds.
        assert len(team.cortally("runs --format json").json()) == 1
        assert team.statuses() == {"FINISHED": 1, "RUNNING": 1}
    time.sleep(0.2)
    assert "Marked 2 runs as failed" in team.cortally("runs").err
    monkeypatch.delenv("CORTALLY_HEARTBEAT_S")
    assert "8 runs to train" in team.cortally(SWEEP).err
    assert team.statuses() == {"FINISHED": N_JOBS, "FAILED": 1}
    assert team.statuses("benchmark") == {"FAILED": 1, "FINISHED": 1}
    team.check_each_counts_once()


def test_two_sweeps_of_one_grid_share_it(team):
    """The second overtakes the first, so the job that the first is at is trained twice."""
    with team.worker(SWEEP, PAUSE_AT_SEED=34) as first:
        read_until(first, "paused")
        second = team.cortally(SWEEP)
        first.stdin.close()
        assert ended(first).count("finished by another process") == N_JOBS - 2
    assert "[8/8] hooked ours seed 34" in second.err
    assert second.by_model("n_runs") == {"hooked": 3}
    assert team.statuses() == {"FINISHED": N_JOBS + 1}
    one, other = team.runs("benchmark")
    assert one.data.metrics == other.data.metrics != {}
    team.check_each_counts_once()


def test_writers_that_start_together_create_one_experiment(team):
    def write(seed):
        barrier.wait()
        store = open_store(team.name, create=True)
        with open_run(store, "run", Kind.TRAIN) as run:
            run.log_dataset("ours", "abc", {"seed": seed})

    barrier = threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert team.statuses() == {"FINISHED": 6}


def test_awkward_names_and_values_arrive_as_they_are(team):
    team.name = f"""the lab's "best" (50%) + [{team.name}]"""
    models = ["it's", 'a "b" (c)', "x+y_%", "脳/../="]
    for number, model in enumerate(models):
        cell = {"task": "P3 (n=2) + it's", "model": model, "seed": 0}
        with cortally.start_run(**cell, params={"note": "a\0b"}, experiment=team.name) as run:
            run.log_metrics({"train/loss": float("inf"), "val/loss": float("nan")})
            run.log_score(0.9 - number / 10)
    ranks = team.cortally("benchmark --no-figures --format json").by_model("mean_rank")
    assert ranks == {model: number + 1 for number, model in enumerate(models)}
    assert {run.info.run_name for run in team.runs("summary")} == set(models)


def refuse_to_train():
    pytest.fail("The training began.")


@pytest.mark.parametrize("password", [None, "not the password"])
def test_a_missing_or_wrong_login_is_named(team, monkeypatch, password):
    monkeypatch.delenv("MLFLOW_TRACKING_PASSWORD")
    if password:
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", password)
    for line in ("runs", TRAIN, f"benchmark --replay {'a' * 32}"):
        team.cortally(line).refused("login is missing or wrong", "MLFLOW_TRACKING_USER", status=1)


def test_no_permission_is_not_taken_for_an_empty_experiment(team, stack, monkeypatch):
    assert team.cortally(TRAIN).status == 0
    faults.while_training[34] = refuse_to_train
    stack.log_in(monkeypatch, "reader")
    team.cortally(TRAIN, "--seed", 34).refused("Cannot write", "no permission", status=1)
    team.cortally("benchmark").refused("no permission", "--no-log", status=1)

    stack.log_in(monkeypatch, "admin")
    stranger = uuid.uuid4().hex
    AuthServiceClient(stack.uri).create_user(stranger, stranger)
    for variable in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"):
        monkeypatch.setenv(variable, stranger)
    team.cortally("runs").refused("Cannot open the experiment", "no permission", status=1)
    assert not kept()


def test_artifacts_out_of_reach_are_found_before_the_training(team, stack, monkeypatch):
    bucket = stack.bucket
    team.client.create_experiment(team.name, f"{bucket.uri}/direct-{team.name}")
    faults.while_training[33] = refuse_to_train
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", bucket.endpoint)

    def forget_credentials():
        monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
        s3_artifact_repo._cached_get_s3_client.cache_clear()

    forget_credentials()
    team.cortally(SWEEP).refused("Unable to locate credentials", "AWS_ACCESS_KEY_ID", status=1)
    with pytest.raises(StoreError, match="Cannot store artifacts at s3://"):  # noqa: SIM117
        with cortally.start_run(task="t", model="m", seed=0, experiment=team.name):
            refuse_to_train()

    for name, value in bucket.variables().items():
        monkeypatch.setenv(name, value)
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_S3_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        forget_credentials()
        team.cortally(TRAIN).refused("Could not connect", "MLFLOW_S3_ENDPOINT_URL", status=1)
    assert team.statuses() == {"FAILED": 3}
    assert not kept()

    faults.while_training.clear()
    (row,) = team.cortally(TRAIN, "--format", "json").json()
    stack.log_in(monkeypatch)
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", bucket.endpoint)
    forget_credentials()
    with pytest.raises(StoreError, match="Cannot read artifacts at s3://"):
        cortally.load_predictions(row["run_id"])


@pytest.mark.long
def test_a_gate_gives_no_verdict_while_the_predictions_are_out_of_reach(team, stack, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", stack.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "unreachable predictions")
    log_a_lead_that_rests_on_one_subject()
    line = f"{GATE} --no-log --output out"
    assert "The gate failed" in team.lab.cortally(line).out
    stack.kill("s3")
    monkeypatch.setenv("CORTALLY_CACHE", str(team.lab.folder / "empty"))
    team.lab.cortally(line).refused("cannot be read", "artifact store", status=1)
