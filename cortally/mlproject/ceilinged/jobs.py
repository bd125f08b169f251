"""Scoring as a job: one candidate on one benchmark, and the run that records it."""

import math
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.catalog import ModelSpec
from cortally.catalog.fixes import hashed_fixes
from cortally.catalog.own.models import has_its_code
from cortally.metrics.lookup import CEILED
from cortally.mlproject.ceilinged.features import Features
from cortally.mlproject.ceilinged.interface import (
    HashedBenchmark,
    NamedCandidate,
    is_floor,
    preallocate_memory,
    stated,
)
from cortally.mlproject.ceilinged.score import Score, as_score
from cortally.mlproject.devices import current_device
from cortally.mlproject.jobs import Context, Cost, Fetch, Job, Outcome, Status, Work
from cortally.mlproject.memory import peak_memory_mb, reset_peak_memory
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.record import installed_versions, settings_tags
from cortally.tracking import schema
from cortally.tracking.ceilinged import ScoreRecord
from cortally.tracking.environment import NO_LIBRARY, describe_environment, known_fixes_tag
from cortally.tracking.paging import StoredRun
from cortally.tracking.pseudonyms import pseudonyms
from cortally.tracking.schema import Artifact, Kind, Tag
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, retag

FIGURES = (schema.ERROR, schema.RAW, schema.CEILING)


