"""Writes this release's fixture from simulated EEG: python -m tests.compatibility.record_release"""

import getpass
import io
import json
import os
import re
import socket
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing, redirect_stdout
from itertools import cycle
from pathlib import Path

import numpy as np
from edfio import Edf, EdfAnnotation, EdfSignal

import cortally
from cortally.cli import main
from tests.compatibility.releases import RELEASES, artifact_names, pack

SWEEP = "run task/simulated.yaml -m eegnet handcrafted ridge --seeds 1 --no-figures"
TASK = """\
description: Simulated EEG, in which a target adds a bump to noise.
objective: binary
window: {start: 0, duration: 1, baseline: [0, 0.125]}
split: {kind: cross_subject, test: [dee, eve], val: [cy]}
preprocessing: {notch: null, highpass: 1, lowpass: null, sfreq: 64}
training: {lr: 1e-2, max_epochs: 3, batch_size: 8}
datasets:
  simulated:
    source: {manifest: recordings.csv}
    labels:
      events: {1: standard, 2: target}
      positive: target
"""
IMPORTED = "model,task,dataset,metric,score,sd,n\npaper,simulated,simulated,bal_acc,0.625,0.05,3\n"
# Each class's scores in turn, of which three in four are right.
OWN_SCORES = [[0.125, 0.25, 0.375, 0.75], [0.25, 0.5625, 0.625, 0.875]]
# The rest of a report is made again from inputs.json.
KEPT_OF_REPORT = ("inputs.json", "scores.csv")


def write_task(folder):
    folder.mkdir()
    rng, people = np.random.default_rng(0), ("ann", "bo", "cy", "dee", "eve")
    for person in people:
        samples, codes = rng.normal(0, 10, (2, 18 * 64)), rng.permutation([1, 2] * 8)
        for onset in 1 + np.flatnonzero(codes == 2):
            samples[0, 64 * onset + 16 : 64 * onset + 48] += 14 * np.hanning(32)
        signals = [
            EdfSignal(row, 64, label=name, physical_dimension="uV")
            for name, row in zip(("Cz", "Pz"), samples, strict=True)
        ]
        events = [EdfAnnotation(1 + i, None, str(code)) for i, code in enumerate(codes)]
        Edf(signals, annotations=events).write(folder / f"{person}.edf")
    rows = "".join(f"{person}.edf,{person}\n" for person in people)
    (folder / "recordings.csv").write_text(f"path,subject\n{rows}")
    (folder / "simulated.yaml").write_text(TASK)
    (folder / "published.csv").write_text(IMPORTED)


def printed(line):
    with redirect_stdout(io.StringIO()) as out:
        if main(line.split()):
            sys.exit(f"'cortally {line}' failed.")
    return out.getvalue()


def log_own_loop():
    """It has the sweep's test set, so that they can be ranked together."""
    runs = json.loads(printed("runs --format json"))
    (ridge,) = (run["run_id"] for run in runs if run["model"] == "ridge")
    truth = cortally.load_predictions(ridge).y_true
    turns = [cycle(scores) for scores in OWN_SCORES]
    with cortally.start_run(task="simulated", model="own", seed=0, objective="binary") as run:
        run.log_metrics({"train/loss": 0.5}, step=0)
        scores = [next(turns[label]) for label in truth]
        run.log_predictions(truth, scores, subjects=["dee"] * 16 + ["eve"] * 16)


def fill_store():
    """Use cortally in the current folder, and return what a later release must find there."""
    from mlflow import MlflowClient

    printed(SWEEP)
    log_own_loop()
    printed("import task/published.csv")
    printed("rescore sklearn.metrics:zero_one_loss --takes labels --better lower")
    leaderboard = json.loads(printed("benchmark --no-figures --format json"))
    runs = MlflowClient().search_runs(["1"], order_by=["attributes.start_time DESC"])
    by_id = {run.info.run_id: run.data.tags for run in runs}
    benchmark = next(i for i in by_id if by_id[i]["cortally.kind"] == "benchmark")
    return {
        "sweep": SWEEP,
        "benchmark": benchmark,
        "report": artifact_names(Path.cwd(), benchmark),
        "leaderboard": leaderboard,
        "runs": json.loads(printed("runs --format json")),
        "rescored": {
            by_id[run.info.run_id]["cortally.model"]: run.data.metrics["test/zero_one_loss"]
            for run in runs
            if "test/zero_one_loss" in run.data.metrics
        },
        "predictions": {
            i: {
                name: np.asarray(value).tolist()
                for name, value in vars(cortally.load_predictions(i)).items()
            }
            for i, tags in by_id.items()
            if "cortally.test_set" in tags
        },
    }


def trim(folder):
    """Remove the bulk of reports, and all that tells of the machine."""
    for report in list(folder.glob("mlartifacts/*/*/artifacts/inputs.json")):
        for path in report.parent.rglob("*"):
            if path.is_file() and path.name not in KEPT_OF_REPORT:
                path.unlink()
    for path in folder.glob("mlartifacts/**/environment.json"):
        about = json.loads(path.read_text()) | {"platform": "Linux", "source_path": "/cortally"}
        path.write_text(json.dumps(about, indent=1))
    with closing(sqlite3.connect(folder / "mlflow.db")) as database, database:
        database.execute("UPDATE runs SET user_id = 'someone'")
        database.execute("UPDATE tags SET value = 'someone' WHERE key = 'mlflow.user'")
        database.execute(
            "UPDATE datasets SET dataset_source = '{\"tags\": {}}' WHERE name = 'scores'"
        )
        database.execute("DELETE FROM tags WHERE key LIKE 'mlflow.source.%'")


def check_anonymous(release, folder):
    paths = (folder, RELEASES.parents[2], sys.prefix, Path.home())
    private = (*map(str, paths), socket.gethostname(), getpass.getuser())
    for path in release.rglob("*"):
        for word in private if path.suffix in (".sql", ".json", ".csv") else ():
            if re.search(rf"(?<!\w){re.escape(word)}\b", path.read_text(encoding="utf-8")):
                sys.exit(f"{path} holds {word}. Remove it in trim(), and record again.")


def record():
    release = RELEASES / cortally.__version__
    if release.exists():
        sys.exit(f"{release} exists. A released fixture never changes; raise the version first.")
    with tempfile.TemporaryDirectory() as name, chdir(name):
        folder = Path.cwd()
        os.environ.pop("CORTALLY_DATA", None)
        os.environ.update(
            MLFLOW_TRACKING_URI=f"sqlite:///{folder}/mlflow.db",
            CORTALLY_CACHE=str(folder / "cache"),
            CORTALLY_STATE=str(folder / "state"),
            CORTALLY_PSEUDONYM_KEY="simulated",
            CORTALLY_WORKERS="1",
        )
        write_task(folder / "task")
        recorded = fill_store()
        trim(folder)
        pack(folder, release)
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in recorded.items())
    (release / "recorded.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    check_anonymous(release, folder)


if __name__ == "__main__":
    record()
