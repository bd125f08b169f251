"""One candidate on one benchmark becomes one MLflow run."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.catalog import ModelSpec
from cortally.catalog.fixes import FIXES, hashed_fixes
from cortally.metrics.lookup import CEILED
from cortally.mlproject.ceilinged.interface import HashedBenchmark, NamedCandidate, stated
from cortally.mlproject.ceilinged.score import Score, as_score
from cortally.mlproject.devices import current_device
from cortally.mlproject.libraries import installed_versions
from cortally.mlproject.memory import peak_memory_mb, reset_peak_memory
from cortally.mlproject.record import settings_tags
from cortally.tracking import schema
from cortally.tracking.ceilinged import ScoreRecord
from cortally.tracking.environment import NO_LIBRARY, describe_environment
from cortally.tracking.pseudonyms import pseudonyms
from cortally.tracking.schema import Artifact, Kind, Tag
from cortally.tracking.store import Store
from cortally.tracking.writer import open_run


@dataclass(frozen=True)
class ScoringJob:
    """A candidate and seed on a benchmark, which may be any object with Brain-Score's members."""

    benchmark: Any
    entrant: NamedCandidate
    seed: int
    floor_only: bool = False

    @cached_property
    def identifier(self) -> str:
        """The benchmark's name."""
        if not (found := stated(self.benchmark, "identifier")) or not callable(self.benchmark):
            raise InputError(
                f"An object of type {type(self.benchmark).__name__} is no benchmark. One has an "
                "'identifier', and is called with a candidate."
            )
        return str(found)

    @cached_property
    def key(self) -> str:
        """A hash of the run's place. A changed candidate of the same name takes that place."""
        protocol = self.benchmark.protocol if self.is_own else None
        version = str(stated(self.benchmark, "version"))
        place = [Kind.SCORE, self.identifier, version, protocol, self.entrant.name, self.seed]
        return hash_json([*place, *self.fixes])

    @cached_property
    def configs(self) -> list[dict[str, Any]]:
        """The settings on each dataset of one of cortally's benchmarks, as a training run has."""
        if not self.is_own:
            return []
        benchmark, model = self.benchmark, self.model
        configs = [dataset.config(model) for dataset in benchmark.datasets]
        scoring = getattr(benchmark, "scoring", None)
        return [
            config
            | {
                "task": {"name": self.identifier, "objective": benchmark.objective},
                "model": config.get("model", {}) | {"name": self.entrant.name},
                "scoring": scoring and scoring.model_dump(mode="json", exclude={"test"}),
            }
            for config in configs or [{}]
        ]

    @cached_property
    def fixes(self) -> list[str]:
        """The names of the fixes that change this run's score."""
        return [fix.name for fix in hashed_fixes(self.configs)]

    @property
    def model(self) -> ModelSpec | None:
        """The candidate, if cortally fits it."""
        candidate = self.entrant.candidate
        return candidate if self.is_own and isinstance(candidate, ModelSpec) else None

    @property
    def is_own(self) -> bool:
        """Whether the benchmark is one of cortally's."""
        return isinstance(self.benchmark, HashedBenchmark)

    def __str__(self) -> str:
        seed = "" if self.entrant.deterministic else f" seed {self.seed}"
        return f"{self.entrant.name} {self.identifier}{seed}"


def run_trial(
    trial: ScoringJob, store: Store, adopt: str | None = None
) -> tuple[str, dict[str, Any]]:
    """Score it in a new run, or in the run ``adopt``. Return the run's ID and what it holds."""
    benchmark, entrant = trial.benchmark, trial.entrant
    with open_run(store, str(trial), Kind.SCORE, _tags(trial), adopt=adopt) as run:
        run.log_json(Artifact.ENVIRONMENT, describe_environment())
        if trial.is_own:
            run.log_json(Artifact.CONFIG, {"datasets": trial.configs})
        reset_peak_memory()
        start = time.perf_counter()
        score = as_score(
            benchmark(entrant.candidate, **({"seed": trial.seed} if trial.is_own else {}))
        )
        usage = {
            schema.TRAINING_TIME: time.perf_counter() - start,
            schema.PEAK_MEMORY: peak_memory_mb(),
        }
        record = _record(trial, score)
        run.log_json(
            Artifact.SCORE, _described(score, private=not (trial.is_own and benchmark.public_names))
        )
        metrics = record.metrics() | {key: value for key, value in usage.items() if value}
        run.log(metrics=metrics, params={"device": _device(trial)}, tags=record.tags())
        run.complete(record.headline)
    return run.run_id, {"headline": record.headline, **metrics}


