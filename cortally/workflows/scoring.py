"""Scores candidates on benchmarks, each as a run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.base.errors import InputError, describe
from cortally.base.notes import collect_notes
from cortally.base.options import as_list
from cortally.base.phrases import counted
from cortally.base.shortages import job_failure
from cortally.base.terminal import say
from cortally.catalog import define_model
from cortally.catalog.lookup import is_reference
from cortally.catalog.own.importing import import_made
from cortally.mlproject.ceilinged.decoding import TaskBenchmark
from cortally.mlproject.ceilinged.interface import (
    FLOOR,
    HashedBenchmark,
    NamedCandidate,
    is_floor,
    stated,
)
from cortally.mlproject.ceilinged.jobs import ScoringJob, run_trial
from cortally.mlproject.ceilinged.loading import load_benchmark
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.libraries import Member, runs_to_replace
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.record import remarks
from cortally.tracking import schema
from cortally.tracking.launched import vacant
from cortally.tracking.outbox.recovery import await_delivery
from cortally.tracking.schema import Kind, Tag
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import Store
from cortally.tracking.writer import open_run, retag
from cortally.workflows.request import Destination, Request

_FIGURES = (schema.ERROR, schema.RAW, schema.CEILING)
_COLUMNS = ["model", "benchmark", "metric", "score", *_FIGURES, "seed", "run_id"]

Named = list[tuple[str | None, Any]]


def score_candidates(request: Request) -> tuple[pd.DataFrame, list[Exception]]:
    """Score each candidate on each benchmark as a run. Return a row for each, and the failures."""
    asked, selection = request.scoring, request.selection
    scoring = Scoring(request.destination, selection.n_seeds, request.training.force)
    where = {"data": selection.data, "dataset": asked.dataset}
    table = scoring.run(asked.benchmarks, asked.candidates, list(asked.layers), **where)
    return table, scoring.failures


@dataclass
class Scoring:
    """One command's work. A failure is kept in ``failures``, and does not stop the rest."""

    destination: Destination
    n_seeds: int
    force: bool
    failures: list[Exception] = field(default_factory=list)

    def run(
        self, benchmarks: Any, candidates: Any, layers: list[str], **where: Any
    ) -> pd.DataFrame:
        """Check everything and its memory first, and then score."""
        named: Named = [(None, one) for one in as_list(candidates)]
        named = list(candidates.items()) if isinstance(candidates, Mapping) else named
        seeds, trials, jobs = list(Selection(n_seeds=self.n_seeds).seeds), [], []
        for given in as_list(benchmarks):
            found = load_benchmark(given, **where) if isinstance(given, str | Path) else given
            if isinstance(found, TaskBenchmark):
                if layers:
                    raise InputError(f"--layers is for encoding, and {given} is a decoding task.")
                models = [define_model(one, name=name) if name else one for name, one in named]
                jobs += found.jobs(
                    models, seeds, add_floor=True, tracking_uri=self.destination.tracking_uri
                )
            else:
                trials += _trials(found, named, layers, seeds)
        if len({trial.key for trial in trials}) < len(trials):
            raise InputError("Two candidates or benchmarks have one name. Give each its own.")
        store = self.destination.open(create=True)
        checked = check_jobs(jobs, store, Training(force=self.force), Compute(workers=1))
        rows = self._score(trials, store)
        outcomes = execute(checked)
        self.failures += [error for job, error in outcomes.failures if not job.floor_only]
        rows += [
            {"model": job.setup.name, "benchmark": job.problem.task.name, "seed": job.seed}
            | {"metric": job.problem.task.metric, "score": done.score, "run_id": done.run_id}
            for done in outcomes.finished
            if not (job := done.job).floor_only
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    def _score(self, trials: list[ScoringJob], store: Store) -> list[dict[str, Any]]:
        with collect_notes(quiet=True):
            earlier = runs_by_key(store, {trial.key for trial in trials}) if trials else {}
        kept = {
            trial.key: earlier[trial.key][0]
            for trial in trials
            if not self.force and trial.entrant.config and trial.key in earlier
            if earlier[trial.key][0].tags.get(Tag.CONFIG) == trial.entrant.config
        }
        members = [
            Member((trial.identifier, trial.entrant.name), trial.model, kept.get(trial.key))
            for trial in trials
            if trial.model
        ]
        unfit = runs_to_replace(members, store)
        kept = {key: run for key, run in kept.items() if run.run_id not in unfit}
        pending = [trial for trial in trials if trial.key not in kept]
        for trial in {(id(t.benchmark), t.entrant.name): t for t in pending}.values():
            if preallocate := stated(trial.benchmark, "preallocate_memory"):
                preallocate(trial.entrant.candidate)
            if trial.is_own:
                _ = trial.benchmark.ceiling  # One at or below zero is refused before any run.
        if trials:
            say(f"{counted(len(pending), 'run')} to score, {len(kept):,} already finished.")
        replaced = {key: [run.run_id for run in runs] for key, runs in earlier.items()}
        store, launched, rows = replace(store, replaced=replaced), self.destination.launched, []
        # The run that `mlflow run` opened becomes the score, if only one is asked for.
        asked = [trial for trial in trials if not trial.floor_only]
        adopter = asked[0] if launched and len(asked) == 1 and asked[0].key not in kept else None
        for trial in trials:
            if run := kept.get(trial.key):
                ranked = {} if trial.floor_only else {Tag.FLOOR_ONLY: None}
                retag(store, run, remarks(trial) | ranked)
                held = store.client.get_run(run.run_id).data.metrics
                rows.append(_row(trial, run.run_id, {"headline": run.tags[Tag.METRIC], **held}))
                continue
            try:
                rows.append(
                    _row(trial, *run_trial(trial, store, launched if trial is adopter else None))
                )
                say(f"{trial}: {rows[-1]['metric']} {rows[-1]['score']:.3f}")
            except Exception as error:  # A user's candidate or benchmark can raise anything.
                self.failures.append(job_failure(error, f"score {trial}"))
                say(f"{trial}: failed. {describe(self.failures[-1])}")
        await_delivery(store.client, store.uri, {trial.key for trial in pending})
        if not adopter and vacant(store, launched):
            links = "\n".join(f"- {store.run_link(row['run_id'])}" for row in rows)
            with open_run(
                store, "scores", Kind.SCORE, {Tag.DESCRIPTION: links or None}, adopt=launched
            ):
                pass
        return rows


def _trials(benchmark: Any, named: Named, layers: list[str], seeds: list[int]) -> list[ScoringJob]:
    if not isinstance(benchmark, HashedBenchmark):
        if layers or not named:
            raise InputError(
                "A benchmark of your own takes candidates as they are. Name them with -m."
            )
        return [ScoringJob(benchmark, _as_it_is(name, one), seeds[0]) for name, one in named]
    shown = getattr(benchmark, "stimuli", None)
    if shown and {*shown.names} <= {str(name) for name, _ in named}:
        named = [(None, dict(named))]  # One candidate's features, by stimulus.
    trials = []
    for name, one in named or [(None, benchmark.usual_candidate)]:
        for layer in [None] if is_floor(one) or not layers else [*layers]:
            entrant = benchmark.named(one, layer)
            entrant = (
                replace(entrant, name=f"{name}[{layer}]" if layer else name) if name else entrant
            )
            if entrant.name in schema.FLOOR_MODELS and not (
                isinstance(one, str) and one == entrant.name
            ):
                raise InputError(f"{entrant.name!r} is the name of a floor. Give yours another.")
            trials += [
                ScoringJob(benchmark, entrant, s)
                for s in seeds[: 1 if entrant.deterministic else None]
            ]
    if not any(trial.entrant.name == FLOOR for trial in trials):
        trials.append(ScoringJob(benchmark, benchmark.named(FLOOR), seeds[0], floor_only=True))
    return trials


def _as_it_is(name: str | None, candidate: Any) -> NamedCandidate:
    if isinstance(candidate, str) and is_reference(candidate):
        given, candidate = candidate, import_made(candidate)
        name = name or stated(candidate, "identifier") or given.rpartition(":")[2]
    name = name or (candidate if isinstance(candidate, str) else stated(candidate, "identifier"))
    if not name:
        raise InputError("A candidate has no 'identifier'. Name it, as in {'my-model': candidate}.")
    return NamedCandidate(candidate, str(name), citation=str(stated(candidate, "bibtex") or ""))


def _row(trial: ScoringJob, run_id: str, held: dict[str, Any]) -> dict[str, Any]:
    return {
        "model": trial.entrant.name,
        "benchmark": trial.identifier,
        "metric": held["headline"].partition("/")[2],
        "score": held[held["headline"]],
        **{name: held.get(name, math.nan) for name in _FIGURES},
        "seed": trial.seed,
        "run_id": run_id,
    }