@dataclass(frozen=True, eq=False)
class ScoringJob(Job["ScoringWork"]):
    """A candidate and seed on a benchmark, which may be any object with Brain-Score's members.

    ``imported_from`` has the folders of the user's modules that the two were taken from.
    """

    benchmark: Any
    named: NamedCandidate
    seed: int
    floor_only: bool = False
    imported_from: tuple[Path, ...] = ()

    verb: ClassVar[str] = "score"

    @cached_property
    def identifier(self) -> str:
        """The benchmark's name."""
        identifier = stated(self.benchmark, "identifier")
        if not (identifier and callable(self.benchmark)):
            raise InputError(
                f"An object of type {type(self.benchmark).__name__} is no benchmark. One has an "
                "'identifier', and is called with a candidate."
            )
        return str(identifier)

    @cached_property
    def key(self) -> str:
        """A hash of the run's place. A changed candidate of the same name takes that place."""
        protocol = self.benchmark.protocol if self.is_hashed else None
        version = str(stated(self.benchmark, "version"))
        place = [Kind.SCORE, self.identifier, version, protocol, self.named.name, self.seed]
        return hash_json([*place, *self.fixes])

    @cached_property
    def configs(self) -> list[dict[str, Any]]:
        """The settings on each dataset of one of cortally's benchmarks, as a training run has."""
        if not self.is_hashed:
            return []
        configs = [dataset.config(self.model) for dataset in self.benchmark.datasets]
        scoring = getattr(self.benchmark, "scoring", None)
        return [
            config
            | {
                "task": {"name": self.identifier, "objective": self.benchmark.objective},
                "model": config.get("model", {}) | {"name": self.named.name},
                "scoring": scoring and scoring.model_dump(mode="json", exclude={"test"}),
            }
            for config in configs or [{}]
        ]

    @cached_property
    def fixes(self) -> list[str]:
        """The names of the fixes that change this run's score."""
        return [fix.name for fix in hashed_fixes(self.configs)]

    @property
    def is_hashed(self) -> bool:
        """Whether the benchmark is one of cortally's."""
        return isinstance(self.benchmark, HashedBenchmark)

    @property
    def model(self) -> ModelSpec | None:
        """The candidate, if cortally fits it."""
        candidate = self.named.candidate
        return candidate if self.is_hashed and isinstance(candidate, ModelSpec) else None

    @property
    def cell_model(self) -> tuple[Hashable, ModelSpec] | None:
        return ((self.identifier, self.named.name), self.model) if self.model else None

    def __str__(self) -> str:
        seed = "" if self.named.deterministic else f" seed {self.seed}"
        return f"{self.named.name} {self.identifier}{seed}"

    def is_served_by(self, run: StoredRun, training: Training) -> bool:
        """Only a candidate that has a hash is known to be unchanged."""
        return bool(self.named.config) and run.tags.get(Tag.CONFIG) == self.named.config

    @classmethod
    def prepare(
        cls,
        jobs: Sequence[Self],
        statuses: Mapping[str, Status],
        training: Training,
        compute: Compute,
    ) -> dict[str, "ScoringWork"]:
        """Check each candidate and its memory, and refuse a ceiling at or below zero."""
        costs: dict[Hashable, Cost] = {}
        works = {}
        for job in jobs:
            if statuses[job.key].is_done:
                continue
            benchmark, candidate = job.benchmark, job.named.candidate
            pair = (id(benchmark), job.named.name)
            if pair not in costs:
                # Another machine's memory is checked there.
                with suppress(MemoryError) if compute.is_remote else nullcontext():
                    preallocate_memory(benchmark, candidate)
                costs[pair] = benchmark.cost(candidate) if job.is_hashed else Cost()
            if job.is_hashed:
                _ = benchmark.ceiling  # It is kept, and so workers get it too.
            works[job.key] = ScoringWork(job, costs[pair])
        return works

    @contextmanager
    def open(self, work: "ScoringWork", context: Context) -> Iterator[RunWriter]:
        with context.open_run(self, Kind.SCORE, self._tags()) as run:
            run.log_json(Artifact.ENVIRONMENT, describe_environment())
            if self.is_hashed:
                run.log_json(Artifact.CONFIG, {"datasets": self.configs})
            yield run

    def finish(
        self,
        run: RunWriter,
        work: "ScoringWork",
        result: tuple[Score, dict[str, float]],
        context: Context,
    ) -> Outcome[Self]:
        """Store the score with its parts. The outcome's ``details`` are its figures."""
        score, usage = result
        record = self._record(score)
        is_public = self.is_hashed and self.benchmark.public_names
        run.log_json(Artifact.SCORE, _described(score, private=not is_public))
        metrics = record.metrics() | usage
        run.log(metrics=metrics, params={"device": self._device()}, tags=record.tags())
        run.complete(record.headline)
        return self._outcome(run.run_id, record.headline, metrics)

    def reuse(self, run: StoredRun, store: Store) -> Outcome[Self]:
        """The run takes the tags that can change while the score does not."""
        tags = self._record(Score(0, metric="raw")).tags()
        cited = {tag: tags[tag] for tag in (Tag.CITATION, Tag.MODEL_CITATION) if tags[tag]}
        cited[Tag.PARENTS] = tags[Tag.PARENTS]
        ranked = {} if self.floor_only else {Tag.FLOOR_ONLY: None}
        retag(store, run, cited | self._how_made() | ranked)
        metrics = store.client.get_run(run.run_id).data.metrics
        return replace(self._outcome(run.run_id, run.tags[Tag.METRIC], metrics), reused=True)

    def describe(self, outcome: Outcome[Self]) -> str:
        return f"{outcome.details['metric']} {outcome.score:.3f}"

    def _outcome(self, run_id: str, headline: str, metrics: Mapping[str, float]) -> Outcome[Self]:
        figures = {name: metrics.get(name, math.nan) for name in FIGURES}
        details = {"metric": headline.partition("/")[2], **figures}
        return Outcome(self, run_id, metrics[headline], details=details)

    def _device(self) -> object:
        """Return where a network computed, if cortally ran one."""
        if self.model:
            return None if self.model.kind == "estimator" else current_device()
        return getattr(self.named.candidate, "device", None) if self.is_hashed else None

    def _tags(self) -> dict[Tag, object]:
        benchmark, named = self.benchmark, self.named
        tags: dict[Tag, object] = {
            Tag.TASK: self.identifier,
            Tag.MODEL: named.name,
            Tag.SEED: self.seed,
            Tag.CONFIG: named.config,
            Tag.FLOOR_ONLY: self.floor_only or None,
            Tag.APPLIES_TO: named.applies_to,
            Tag.MODALITY: stated(benchmark, "modality"),
        }
        if not self.is_hashed:
            return tags
        return tags | {
            Tag.PROTOCOL: benchmark.protocol,
            Tag.FIXES: " ".join(self.fixes) or None,
            **self._how_made(),
            Tag.LIBRARIES: installed_versions(self.model) if self.model else NO_LIBRARY,
            Tag.OBJECTIVE: benchmark.objective,
            Tag.DETERMINISTIC: named.deterministic or None,
            Tag.CAVEAT: "\n".join(benchmark.caveats) or None,
            Tag.NOT_APPLICABLE: " ".join(benchmark.not_applicable) or None,
        }

    def _how_made(self) -> dict[Tag, str | None]:
        """A benchmark's datasets share their preprocessing and training."""
        tags = known_fixes_tag()
        if self.model and self.benchmark.datasets:
            problem = self.benchmark.datasets[0].regression
            tags |= settings_tags(problem, problem.setup(self.model))
        return tags

    def _record(self, score: Score) -> ScoreRecord:
        """By Brain-Score's interface a score is already divided. cortally's say whether it is."""
        benchmark = self.benchmark
        version, parent = stated(benchmark, "version"), stated(benchmark, "parent")
        about: dict[str, Any] = {
            "identifier": self.identifier,
            "version": 1 if version is None else version,
            "parents": stated(benchmark, "parents") or ((str(parent),) if parent else ()),
            "citation": stated(benchmark, "bibtex") or "",
            "model_citation": self.named.citation,
            "error": score.error,
        }
        if self.is_hashed and score.ceiling is None:
            return ScoreRecord(metric=score.metric, raw=score.center, **about)
        record, raw = ScoreRecord(ceiled=score.center, **about), _single(score.raw)
        if raw is not None:
            metric = raw.metric if isinstance(raw.metric, str) and raw.metric != CEILED else "raw"
            record = replace(record, raw=raw.center, metric=metric)
        top = _single(stated(benchmark, "ceiling") if score.ceiling is None else score.ceiling)
        if top is None or math.isnan(top):  # Brain-Score's benchmarks without one state NaN.
            return record
        kind: Any = top.bounds or "score"
        return replace(record, ceiling=top.center, ceiling_error=top.error, ceiling_kind=kind)


