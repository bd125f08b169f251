"""Training as a job: one model and seed on one split, and the fit that is its work."""

import math
import tempfile
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from cortally.base.errors import InputError, StoreError, describe
from cortally.base.folders import cache_folder, make_folder
from cortally.base.hashing import hash_file, hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.base.terminal import say
from cortally.catalog import ModelSetup, ModelSpec, Problem
from cortally.catalog.fixes import FIXES, hashed_fixes
from cortally.catalog.own.models import has_its_code
from cortally.metrics import Predictions
from cortally.mlproject.advice import chance_verdict, judge_folds, warn_of_chance
from cortally.mlproject.checks import absent_models, check_loggable, check_targets
from cortally.mlproject.data.audit import AuditedSplit
from cortally.mlproject.data.cache import ArrayFile
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.jobs import (
    Context,
    Cost,
    Fetch,
    Job,
    Outcome,
    Status,
    Work,
    remove_snapshots,
    snapshot_folder,
)
from cortally.mlproject.memory import peak_memory_mb, reset_peak_memory
from cortally.mlproject.model_check import check_on_task, needs_trial
from cortally.mlproject.models import Fit, check_model_fits, fit_model, is_deterministic
from cortally.mlproject.models.costs import check_memory, fit_cost
from cortally.mlproject.models.fit import DivergenceError
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.pretraining import Planned, find_overlap
from cortally.mlproject.record import (
    caveat_tags,
    installed_versions,
    job_config,
    job_params,
    job_tags,
    registry_tags,
    remarks_on_reuse,
)
from cortally.tracking import schema
from cortally.tracking.environment import describe_environment
from cortally.tracking.failures import NotAllowedError
from cortally.tracking.logged_models import ScoredOn
from cortally.tracking.paging import StoredRun
from cortally.tracking.predictions import (
    change_headline,
    has_headline,
    load_val_predictions,
    store_leave_outs,
    store_predictions,
    store_scores,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.schema import LINKED_STAGES, Artifact, Kind, Stage, Tag, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, retag

_MODEL_PARAMS = (
    *(Tag.MODEL, Tag.TASK, Tag.DATASET, Tag.SEED, Tag.FOLD, Tag.TRAIN_FRACTION, Tag.CONTROL),
    *(Tag.BASE_MODEL, Tag.ADAPTATION, Tag.LAYER, Tag.FAMILY, Tag.STEP, Tag.MODEL_URI),
    Tag.OVERLAP,
)


@dataclass(frozen=True)
class Measured:
    """A fit, its scores by stage, and what it cost."""

    fit: Fit
    scores: dict[Stage, dict[str, float]]
    usage: dict[str, float]


@dataclass(frozen=True)
class TrainingJob(Job["ModelFit"]):
    """One model and seed on one split. ``overlap`` is as :func:`find_overlap` returns it."""

    audited: AuditedSplit
    setup: ModelSetup
    seed: int
    floor_only: bool = False
    overlap: bool | None = None

    @property
    def problem(self) -> Problem:
        """The task and dataset."""
        return self.audited.problem

    @property
    def planned(self) -> Planned:
        """Its model and its data."""
        return Planned(self.setup, self.problem, self.audited.examples)

    @property
    def debug(self) -> bool:
        """Whether it is a quick trial, which never counts."""
        return self.audited.examples.is_sample

    @property
    def model_id(self) -> str | None:
        """The ID of the logged model that it starts from."""
        return self.setup.checkpoint.model_id if self.setup.checkpoint else None

    @cached_property
    def cell(self) -> tuple[str, str, int, float]:
        """All that decides the fit, apart from the seed."""
        audited, settings = self.audited, hash_json(self.setup.identity())
        return audited.protocol, settings, audited.fold, audited.fraction

    @cached_property
    def fixes(self) -> list[str]:
        """The names of the fixes that change this run's score."""
        configs = [self.problem.config(self.setup)] if FIXES else []
        return [fix.name for fix in hashed_fixes(configs, self.audited.examples)]

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the run's result, and of the names that it is filed under."""
        names = [self.problem.task.name, self.problem.dataset_name]
        return hash_json([*names, *self.cell, self.seed, *self.fixes])

    def __str__(self) -> str:
        fold, fraction = self.audited.fold, self.audited.fraction
        return (
            f"{self.setup.name} {self.problem.dataset_name}"
            + (f" fold {fold}" if self.problem.split.n_splits > 1 else "")
            + (f" fraction {fraction:g}" if fraction < 1 else "")
            + f" seed {self.seed}"
        )

    @property
    def cell_model(self) -> tuple[Hashable, ModelSpec]:
        """A cell holds all seeds and folds of one model on one dataset."""
        return (self.problem.task.name, self.problem.dataset_name, self.setup.name), self.setup.spec

    def logs_model(self, training: Training) -> bool:
        """Whether its model is to be logged."""
        return training.log_model and not self.floor_only

    def is_served_by(self, run: StoredRun, training: Training) -> bool:
        """A run without the model that is asked for does not serve."""
        return Tag.LOGGED_MODEL in run.tags or not self.logs_model(training)

    @classmethod
    def prepare(
        cls,
        jobs: Sequence[Self],
        statuses: Mapping[str, Status],
        training: Training,
        compute: Compute,
    ) -> dict[str, "ModelFit"]:
        """Preprocess the windows. A user's network is tried out once, even if its runs are done."""
        for job in jobs:
            if job.logs_model(training):
                check_loggable(job.setup)
        tried = {
            (job.setup.name, job.setup.config)
            for job in jobs
            if any(Tag.CHECKED in run.tags for run in statuses[job.key].runs)
        }
        loaded: dict[Hashable, Windows] = {}
        costs: dict[Hashable, Cost] = {}
        fits = {}
        for job in jobs:
            setup, is_done = job.setup, statuses[job.key].is_done
            is_untried = needs_trial(setup.spec) and (setup.name, setup.config) not in tried
            if is_done and not is_untried:
                continue
            data = (id(job.audited), setup.preprocessing)
            if data not in loaded:
                loaded[data] = load_windows(job.audited, setup.preprocessing)
            windows = loaded[data]
            if not is_done:
                fits[job.key] = fit = ModelFit(setup, windows, job)
                if (data, id(setup)) not in costs:
                    check_targets(job.problem, setup, windows)
                    check_model_fits(setup, windows, memory=not compute.is_remote)
                    costs[data, id(setup)] = fit.cost
                fit.cost = costs[data, id(setup)]
                fit.is_deterministic = is_deterministic(setup, windows)
            if is_untried:
                check_on_task(setup, windows)
                tried.add((setup.name, setup.config))
        return fits

    @classmethod
    def informed(cls, jobs: Sequence[Self], store: Store) -> list[Self]:
        """Learn what each model saw in pretraining. A quick trial tells the store nothing."""
        is_trial = any(job.debug for job in jobs)
        found = find_overlap([job.planned for job in jobs], store, write=not is_trial)
        return [
            job if overlap == job.overlap else replace(job, overlap=overlap)
            for job, overlap in zip(jobs, found, strict=True)
        ]

    @classmethod
    def announce(
        cls, jobs: Sequence[Self], statuses: Mapping[str, Status], training: Training
    ) -> None:
        """Also say why finished runs are trained again."""
        super().announce(jobs, statuses, training)
        by_cause: dict[str, list[TrainingJob]] = {}
        for job in jobs:
            status = statuses[job.key]
            if status.is_outdated:
                cause = f"with other versions than {installed_versions(job.setup.spec)}"
                by_cause.setdefault(cause, []).append(job)
            elif status.runs and not (status.is_done or training.force):
                by_cause.setdefault("without a logged model", []).append(job)
        for cause, repeated in by_cause.items():
            say(
                f"Finished {cause}, and so trained again: {listing(repeated, limit=3)}. "
                "The new runs replace the old."
            )

    @contextmanager
    def open(self, work: "ModelFit", context: Context) -> Iterator[RunWriter]:
        """Artifacts go first, so that a store which cannot take them costs no training."""
        absent = " ".join(absent_models(self.problem))
        tags = job_tags(self) | {Tag.NOT_APPLICABLE: absent or None}
        tags[Tag.DETERMINISTIC] = work.is_deterministic or None
        with context.open_run(self, Kind.DEBUG if self.debug else Kind.TRAIN, tags) as run:
            run.log_json(
                Artifact.CONFIG, job_config(self, work.windows, fast=context.training.fast)
            )
            run.log_json(Artifact.SPLIT, self.audited.split_members())
            run.log_json(Artifact.ENVIRONMENT, describe_environment())
            about = {"task": tags[Tag.TASK]}
            run.log_dataset(self.problem.dataset_name, self.audited.content, about)
            if self.model_id:
                run.log_model_input(self.model_id)
            yield run

    def finish(
        self, run: RunWriter, work: "ModelFit", result: Measured, context: Context
    ) -> Outcome[Self]:
        """Store the fit's predictions and scores, and test them against chance."""
        fit, scores, metric = result.fit, result.scores[Stage.TEST], self.problem.task.metric
        logs_model = self.logs_model(context.training)
        if fit.about:
            run.log_json(Artifact.NETWORK, fit.about)
        if logs_model:
            _log_model(self, work.windows, result, run)
        store_predictions(run, fit.test)
        if fit.fair:
            store_val_predictions(run, fit.fair)
        store_scores(run, result.scores, metric)
        if not self.debug:
            val = {Stage.VAL: fit.fair} if fit.fair else {}
            store_leave_outs(run, {Stage.TEST: fit.test} | val, metric)
        verdict = chance_verdict(self, fit.test, scores)
        undefined = f"{metric} is not defined here: the predictions or the targets are constant."
        n_splits = self.problem.split.n_splits
        computed = {"device": fit.device, "precision": fit.precision}
        run.log(
            metrics=result.usage | ({schema.N_SPLITS: n_splits} if n_splits > 1 else {}),
            params=job_params(self, work.windows) | computed,
            tags={
                Tag.RESUMED_AT: fit.resumed_at,
                **caveat_tags(self, fit.caveat),
                Tag.LOGGED_MODEL: logs_model or None,
                Tag.AT_CHANCE: bool(verdict) or None,
                Tag.DESCRIPTION: verdict or (undefined if math.isnan(scores[metric]) else None),
            },
        )
        run.complete(metric_key(Stage.TEST, metric))
        return Outcome(self, run.run_id, scores[metric], at_chance=bool(verdict))

    def reuse(self, run: StoredRun, store: Store) -> Outcome[Self]:
        """The run takes the task's present metric as its headline."""
        metric = self.problem.task.metric
        score = run.value(metric_key(Stage.TEST, metric))
        if not has_headline(run.tags, metric):
            score = change_headline(RunWriter(store, run.run_id), metric)
        tags = remarks_on_reuse(self, run.tags)
        if self.model_id and run.tags.get(Tag.MODEL_ID) != self.model_id:
            RunWriter(store, run.run_id).log_model_input(self.model_id)
        in_registry = {tag: tags.pop(tag) for tag in registry_tags(self.setup)}
        with suppress(NotAllowedError):  # A colleague's run keeps the names that it has.
            retag(store, run, in_registry)
        retag(store, run, tags | ({} if self.floor_only else {Tag.FLOOR_ONLY: None}))
        if self.overlap is not None:
            with suppress(NotAllowedError):  # Benchmarks go by what the store knows of the weights.
                retag(store, run, {Tag.OVERLAP: "true" if self.overlap else None})
        return Outcome(self, run.run_id, score, Tag.AT_CHANCE in run.tags, reused=True)

    def describe(self, outcome: Outcome[Self]) -> str:
        """Name the metric and its score."""
        score = "not applicable" if math.isnan(outcome.score) else f"{outcome.score:.3f}"
        remark = " (did not beat chance)" if outcome.at_chance else ""
        return f"{self.problem.task.metric} {score}{remark}"

    @classmethod
    def conclude(
        cls, outcomes: Sequence[Outcome[Self]], store: Store, *, blind: bool
    ) -> list[Outcome[Self]]:
        """Test each seed against chance on all of its folds together."""
        at_chance = judge_folds([outcome.job for outcome in outcomes], store)
        judged = [replace(o, at_chance=at_chance.get(o.job.key, o.at_chance)) for o in outcomes]
        if not blind:
            warn_of_chance(outcome.job for outcome in judged if outcome.at_chance)
        return judged


@dataclass(eq=False)
class ModelWork(Work):
    """Any work that fits one model on some windows. Their samples stay in the cache."""

    setup: ModelSetup
    windows: Windows

    @property
    def name(self) -> str:
        """The model's name."""
        return self.setup.name

    @cached_property
    def cost(self) -> Cost:
        """Estimated from a step of the model on a few windows."""
        return fit_cost(self.setup, self.windows)

    @property
    def code_folders(self) -> Sequence[Path]:
        """That of a user's model, if it was imported from one."""
        code = self.setup.spec.own
        return [code.imported_from] if code and code.imported_from else []

    @property
    def files(self) -> Sequence[Path]:
        """That of the samples, unless they are in memory."""
        samples = self.windows.samples
        return [samples.path] if isinstance(samples, ArrayFile) else []

    @property
    def uses_device(self) -> bool:
        """An estimator's worker may see no GPU."""
        return self.setup.spec.kind != "estimator"

    def has_its_code(self) -> bool:
        """Compare the model's hash with the planned one."""
        return has_its_code(self.setup.spec)

    def arrive(self, fetch: Fetch) -> None:
        """Read the samples where this worker has them."""
        for path in self.files:
            self.windows = replace(self.windows, samples=ArrayFile.open(fetch(path)))

    def check_memory(self) -> None:
        """Refuse a fit that has no room here."""
        check_memory(self.setup, self.windows)


@dataclass(eq=False)
class ModelFit(ModelWork):
    """A job's fit and test. All seeds of a model that no seed changes share one."""

    job: TrainingJob

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether no seed changes the fit."""
        return is_deterministic(self.setup, self.windows)

    @cached_property
    def key(self) -> str:
        """It lasts only as long as the command."""
        if self.is_deterministic:
            return hash_json([id(self.windows), *self.job.cell])
        return self.job.key

    def do(self, runs: Mapping[str, RunWriter], context: Context) -> Measured:
        """A network goes on from the last epoch that an interrupted run of its key finished."""
        ((key, run),) = runs.items()
        job = self.job
        reset_peak_memory()
        try:
            fit = fit_model(
                self.setup,
                self.windows,
                job.seed,
                partial(log_epoch, run),
                fast=context.training.fast,
                snapshots=None if job.debug else snapshot_folder(key),
                headline=job.problem.task.metric,
            )
        except DivergenceError:
            remove_snapshots(key)
            raise
        usage = fit.usage | {
            schema.TRAINING_TIME: fit.seconds,
            schema.PEAK_MEMORY: peak_memory_mb(),
        }
        if self.setup.tuning:
            fit = replace(fit, fair=_study_predictions(job, fit.val, run.store))
        also = [job.problem.task.metric]
        scores = {Stage.TEST: fit.test.scores(also=also), Stage.CHOSEN: fit.val.scores(also=also)}
        if fit.fair is fit.val:
            scores[Stage.FAIR] = scores[Stage.CHOSEN]
        elif fit.fair:
            scores[Stage.FAIR] = fit.fair.scores(also=also)
        known = {name: value for name, value in usage.items() if value is not None}
        return Measured(fit, scores, known)


def log_epoch(run: RunWriter, epoch: int, loss: float, scores: dict[str, float]) -> None:
    """Add an epoch's training loss and validation scores to the run's curves."""
    curves = {metric_key(Stage.VAL, name): score for name, score in scores.items()}
    run.log(metrics=curves | {metric_key(Stage.TRAIN, "loss"): loss}, step=epoch)


def _study_predictions(job: TrainingJob, val: Predictions, store: Store) -> Predictions | None:
    """Validation chose a tuned model's settings too, and only its study can undo that."""
    tuning = job.setup.tuning
    assert tuning
    try:
        if not study_is_validated(
            store, tuning.study_run, job.problem.task.metric, tuning.n_trials
        ):
            return None
        stored = load_val_predictions(tuning.study_run, tracking_uri=store.uri)
    except (InputError, StoreError) as error:  # That is no reason to lose the test score.
        warn(f"{job} gets its val_fair/ scores when the command is repeated. {describe(error)}")
        return None
    return replace(stored, subject=val.subject, recording=val.recording)


def _log_model(job: TrainingJob, windows: Windows, result: Measured, run: RunWriter) -> None:
    """The scores of a control or a debug run say nothing of a model, so they are not linked."""
    from cortally.mlproject.logged.saving import save_model

    problem, tags = job.problem, job_tags(job)
    params = {tag.name.lower(): tags.get(tag) for tag in _MODEL_PARAMS}
    scores = [metric_key(s, name) for s in LINKED_STAGES for name in result.scores.get(s, ())]
    scored_on = None
    if not (job.debug or problem.shuffle_labels):
        scored_on = ScoredOn(
            task=problem.task.name, dataset=problem.dataset_name, protocol=job.audited.protocol
        )
    with tempfile.TemporaryDirectory(dir=make_folder(cache_folder())) as folder:
        save_model(job, windows, result.fit, Path(folder))
        for weights in Path(folder).glob("*.safetensors"):  # So that a copy is known as the run's.
            run.log(tags={Tag.TRAINED_WEIGHTS: hash_file(weights)})
        run.log_model(Path(folder), params | {"debug": job.debug or None}, scores, scored_on)
