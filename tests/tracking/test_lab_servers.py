"""Plain ``mlflow server`` processes, which cortally did not start."""

import copy
import shlex
import shutil
import sys
import uuid

import mlflow
import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

import cortally
from benchmarks.local_server import served
from cortally.base.errors import InputError, StoreError
from cortally.tracking import mlflow_private as private
from cortally.tracking.store import open_store
from tests import faults
from tests.faults import as_of_first_release, kept
from tests.recordings import write_folder, write_task
from tests.relay import relayed
from tests.server.conftest import shared_stack  # noqa: F401
from tests.tuning.toys import tags, write_all

# Every process finds another folder at this path, as every machine does at any other.
OWN_DISK = "/proc/self/cwd/mlruns"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc/self/cwd")


def plain_server(folder, empty_database, *flags):
    return served(f"sqlite:///{shutil.copy(empty_database, folder)}", folder, *flags)


@pytest.fixture(scope="module")
def server(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("workspaces")
    with plain_server(folder, empty_database, "--enable-workspaces") as address:
        yield address


@pytest.fixture
def relay(server, lab, monkeypatch):
    """The way to the server with workspaces, which is MLflow's tracking URI."""
    with relayed(server, lab, monkeypatch) as relay:
        yield relay


def new_workspace(name, **settings):
    return mlflow.create_workspace(f"{name}-{uuid.uuid4().hex[:8]}", **settings).name


def log(model, meanwhile=lambda: None):
    with cortally.start_run(task="t", model=model, seed=0) as run:
        meanwhile()
        run.log_predictions([0, 1, 0, 1], [0.1, 0.9, 0.9, 0.9], subjects=list("aabb"))
    return run.run_id


def stored(workspace):
    """Return the status of each model's run, and whether MLflow lists its predictions."""
    mlflow.set_workspace(workspace)
    client = MlflowClient()
    return {
        tags(run, "model"): (
            run.info.status,
            "predictions.npz" in [file.path for file in client.list_artifacts(run.info.run_id)],
        )
        for run in mlflow.search_runs(search_all_experiments=True, output_format="list")
    }


WHOLE = ("FINISHED", True)


@pytest.mark.parametrize("written_by", ["this release", "0.1.0"])
def test_a_kept_result_goes_only_to_its_own_workspace(relay, lab, written_by):
    students, clinic = new_workspace("students"), new_workspace("clinic")
    mlflow.set_workspace(students)
    log("homework")
    mlflow.set_workspace(clinic)
    log("patients", relay.cut)
    relay.mend()
    if written_by == "0.1.0":
        as_of_first_release(*kept())

    mlflow.set_workspace(students)
    printed = lab.cortally("runs --format json")
    assert [row["model"] for row in printed.json()] == ["homework"]
    assert stored(clinic) == {"patients": ("RUNNING", False)}

    mlflow.set_workspace(students)
    advice = shlex.split(printed.err.partition("run: cortally ")[2].splitlines()[0])
    assert "Delivered 1 result" in lab.cortally("", *advice).err
    assert stored(clinic) == {"patients": WHOLE}
    assert stored(students) == {"homework": WHOLE}
    assert not kept()


@pytest.mark.long
def test_a_result_of_the_first_release_whose_workspace_is_unknown_waits(relay, lab, monkeypatch):
    names, experiment = [new_workspace("students"), new_workspace("clinic")], uuid.uuid4().hex
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", experiment)
    for name in names:
        mlflow.set_workspace(name)
        log("first")
    relay.cut()
    assert log("second").startswith("undelivered-")
    relay.mend()
    as_of_first_release(*kept())

    assert "did not record its workspace" in lab.cortally("runs").err
    assert len(kept()) == 1
    monkeypatch.setenv("CORTALLY_FORMER_URI", f"{relay.uri}?workspace={names[1]}")
    assert "Delivered 1 result" in lab.cortally("runs").err
    assert stored(names[1]) == {"first": WHOLE, "second": WHOLE}


def test_a_run_and_a_benchmark_stay_in_the_workspace_where_they_began(relay, lab):
    students, clinic = new_workspace("students"), new_workspace("clinic")
    mlflow.set_workspace(clinic)
    first = log("a", lambda: mlflow.set_workspace(students))
    mlflow.set_workspace(clinic)
    log("b")
    benchmark, experiment_id = cortally.load_runs(), open_store().experiment_id

    mlflow.set_workspace(students)
    benchmark.log(output=lab.folder / "report", figures=False)
    with pytest.raises(InputError, match=f"no run '{first}'"):
        cortally.load_predictions(first)
    assert not stored(students)
    assert stored(clinic)["a"][0] == stored(clinic)[None][0] == "FINISHED"
    link = f"{relay.uri}/#/experiments/{experiment_id}/runs/{first}?workspace={clinic}"
    assert link in (lab.folder / "report/report.html").read_text()


def test_a_workspace_that_does_not_exist_is_named(relay, lab, monkeypatch):
    monkeypatch.setenv("MLFLOW_WORKSPACE", "clinik")
    lab.cortally("runs").refused("clinik", status=1)
    lab.cortally("runs --tracking-uri", f"{relay.uri}?workspace=No_Name").refused(
        "No_Name", status=1
    )


def test_a_store_without_a_server_has_workspaces_only_if_mlflow_says_so(lab, monkeypatch):
    monkeypatch.setenv("MLFLOW_WORKSPACE", "clinic")
    log("m")
    assert open_store().identity == lab.uri
    printed = lab.cortally("runs --tracking-uri", f"{lab.uri}?workspace=clinic")
    printed.refused("no workspace 'clinic'", "MLFLOW_ENABLE_WORKSPACES")


@linux
def test_a_server_that_lacks_the_first_artifact_is_refused_before_training(relay, lab, monkeypatch):
    mlflow.set_workspace(new_workspace("apart", default_artifact_root=OWN_DISK))
    write_folder(lab.folder)
    write_task(lab.folder / "task.yaml")
    faults.write_hooked_model(lab.folder)
    trained = []
    monkeypatch.setitem(faults.while_training, 33, lambda: trained.append("sweep"))

    printed = lab.cortally("run task.yaml -m hooked.yaml --seeds 1 --no-figures")
    printed.refused(OWN_DISK, "shared folder", "--artifacts-destination", status=1)
    with pytest.raises(StoreError, match="would not get this experiment's artifacts"):
        log("m", lambda: trained.append("own loop"))
    assert not trained
    assert not kept()


def test_a_folder_that_the_server_shares_is_taken_and_checked_once(relay, lab):
    shared = lab.folder / "shared disk"
    workspace = new_workspace("shared", default_artifact_root=str(shared))
    mlflow.set_workspace(workspace)
    first, _ = log("a"), log("b")
    assert relay.requests.count("GET artifacts/list") == 1
    assert stored(workspace) == {"a": WHOLE, "b": WHOLE}

    shared.rename(lab.folder / "not mounted")
    with pytest.raises(InputError, match=r"plain folder.*empty on this machine"):
        cortally.load_predictions(first)


def test_requests_that_mlflow_s_client_lacks_carry_its_workspace(relay):
    assert private.health(relay.uri, 10).text == "OK"
    assert private.supports_workspaces(MlflowClient())
    mlflow.set_workspace(new_workspace("clinic"))
    run_id = log("m")
    client = open_store().client
    mlflow.set_workspace(None)
    assert "predictions.npz" in private.files_on_server(client, run_id, "")
    with pytest.raises(MlflowException, match="RESOURCE_DOES_NOT_EXIST"):
        private.files_on_server(MlflowClient(), run_id, "")


def whole_job(lab, *flags):
    """Train, tune, rank, query and run again. Return the scores, and the leaderboard."""
    write_all(lab.folder)
    common = ["--seeds", 2, "--no-figures", "--format", "json"]
    train, tune = "run task.yaml -m ridge noisy.yaml", "tune task.yaml -m noisy.yaml --trials 3"
    lab.cortally(train, *common, *flags).json()
    lab.cortally(tune, *common, "--storage", lab.folder / "optuna.db").json()
    board = lab.cortally("benchmark --no-figures --format json --output report").json()
    (benchmark,) = lab.runs("benchmark")[-1:]
    assert (
        lab.artifact(benchmark, "report.html") == (lab.folder / "report/report.html").read_bytes()
    )

    rows = lab.cortally("runs --format json --filter", "tags.cortally.model = 'ridge'").json()
    assert len(rows) == 2
    for row in rows:
        assert cortally.load_predictions(row["run_id"]).scores()["auroc"] == row["score"]
    replay = "benchmark --no-log --output again --format json --replay"
    assert lab.cortally(replay, benchmark.info.run_id).json() == board

    before = [run.info.run_id for kind in ("train", "trial") for run in lab.runs(kind)]
    assert "0 runs to train" in lab.cortally(train, *common).err
    lab.cortally(tune, *common, "--storage", lab.folder / "optuna.db").json()
    assert [run.info.run_id for kind in ("train", "trial") for run in lab.runs(kind)] == before
    assert len(lab.runs("trial")) == 3
    assert {run.info.status for run in lab.runs()} == {"FINISHED"}
    assert not kept()
    table = cortally.load_runs().table
    return sorted(zip(table["model"], table["seed"], table["score"], strict=True)), board


@pytest.mark.long
@pytest.mark.parametrize("setup", ["proxied", "s3", "workspaces"])
def test_the_whole_job_gives_what_it_gives_in_an_embedded_store(
    lab, monkeypatch, request, tmp_path_factory, empty_database, setup
):
    monkeypatch.setenv("CORTALLY_STATE", str(lab.folder / "state"))
    expected = whole_job(lab)

    home, folder = tmp_path_factory.mktemp("server"), tmp_path_factory.mktemp("client")
    monkeypatch.chdir(folder)
    flags = {"proxied": [], "workspaces": ["--enable-workspaces"]}.get(setup)
    if setup == "s3":
        stack, prefix = request.getfixturevalue("shared_stack"), uuid.uuid4().hex
        for name, value in stack.bucket.variables().items():
            monkeypatch.setenv(name, value)
        flags = ["--no-serve-artifacts", f"--default-artifact-root={stack.bucket.uri}/{prefix}"]
    with plain_server(home, empty_database, *flags) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        if setup == "workspaces":
            mlflow.set_workspace(new_workspace("clinic"))
        client = copy.copy(lab)
        client.folder, client.client = folder, MlflowClient(address)
        assert whole_job(client, "--workers", 2 if setup == "workspaces" else 1) == expected

        files = stack.objects(prefix) if setup == "s3" else map(str, home.rglob("*"))
        n_predictions = sum(name.endswith("/predictions.npz") for name in files)
        assert n_predictions == len(client.runs("train")) == len(expected[0])
        assert not list(folder.glob("ml*"))
        if setup == "workspaces":
            assert not stored("default")


@pytest.mark.long
def test_each_workspace_has_its_own_studies(relay, lab):
    write_all(lab.folder)
    for name in ("clinic", "students"):
        mlflow.set_workspace(new_workspace(name))
        printed = lab.cortally("tune task.yaml -m noisy.yaml --trials 2 --seeds 1 --no-figures")
        assert printed.status == 0, printed.err
        trials = mlflow.search_runs(
            experiment_names=["cortally"], filter_string="tags.`cortally.kind` = 'trial'"
        )
        assert len(trials) == 2


@pytest.mark.long
def test_a_cluster_s_workers_write_to_the_command_s_workspace_and_not_their_own(relay, lab):
    students, clinic = new_workspace("students"), new_workspace("clinic")
    write_all(lab.folder)
    sweep = "run task.yaml -m ridge --seeds 1 --no-figures --scheduler"
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        env={"MLFLOW_WORKSPACE": students},
    ) as cluster:
        for workspace in (clinic, None):
            mlflow.set_workspace(workspace)
            printed = lab.cortally(sweep, cluster.scheduler_address)
            assert printed.status == 0, printed.err
            assert cortally.load_runs().table["model"].tolist().count("ridge") == 1
    assert not stored(students)
