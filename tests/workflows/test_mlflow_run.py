import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from mlflow import MlflowClient

from cortally.base.hashing import hash_json
from cortally.tracking.database import sqlite_uri
from tests import pretrained
from tests.recordings import write_folder, write_task
from tests.registered import register

ROOT = Path(__file__).parents[2]


@pytest.fixture
def mlflow_run(lab):
    write_folder(lab.folder / "my data")
    write_task(lab.folder / "task.yaml")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def mlflow_run(entry_point, project=ROOT, *more, **parameters):
        command = [sys.executable, "-m", "mlflow", "run", project, "--env-manager", "local"]
        command += ["--experiment-name", "launched", "-e", entry_point, *more]
        command += [f"-P{name}={value}" for name, value in parameters.items()]
        return subprocess.run(
            command, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )

    return mlflow_run


@pytest.fixture
def git_url(tmp_path_factory, monkeypatch):
    """A repository of this source. MLflow fetches it; a file:// URL it would use in place."""
    folder = tmp_path_factory.mktemp("git")
    repository = folder / "cortally.git"
    for name in ("cortally", "evaluators"):
        shutil.copytree(ROOT / name, repository / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("MLproject", "conda.yaml"):
        shutil.copy(ROOT / name, repository)
    settings = {
        f"url.{folder.as_uri()}/.insteadOf": "local:",
        "user.name": "a",
        "user.email": "a@b",
    }
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for number, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    monkeypatch.setenv("TMPDIR", str(folder))
    for words in ("init", "add .", "commit -m source"):
        subprocess.run(["git", *words.split()], cwd=repository, check=True, capture_output=True)
    return "local:cortally.git"


def essentials(lab, experiment):
    """What a user compares runs by, without IDs, times and the launcher's own tags."""
    wanted = lab.client.get_experiment_by_name(experiment).experiment_id
    runs = [run for run in lab.runs() if run.info.experiment_id == wanted]
    names = {run.info.run_id: run.info.run_name for run in runs}
    return [
        (
            run.info.run_name,
            run.info.status,
            names.get(run.data.tags.get("mlflow.parentRunId")),
            {
                k: v
                for k, v in (run.data.tags | run.data.params).items()
                if k.startswith("cortally.") and k != "cortally.taken_by"
            },
            {k: v for k, v in run.data.metrics.items() if not k.endswith(("_s", "_mb"))},
        )
        for run in runs
    ]


@pytest.mark.parametrize("fetched", [False, pytest.param(True, marks=pytest.mark.long)])
def test_every_entry_point_leaves_the_same_runs_as_the_command_line(
    lab, mlflow_run, request, fetched
):
    project = request.getfixturevalue("git_url") if fetched else ROOT
    task, data = lab.folder / "task.yaml", lab.folder / "my data"
    launches = {
        "main": {"tasks": task, "data": data, "models": "ridge,handcrafted", "seeds": 1},
        "train": {"task": task, "data": data, "model": "ridge", "seed": 7},
        # The launcher logs this param as 5e-2, and cortally its own as 0.05.
        "benchmark": {"filter": "tags.`cortally.task` = 'task'", "rope": "5e-2"},
    }

    lab.cortally("run task.yaml -m ridge handcrafted --seeds 1 --data", data)
    lab.cortally("train --task task.yaml --model ridge --seed 7 --data", data)
    lab.cortally("benchmark --rope 0.05")
    assert len(essentials(lab, "cortally")) == 11
    for entry_point, parameters in launches.items():
        launch = mlflow_run(entry_point, project, **parameters)
        assert launch.returncode == 0, launch.stderr
    assert essentials(lab, "launched") == essentials(lab, "cortally")
    code = json.loads(lab.artifact(lab.runs("train")[-1], "environment.json"))["source_path"]
    assert Path(code).is_relative_to(os.environ["TMPDIR"] if fetched else ROOT)

    assert mlflow_run("train", task=task, data=data, model="ridge", seed=7).returncode == 0
    pointer = lab.runs()[-1]
    assert not pointer.data.metrics
    assert lab.client.get_run(pointer.data.tags["cortally.same_as"]).data.metrics["test/bal_acc"]


def test_the_run_that_tune_is_launched_in_becomes_its_benchmark(lab, mlflow_run):
    task, data = lab.folder / "task.yaml", lab.folder / "my data"
    launch = mlflow_run("tune", tasks=task, data=data, models="logistic", trials=2, seeds=1)
    assert launch.returncode == 0, launch.stderr
    assert (lab.folder / "optuna.db").exists()
    found = {name: (status, parent) for name, status, parent, *_ in essentials(lab, "launched")}
    assert {
        "benchmark": ("FINISHED", None),
        "logistic ours study": ("FINISHED", None),
        "logistic ours trial 1": ("FINISHED", "logistic ours study"),
        "logistic+tuned ours seed 33": ("FINISHED", "benchmark"),
    }.items() <= found.items()
    assert lab.runs()[0].info.run_name == "benchmark"


def test_bad_input_fails_the_launched_run(lab, mlflow_run):
    launch = mlflow_run("main", tasks="eeg/motor_imagry")
    assert "Did you mean" in launch.stderr
    assert launch.returncode != 0
    assert [run.info.status for run in lab.runs()] == ["FAILED"]


def test_conda_yaml_changes_whenever_the_dependencies_do():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = {name: own for name, own in project["optional-dependencies"].items() if name != "dev"}
    digest = hash_json([project["dependencies"], extras, project["entry-points"]])[:12]
    line = yaml.safe_load((ROOT / "conda.yaml").read_text())["dependencies"][-1]["pip"][0]
    assert line.endswith(f"# pyproject.toml {digest}"), f"Write {digest} into conda.yaml."


def test_conda_yaml_has_the_mlflow_that_make_install_has():
    (minor,) = re.findall(r"(?m)^mlflow==(\d+\.\d+)", (ROOT / "constraints.txt").read_text())
    assert f"- mlflow=={minor}.*\n" in (ROOT / "conda.yaml").read_text()


def test_the_run_of_the_score_entry_point_is_the_score(lab, mlflow_run):
    launch = mlflow_run("score", benchmarks="cvep-encoding")
    assert launch.returncode == 0, launch.stderr
    scored, floor = lab.runs()
    assert scored.data.tags["mlflow.project.entryPoint"] == "score"
    assert [run.data.tags["cortally.model"] for run in (scored, floor)] == ["stimulus", "dummy"]
    assert scored.data.metrics["raw"] == pytest.approx(0.38, abs=0.01)


def test_switches_and_a_run_name_from_a_folder_of_any_name(lab, mlflow_run, monkeypatch):
    folder = lab.folder / "Dropbox (Lab, 'Zoë') [\"$HOME\"] `id`; 5% {脑}"
    folder.mkdir()
    shutil.copy(lab.folder / "mlflow.db", folder)
    write_task(folder / "task.yaml")
    write_folder(folder / "data")
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    launch = mlflow_run(
        *("main", ROOT, "--run-name", "pilot-study-2"),
        **{"tasks": folder / "task.yaml", "data": folder / "data", "output": folder / "report"},
        **{"models": "chance,dummy", "seeds": 1, "random-weights": "true", "dry-run": "false"},
        **{"no-figures": "true", "shuffle-labels": "false", "force": "true"},
    )
    assert launch.returncode == 0, launch.stderr
    client = MlflowClient(sqlite_uri(folder / "mlflow.db"))
    experiment_id = client.get_experiment_by_name("launched").experiment_id
    (run,) = client.search_runs([experiment_id], "tags.cortally.kind = 'benchmark'")
    assert (run.info.run_name, run.info.status) == ("pilot-study-2", "FINISHED")
    assert "report.html" in {file.path for file in client.list_artifacts(run.info.run_id)}
    assert (folder / "report/report.html").exists()
    assert not list(folder.rglob("*.png"))
    assert {path.name for path in lab.folder.iterdir() if path.is_dir()} == {folder.name, "my data"}


@pytest.mark.long
def test_a_labs_own_job_calls_cortally_in_turn_and_at_once(lab, mlflow_run):
    sweep = "python -m cortally run task.yaml --data 'my data' --seeds 1 --no-figures -m dummy"
    jobs = {
        "in_turn": f"{sweep} ridge && {sweep} logistic",
        "at_once": f"{sweep} ridge & {sweep} logistic && wait $!",
    }
    points = {name: {"command": command} for name, command in jobs.items()}
    (lab.folder / "MLproject").write_text(yaml.safe_dump({"entry_points": points}))
    for name in jobs:
        launch = mlflow_run(name, lab.folder)
        assert launch.returncode == 0, launch.stderr
        runs = lab.runs("benchmark")[-2:]
        assert [run.info.status for run in runs] == ["FINISHED"] * 2
        assert runs[0].data.tags["mlflow.project.entryPoint"] == name
        boards = [lab.artifact(run, "stats/leaderboard.csv") for run in runs]
        assert sorted((b"ridge" in b, b"logistic" in b) for b in boards) == [(0, 1), (1, 0)]


@pytest.mark.long
def test_the_run_that_promote_is_launched_in_becomes_its_benchmark(lab, mlflow_run):
    task, model = (
        lab.folder / write() for write in (pretrained.write_task, pretrained.write_model)
    )
    line = {"name": "nightly", "tasks": task, "models": model, "baseline": "ridge", "seeds": 1}
    line |= {"adaptation": "ridge_probe", "no-figures": "true"}
    for truth, status in ((1, 0), (0, 1)):
        register(truth=truth)
        launch = mlflow_run("promote", **line)
        assert launch.returncode == status, launch.stderr
    passed, failed = lab.runs("benchmark")
    assert passed.data.tags["mlflow.project.entryPoint"] == "promote"
    assert (passed.info.status, failed.info.status) == ("FINISHED", "FAILED")
    champion = lab.client.get_model_version_by_alias("nightly", "champion")
    assert int(champion.version) == 1
    assert champion.tags["cortally.promotion.run"].endswith(passed.info.run_id)
