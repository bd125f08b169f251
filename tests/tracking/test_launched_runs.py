"""One job has one MLFLOW_RUN_ID, and may call cortally any number of times."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import mlflow
import pandas as pd
import pytest

import cortally
from cortally.base.errors import InputError
from cortally.tracking import launched
from cortally.tracking import mlflow_private as private
from cortally.tracking.store import open_store
from tests.recordings import write_folder, write_task

SCORES = {"a": {"t": [0.9, 0.8]}, "b": {"t": [0.6, 0.5]}}
BENCHMARK = "benchmark --no-figures"
TRAIN = "train --task task.yaml --data data --model"


class Job:
    """The run and the variables that ``mlflow run`` makes. Each step gets them anew."""

    def __init__(self, lab, monkeypatch):
        lab.log_all(SCORES)
        self.lab, self.monkeypatch = lab, monkeypatch
        experiment_id = lab.client.get_experiment_by_name("cortally").experiment_id
        tags = {"mlflow.project.entryPoint": "main"}
        self.run_id = lab.client.create_run(experiment_id, tags=tags).info.run_id
        monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id)

    def next_process(self):
        self.monkeypatch.setenv("MLFLOW_RUN_ID", self.run_id)
        self.monkeypatch.setattr(launched, "_SECRET", launched._SECRET + "0")

    def command(self, line):
        self.next_process()
        printed = self.lab.cortally(line)
        assert printed.status == 0, printed.err

    def evaluate(self):
        self.next_process()
        data, config = pd.DataFrame({"experiment": ["cortally"]}), {"figures": False}
        mlflow.models.evaluate(data=data, model_type="cortally-benchmark", evaluator_config=config)

    def held(self):
        run = self.lab.client.get_run(self.run_id)
        files = [
            (file.path, file.file_size) for file in self.lab.client.list_artifacts(self.run_id)
        ]
        return run.info.run_name, run.info.status, run.data.to_dictionary(), files


@pytest.fixture
def job(lab, monkeypatch):
    job = Job(lab, monkeypatch)
    yield job
    lab.client.set_terminated(job.run_id)


def finished(lab, kind):
    assert {run.info.status for run in lab.runs(kind)} == {"FINISHED"}
    return [run.info.run_id for run in lab.runs(kind)]


@pytest.mark.parametrize(
    ("first", "second"), [("command", "command"), ("command", "plugin"), ("plugin", "command")]
)
def test_a_second_benchmark_opens_a_run_of_its_own(lab, job, first, second):
    steps = {"command": lambda: job.command(BENCHMARK), "plugin": job.evaluate}
    job.command("runs")  # One that only reads takes nothing.
    steps[first]()
    before = job.held()
    assert before[:2] == ("benchmark", "FINISHED")
    lab.log_all({"c": {"t": [0.7, 0.7]}})
    steps[second]()
    assert job.held() == before
    assert finished(lab, "benchmark")[0] == job.run_id
    boards = [lab.artifact(run, "stats/leaderboard.csv") for run in lab.runs("benchmark")]
    assert [len(board.splitlines()) - 1 for board in boards] == [2, 3]


def test_a_training_run_outlasts_the_other_steps_of_its_job(lab, job):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    lab.client.update_run(job.run_id, name="pilot-study-2")
    job.command(f"{TRAIN} ridge")
    before = job.held()
    assert before[:2] == ("pilot-study-2", "FINISHED")
    job.command(f"{TRAIN} dummy")
    job.command(f"{TRAIN} ridge")
    job.next_process()
    cortally.run("task.yaml", ["logistic"], data="data", n_seeds=1, figures=False)
    with cortally.start_run(task="t", model="own", seed=0) as run:
        with mlflow.start_run(nested=True):
            mlflow.log_metric("test/bal_acc", 0)
        run.log_score(0.5)
    assert job.held() == before
    assert len(finished(lab, "train")) == 5
    models = [run.data.tags["cortally.model"] for run in lab.runs("train")]
    assert models[:2] == ["ridge", "dummy"]
    assert sorted(models[2:]) == ["chance", "logistic", "own"]


def test_a_training_run_counts_whatever_status_a_later_step_gives_it(lab, job):
    def trained():
        scores = cortally.load_runs(filter="tags.cortally.task = 'task'").table
        return list(scores["run_id"])

    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    lab.cortally(f"{TRAIN} ridge")
    job.command(f"{TRAIN} ridge --force")
    job.next_process()
    mlflow.start_run()
    assert job.held()[1] == "RUNNING"
    assert trained() == [job.run_id]
    mlflow.end_run("FAILED")
    assert job.held()[1] == "FAILED"
    assert trained() == [job.run_id]
    assert "0 runs to train" in lab.cortally(f"{TRAIN} ridge").err

    lab.client.delete_tag(job.run_id, "cortally.metric")  # As if its own training had failed.
    assert trained() == [lab.runs("train")[-1].info.run_id] != [job.run_id]


def test_the_jobs_experiment_outranks_the_name_that_its_shell_had(lab, job, monkeypatch):
    def models():
        return set(cortally.load_runs().table["model"])

    job.next_process()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "ann/p300")
    assert models() == {"a", "b"}
    with mlflow.start_run():
        assert models() == {"a", "b"}
    with pytest.raises(
        InputError, match="Unset one of them"
    ):  # Outside a job, either may be meant.
        models()
    job.command("runs")
    assert "MLFLOW_EXPERIMENT_NAME" not in os.environ  # A detached sweep inherits these.


@pytest.mark.parametrize("held", ["metric", "file", "claim"])
def test_what_another_program_of_the_job_logged_is_left_alone(lab, job, held):
    if held == "metric":
        lab.client.log_metric(job.run_id, "loss", 1)
    elif held == "file":
        lab.client.log_text(job.run_id, "mine", "report.html")
    else:
        assert launched.claim(open_store(), job.run_id)
    before = job.held()
    job.command(BENCHMARK)
    assert job.held() == before
    assert len(finished(lab, "benchmark")) == 1


def test_of_two_processes_that_both_found_the_run_vacant_one_gets_it(job):
    store = open_store()
    assert launched.claim(store, job.run_id)
    job.next_process()
    assert not launched.claim(store, job.run_id)


@pytest.mark.parametrize("flag", ["--experiment other", "--tracking-uri sqlite:///other.db"])
def test_a_step_may_name_another_experiment_or_store(lab, job, flag):
    (lab.folder / "other.db").write_bytes((lab.folder / "mlflow.db").read_bytes())
    with closing(sqlite3.connect("other.db")) as other, other:
        other.execute("DELETE FROM runs")
    (lab.folder / "scores.csv").write_text("model,dataset,score\nx,d,0.7\ny,d,0.6\n")
    before = job.held()
    job.command(f"import scores.csv --own {flag}")
    job.command(f"{BENCHMARK} {flag}")
    assert job.held() == before
    assert lab.cortally(f"runs --format json {flag}").by_model("score") == {"x": 0.7, "y": 0.6}
    job.command(f"{BENCHMARK} --experiment cortally --tracking-uri sqlite:///mlflow.db")
    assert job.held()[:2] == ("benchmark", "FINISHED")


def test_only_mlflows_own_names_count_as_made_up(lab):
    for _ in range(20):
        run = lab.client.create_run("0").info
        lab.client.set_terminated(run.run_id)
        assert private.is_generated_name(run.run_name)
    for name in ("pilot-study-2", "brave-owl", "my run"):
        assert not private.is_generated_name(name)


def test_a_relative_store_is_explained(lab, job, monkeypatch, empty_database):
    (lab.folder / "project").mkdir()
    monkeypatch.chdir("project")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    job.next_process()
    lab.cortally(BENCHMARK).refused("project/mlflow.db", "an absolute path")
    assert not list((lab.folder / "project").iterdir())
    shutil.copy(empty_database, "mlflow.db")  # The project has been used, and has a store too.
    job.next_process()
    lab.cortally(BENCHMARK).refused("project/mlflow.db", "an absolute path")


def test_a_launcher_of_another_mlflow_is_explained(lab, job, monkeypatch):
    (lab.folder / "other.db").write_bytes((lab.folder / "mlflow.db").read_bytes())
    with closing(sqlite3.connect("other.db")) as other, other:
        other.execute("UPDATE alembic_version SET version_num = 'of_the_future'")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    job.next_process()
    lab.cortally(BENCHMARK).refused(f"{sys.executable} -m pip install mlflow==", status=1)
