"""``tune`` and ``score`` on Dask workers, against the same calls in one process."""

import os
import pickle
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import cortally
from cortally.benchmarks import Layers, Trained, load_benchmark
from cortally.mlproject.batches import Batch
from cortally.mlproject.ceilinged import features
from cortally.mlproject.ceilinged.jobs import ScoringJob, ScoringWork
from cortally.mlproject.cluster import dispatch
from cortally.mlproject.cluster.shipping import fulfil, pack
from cortally.mlproject.jobs import Context, Cost
from cortally.mlproject.options import Training
from cortally.tracking.store import open_store
from tests.ceilinged.files import SOURCE, write, write_encoding, write_pictures, write_walks
from tests.sweeps.cluster import two_workers
from tests.sweeps.models import lines, write_all
from tests.tuning.toys import tags, write_model

SEARCH = {"training": {"lr": {"low": 1e-5, "high": 1e-1, "log": True}}}
PICTURES = [f"p{number}.png" for number in range(12)]
CODE = """
import os
import torch

def note():
    with open("callers", "a") as file:
        print(os.getpid(), file=file)

class Eye(torch.nn.Conv2d):
    def __init__(self):
        super().__init__(3, 2, 32)

    def forward(self, images):
        if len(images) > 1:  # The check of memory shows it one.
            note()
        return super().forward(images)

class Halving:
    identifier = "halving"

    def __call__(self, candidate):
        note()
        return len(candidate) / 2
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("node")) as address:
        yield address


def tune(place, n_trials, **compute):
    """Tune a network whose class is in a file of the user's, in a study and experiment apart."""
    write_model(Path(), SEARCH, name="net", kind="network", factory="net.py:Net")
    where = {"experiment": place, "storage": f"{place}.db", "figures": False}
    return cortally.tune("task.yaml", "net.yaml", n_trials=n_trials, n_seeds=1, **where, **compute)


def assert_same(first, second):
    first, second = (table.drop(columns="run_id") for table in (first, second))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_two_workers_give_the_trials_settings_and_scores_of_one_process(lab, scheduler):
    write_all(lab.folder)
    with mock.patch.object(dispatch, "open_pool", wraps=dispatch.open_pool) as opening:
        on_workers = tune("workers", 10, scheduler=scheduler)
    assert opening.call_count == 1  # Under SLURM, the final runs would otherwise queue again.
    processes = set(lines(Path("epochs")))
    assert len(processes) == 2
    assert str(os.getpid()) not in processes

    alone = tune("alone", 10, workers=1)
    # Trials from the fifth on can be pruned, and the last two are drawn from the others' results.
    assert set(alone.trials["state"]) == {"complete", "pruned"}
    assert_same(on_workers.trials, alone.trials)
    assert_same(on_workers.best, alone.best)
    assert on_workers.leaderboard.equals(alone.leaderboard)
    finals = [run.data.metrics for run in lab.runs("train") if tags(run, "model") == "net+tuned"]
    first, second = ([final[key] for key in ("test/auroc", "train/loss")] for final in finals)
    assert first == second
    assert finals[0]["val_fair/auroc"] == finals[1]["val_fair/auroc"]


def test_two_workers_give_the_scores_of_one_process(lab, scheduler):
    write_pictures(PICTURES)
    write_encoding("image")
    Path("mine.py").write_text(CODE)
    Path("walks").mkdir()
    write_walks(0.8, Path("walks"))
    window, datasets = {"duration": 0.1, "stride": 0.5}, {"ours": {"source": SOURCE}}
    write("walks/next.yaml", kind="forecasting", window=window, horizon=0.01, datasets=datasets)
    last = Trained(lambda past: 0.8 * past[..., -1:], "last")

    def score(**options):
        calls = [
            ("seen.yaml", ["mine.py:Eye"]),
            ("walks/next.yaml", ["ridge", last]),
            ("mine.py:Halving", ["abc"]),
        ]
        return pd.concat([cortally.score(*call, **options) for call in calls])

    on_workers = score(experiment="workers", scheduler=scheduler)
    assert len(lines(Path("callers"))) == 2
    assert str(os.getpid()) not in lines(Path("callers"))
    assert list(on_workers["model"]) == ["Eye", "dummy", "ridge", "last", "dummy", "abc"]
    assert_same(on_workers, score(experiment="alone", workers=1))
    keys = [tags(run, "key") for run in lab.runs("score")]
    assert sorted(keys[:6]) == sorted(keys[6:])


@pytest.mark.parametrize("kind", ["images", "features"])
def test_a_worker_that_shares_no_disk_fetches_the_files_of_a_score(lab, monkeypatch, kind):
    from torch import nn

    levels = write_pictures(PICTURES)
    write_encoding("image")
    np.savez("light.npz", items=PICTURES, vectors=levels[:, None])
    monkeypatch.setattr(features, "_MOST_BYTES_HELD", 0)
    benchmark = load_benchmark(lab.folder / "seen.yaml")
    named = benchmark.named(Layers(nn.AvgPool2d(32)) if kind == "images" else "light.npz")
    expected = benchmark(named.candidate)
    job = ScoringJob(benchmark, named, 33)
    context = Context(open_store(None, lab.uri, create=True), Training())
    packed = pack(Batch(ScoringWork(job, Cost()), (job,)), context, is_local=False)

    Path("far").mkdir()
    for name in (*PICTURES, "light.npz"):
        shutil.move(name, "far")
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "node"))
    receipt = fulfil(
        packed, Path("node"), lambda path, at: Path("far", path.name).read_bytes()[at:]
    )
    assert pickle.loads(receipt).results[job.key].score == expected


@pytest.mark.long
def test_a_trial_whose_local_worker_dies_is_done_again(lab):
    write_all(lab.folder)
    alone = tune("alone", 5, workers=1)
    Path("kill").touch()
    assert_same(tune("workers", 5, workers=2).trials, alone.trials)
    (lost,) = (run for run in lab.runs("trial") if run.info.status != "FINISHED")
    assert (lost.info.status, tags(lost, "trial_state")) == ("FAILED", "interrupted")


@pytest.mark.long
def test_a_trial_that_kills_every_worker_fails_and_the_study_goes_on(lab):
    write_all(lab.folder)
    Path("fail").touch()
    search = {"arguments": {"does": ["nothing", "die"]}}
    write_model(lab.folder, search, factory="tests.sweeps.models:Estimator")
    trials = cortally.tune("task.yaml", "noisy.yaml", n_seeds=1, workers=2, figures=False).trials
    assert list(trials["state"]) == ["complete", "failed"]
    assert "killed 3 times" in trials["error"][1]
    assert "RUNNING" not in {run.info.status for run in lab.runs()}