def _device(trial: ScoringJob) -> object:
    """Return where a network computed, if cortally ran one."""
    if trial.model:
        return None if trial.model.kind == "estimator" else current_device()
    return getattr(trial.entrant.candidate, "device", None) if trial.is_own else None


def _tags(trial: ScoringJob) -> dict[Tag, object]:
    benchmark, entrant = trial.benchmark, trial.entrant
    tags: dict[Tag, object] = {
        Tag.TASK: trial.identifier,
        Tag.MODEL: entrant.name,
        Tag.SEED: trial.seed,
        Tag.KEY: trial.key,
        Tag.CONFIG: entrant.config,
        Tag.FLOOR_ONLY: trial.floor_only or None,
        Tag.APPLIES_TO: entrant.applies_to,
        Tag.MODALITY: stated(benchmark, "modality"),
    }
    if not trial.is_own:
        return tags
    return tags | {
        Tag.PROTOCOL: benchmark.protocol,
        Tag.FIXES: " ".join(trial.fixes) or None,
        **_how_made(trial),
        Tag.LIBRARIES: installed_versions(trial.model) if trial.model else NO_LIBRARY,
        Tag.OBJECTIVE: benchmark.objective,
        Tag.DETERMINISTIC: entrant.deterministic or None,
        Tag.CAVEAT: "\n".join(benchmark.caveats) or None,
        Tag.NOT_APPLICABLE: " ".join(benchmark.not_applicable) or None,
    }


def remarks(trial: ScoringJob) -> dict[Tag, object]:
    """Return the tags that can change while the result does not. A reused run takes them too."""
    tags = _record(trial, Score(0, metric="raw")).tags()
    cited = {tag: tags[tag] for tag in (Tag.PARENTS, Tag.CITATION, Tag.MODEL_CITATION)}
    return cited | _how_made(trial)


def _how_made(trial: ScoringJob) -> dict[Tag, str | None]:
    """A benchmark's datasets share their preprocessing and training."""
    tags: dict[Tag, str | None] = {Tag.FIXES_KNOWN: str(len(FIXES)) if FIXES else None}
    if trial.model and trial.benchmark.datasets:
        problem = trial.benchmark.datasets[0].regression
        tags |= settings_tags(problem, problem.setup(trial.model))
    return tags


def _record(trial: ScoringJob, score: Score) -> ScoreRecord:
    """By Brain-Score's interface a score is already divided; cortally's own say whether it is."""
    benchmark, version = trial.benchmark, stated(trial.benchmark, "version")
    parent = stated(benchmark, "parent")
    about: dict[str, Any] = {
        "identifier": trial.identifier,
        "version": 1 if version is None else version,
        "parents": stated(benchmark, "parents") or ((str(parent),) if parent else ()),
        "citation": stated(benchmark, "bibtex") or "",
        "model_citation": trial.entrant.citation,
        "error": score.error,
    }
    if trial.is_own and score.ceiling is None:
        return ScoreRecord(metric=score.metric, raw=score.center, **about)
    record = ScoreRecord(ceiled=score.center, **about)
    if (raw := _single(score.raw)) is not None:
        metric = raw.metric if isinstance(raw.metric, str) and raw.metric != CEILED else "raw"
        record = replace(record, raw=raw.center, metric=metric)
    top = _single(stated(benchmark, "ceiling") if score.ceiling is None else score.ceiling)
    if top is None or math.isnan(top):  # Brain-Score's benchmarks without one state NaN.
        return record
    kind: Any = top.bounds or "score"
    return replace(record, ceiling=top.center, ceiling_error=top.error, ceiling_kind=kind)


def _single(value: Any) -> Score | None:
    """Read a score, or return None for the many values that one was aggregated from."""
    try:
        is_score = "aggregation" in getattr(value, "coords", ()) or getattr(value, "size", 1) == 1
        return as_score(value) if value is not None and is_score else None
    except InputError:
        return None


def _described(score: Score, *, private: bool = True) -> dict[str, Any]:
    numbers = {"center": score.center, "error": score.error}
    found: dict[str, Any] = {k: v for k, v in numbers.items() if math.isfinite(v)}
    found |= {k: v for k in ("metric", "bounds") if isinstance(v := score.attrs.get(k), str)}
    for key in ("raw", "ceiling", "lower"):
        if (part := _single(score.attrs.get(key))) is not None:
            found[key] = _described(part)
    for key in ("subjects", "datasets"):
        if isinstance(parts := score.attrs.get(key), dict):
            names = pseudonyms("sub", [*map(str, parts)]) if private else parts
            pairs = zip(names, parts.values(), strict=True)
            found[key] = {str(k): _described(v) for k, v in pairs if isinstance(v, Score)}
    return found
