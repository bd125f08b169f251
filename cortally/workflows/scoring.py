"""Scores candidates on benchmarks, each as a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.catalog import define_model
from cortally.catalog.lookup import is_reference
from cortally.catalog.own.importing import import_made, locate
from cortally.mlproject.ceilinged.decoding import TaskBenchmark
from cortally.mlproject.ceilinged.features import layer_names
from cortally.mlproject.ceilinged.interface import (
    FLOOR,
    HashedBenchmark,
    NamedCandidate,
    is_floor,
    stated,
)
from cortally.mlproject.ceilinged.jobs import FIGURES, ScoringJob
from cortally.mlproject.ceilinged.loading import load_benchmark
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.jobs import Outcome
from cortally.mlproject.options import FIRST_SEED, ScoringOptions, Selection
from cortally.mlproject.training import TrainingJob
from cortally.tracking.launched import vacant
from cortally.tracking.schema import FLOOR_MODELS, Kind, Tag
from cortally.tracking.writer import open_run
from cortally.workflows.request import Request, RunRows

_COLUMNS = ["model", "benchmark", "metric", "score", *FIGURES, "seed", "run_id"]

AnyJob = ScoringJob | TrainingJob
Candidates = list[tuple[str | None, Any]]
"""Each candidate, after the name that the user gave it, if any."""


def score_candidates(request: Request) -> RunRows:
    """Score each candidate on each benchmark as a run. Return a row for each, and the failures."""
    jobs, launched = _plan(request.scoring, request.selection), request.destination.launched
    store = request.destination.open(create=True)
    checked = check_jobs(jobs, store, request.training, request.compute)
    # The run that `mlflow run` opened becomes the score, if only one is asked for.
    only_scores = all(isinstance(job, ScoringJob) for job in jobs)
    outcomes = execute(checked, adopt=launched if only_scores else None)
    rows = [_row(outcome) for outcome in outcomes.finished if _is_shown(outcome.job)]
    if vacant(store, launched):
        links = "\n".join(f"- {store.run_link(row['run_id'])}" for row in rows)
        with open_run(
            store, "scores", Kind.SCORE, {Tag.DESCRIPTION: links or None}, adopt=launched
        ):
            pass
    failures = [error for job, error in outcomes.failures if _is_shown(job)]
    return RunRows(pd.DataFrame(rows, columns=_COLUMNS), failures)


def _is_shown(job: AnyJob) -> bool:
    """A decoding task's floors are trained only for the benchmark that may follow."""
    return isinstance(job, ScoringJob) or not job.floor_only


def _row(outcome: Outcome[AnyJob]) -> dict[str, Any]:
    job = outcome.job
    row = {"score": outcome.score, "seed": job.seed, "run_id": outcome.run_id}
    if isinstance(job, ScoringJob):
        return row | {"model": job.named.name, "benchmark": job.identifier, **outcome.details}
    task = job.problem.task
    return row | {"model": job.setup.name, "benchmark": task.name, "metric": task.metric}


def _plan(options: ScoringOptions, selection: Selection) -> list[AnyJob]:
    """Load the benchmarks and candidates. A decoding task has the jobs of ``cortally run``."""
    candidates: Candidates = [(None, candidate) for candidate in options.candidates]
    if isinstance(options.candidates, Mapping):
        candidates = list(options.candidates.items())
    scoring: list[ScoringJob] = []
    training: list[TrainingJob] = []
    for given in options.benchmarks:
        benchmark = given
        if isinstance(given, str | Path):
            benchmark = load_benchmark(given, data=selection.data, dataset=options.dataset or None)
        if isinstance(benchmark, TaskBenchmark):
            models = [
                define_model(model, name=name) if name else model for name, model in candidates
            ]
            chosen = selection.replace(models=models, layers=options.layers)
            training += benchmark.jobs(chosen, add_floor=True)
        elif isinstance(benchmark, HashedBenchmark):
            scoring += _hashed_jobs(given, benchmark, candidates, options.layers, selection.seeds)
        else:
            if options.layers or not candidates:
                raise InputError(
                    "A benchmark of your own takes candidates as they are. Name them with "
                    "`candidates`."
                )
            for name, candidate in candidates:
                named, folders = _as_it_is(name, candidate), _code_folders(given, candidate)
                scoring.append(ScoringJob(benchmark, named, FIRST_SEED, imported_from=folders))
    if len({job.key for job in scoring}) < len(scoring):
        raise InputError("Two candidates or benchmarks have one name. Give each its own.")
    return [*scoring, *training]


def _hashed_jobs(
    given: Any,
    benchmark: HashedBenchmark,
    candidates: Candidates,
    layers: Sequence[str],
    seeds: Sequence[int],
) -> list[ScoringJob]:
    """Return a job for each candidate, layer and seed, and one for the floor."""
    stimuli = getattr(benchmark, "stimuli", None)
    if stimuli and set(stimuli.names) <= {str(name) for name, _ in candidates}:
        candidates = [(None, dict(candidates))]  # One candidate's features, by stimulus.
    jobs = []
    for name, candidate in candidates or [(None, benchmark.usual_candidate)]:
        its_layers: Sequence[str | None] = () if is_floor(candidate) else layers
        if its_layers and stimuli:
            its_layers = layer_names(candidate, layers, stimuli)
        for layer in its_layers or [None]:
            named = benchmark.named(candidate, layer)
            if name:
                named = replace(named, name=f"{name}[{layer}]" if layer else name)
            is_by_name = isinstance(candidate, str) and candidate == named.name
            if named.name in FLOOR_MODELS and not is_by_name:
                raise InputError(f"{named.name!r} is the name of a floor. Give yours another.")
            jobs += [
                ScoringJob(benchmark, named, seed, imported_from=_code_folders(given, candidate))
                for seed in (seeds[:1] if named.deterministic else seeds)
            ]
    if not any(job.named.name == FLOOR for job in jobs):
        floor, folders = benchmark.named(FLOOR), _code_folders(given)
        jobs.append(ScoringJob(benchmark, floor, seeds[0], floor_only=True, imported_from=folders))
    return jobs


def _as_it_is(name: str | None, candidate: Any) -> NamedCandidate:
    if isinstance(candidate, str) and is_reference(candidate):
        given, candidate = candidate, import_made(candidate)
        name = name or stated(candidate, "identifier") or given.rpartition(":")[2]
    name = name or (candidate if isinstance(candidate, str) else stated(candidate, "identifier"))
    if not name:
        raise InputError("A candidate has no 'identifier'. Name it, as in {'my-model': candidate}.")
    return NamedCandidate(candidate, str(name), citation=str(stated(candidate, "bibtex") or ""))


def _code_folders(*given: Any) -> tuple[Path, ...]:
    """Return the folders that those of the form ``module:name`` were imported from."""
    references = [one for one in given if isinstance(one, str) and is_reference(one)]
    folders = (locate(reference, None)[1] for reference in references)
    return tuple(dict.fromkeys(folder for folder in folders if folder))
