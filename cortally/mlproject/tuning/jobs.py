"""A study as a job. The command keeps its ledger and its run, and workers get single trials."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from cortally.base.errors import CortallyError, InputError, TrainingError
from cortally.base.phrases import listing
from cortally.base.terminal import say
from cortally.metrics import Predictions
from cortally.mlproject.checks import check_targets
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.executor import Workers, check_jobs, execute
from cortally.mlproject.jobs import Context, Job, Outcome, Parts, Status, Work, WorkerDeathError
from cortally.mlproject.model_check import check_on_task
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.tuning.ledger import TOO_MANY_DEATHS, Attempt
from cortally.mlproject.tuning.sampling import Trial, n_independent
from cortally.mlproject.tuning.sharing import SharedStudy
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.mlproject.tuning.trials import (
    TrialRefit,
    TrialReport,
    TrialWork,
    close_interrupted,
    failed,
    lacking_predictions,
    needs_validation,
    validate_study,
    without_test,
)
from cortally.mlproject.tuning.tuned_runs import outdates_runs
from cortally.tracking.channels import Direct
from cortally.tracking.failures import explained
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Artifact, Kind, Stage, Tag, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run, user_name


class FruitlessStudyError(TrainingError):
    """Every trial of a study failed. ``errors`` are those of this command's trials."""

    errors: Sequence[CortallyError] = ()


def run_studies(
    jobs: Sequence["StudyJob"], store: Store, training: Training, compute: Compute, workers: Workers
) -> list[StudyResult]:
    """Finish every study, and then raise an error if some have no trial that succeeded."""
    if not training.force and all(job.shared.ledger.is_done(job.n_trials) for job in jobs):
        compute = Compute(workers=1)  # No worker is waited for that would have nothing to do.
    outcomes = execute(check_jobs(jobs, store, training, compute), workers=workers)
    fruitless = {}
    for job, error in outcomes.failures:
        if not isinstance(error, FruitlessStudyError):
            raise error
        fruitless[job.study] = error
    if fruitless:
        raise _no_benchmark(fruitless)
    return [outcome.details for outcome in outcomes.finished]


def _no_benchmark(fruitless: Mapping[Study, FruitlessStudyError]) -> CortallyError:
    errors = [error for failure in fruitless.values() for error in failure.errors]
    lines = (
        f"  {study}: {failure.errors[0] if failure.errors else failure}"
        for study, failure in fruitless.items()
    )
    is_bad_input = errors and all(isinstance(error, InputError) for error in errors)
    return (InputError if is_bad_input else CortallyError)(
        "Every trial of these studies failed, so no benchmark was made:\n"
        + listing(lines, limit=5, separator="\n")
        + "\nCorrect the model or its 'search'. The same command then starts these afresh, and "
        "keeps the others."
    )


