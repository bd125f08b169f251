"""Small models whose quality a setting decides, and workers that are processes."""

import multiprocessing
import os
import shutil
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import yaml
from mlflow import MlflowClient

from cortally.cli import main
from tests.recordings import write_folder, write_task

FORK = multiprocessing.get_context("fork")
NOISE = {"arguments": {"noise": {"low": 0.3, "high": 30, "log": True}}}


class Noisy:
    """Reads the simulated bump off the samples, and adds noise to what it reads."""

    def __init__(self, noise=20.0, fault=None):
        self.noise, self.fault = noise, fault
        if fault == "build":
            raise ValueError("no such layer")

    def fit(self, windows, targets):
        # Kept in the class, the hook would be part of the model's key.
        if hook := getattr(sys, "before_fit", None):
            hook()
        self.classes_ = np.unique(targets)
        return self

    def decision_function(self, windows):
        margins = (windows[:, -1, 33:39] - windows[:, 0, 33:39]).mean(axis=1)
        margins += self.noise * np.random.default_rng(0).normal(size=len(windows))
        return margins * (np.nan if self.fault == "nan" else 0.01)


def linear(n_chans, n_times, n_outputs, dropout=0.0):
    from torch import nn

    return nn.Sequential(nn.Flatten(), nn.Dropout(dropout), nn.Linear(n_chans * n_times, n_outputs))


def write_model(folder, search=NOISE, name="noisy", **settings):
    own = {"kind": "estimator", "factory": "tests.tuning.toys:Noisy", "search": search}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(own | settings))


def write_all(folder, **task):
    write_folder(folder)
    write_model(folder)
    write_task(folder / "task.yaml", **{"metric": "auroc"} | task)


def tags(run, *names):
    found = tuple(run.data.tags.get(f"cortally.{name}") for name in names)
    return found if len(found) > 1 else found[0]


def settings_and_values(runs, metric="auroc"):
    """Return what the finished trials tried and scored, by their number."""
    return sorted(
        (
            int(run.data.params["cortally.trial"]),
            run.data.params["cortally.arguments.noise"],
            run.data.metrics[f"val_best/{metric}"],
        )
        for run in runs
        if tags(run, "trial_state") == "complete"
    )


def die_at(count):
    """Return a hook that kills its process at that fit."""
    fits = iter(range(1, count + 1))
    return lambda: next(fits) == count and os.kill(os.getpid(), signal.SIGKILL)


class Team:
    """Forked workers, which need not import anything again, on a store that only they have open."""

    def __init__(self, folder, empty_database):
        self.folder, self.workers = folder, []
        self.uri = f"sqlite:///{shutil.copy(empty_database, folder / 'team.db')}"

    def start(self, line, before_fit=None):
        log = self.folder / f"worker-{len(self.workers)}.log"
        words = [*line.split(), "--tracking-uri", self.uri, "--no-figures"]
        self.workers.append(FORK.Process(target=partial(_work, words, before_fit, log)))
        self.workers[-1].start()

    def finish(self):
        """Wait for all workers, and return their exit statuses and what they printed."""
        for worker in self.workers:
            worker.join(300)
            worker.kill()
        logs = sorted(self.folder.glob("worker-*.log"))
        return [worker.exitcode for worker in self.workers], "".join(p.read_text() for p in logs)

    def runs(self, kind):
        client = MlflowClient(self.uri)
        experiment = client.get_experiment_by_name("cortally").experiment_id
        return client.search_runs([experiment], f"tags.`cortally.kind` = '{kind}'")


def _work(words, before_fit, log):
    sys.before_fit = before_fit
    with log.open("w", buffering=1) as file, redirect_stdout(file), redirect_stderr(file):
        sys.exit(main(words))


def share_a_study(team):
    """Three workers are each at a trial at once. One is killed there, and two finish the study."""
    # Imported once here, and not by each worker.
    import braindecode.models  # noqa: F401

    import cortally.workflows.tuning  # noqa: F401

    together = FORK.Barrier(3)

    def meet(then=lambda: None):
        calls = [lambda: (together.wait(200), then())]
        return lambda: calls and calls.pop()()

    for hook in (meet(), meet(), meet(die_at(1))):
        team.start("tune task.yaml -m noisy.yaml --trials 7 --seeds 2", hook)
    statuses, printed = team.finish()
    assert statuses == [0, 0, -signal.SIGKILL], printed

    (study,) = team.runs("study")
    assert (study.info.status, *tags(study, "tuning_trials", "error")) == ("FINISHED", "7", None)
    trials = team.runs("trial")
    assert {run.data.tags["mlflow.parentRunId"] for run in trials} == {study.info.run_id}
    numbers, noises, _ = zip(*settings_and_values(trials), strict=True)
    assert numbers == tuple(range(7))
    assert len(set(noises)) == 7
    (lost,) = (run for run in trials if tags(run, "trial_state") != "complete")
    assert (lost.info.status, tags(lost, "trial_state")) == ("FAILED", "interrupted")
    finals = [(*tags(run, "model", "seed"), run.info.status) for run in team.runs("train")]
    models = ("chance", "dummy", "noisy+tuned")
    assert sorted(finals) == [(m, seed, "FINISHED") for m in models for seed in ("33", "34")]
    return printed + str([run.to_dictionary() for run in (study, *trials)])