@dataclass(eq=False)
class ScoringWork(Work):
    """Calls a job's benchmark, which takes its responses and its ceiling along to a worker."""

    job: ScoringJob
    estimate: Cost

    participle: ClassVar[str] = "scored"

    @property
    def key(self) -> str:
        return self.job.key

    @property
    def name(self) -> str:
        return self.job.named.name

    @property
    def cost(self) -> Cost:
        return self.estimate

    @property
    def uses_device(self) -> bool:
        """Features that exist already, and estimators, may be scored where there is no GPU."""
        job = self.job
        if job.model:
            return job.model.kind != "estimator"
        return not (is_floor(job.named.candidate) or isinstance(job.named.candidate, Features))

    @property
    def code_folders(self) -> Sequence[Path]:
        code = self.job.model.own if self.job.model else None
        of_model = [code.imported_from] if code and code.imported_from else []
        return list(dict.fromkeys([*self.job.imported_from, *of_model]))

    @property
    def files(self) -> Sequence[Path]:
        job = self.job
        return job.benchmark.files(job.named.candidate) if job.is_hashed else ()

    def arrive(self, fetch: Fetch) -> None:
        if self.job.is_hashed:
            self.job.benchmark.relocate(self.job.named.candidate, fetch)

    def has_its_code(self) -> bool:
        """Hash the candidate again. Nothing hashes what a benchmark of the user's own is given."""
        job, candidate = self.job, self.job.named.candidate
        if job.model:
            return has_its_code(job.model)
        if not job.is_hashed or isinstance(candidate, Features):
            return True
        return job.benchmark.named(candidate).config == job.named.config

    def check_memory(self) -> None:
        preallocate_memory(self.job.benchmark, self.job.named.candidate)

    def do(self, runs: Mapping[str, RunWriter], context: Context) -> tuple[Score, dict[str, float]]:
        """Return the score, and the time and memory that it took."""
        job = self.job
        reset_peak_memory()
        start = time.perf_counter()
        seed = {"seed": job.seed} if job.is_hashed else {}
        score = as_score(job.benchmark(job.named.candidate, **seed))
        seconds = time.perf_counter() - start
        usage = {schema.TRAINING_TIME: seconds, schema.PEAK_MEMORY: peak_memory_mb()}
        return score, {name: value for name, value in usage.items() if value}


def _single(value: Any) -> Score | None:
    """Read a score, or return None for the many values that one was aggregated from."""
    try:
        is_score = "aggregation" in getattr(value, "coords", ()) or getattr(value, "size", 1) == 1
        return as_score(value) if value is not None and is_score else None
    except InputError:
        return None


def _described(score: Score, *, private: bool = True) -> dict[str, Any]:
    """Return the score and its parts for JSON. Subjects get pseudonyms if they are ``private``."""
    numbers = {"center": score.center, "error": score.error}
    about: dict[str, Any] = {key: value for key, value in numbers.items() if math.isfinite(value)}
    for key in ("metric", "bounds"):
        if isinstance(score.attrs.get(key), str):
            about[key] = score.attrs[key]
    for key in ("raw", "ceiling", "lower"):
        part = _single(score.attrs.get(key))
        if part is not None:
            about[key] = _described(part)
    for key in ("subjects", "datasets"):
        parts = score.attrs.get(key)
        if isinstance(parts, dict):
            names = pseudonyms("sub", [*map(str, parts)]) if private else parts
            pairs = zip(names, parts.values(), strict=True)
            about[key] = {str(name): _described(p) for name, p in pairs if isinstance(p, Score)}
    return about
