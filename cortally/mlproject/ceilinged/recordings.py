"""A benchmark file's recordings, cut into windows by the steps of a decoding task."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cortally.base.errors import InputError
from cortally.catalog import Problem, TaskSpec
from cortally.catalog.benchmark import BenchmarkSpec
from cortally.mlproject.data.audit.findings import caveats_of, enforce
from cortally.mlproject.data.audit.leakage import duplicate_findings
from cortally.mlproject.data.audit.quality import recording_findings
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.splits import UNUSED
from cortally.mlproject.data.windows.loading import output_rate, window_shape, windows_entry
from cortally.mlproject.memory import require_memory


@dataclass(frozen=True)
class Recorded:
    """One dataset's windows, of shape (n_windows, n_channels, n_times), and where they lie."""

    examples: Examples
    samples: np.ndarray
    sfreq: float
    caveats: tuple[str, ...]


def read_dataset(
    spec: BenchmarkSpec, name: str, folder: Path | None, data: Path | None
) -> Recorded:
    """Preprocess the dataset, or take it from the cache."""
    problem = as_problem(spec, name, folder)
    examples, settings = gather_examples(problem, data), problem.preprocessing()
    unsplit = np.full(len(examples), UNUSED)
    findings = [*recording_findings(examples), *duplicate_findings(examples, unsplit)]
    enforce(findings)
    n_windows, n_channels, n_times = window_shape(examples, settings)
    if n_times % spec.average:
        raise InputError(f"A window of {n_times} samples is no multiple of 'average'. Change it.")
    require_memory(
        4 * n_windows * n_channels * n_times * (1 + 2 / spec.average),
        f"Reading {name!r}",
        "Use fewer channels or recordings, or a lower rate.",
    )
    samples = windows_entry(examples, settings).load()[0].load()
    if settings.clamp:
        samples.clip(-settings.clamp, settings.clamp, out=samples)
    if spec.average > 1:
        samples = samples.reshape(n_windows, n_channels, -1, spec.average).mean(axis=3)
    sfreq = output_rate(examples, settings) / spec.average
    return Recorded(examples, samples, sfreq, caveats_of(findings))


def as_problem(spec: BenchmarkSpec, name: str, folder: Path | None) -> Problem:
    """Pose it as retrieval, whose windows know their stimulus. No embedding is ever made."""
    stimuli = spec.stimuli
    is_image = stimuli and stimuli.kind == "image"
    labels = {
        "column": stimuli.column if stimuli else "recording",
        "embedding": {"encoder": "image" if is_image else "text", "model": "none"},
    }
    given = spec.model_dump(exclude_unset=True)
    task = {key: given[key] for key in given.keys() & TaskSpec.model_fields.keys()}
    task["datasets"] = {name: given["datasets"][name] | {"labels": labels}}
    if spec.kind == "forecasting":
        unfiltered = dict.fromkeys(("notch", "highpass", "lowpass", "sfreq"))
        task["preprocessing"] = unfiltered | task.get("preprocessing", {})
    if stimuli and stimuli.category:
        task["split"] = {"disjoint": [stimuli.category]}  # Which keeps that column.
    return Problem(TaskSpec.model_validate(task | {"objective": "retrieval"}), name, folder)
