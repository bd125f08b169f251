"""The simulated runs, files and variables that pages of reference take for granted."""

import numpy as np
import pandas as pd

import cortally
from tests.ibl.files import Folders
from tests.tracking.evaluated import judge, log_run, new_version

TASKS = ("eeg/p3", "eeg/ern")


def _predictions(skill=1.0, seed=0):
    y_true = np.arange(40) % 2
    y_score = skill * np.eye(2)[y_true] + np.random.default_rng(seed).normal(size=(40, 2))
    return {"y_true": y_true, "y_score": y_score, "subjects": np.arange(40) // 10}


def _scores(lab):
    lab.log_all(
        {"new": dict.fromkeys(TASKS, (0.8, 0.82)), "old": dict.fromkeys(TASKS, (0.7, 0.71))}
    )
    return {}


def _table(name):
    rows = [
        (model, task, "bal_acc", seed, level + seed / 100)
        for model, level in (("first", 0.75), ("second", 0.65))
        for task in ("p3", "ern")
        for seed in range(2)
    ]
    pd.DataFrame(rows, columns=["model", "task", "metric", "seed", "score"]).to_csv(
        name, index=False
    )
    return {}


def _own_loop(lab):
    theirs = lab.client.create_experiment("theirs")
    run_id = lab.client.create_run(theirs).info.run_id
    lab.client.log_param(run_id, "arch", "their-net")
    lab.client.log_param(run_id, "seed", 0)
    lab.client.log_metric(run_id, "val_acc", 0.7)
    lab.client.set_terminated(run_id)
    return _predictions()


def _runs_to_rescore(lab):
    (lab.folder / "my_metrics.py").write_text("def cost(y, p):\n    return abs(y - p).mean()\n")
    for model, skill in (("new", 2), ("old", 1)):
        with cortally.start_run(task="eeg/p3", model=model, seed=0) as run:
            run.log_predictions(**_predictions(skill))
        with cortally.start_run(task="eeg/age", model=model, seed=0, objective="regression") as age:
            subjects = np.arange(40) // 10
            age.log_predictions(20.0 + subjects, 20 + subjects + 1 / skill, subjects=subjects)
    return {"cortally": cortally, "run_id": run.run_id}


def _submission(lab):
    folders = Folders(lab.folder)
    folders.pred, folders.gt = lab.folder / "predictions", lab.folder / "ground_truth"
    folders.simulate(["ts1-choice"], {"new": 2, "old": 1})
    return {}


def _checkpoints(lab):
    pretraining = lab.client.create_experiment("pretraining")
    for score in (0.7, 0.6):
        version = new_version(lab.client, experiment_id=pretraining)
        log_run(lab.client, version, score, dataset="ours")
    judge()
    return {}


SUPPLIES = {
    "lineage.md": _checkpoints,
    "runs.md": _own_loop,
    "metrics.md": _runs_to_rescore,
    "benchmark.md": _scores,
    "statistics.md": _scores,
    "published.md": lambda lab: _scores(lab) | _table("neuralbench_results.csv"),
    "evaluma.md": lambda lab: _table("scores.csv"),
    "ibl.md": _submission,
}