@dataclass(frozen=True, eq=False)
class StudyJob(Job["StudyTrials"]):
    """Brings a study to ``n_trials``. All commands of one person write to one run."""

    shared: SharedStudy
    n_trials: int

    verb: ClassVar[str] = "tune"
    is_cooperative: ClassVar[bool] = True

    @property
    def study(self) -> Study:
        """What is searched."""
        return self.shared.ledger.study

    @property
    def key(self) -> str:
        return self.study.key

    def __str__(self) -> str:
        return str(self.study)

    @classmethod
    def prepare(
        cls,
        jobs: Sequence[Self],
        statuses: Mapping[str, Status],
        training: Training,
        compute: Compute,
    ) -> dict[str, "StudyTrials"]:
        """A test part that cannot be scored is refused now, and so costs no study."""
        trials = {}
        for job in jobs:
            untuned = job.study.job
            windows = load_windows(untuned.audited, untuned.setup.preprocessing)
            check_targets(untuned.problem, untuned.setup, windows)
            check_model_fits(untuned.setup, windows, memory=not compute.is_remote)
            check_on_task(untuned.setup, windows)
            trials[job.key] = StudyTrials(job, without_test(windows), training, compute)
        return trials

    @contextmanager
    def open(self, work: "StudyTrials", context: Context) -> Iterator[RunWriter]:
        """Open one's own run of the study, unless a finished run has all that it would record."""
        study, store, user = self.study, context.store, user_name(context.store)
        with ExitStack() as stack:
            with self.shared.ledger.turn():
                self.shared.catch_up()
                own_runs = [r.run_id for r in self.shared.runs if r.tags.get(Tag.USER) == user]
                work.recorded = self._recorded(own_runs, work.windows)
                if work.recorded:
                    run = RunWriter(store, work.recorded.run_id)
                    work.run_id = run.run_id if run.run_id in own_runs else None
                else:
                    tags = study.tags | {Tag.KEY: study.key, Tag.USER: user}
                    earlier = own_runs[0] if own_runs else None
                    opening = open_run(store, f"{study} study", Kind.STUDY, tags, adopt=earlier)
                    run = stack.enter_context(opening)
                    with explained(store.uri, "continue the study's run"):
                        store.client.update_run(run.run_id, status="RUNNING")
                    run.log(params={"sampler_seed": study.sampler_seed, "prune": study.prune})
                    work.run, work.run_id = run, run.run_id
            stack.callback(work.abandon)
            yield run

    def _recorded(self, own_runs: Sequence[str], windows: Windows) -> StudyResult | None:
        """A colleague's run is never changed, so it serves only if nothing is left to do."""
        store = self.shared.store
        if not self.shared.ledger.is_done(self.n_trials):
            return None
        for result in self.shared.recording():
            if result.run_id in own_runs:
                return result
            if not (needs_validation(result, windows, store) or outdates_runs(result, store)):
                return result
        return None

    def finish(
        self, run: RunWriter, work: "StudyTrials", result: Any, context: Context
    ) -> Outcome[Self]:
        """Record the trials and the validation predictions if need be, and name the best."""
        study, ledger = self.study, self.shared.ledger
        ended = work.recorded or self._record(run, work.errors)
        say(f"{study}: {ended.summary()} ({study.space.describe(ended.best.params)}).")
        if len(ended.trials) < self.n_trials:
            say(f"{study}: these are all the settings that its search space has.")
        elif len(ended.trials) > self.n_trials:
            say(f"{study}: it has more trials than the {self.n_trials} asked for, and all count.")
        if work.run_id:
            with ledger.turn():
                ended = ledger.result(work.run_id)
                validate_study(ended, work.windows, context.store, work.refitted)
        return Outcome(self, run.run_id, ended.best.value or 0.0, details=ended)

    def _record(self, run: RunWriter, errors: Sequence[CortallyError]) -> StudyResult:
        ledger = self.shared.ledger
        with ledger.turn():
            self.shared.catch_up()  # Somebody with another storage may have finished meanwhile.
            result = ledger.result(run.run_id)
        run.log_json(Artifact.TRIALS, result.rows())
        if not result.complete:
            ledger.give_up()
            cause = next((trial.error for trial in result.trials), None)
            failure = FruitlessStudyError(f"Every trial failed, the first with: {cause}")
            failure.errors = errors
            raise failure
        Direct(run.store, run.run_id).remove_tag(Tag.ERROR)
        run.log(
            metrics={metric_key(Stage.CHOSEN, self.study.metric): result.best.value or 0.0},
            tags={Tag.TUNING_TRIALS: len(result.trials), Tag.DESCRIPTION: result.description()},
            step=len(result.trials),
        )
        return result

    def reuse(self, run: StoredRun, store: Store) -> Outcome[Self]:
        """A study is never looked up by its key: :meth:`open` finds the run that serves."""
        raise NotImplementedError


