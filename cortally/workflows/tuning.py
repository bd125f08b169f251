"""Tune on validation data, train the best settings on all seeds, and judge those runs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from cortally.base.phrases import listing
from cortally.base.terminal import say
from cortally.benchmark import Judgement
from cortally.mlproject.executor import check_jobs
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.plan import plan
from cortally.mlproject.tuning.jobs import run_studies
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sharing import SharedStudy
from cortally.mlproject.tuning.storage import open_storage, storage_url
from cortally.mlproject.tuning.study import StudyResult, plan_studies
from cortally.report.evaluation import check_judging
from cortally.tracking.failures import StoreAwayError
from cortally.workflows.request import Request
from cortally.workflows.run import run_benchmark


@dataclass(frozen=True)
class TuningResult:
    """The trials of all studies, and the benchmark of the tuned models.

    Attributes
    ----------
    trials : DataFrame
        A row for each trial: its study's task, dataset, model, fold and train_fraction, and its
        state, validation score (``value``) and settings. ``best`` marks each study's choice.
    judgement : Judgement
        The leaderboard of test scores, with its verdict, notes and run.
    n_failed : int
        How many of the final runs failed.
    """

    trials: pd.DataFrame
    judgement: Judgement
    n_failed: int

    @property
    def best(self) -> pd.DataFrame:
        """The chosen trial of each study."""
        return self.trials[self.trials["best"].astype(bool)].reset_index(drop=True)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The models, best first."""
        return self.judgement.leaderboard


def tune_benchmark(request: Request) -> TuningResult:
    """Finish the jobs' studies, and run the benchmark with the tuned models in their place."""
    search, destination, jobs = request.tuning, request.destination, plan(request.selection)
    check_judging(request.judging)
    studies = plan_studies(jobs, sampler_seed=search.sampler_seed, prune=search.prune)
    plain = [job for job, study in zip(jobs, studies, strict=True) if not study]
    if names := dict.fromkeys(job.setup.name for job in plain if not job.floor_only):
        say(f"Run as they are, with no 'search' to tune: {listing(names)}.")
    store = destination.open(create=True)
    with open_storage(storage_url(search.storage, store.uri)) as storage:
        check_jobs(plain, store, Training(), Compute(workers=1))
        say(f"The studies are in {storage.address}")
        distinct = (study for study in dict.fromkeys(studies) if study)
        shared = [SharedStudy(Ledger(study, storage, store.workspace), store) for study in distinct]
        fast, force = request.training.fast, request.training.force
        finished = run_studies(shared, search.n_trials, fast=fast, force=force)
        found = {own.study: own for own in finished}
        for each, outcome in zip(shared, finished, strict=True):
            each.align(outcome)
        pairs = list(zip(jobs, studies, strict=True))
        final = [replace(job, setup=found[study].setup) for job, study in pairs if study]
        final += jobs if search.with_untuned else plain
        try:
            judgement = run_benchmark(final, request, claim=storage.locks.held)
        finally:
            # A worker with a larger budget may have gone on, while these runs were trained.
            with suppress(StoreAwayError):
                for each, outcome in zip(shared, finished, strict=True):
                    each.align_again(outcome)
    return TuningResult(_table(list(found.values())), judgement, judgement.n_failed)


def _table(found: Sequence[StudyResult]) -> pd.DataFrame:
    rows = []
    for own in found:
        job = own.study.job
        names = {"task": job.problem.task.name, "dataset": job.problem.dataset_name}
        split = {"fold": job.inventory.fold, "train_fraction": job.inventory.fraction}
        about = names | {"model": job.setup.name} | split | {"metric": own.study.metric}
        rows += [about | row for row in own.rows()]
    return pd.DataFrame(rows) if rows else pd.DataFrame({"best": []})
