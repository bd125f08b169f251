import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cortally
from cortally.base.folders import cache_folder
from cortally.mlproject.models import snapshots
from tests.recordings import write_folder, write_task

TRAIN = "train --task task.yaml -m small.yaml --format json"
RECIPE = {"lr": 1e-2, "max_epochs": 5, "batch_size": 16}


@pytest.fixture
def lab(lab, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "cache"))
    monkeypatch.setattr(snapshots, "_FREE_SECONDS", 1e9)
    write_folder(lab.folder)
    write_task(lab.folder / "task.yaml", preprocessing={"highpass": 1}, training=RECIPE)
    Path("small.yaml").write_text("kind: network\nfactory: tests.small_networks:Small")
    return lab


def unfinished():
    return list(cache_folder().glob("unfinished/*"))


def test_a_killed_run_resumes_and_ends_as_an_uninterrupted_one(lab):
    (whole,) = lab.cortally(TRAIN, "--experiment", "uninterrupted").json()
    assert not unfinished()
    root = str(Path(__file__).parents[2])
    paths = os.pathsep.join([root, os.environ.get("PYTHONPATH", root)])
    killed = subprocess.run(
        [sys.executable, "-m", "cortally", *TRAIN.split()],
        env=os.environ | {"KILL_AT_EPOCH": "3", "PYTHONPATH": paths},
        capture_output=True,
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    (folder,) = unfinished()

    printed = lab.cortally(TRAIN)
    first, dead, resumed = lab.runs()
    assert "Resuming small after 3 finished epochs." in printed.err
    assert printed.json()[0]["score"] == whole["score"]
    assert [run.info.status for run in (dead, resumed)] == ["FAILED", "FINISHED"]
    assert resumed.data.tags["cortally.key"] == folder.name
    assert resumed.data.tags["cortally.resumed_at_epoch"] == "3"
    assert "cortally.resumed_at_epoch" not in first.data.tags
    ids = [run.info.run_id for run in (first, resumed)]
    assert np.array_equal(*(cortally.load_predictions(run_id).y_score for run_id in ids))
    for key in ("train/loss", "val/loss", "val/bal_acc"):
        curves = [{m.step: m.value for m in lab.client.get_metric_history(i, key)} for i in ids]
        assert curves[0] == curves[1]
        assert sorted(curves[0]) == [0, 1, 2, 3, 4]
    assert not unfinished()


def test_force_starts_an_interrupted_run_again_and_the_precision_is_recorded(lab, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setenv("KILL_AT_EPOCH", "2")
        patch.setattr(os, "kill", interrupt)
        assert lab.cortally(TRAIN).status == 130
    assert unfinished()
    assert "Resuming" not in lab.cortally(TRAIN, "--force").err
    assert not unfinished()
    lab.cortally(TRAIN, "--precision", "bfloat16").json()
    _, plain, mixed = (run.data for run in lab.runs())
    assert [run.params["cortally.precision"] for run in (plain, mixed)] == ["float32", "bfloat16"]
    assert plain.tags["cortally.key"] != mixed.tags["cortally.key"]


def test_a_run_that_diverges_fails_with_its_cause_and_leaves_no_snapshot(lab):
    faulty = "factory: tests.small_networks:Faulty\narguments: {fault: gradients, at: 12}"
    Path("small.yaml").write_text(f"kind: network\n{faulty}")
    cause = "the gradients first became NaN or infinite"
    lab.cortally(TRAIN).refused("In epoch 2, batch 0", cause, "Lower 'lr'", status=1)
    (run,) = lab.runs()
    assert run.info.status == "FAILED"
    assert cause in run.data.tags["cortally.error"]
    assert not unfinished()
