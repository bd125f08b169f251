import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.recordings import write_folder, write_task

ROOT = Path(__file__).parents[2]


@pytest.fixture
def mlflow_run(lab):
    write_folder(lab.folder / "my data")
    write_task(lab.folder / "task.yaml")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def mlflow_run(entry_point, **parameters):
        command = [sys.executable, "-m", "mlflow", "run", ROOT, "--env-manager", "local"]
        command += ["--experiment-name", "launched", "-e", entry_point]
        command += [f"-P{name}={value}" for name, value in parameters.items()]
        return subprocess.run(
            command, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )

    return mlflow_run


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


def test_every_entry_point_leaves_the_same_runs_as_the_command_line(lab, mlflow_run):
    task, data = lab.folder / "task.yaml", lab.folder / "my data"
    launches = [
        mlflow_run("main", tasks=task, data=data, models="ridge,handcrafted", seeds=1),
        mlflow_run("train", task=task, data=data, model="ridge", seed=7),
        mlflow_run("benchmark", filter="tags.`cortally.task` = 'task'", rope=0.05),
    ]
    assert [launch.returncode for launch in launches] == [0, 0, 0], launches
    lab.cortally("run task.yaml -m ridge handcrafted --seeds 1 --data", data)
    lab.cortally("train --task task.yaml --model ridge --seed 7 --data", data)
    lab.cortally("benchmark --rope 0.05")
    assert essentials(lab, "launched") == essentials(lab, "cortally")
    assert len(essentials(lab, "launched")) == 11

    assert mlflow_run("train", task=task, data=data, model="ridge", seed=7).returncode == 0
    pointer = lab.runs()[-1]
    assert not pointer.data.metrics
    assert lab.client.get_run(pointer.data.tags["cortally.same_as"]).data.metrics["test/bal_acc"]


def test_bad_input_fails_the_launched_run(lab, mlflow_run):
    launch = mlflow_run("main", tasks="eeg/motor_imagry")
    assert "Did you mean" in launch.stderr
    assert launch.returncode != 0
    assert [run.info.status for run in lab.runs()] == ["FAILED"]


def test_conda_yaml_changes_whenever_the_dependencies_do():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    repeated = yaml.safe_load((ROOT / "conda.yaml").read_text())["dependencies"][-1]["pip"]
    assert repeated == [".[demo]", *declared]
