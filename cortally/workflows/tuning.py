"""Tune on validation data, train the best settings on all seeds, and judge those runs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from cortally.base.phrases import listing
from cortally.base.terminal import say
from cortally.benchmark import Judgement
from cortally.mlproject.executor import Workers, check_jobs
from cortally.mlproject.plan import plan
from cortally.mlproject.tuning.jobs import StudyJob, run_studies
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sharing import SharedStudy
from cortally.mlproject.tuning.storage import open_storage, storage_url
from cortally.mlproject.tuning.study import SUFFIX, Study, StudyResult, plan_studies
from cortally.report.evaluation import check_judging
from cortally.tracking.failures import StoreAwayError
from cortally.workflows.planned_names import judging_of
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
    """

    trials: pd.DataFrame
    judgement: Judgement

    @property
    def n_failed(self) -> int:
        """How many of the final runs failed."""
        return self.judgement.n_failed

    @property
    def best(self) -> pd.DataFrame:
        """The chosen trial of each study."""
        return self.trials[self.trials["best"].astype(bool)].reset_index(drop=True)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The models, best first."""
        return self.judgement.leaderboard


def tune_benchmark(request: Request) -> TuningResult:
    """Finish the studies, and run the benchmark with the tuned models in their place."""
    tuning, training, compute = request.tuning, request.training, request.compute
    jobs = plan(request.selection)
    check_judging(request.judging)
    studies = plan_studies(jobs, sampler_seed=tuning.sampler_seed, prune=tuning.prune)
    pairs = list(zip(jobs, studies, strict=True))
    plain = [job for job, study in pairs if not study]
    tuned = [
        replace(job, setup=replace(job.setup, label=job.setup.name + SUFFIX))
        for job, study in pairs
        if study
    ]
    judging_of(request, [*tuned, *(jobs if tuning.with_untuned else plain)])
    untunable = dict.fromkeys(job.setup.name for job in plain if not job.floor_only)
    if untunable:
        say(f"Run as they are, with no 'search' to tune: {listing(untunable)}.")
    store = request.destination.open(create=True)
    with open_storage(storage_url(tuning.storage, store.uri)) as storage, Workers() as workers:
        check_jobs(plain, store, training, compute)  # Their bad input costs no study.
        say(f"The studies are in {storage.address}")
        shared = {
            study: SharedStudy(Ledger(study, storage, store.workspace), store)
            for study in dict.fromkeys(studies)
            if study
        }
        budgets = dict.fromkeys(shared, tuning.n_trials)
        if request.selection.from_scratch:
            budgets = _equal_budgets(shared, tuning.n_trials)
        study_jobs = [StudyJob(shared[study], budgets[study]) for study in shared]
        finished = run_studies(study_jobs, store, training, compute, workers)
        results = {result.study: result for result in finished}
        for study, result in results.items():
            shared[study].align(result)
        final = [replace(job, setup=results[study].setup) for job, study in pairs if study]
        final += jobs if tuning.with_untuned else plain
        # Other machines may not reach the storage, and are not given its password.
        claim = None if compute.is_remote else storage.locks.held
        try:
            judgement = run_benchmark(final, request, claim=claim, workers=workers)
        finally:
            # A command with a larger budget may have gone on, while these runs were trained.
            with suppress(StoreAwayError):
                for study, result in results.items():
                    shared[study].align_again(result)
    return TuningResult(_table(finished), judgement)


def _equal_budgets(shared: Mapping[Study, SharedStudy], n_trials: int) -> dict[Study, int]:
    """Every trial of a study counts, so a twin and its checkpoints all get the most of any."""
    together: dict[str, list[Study]] = {}
    for study in shared:
        with shared[study].ledger.turn():
            shared[study].catch_up()
        job = study.job
        together.setdefault(replace(job, setup=job.setup.twin or job.setup).key, []).append(study)
    budgets = dict.fromkeys(shared, n_trials)
    for studies in together.values():
        begun = {study: len(shared[study].ledger.trials()) for study in studies}
        most = max(studies, key=begun.__getitem__)
        if begun[most] > max(n_trials, min(begun.values())):
            others = listing((s.job.setup.name for s in studies if begun[s] < begun[most]), limit=3)
            say(f"{most} has {begun[most]} trials, so as many are given to {others}.")
            budgets |= dict.fromkeys(studies, begun[most])
    return budgets


def _table(results: Sequence[StudyResult]) -> pd.DataFrame:
    rows = []
    for result in results:
        job = result.study.job
        about = {
            "task": job.problem.task.name,
            "dataset": job.problem.dataset_name,
            "model": job.setup.name,
            "fold": job.audited.fold,
            "train_fraction": job.audited.fraction,
            "metric": result.study.metric,
        }
        rows += [about | row for row in result.rows()]
    return pd.DataFrame(rows) if rows else pd.DataFrame({"best": []})
