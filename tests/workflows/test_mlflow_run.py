import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from cortally.base.hashing import hash_json
from tests.recordings import write_folder, write_task

ROOT = Path(__file__).parents[2]


@pytest.fixture
def mlflow_run(lab):
    write_folder(lab.folder / "my data")
    write_task(lab.folder / "task.yaml")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def mlflow_run(entry_point, project=ROOT, **parameters):
        command = [sys.executable, "-m", "mlflow", "run", project, "--env-manager", "local"]
        command += ["--experiment-name", "launched", "-e", entry_point]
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
                if k.startswith("cortally.")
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


def test_the_run_of_the_score_entry_point_is_the_score(lab, mlflow_run):
    launch = mlflow_run("score", benchmarks="cvep-encoding")
    assert launch.returncode == 0, launch.stderr
    scored, floor = lab.runs()
    assert scored.data.tags["mlflow.project.entryPoint"] == "score"
    assert [run.data.tags["cortally.model"] for run in (scored, floor)] == ["stimulus", "dummy"]
    assert scored.data.metrics["raw"] == pytest.approx(0.38, abs=0.01)
