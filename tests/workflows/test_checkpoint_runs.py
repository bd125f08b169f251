"""A pretraining's checkpoints from the command line, on simulated recordings and weights."""

import hashlib
import json
from pathlib import Path

import pandas as pd
import torch

from cortally import Experiment, score
from tests.encoders import Patches
from tests.recordings import write_folder, write_task


def test_checkpoints_are_rows_of_their_own_on_one_curve(lab):
    write_folder(lab.folder)
    write_task(lab.folder / "task.yaml", training={"max_epochs": 2})
    Path("own.yaml").write_text(
        "kind: encoder\nfactory: tests.encoders:Patches\npretraining_datasets: [ours]"
    )
    Path("mae").mkdir()
    for step in (100, 2000):
        torch.save(Patches(3).state_dict(), f"mae/step_{step}.pt")
    line = "run task.yaml -m own.yaml ridge --seeds 1 -w linear_probe_mean --format json"
    lab.cortally(line).refused("has no weights", "--random-weights")
    Patches.n_seen = 0
    ranks = lab.cortally(line, "-c", "mae/*.pt", "--random-weights", "--output", "out")

    early, late = (f"own@mae:{step}+linear_probe_mean" for step in (100, 2000))
    untrained = "own-random+linear_probe_mean"
    references = {early: False, late: False, untrained: True, "ridge": True}
    assert ranks.by_model("reference") == references
    runs = {run.data.tags["cortally.model"]: run for run in lab.runs("train")}
    tags, content = runs[late].data.tags, Path("mae/step_2000.pt").read_bytes()
    assert tags["cortally.checkpoint"] == hashlib.sha256(content).hexdigest()
    assert (tags["cortally.family"], tags["cortally.step"]) == ("own@mae", "2000")
    assert tags["cortally.overlap"] == "true"
    assert "cortally.overlap" not in runs[untrained].data.tags
    n_loaded = sum(parameter.numel() for parameter in Patches(3).parameters())
    assert runs[late].data.metrics["share_loaded"] == n_loaded / (n_loaded + 2 * (16 + 1))
    assert str(lab.folder) not in json.dumps(json.loads(lab.artifact(runs[late], "config.json")))
    curve = pd.read_csv("out/other/checkpoint_curves.csv").dropna(subset="step")
    assert curve[["model", "step"]].to_numpy().tolist() == [[early, 100], [late, 2000]]

    Patches.n_seen = 0  # A variable of the class is part of its key.
    alone = lab.cortally(line, "-c", "mae/step_2000.pt", "--random-weights").by_model("mean_rank")
    assert alone == {m: rank for m, rank in ranks.by_model("mean_rank").items() if m != early}
    assert len(lab.runs("train")) == len(runs)


def test_weights_are_sought_in_the_store_that_python_names(lab, monkeypatch):
    write_task(write_folder(lab.folder) / "task.yaml", training={"max_epochs": 1})
    torch.save(Patches(3).state_dict(), "last.pt")
    run_id = lab.log("pretraining", "none", None)
    lab.client.log_artifact(run_id, "last.pt")
    Path("own.yaml").write_text(
        f"kind: encoder\nfactory: tests.encoders:Patches\nweights: {{source: 'runs:/{run_id}'}}"
    )
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{lab.folder / 'absent.db'}")

    one = Experiment(task="task.yaml", model="own.yaml", train_fraction=1, tracking_uri=lab.uri)
    assert one.run()["share_loaded"] > 0
    assert lab.runs("train")[0].data.tags["cortally.train_fraction"] == "1.0"
    scored = score("task.yaml", "own.yaml", n_seeds=1, tracking_uri=lab.uri)
    assert scored["model"].tolist() == ["own"]