class StudyTrials(Parts):
    """Hands out a study's trials beside any other commands, until its budget is spent.

    With ``force``, the trials that stored no validation predictions are then fitted again.

    Attributes
    ----------
    recorded : StudyResult, optional
        The study as a finished run has it, if there is no trial to add to that.
    run_id : str, optional
        One's own run of the study. There is none if a colleague's serves.
    """

    def __init__(
        self, job: StudyJob, windows: Windows, training: Training, compute: Compute
    ) -> None:
        self.study, self.ledger, self.store = job.study, job.shared.ledger, job.shared.store
        self.n_trials, self.windows, self._force = job.n_trials, windows, training.force
        self.recorded: StudyResult | None = None
        self.run: RunWriter | None = None
        self.run_id: str | None = None
        self.errors: list[CortallyError] = []
        self.refitted: dict[str, Predictions | None] = {}
        self._held: dict[str, Attempt] = {}
        self._has_said_waiting = False

        study = self.study
        budget = int(min(job.n_trials, study.space.size))
        n_ended = len(self.ledger.result("").trials)
        typical = TrialWork(study.job.setup, windows, study, Trial(0, {}))
        super().__init__([typical] * max(budget - n_ended, 1))
        n_parallel = min(n_independent(pruned=bool(study.watched)), budget) - n_ended
        # Unasked, this machine's cores are not divided among workers that would soon be idle.
        is_asked = compute.is_remote or compute.most_workers
        if not is_asked and n_parallel < len(self.expected):
            n_parallel = 1
        self._width = max(n_parallel, 1)

    @property
    def width(self) -> int:
        """Those that depend on no other can be done at once, and the rest one by one."""
        return self._width

    def next_work(self, run: RunWriter) -> Work | None:
        """Return the next trial, unless it has to wait for earlier ones."""
        if self.failure:
            return None
        work = self._next_refit() if self._is_spent() else self._next_trial(run)
        if work:
            work.cost = self.expected[0].cost
        return work

    def take(self, work: Work, result: Any) -> None:
        """Settle a trial. An exception other than its worker's death is no fault of its own."""
        if isinstance(work, TrialRefit):
            if isinstance(result, Exception):
                self.failure = result
            else:
                self.refitted[work.trial.settings_key] = result
            return
        assert isinstance(work, TrialWork)
        if isinstance(result, WorkerDeathError):
            result = failed(work.trial, TrainingError(TOO_MANY_DEATHS))
        if isinstance(result, Exception):
            self.failure = result
        else:
            self._settle(work.key, result)

    @property
    def is_done(self) -> bool:
        """Whether no command has anything left to do for it."""
        return bool(self.failure) or (self._is_spent() and not self._to_refit)

    def abandon(self) -> None:
        """Leave the trials that have not ended to whichever command comes next."""
        while self._held:
            self.ledger.abandon(self._held.popitem()[1])

    def _is_spent(self) -> bool:
        return bool(self.recorded) or self.ledger.is_done(self.n_trials)

    def _next_trial(self, run: RunWriter) -> TrialWork | None:
        """Beside its other trials, a command begins only one that depends on no earlier result."""
        study, n_allowed = self.study, self.n_trials
        if self._held:
            n_allowed = min(n_allowed, n_independent(pruned=bool(study.watched)))
        attempt = self.ledger.claim(n_allowed, self._mourn)
        if attempt is None:
            if not (self._held or self._has_said_waiting or self._is_spent()):
                say(f"{study}: its last trials are with other commands.")
                self._has_said_waiting = True
            return None
        self._held[attempt.key] = attempt
        earlier = self.ledger.trials()[: attempt.trial.number] if study.watched else []
        return TrialWork(
            study.job.setup, self.windows, study, attempt.trial, attempt.key, run.run_id, earlier
        )

    def _settle(self, key: str, report: TrialReport) -> None:
        study, trial = self.study, report.trial
        self.ledger.settle(self._held.pop(key), trial)
        close_interrupted(self.store, trial, key)
        self._width = max(self._width - 1, 1)
        place = f"[{trial.number + 1}/{self.n_trials}] {study} trial {trial.number}"
        settings = study.space.describe(trial.params)
        if report.error:
            self.errors.append(report.error)
            say(f"{place}: failed ({settings}). {report.error}")
        elif trial.value is None:
            say(f"{place}: pruned ({settings})")
        else:
            say(f"{place}: val/{study.metric} {trial.value:.3f} ({settings})")
            assert self.run
            point = {metric_key(Stage.VAL, study.metric): trial.value}
            self.run.log(metrics=point, step=trial.number)

    def _mourn(self, trial: Trial, key: str | None) -> None:
        say(f"{self.study}: trial {trial.number} was interrupted.")
        close_interrupted(self.store, trial, key)

    @cached_property
    def _to_refit(self) -> deque[Trial]:
        """Read it only once the budget is spent."""
        if self._force and self.run_id:
            result = self.ledger.result(self.run_id)
            if result.complete and needs_validation(result, self.windows, self.store):
                return deque(lacking_predictions(result, self.store))
        return deque()

    def _next_refit(self) -> TrialRefit | None:
        if not self._to_refit:
            return None
        study, trial = self.study, self._to_refit.popleft()
        say(f"{study}: fitting trial {trial.number} again, for its validation predictions.")
        return TrialRefit(study.job.setup, self.windows, study, trial)
