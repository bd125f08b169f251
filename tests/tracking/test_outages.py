"""A real MLflow server, behind a network that fails."""

import itertools
import json
import math
import os
import shutil
import signal
import threading
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.protos.databricks_pb2 import ENDPOINT_NOT_FOUND

import cortally
from benchmarks.local_server import served
from cortally.base.errors import StoreError, redacted
from cortally.tracking.connection import health_of
from cortally.tracking.logged_models import ScoredOn
from cortally.tracking.outbox import recovery
from cortally.tracking.predictions import load_test_results
from cortally.tracking.schema import Kind
from cortally.tracking.store import open_store
from cortally.tracking.writer import open_run
from tests import faults
from tests.faults import as_of_first_release, ended, eventually, kept, let_go, python, read_until
from tests.recordings import write_folder, write_task
from tests.relay import relayed

FILES = {
    "environment.json",
    "metrics.json",
    "predictions.npz",
    "confusion_matrix.json",
    "leave_out.json",
}
WORKER = """
import os, sys, time
real, skew = time.time, float(os.environ.get("SKEW", 0))
time.time = lambda: real() + skew
import cortally
with cortally.start_run(task="t", model="m", seed=int(sys.argv[2]), experiment=sys.argv[1]) as run:
    print("open", run.run_id, flush=True)
    input()
    run.log_score(0.75)
"""
READER = """
import sys, cortally, cortally.scores.runs, cortally.loading
print("ready", flush=True)
input()
print("scores", *cortally.load_runs(sys.argv[1]).table["score"])
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("outages")
    with served(f"sqlite:///{shutil.copy(empty_database, folder)}", folder) as address:
        yield address


class Site:
    """An experiment that cortally reaches through the relay, and the test directly."""

    def __init__(self, server, relay):
        self.relay, self.client, self.name = relay, MlflowClient(server), uuid.uuid4().hex
        self.id = self.client.create_experiment(self.name)

    def runs(self):
        return self.client.search_runs([self.id], order_by=["attributes.start_time ASC"])

    def status(self, run_id):
        return self.client.get_run(run_id).info.status

    def open(self):
        """What every command does first."""
        recovery._last_check.clear()
        return open_store(self.name)

    def train(self, seed=0, meanwhile=lambda: None, **options):
        with cortally.start_run(
            task="t", model="m", seed=seed, params={"lr": 0.1}, experiment=self.name, **options
        ) as run:
            run.log_metrics({"train/loss": 0.9}, step=0)
            meanwhile()
            run.log_metrics({"train/loss": math.nan}, step=1)
            run.log_predictions([0, 0, 1, 1], [0.1, 0.9, 0.9, 0.9])
        return run

    def check_whole_and_once(self, seeds):
        runs = self.runs()
        assert sorted(int(run.data.tags["cortally.seed"]) for run in runs) == list(seeds)
        for run in runs:
            run_id = run.info.run_id
            assert run.info.status == "FINISHED"
            assert run.data.tags["cortally.metric"] == "test/bal_acc"
            assert not {"cortally.heartbeat", "cortally.error"} & set(run.data.tags)
            assert (run.data.metrics["test/bal_acc"], run.data.params) == (
                0.75,
                {"cortally.lr": "0.1"},
            )
            first, second = self.client.get_metric_history(run_id, "train/loss")
            assert (first.value, math.isnan(second.value)) == (0.9, True)
            assert {file.path for file in self.client.list_artifacts(run_id)} == FILES
        assert not kept()


@pytest.fixture
def site(server, lab, monkeypatch):
    with relayed(server, lab, monkeypatch) as relay:
        yield Site(server, relay)


def test_epochs_cost_no_request_and_many_values_go_in_full_batches(site):
    with cortally.start_run(task="t", model="m", seed=0, experiment=site.name) as run:
        site.relay.requests.clear()
        for epoch in range(1250):
            run.log_metrics({"train/loss": 1 / (epoch + 1), "val/loss": 2}, step=epoch)
        run.log_score(0.75)
        assert not site.relay.requests
    # 2,501 values at 1,000 a request, and then the tag that marks the run as complete.
    assert site.relay.requests.count("POST runs/log-batch") == 4
    curve = site.client.get_metric_history(run.run_id, "train/loss")
    assert sorted((p.step, p.value) for p in curve) == [(n, 1 / (n + 1)) for n in range(1250)]


def test_a_run_is_asked_for_once_for_all_files_that_are_read(site):
    run_id = site.train().run_id
    site.relay.requests.clear()
    predictions, scores = load_test_results(run_id, site.relay.uri)
    assert (predictions.y_true.tolist(), scores["bal_acc"]) == ([0, 0, 1, 1], 0.75)
    assert site.relay.requests.count("GET runs/get") == 1


def test_curves_arrive_during_the_run_and_go_on_after_an_outage(site, monkeypatch):
    monkeypatch.setenv("CORTALLY_HEARTBEAT_S", "0.2")
    with cortally.start_run(task="t", model="m", seed=0, experiment=site.name) as run:

        def steps():
            return [point.step for point in site.client.get_metric_history(run.run_id, "loss")]

        run.log_metrics({"loss": 3}, step=0)
        eventually(steps)
        refused = []
        site.relay.before = lambda request: refused.append(request) or True
        run.log_metrics({"loss": 2}, step=1)
        eventually(lambda: len(refused) > 1)
        site.relay.mend()
        eventually(lambda: steps() == [0, 1])
        run.log_score(0.75)


def test_a_loop_goes_on_through_an_outage_and_the_next_command_delivers(site, lab):
    with_password = site.relay.uri.replace("//", "//me:hunter2@")
    site.train(0, site.relay.cut, tracking_uri=with_password)
    assert site.train(1, tracking_uri=with_password).run_id.startswith("undelivered-")
    assert "The store is away. Kept 1 result in" in lab.capsys.readouterr().err
    (first,) = site.runs()
    assert (first.info.status, "cortally.metric" in first.data.tags) == ("RUNNING", False)
    assert len(kept()) == 2
    for folder in kept():
        assert folder.stat().st_mode & 0o077 == 0
        record = (folder / "run.json").read_text()
        assert json.loads(record)["format"] == 2
        assert "hunter2" not in record

    assert (
        f"--tracking-uri {site.relay.uri}"
        in lab.cortally("runs --tracking-uri", lab.uri, "--experiment", "Default").err
    )
    assert not lab.runs()
    site.relay.mend()
    printed = lab.cortally("runs --format json --experiment", site.name)
    assert [row["score"] for row in printed.json()] == [0.75, 0.75]
    assert "Delivered 2 results" in printed.err
    site.check_whole_and_once(range(2))


def test_a_result_that_lost_a_file_holds_up_no_other_at_a_new_address(
    site, server, lab, monkeypatch
):
    site.train(0, site.relay.cut)
    (damaged,) = kept()
    site.train(1)
    (damaged / "files/predictions.npz").unlink()
    os.utime(damaged, (time.time() - 60,) * 2)
    moved = ["runs --format json --tracking-uri", server, "--experiment", site.name]
    assert "set CORTALLY_FORMER_URI" in lab.cortally(*moved).err
    monkeypatch.setenv("CORTALLY_FORMER_URI", site.relay.uri)
    printed = lab.cortally(*moved)
    assert [row["seed"] for row in printed.json()] == [1]
    assert "Its file predictions.npz is gone" in printed.err
    assert kept() == [damaged]


@pytest.mark.parametrize(("n_dropped", "status"), [(1, 0), (2, 1)])
def test_one_dropped_connection_is_no_outage(site, lab, n_dropped, status):
    site.train(0)
    dropped = [True] * n_dropped
    site.relay.before = lambda request: request == "GET /health" and dropped and dropped.pop()
    printed = lab.cortally("runs --experiment", site.name)
    assert (printed.status, dropped) == (status, [])
    assert ("Cannot reach the MLflow server" in printed.err) == bool(status)


def test_the_background_thread_retries_as_little_as_the_main_one(site, monkeypatch):
    monkeypatch.delenv(variable := "MLFLOW_HTTP_REQUEST_MAX_RETRIES")
    seen = []

    def attempt():
        with health_of(site.relay.uri).attempt("test"):
            seen.append(os.environ.get(variable))

    thread = threading.Thread(target=attempt)
    thread.start()
    thread.join()
    assert (seen, os.environ.get(variable)) == (["2"], None)


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("postgresql+psycopg://lab:ab/cd@db:5432/mlflow", "postgresql+psycopg://db:5432/mlflow"),
        ("postgresql://lab:12/c@d@db/mlflow", "postgresql://db/mlflow"),
        ("postgresql://db/mlflow?password=cd&x=1", "postgresql://db/mlflow?password=***&x=1"),
        ("https://lab:ab/cd@host/mlflow", "https://host/mlflow"),
        ("http://host:5000/files/a@b", "http://host:5000/files/a@b"),
        ("sqlite:////home/a:b@c/mlflow.db", "sqlite:////home/a:b@c/mlflow.db"),
    ],
)
def test_a_password_is_removed_whatever_it_holds(uri, shown):
    assert redacted(f"Cannot open {uri} for a@b") == f"Cannot open {shown} for a@b"


def test_mlflows_own_calls_reach_a_run_that_began_in_an_outage(site, monkeypatch):
    monkeypatch.setenv("CORTALLY_HEARTBEAT_S", "0.2")
    site.train(0)
    site.relay.cut()
    with cortally.start_run(task="t", model="m", seed=1, experiment=site.name) as run:
        site.relay.mend()
        eventually(lambda: not run.run_id.startswith("undelivered-"))
        mlflow.log_param("mine", 1)
        run.log_score(0.5)
    assert site.runs()[1].data.params == {"mine": "1"}
    assert mlflow.active_run() is None


@pytest.mark.parametrize("lost", ["before", "after"], ids=["request lost", "answer lost"])
def test_delivery_can_break_off_at_any_request(site, lost):
    site.train(0)
    for seed in itertools.count(1):
        site.relay.cut()
        site.train(seed)
        site.relay.mend()
        counter = itertools.count(1)
        setattr(site.relay, lost, lambda _, c=counter, n=seed: next(c) >= n)
        left = recovery.deliver_kept(MlflowClient(), site.relay.uri)
        for run in site.runs():
            if run.info.status == "FINISHED" or "cortally.metric" in run.data.tags:
                assert run.data.metrics["test/bal_acc"] == 0.75
                assert len(site.client.list_artifacts(run.info.run_id)) == len(FILES)
        site.relay.mend()
        site.open()
        if not left:
            break
    assert seed > 8
    site.check_whole_and_once(range(seed + 1))


def keep_model(site, input_id):
    """Finish a run with a model, and with a model as its input, while the store is away."""
    folder = Path("model")
    (folder / "code").mkdir(parents=True, exist_ok=True)
    Model().save(folder / "MLmodel")
    (folder / "code" / "net.py").write_text("pass")
    with open_run(site.open(), "m", Kind.TRAIN) as run:
        run.log_json("config.json", {})
        site.relay.cut()
        run.log_model_input(input_id)
        run.log_model(
            folder, {"seed": 1}, ["test/acc"], ScoredOn(task="t", dataset="d", protocol="p")
        )
        run.log(metrics={"test/acc": 0.75, "time": 1})
        run.complete("test/acc")
    site.relay.mend()


def test_a_model_arrives_once_and_is_ready_only_when_whole(site):
    checkpoint = site.client.create_logged_model("0").model_id
    keep_model(site, checkpoint)
    # Each delivery loses the answer to the first write that none before it has made.
    seen = set()

    def is_new_write(request):
        is_new = not request.startswith("GET") and request not in seen
        seen.add(request)
        return is_new

    site.relay.after = is_new_write
    for _ in range(30):
        left = recovery.deliver_kept(MlflowClient(), site.relay.uri)
        for model in site.client.search_logged_models([site.id]):
            n_files = len(site.client.list_logged_model_artifacts(model.model_id))
            assert model.status == "PENDING" or (n_files, len(model.metrics)) == (2, 1)
        if not left:
            break
    assert len(seen) > 8
    (run,), (model,) = site.runs(), site.client.search_logged_models([site.id])
    run = site.client.get_run(run.info.run_id)
    assert (run.info.status, model.status) == ("FINISHED", "READY")
    assert [output.model_id for output in run.outputs.model_outputs] == [model.model_id]
    assert [used.model_id for used in run.inputs.model_inputs] == [checkpoint]
    assert [(m.key, m.value, m.dataset_name) for m in model.metrics] == [("test/acc", 0.75, "d")]


def test_a_store_without_logged_models_keeps_a_model_in_its_run(site, monkeypatch):
    def unknown(*args, **kwargs):
        raise MlflowException("No such endpoint", ENDPOINT_NOT_FOUND)

    keep_model(site, "m-gone")
    monkeypatch.setattr(MlflowClient, "search_logged_models", unknown)
    site.open()
    (run,) = site.runs()
    assert run.info.status == "FINISHED"
    assert mlflow.artifacts.load_text(f"{run.info.artifact_uri}/model/code/net.py") == "pass"


def test_commands_that_start_together_or_are_killed_deliver_once(site):
    site.train(0, site.relay.cut)
    for seed in (1, 2):
        site.train(seed)
    site.relay.mend()
    with ExitStack() as stack:
        victim, *readers = (stack.enter_context(python("-c", READER, site.name)) for _ in range(3))
        for process in (victim, *readers):
            read_until(process, "ready")
        site.relay.after = lambda request: request == "POST runs/create" and not victim.kill()
        let_go(victim)
        assert victim.wait() == -signal.SIGKILL
        site.relay.mend()
        for reader in readers:
            let_go(reader)
        assert ["scores 0.75 0.75 0.75" in ended(reader) for reader in readers] == [True, True]
    assert site.relay.requests.count("POST runs/create") == 3
    site.check_whole_and_once(range(3))


def test_a_result_outlives_the_deletion_of_its_unfinished_run(site):
    first = site.train(0, site.relay.cut)
    site.client.delete_run(first.run_id)
    site.relay.mend()
    site.open()
    site.check_whole_and_once([0])


def test_a_refused_result_is_kept_until_the_store_takes_it(site):
    with pytest.raises(StoreError, match=r"(?s)is deleted.*Kept 1 result"):
        site.train(0, lambda: site.client.delete_experiment(site.id))
    site.client.restore_experiment(site.id)
    site.open()
    finished = [run for run in site.runs() if run.info.status == "FINISHED"]
    assert [run.data.metrics["test/bal_acc"] for run in finished] == [0.75]
    assert not kept()


@pytest.mark.parametrize("damage", [lambda text: text[:50], lambda t: t.replace(":2,", ":3,", 1)])
def test_a_damaged_or_newer_record_is_named_and_left_alone(site, lab, damage):
    site.train(0, site.relay.cut)
    (record,) = (folder / "run.json" for folder in kept())
    record.write_text(damaged := damage(record.read_text()))
    site.train(1)
    site.relay.mend()
    site.open()
    assert f"Cannot read the undelivered run in {record.parent}" in lab.capsys.readouterr().err
    assert [run.info.status for run in site.runs()] == ["RUNNING", "FINISHED"]
    assert record.read_text() == damaged


def test_files_and_folders_are_copied_when_they_are_logged(site, tmp_path):
    (tmp_path / "weights/last").mkdir(parents=True)
    for name in ("weights/a b.txt", "weights/last/é.txt", "note.txt"):
        (tmp_path / name).write_text(name)
    with open_run(site.open(), "files", Kind.DEBUG) as run:
        run.log_json("deep/first.json", 1)
        site.relay.cut()
        run.log_folder(tmp_path / "weights", "weights")
        run.log_file(tmp_path / "note.txt")
        shutil.rmtree(tmp_path / "weights")
    site.relay.mend()
    site.open()
    (tmp_path / "back").mkdir()
    site.client.download_artifacts(run.run_id, "", tmp_path / "back")
    for name in ("weights/a b.txt", "weights/last/é.txt", "note.txt"):
        assert (tmp_path / "back" / name).read_text() == name
    assert (tmp_path / "back/deep/first.json").read_text() == "1"


def test_a_forced_run_that_is_delivered_later_still_supersedes(site, lab, monkeypatch):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    faults.write_hooked_model(lab.folder)
    line = (
        f"train --task task.yaml --data data -m hooked.yaml --format json --experiment {site.name}"
    )
    (first,) = lab.cortally(line).json()
    monkeypatch.setenv("CORTALLY_WAIT_S", "0")
    monkeypatch.setitem(faults.while_training, 33, site.relay.cut)
    lab.cortally(line, "--force").refused("Cannot reach", "Kept 1 result", status=1)
    site.relay.mend()
    (second,) = lab.cortally(line).json()
    old, new = site.runs()
    assert (first["run_id"], second["run_id"]) == (old.info.run_id, new.info.run_id)
    assert old.data.tags["cortally.superseded_by"] == new.info.run_id


def test_a_sweep_waits_for_its_store_and_then_makes_the_benchmark(site, lab, monkeypatch):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    faults.write_hooked_model(lab.folder)
    monkeypatch.setitem(faults.while_training, 33, site.relay.cut)
    monkeypatch.setattr(recovery, "say", lambda text: "Waiting" in text and site.relay.mend())
    line = "run task.yaml --data data -m hooked.yaml --seeds 2 --no-figures --format json"
    assert lab.cortally(line, "--experiment", site.name).by_model("n_runs") == {"hooked": 2}
    parent, *children = site.runs()
    assert {run.info.status for run in (parent, *children)} == {"FINISHED"}
    assert [run.data.tags["mlflow.parentRunId"] for run in children] == [parent.info.run_id] * 7
    assert not kept()


def test_heartbeats_go_by_the_servers_clock_and_a_wrong_mark_is_undone(site, tmp_path):
    """The workers are on other hosts, with clocks that are an hour slow and an hour fast."""
    with ExitStack() as stack:
        settings = {"CORTALLY_STATE": tmp_path / "elsewhere", "CORTALLY_HEARTBEAT_S": 0.25}
        slow, fast = (
            stack.enter_context(python("-c", WORKER, site.name, seed, SKEW=skew, **settings))
            for seed, skew in enumerate((-3600, 3600))
        )
        alive, dead = (read_until(worker, "open").split()[1] for worker in (slow, fast))
        fast.kill()
        eventually(lambda: site.open() and site.status(dead) == "FAILED")
        assert "died" in site.client.get_run(dead).data.tags["cortally.error"]
        assert site.client.get_run(alive).info.end_time is None

        slow.send_signal(signal.SIGSTOP)
        eventually(lambda: site.open() and site.status(alive) == "FAILED")
        slow.send_signal(signal.SIGCONT)
        eventually(lambda: site.status(alive) == "RUNNING")
        let_go(slow)
        ended(slow)
    run = site.client.get_run(alive)
    assert run.info.status == "FINISHED"
    assert not {"cortally.heartbeat", "cortally.error"} & set(run.data.tags)


def expire(site, run_id):
    site.client.set_tag(run_id, "cortally.heartbeat", "x alive until 2020-01-01T00:00:00+00:00")


def test_a_kept_result_replaces_the_mark_that_another_host_gave_it(site, tmp_path):
    run = site.train(0, site.relay.cut)
    expire(site, run.run_id)
    site.relay.mend()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CORTALLY_STATE", str(tmp_path / "elsewhere"))
        site.open()
    assert site.status(run.run_id) == "FAILED"
    site.open()
    site.check_whole_and_once([0])


def test_a_mark_that_crosses_the_end_of_a_run_loses_no_result(site, server):
    """The run finishes between the moment it is found stale, and the moment it is marked."""
    is_open, may_end = threading.Event(), threading.Event()
    worker = threading.Thread(
        target=site.train,
        args=(0, lambda: is_open.set() or may_end.wait(60)),
        kwargs={"tracking_uri": server},
    )

    def finish_first(request):
        if request == "POST runs/update":
            may_end.set()
            worker.join()

    store = site.open()
    worker.start()
    assert is_open.wait(60)
    expire(site, site.runs()[0].info.run_id)
    site.relay.before = finish_first
    recovery._last_check.clear()
    open_store(site.name, store.uri)
    assert may_end.is_set()
    site.check_whole_and_once([0])


def test_only_cortallys_own_stale_runs_are_marked(site):
    two_days_ago = int((time.time() - 2 * 86400) * 1000)
    own = {"cortally.schema": "1"}
    cases = [
        ("RUNNING", two_days_ago, {}),
        ("RUNNING", two_days_ago, {"cortally.task": "t", "cortally.metric": "test/acc"}),
        ("RUNNING", two_days_ago, own | {"cortally.kind": "train"}),
        ("RUNNING", two_days_ago, own | {"cortally.kind": "train", "cortally.heartbeat": "?"}),
        ("RUNNING", None, own | {"cortally.kind": "import"}),
        ("FAILED", two_days_ago, own | {"cortally.kind": "import"}),
    ]
    runs = [site.client.create_run(site.id, start, tags).info.run_id for _, start, tags in cases]
    site.open()
    assert [site.status(run_id) for run_id in runs] == [status for status, *_ in cases]


def test_what_the_first_release_kept_reaches_a_server_without_workspaces(site):
    site.train(0, site.relay.cut)
    site.train(1)
    site.relay.mend()
    assert len(kept()) == 2
    for folder in kept():
        as_of_first_release(folder)
    site.open()
    site.check_whole_and_once([0, 1])
