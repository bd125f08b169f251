"""A user's own models, from the command line, from Python and from an installed package."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import mlflow
import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import nn

import cortally
from cortally import CortallyWarning, InputError
from tests.recordings import write_folder, write_task

ROOT = Path(__file__).parents[2]
RUN = "run task.yaml --seeds 1 --no-figures --format json -m"
NET = """
from torch import nn
from parts import WIDTH

class Net(nn.Sequential):
    def __init__(self, n_chans, n_times, n_outputs):
        n = n_chans * n_times
        super().__init__(nn.Flatten(), nn.Linear(n, WIDTH), nn.Linear(WIDTH, n_outputs))
"""


@pytest.fixture
def lab(lab):
    write_folder(lab.folder)
    write_task(lab.folder / "task.yaml", training={"lr": 1e-2, "max_epochs": 4, "batch_size": 16})
    Path("my_net.py").write_text(NET)
    Path("parts.py").write_text("WIDTH = 4")
    return lab


def runs_of(lab, model):
    return [run for run in lab.runs("train") if run.data.tags["cortally.model"] == model]


def scores_of(lab, model):
    return [cortally.load_predictions(run.info.run_id).y_score for run in runs_of(lab, model)]


def flat(windows):
    return windows.reshape(len(windows), -1)


def test_a_class_is_trained_again_when_what_it_does_changes(lab):
    assert lab.cortally(RUN, "my_net:Net").by_model("mean_score")["Net"] > 0.9
    Path("my_net.py").write_text(f"# A remark.\n\n{NET}")
    lab.cortally(RUN, "my_net.py:Net").json()
    assert len(runs_of(lab, "Net")) == 1
    Path("parts.py").write_text("WIDTH = 5")
    lab.cortally(RUN, "my_net:Net").json()
    sizes = [run.data.metrics["n_total_params"] for run in runs_of(lab, "Net")]
    assert sizes == [361 * width + 2 * (width + 1) for width in (4, 5)]


def test_two_model_files_each_find_the_module_beside_them(lab):
    for width in (2, 3):
        Path(f"w{width}").mkdir()
        Path(f"w{width}/my_net.py").write_text(NET)
        Path(f"w{width}/parts.py").write_text(f"WIDTH = {width}")
        Path(f"w{width}/w{width}.yaml").write_text("factory: my_net:Net")
    lab.cortally(RUN, "w2/w2.yaml", "w3/w3.yaml").json()
    for width in (2, 3):
        (run,) = runs_of(lab, f"w{width}")
        assert run.data.metrics["n_total_params"] == 361 * width + 2 * (width + 1)


@pytest.mark.parametrize(
    ("model", "phrase"),
    [
        ("my_nett:Net", "No module named 'my_nett'"),
        ("my_net:Nett", "Did you mean 'Net'"),
        ("nowhere/my_net.py:Net", "There is no file nowhere/my_net.py"),
        ("parts:WIDTH", "object of type int"),
        ("my_net.Net", "module:Class"),
    ],
)
def test_what_is_no_model_is_refused_before_any_run(lab, model, phrase):
    lab.cortally(RUN, model).refused(phrase)
    assert not lab.runs()


def test_objects_are_ranked_and_left_as_they_were(lab):
    network = nn.Sequential(nn.Flatten(), nn.Linear(360, 2))
    before = network[1].weight.clone()
    forest = make_pipeline(FunctionTransformer(flat), RandomForestClassifier(10))
    models = {"net": network, "shared": lambda n_chans: network, "forest": forest}
    result = cortally.run("task.yaml", models, n_seeds=2, figures=False)
    assert result.leaderboard.set_index("model").loc[list(models), "mean_score"].min() > 0.9
    assert torch.equal(network[1].weight, before)
    assert not hasattr(forest[1], "classes_")
    # Nothing in this network is random, so a seed that went on from another would differ.
    for scores in (*scores_of(lab, "net"), *scores_of(lab, "shared")):
        np.testing.assert_array_equal(scores, scores_of(lab, "net")[0])
    first, second = scores_of(lab, "forest")
    assert not np.array_equal(first, second)

    cortally.run("task.yaml", models, n_seeds=2, figures=False)
    assert len(runs_of(lab, "net")) == len(runs_of(lab, "forest")) == 2
    cortally.run("task.yaml", {"forest": forest}, n_seeds=1, figures=False, force=True)
    np.testing.assert_array_equal(scores_of(lab, "forest")[-1], first)
    nn.init.zeros_(network[1].bias)
    cortally.run("task.yaml", {"net": network}, n_seeds=1, figures=False)
    assert len(runs_of(lab, "net")) == 3


def test_an_estimator_is_tuned_by_its_parameters(lab):
    forest = make_pipeline(FunctionTransformer(flat), RandomForestClassifier(5))
    search = {"arguments": {"randomforestclassifier__max_depth": [1, 8]}}
    models = {"forest": cortally.define_model(forest, search=search)}
    result = cortally.tune("task.yaml", models, n_trials=2, n_seeds=1, figures=False)
    assert len(result.trials) == 2
    assert list(result.leaderboard["model"]) == ["forest+tuned"]


def test_wrong_options_and_names_are_refused(lab):
    with pytest.raises(InputError, match="Did you mean 'adaptations'"):
        cortally.run("task.yaml", "ridge", adaptation="lpft_mean")
    with pytest.raises(InputError, match="name of a floor"):
        cortally.run("task.yaml", {"dummy": "ridge"})
    with pytest.raises(InputError, match="exists only in this process"):
        cortally.run("task.yaml", nn.Flatten(), log_model=True)
    assert not lab.runs()


def test_pipelines_and_the_spellings_of_papers_are_names(lab):
    scores = lab.cortally(RUN, "cov_ts_lr", "Handcrafted", "xdawn_ts_lr").by_model("mean_score")
    assert set(scores) == {"cov_ts_lr", "handcrafted", "xdawn_ts_lr"}
    np.testing.assert_array_equal(scores_of(lab, "cov_ts_lr"), scores_of(lab, "handcrafted"))


def python(*words, path=()):
    folders = [*map(str, path), str(ROOT), str(ROOT / "evaluators")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    done = subprocess.run([sys.executable, *words], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_logged_model_carries_its_code(lab):
    line = "train --task task.yaml -m my_net:Net --log-model --format json"
    run_id = lab.cortally(line).json()[0]["run_id"]
    Path("my_net.py").unlink()
    Path("parts.py").unlink()
    load = f"import mlflow; model = mlflow.pyfunc.load_model('runs:/{run_id}/model')"
    use = "import numpy; print(model.predict(numpy.ones((3, 3, 120), 'float32')).shape)"
    assert python("-c", f"{load}; {use}").stdout == "(3, 2)\n"


def test_logged_versions_of_one_module_stay_apart(lab):
    line, ids = "train --task task.yaml -m my_net:Net --log-model --format json", []
    for scale in (1, -3):
        forward = f"    def forward(self, x):\n        return super().forward(x * {scale})"
        Path("my_net.py").write_text(NET + forward)
        ids.append(lab.cortally(line).json()[0]["run_id"])
    with warnings.catch_warnings():
        warnings.simplefilter("error", CortallyWarning)
        old = mlflow.pyfunc.load_model(f"runs:/{ids[0]}/model").unwrap_python_model()
    network, x = old.get_raw_model(), torch.ones(1, 3, 120)
    assert torch.equal(network(x), nn.Sequential(*network)(x))

    folder = Path(mlflow.artifacts.download_artifacts(f"runs:/{ids[0]}/model", dst_path="copy"))
    shutil.copy("my_net.py", folder / "code")
    with pytest.warns(CortallyWarning, match="no longer gives what it gave"):
        mlflow.pyfunc.load_model(str(folder))


def test_an_encoder_that_loads_its_own_weights_is_never_called_random(lab):
    Path("pre").mkdir()
    torch.save(nn.Linear(120, 8).state_dict(), "pre/weights.pt")
    Path("loading.py").write_text(
        "import torch\ndef encoder(folder):\n    made = torch.nn.Linear(120, 8)\n"
        "    made.load_state_dict(torch.load(f'{folder}/weights.pt'))\n    return made"
    )
    settings = "kind: encoder\nfactory: loading:encoder\narguments: {folder: pre}\n"
    Path("own.yaml").write_text(settings)
    line = f"{RUN} own.yaml -w linear_probe_flatten"
    lab.cortally(line).refused("loads_weights: true")
    lab.cortally(line, "--random-weights").refused("they are not random")
    lab.cortally(line, "-c", "labram=pre/weights.pt").refused("Add it to -m")
    Path("own.yaml").write_text(settings + "loads_weights: true\npretraining_datasets: [ours]")
    lab.cortally(line).json()
    torch.save(nn.Linear(120, 8).state_dict(), "pre/weights.pt")
    lab.cortally(line).json()
    training = {"training": {"lr": 0.1, "max_epochs": 1}}
    write_task(Path("task.yaml"), models={"own": training})
    lab.cortally(line).json()
    runs = runs_of(lab, "own+linear_probe_flatten")
    assert [run.data.params["cortally.lr"] for run in runs] == ["0.0005", "0.0005", "0.1"]
    assert runs[0].data.tags["cortally.overlap"] == "true"


def test_the_example_plugin_installs_and_runs_beside_a_broken_one(lab):
    source, site = shutil.copytree(ROOT / "examples/plugin", "plugin"), lab.folder / "site-packages"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    python("-m", "pip", "install", *offline, "--target", site, f"./{source}")
    (about := site / "broken-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (about / "entry_points.txt").write_text(
        "[cortally.models]\nlost = nowhere:Net\n[cortally.tasks]\nlab/bumps = lab_tasks:BUMPS"
    )
    task = str(lab.folder / "task.yaml")
    (site / "lab_tasks.py").write_text(f"import pathlib\nBUMPS = pathlib.Path({task!r})")

    listed = python("-m", "cortally", "list", "models", "--format", "json", path=[site])
    assert {"eegnet", "tiny_conv", "log_variance"} < {r["model"] for r in json.loads(listed.stdout)}
    assert "'lost' of the package broken 1 cannot be loaded" in " ".join(listed.stderr.split())
    line = [*RUN.replace("task.yaml", "lab/bumps").split(), "tiny_conv", "log_variance"]
    rows = json.loads(python("-m", "cortally", *line, path=[site]).stdout)
    assert {row["model"] for row in rows if row["mean_score"] > 0.8} == {
        "tiny_conv",
        "log_variance",
    }
    assert runs_of(lab, "tiny_conv")[0].data.params["cortally.lr"] == "0.003"
