"""Benchmarks whose target is the signal itself: its continuation, or its form without noise."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.base.notes import warn
from cortally.catalog import ModelSetup, ModelSpec, list_models, read_model
from cortally.catalog.benchmark import BenchmarkData, BenchmarkSpec, Noise
from cortally.catalog.own.fingerprint import fingerprint
from cortally.catalog.own.models import is_pretrained
from cortally.mlproject.ceilinged.interface import (
    NAMED_FLOOR,
    HashedBenchmark,
    NamedCandidate,
    is_floor,
)
from cortally.mlproject.ceilinged.recordings import Recorded, read_dataset
from cortally.mlproject.ceilinged.resampling import bootstrap_weights, numbers
from cortally.mlproject.ceilinged.score import Score, mean_score, resampled
from cortally.mlproject.checks import not_applicable
from cortally.mlproject.data.audit import split_parts
from cortally.mlproject.data.audit.findings import enforce
from cortally.mlproject.data.audit.leakage import leakage_findings
from cortally.mlproject.data.examples.placement import n_samples
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.jobs import Cost
from cortally.mlproject.model_check import check_on_task
from cortally.mlproject.models import check_model_fits, fit_model
from cortally.mlproject.models.costs import fit_cost

_BATCH_SIZE = 64
_FILTERED = (
    "Filters and resampling carry the future into the past, so this forecast is easier than a "
    "real one."
)


@dataclass(frozen=True)
class Trained:
    """A model that needs no fitting.

    ``function`` maps an array of windows, (batch, channels, samples), to the same of its targets.
    """

    function: Callable[[np.ndarray], Any]
    name: str = "trained"
    citation: str = ""


class SignalBenchmark(HashedBenchmark):
    """The R² of each channel over all test windows, averaged over channels and then datasets."""

    objective = "regression"
    usual_candidate = "ridge"

    def __init__(self, datasets: Sequence[BenchmarkData], data: Path | None) -> None:
        spec, ceiling = datasets[0].benchmark, Score(1.0, 0.0, bounds="score")
        super().__init__(spec.name, ceiling, spec.version, spec.parent, spec.citations)
        self.spec, self.modality, self.datasets = spec, spec.modality, datasets
        recorded = [read_dataset(dataset, data) for dataset in datasets]
        self._folds = {one.examples.spec.dataset_name: list(_folds(spec, one)) for one in recorded}
        used = datasets[0].preprocessing()
        filters = used.notch or used.highpass or used.lowpass or used.sfreq or used.detrend
        self.caveats = tuple(caveat for one in recorded for caveat in one.caveats)
        if spec.kind == "forecasting" and filters:
            self.caveats += (_FILTERED,)
            warn(_FILTERED)
        models = map(read_model, list_models())
        self.not_applicable = tuple(
            model.name
            for model in models
            if is_pretrained(model) or not_applicable(datasets[0].regression, model)
        )
        splits = [fold.split for folds in self._folds.values() for fold in folds]
        self.protocol = hash_json(
            [
                spec.model_dump(mode="json", include={"kind", "horizon", "noise", "average"}),
                [used.identity(), spec.window.identity()],
                [[one.examples.placement, one.examples.channels] for one in recorded],
                [[*map(hash_array, vars(split).values())] for split in splits],
            ]
        )

    def __call__(self, candidate: Any, *, seed: int = 33) -> Score:
        """Fit a model on each fold, or apply a trained one. The error is over recordings."""
        model = read_model(candidate) if _needs_fitting(candidate) else candidate
        scores = {}
        for name, folds in self._folds.items():
            predicted = [self._predict(model, fold, seed) for fold in folds]
            tested = np.concatenate([fold.split.test for fold in folds])
            scores[name] = _r2(folds[0], tested, np.concatenate(predicted))
        mean = mean_score(scores)
        return Score(mean, mean.error, metric="r2_score", datasets=scores)

    def named(self, candidate: Any, layer: str | None = None) -> NamedCandidate:
        if layer:
            raise InputError(
                f"`layers` is for encoding, and {self.identifier} is {self.spec.kind}."
            )
        if is_floor(candidate):
            return NAMED_FLOOR
        if isinstance(candidate, Trained):
            code = fingerprint(candidate.function, candidate.name).sha256
            return NamedCandidate(candidate, candidate.name, code, citation=candidate.citation)
        model = read_model(candidate)
        config = self._setup(model).config
        return NamedCandidate(model, model.name, config, model.deterministic, model.citation)

    def preallocate_memory(self, candidate: Any) -> None:
        if not _needs_fitting(candidate):
            return
        setup = self._setup(read_model(candidate))
        for folds in self._folds.values():
            check_model_fits(setup, folds[0])
            check_on_task(setup, folds[0])

    def cost(self, candidate: Any) -> Cost:
        folds = [fold for folds in self._folds.values() for fold in folds]
        firsts = [of_dataset[0] for of_dataset in self._folds.values()]  # Folds share their arrays.
        held = sum(
            4 * len(w.targets) * (math.prod(w.samples.shape[1:]) + w.n_outputs) for w in firsts
        )
        if not _needs_fitting(candidate):
            return Cost(memory=held)
        fits = [fit_cost(self._setup(read_model(candidate)), fold) for fold in folds]
        seconds, memory = sum(fit.seconds for fit in fits), max(fit.memory for fit in fits)
        return Cost(seconds, held + memory, fits[0].is_network)

    def _setup(self, model: ModelSpec) -> ModelSetup:
        """A benchmark's datasets share their preprocessing and training."""
        problem = self.datasets[0].regression
        setup = problem.setup(model)
        if is_pretrained(model):
            raise InputError(
                f"{model.name} needs its own preprocessing, which would change the targets of "
                f"{self.identifier}. Wrap a pretrained model as cortally.benchmarks.Trained."
            )
        reason = not_applicable(problem, model)
        if reason:
            raise InputError(f"{model.name} cannot be scored on {self.identifier}. {reason}")
        return setup

    def _predict(self, candidate: Any, windows: Windows, seed: int) -> np.ndarray:
        test = windows.split.test
        if is_floor(candidate):
            return _trivial(windows, hold_last=self.spec.kind == "forecasting")
        if not isinstance(candidate, Trained):
            setup = self._setup(candidate)
            return np.asarray(fit_model(setup, windows, seed, lambda *_: None).test.y_score)
        batches = np.split(test, range(_BATCH_SIZE, len(test), _BATCH_SIZE))
        shape = (len(windows.channels), windows.n_outputs // len(windows.channels))
        outputs = []
        for batch in batches:
            output = candidate.function(windows.take(batch))
            output = numbers(output, f"The outputs of {candidate.name}", "batch, channels, samples")
            if output.shape != (len(batch), *shape):
                raise InputError(
                    f"{candidate.name} gives the shape {output.shape}. "
                    f"Make it {(len(batch), *shape)}."
                )
            outputs.append(output.reshape(len(batch), -1))
        return np.concatenate(outputs)


def _needs_fitting(candidate: Any) -> bool:
    return not (is_floor(candidate) or isinstance(candidate, Trained))


def _folds(spec: BenchmarkSpec, recorded: Recorded) -> Iterator[Windows]:
    examples, samples = recorded.examples, recorded.samples
    if spec.noise:
        given, wanted = _with_noise(samples, spec.noise), samples
    else:
        n_future = n_samples(spec.horizon or 0, recorded.sfreq)
        if not 0 < n_future < samples.shape[2]:
            raise InputError(f"At {recorded.sfreq:g} Hz the horizon or the rest has no sample.")
        given, wanted = samples[..., :-n_future], samples[..., -n_future:]
    vectors = wanted.reshape(len(wanted), -1)
    for fold in range(spec.split.n_splits):
        parts = split_parts(examples, fold)
        enforce(list(leakage_findings(examples, parts)))
        train, val, test = (np.flatnonzero(parts == part) for part in range(3))
        if not min(len(train), len(val), len(test)):
            raise InputError(f"A part of {examples.spec.dataset_name!r} is empty. Change 'split'.")
        yield Windows(
            samples=given,
            targets=np.arange(len(given)),
            subjects=examples.window_names[0],
            recordings=examples.window_names[1],
            split=Split(train, val, test, np.union1d(train, val)),
            classes=(),
            channels=examples.channels,
            sfreq=recorded.sfreq,
            objective="regression",
            vectors=vectors,
            positions=examples.positions,
        )


def _with_noise(samples: np.ndarray, noise: Noise) -> np.ndarray:
    """Add simulated noise, the same for every candidate and seed."""
    rng, n_times = np.random.default_rng(0), samples.shape[2]
    size = samples.std(axis=(0, 2), dtype=float)[:, None] * 10 ** (-noise.snr_db / 20)
    gains = np.r_[0, np.arange(1, n_times // 2 + 1) ** -0.5]
    gains /= np.sqrt(np.square(np.fft.irfft(gains, n_times)).sum())
    noisy = samples.copy()
    for window in noisy:
        drawn = rng.normal(size=window.shape)
        pink = noise.kind == "pink"
        window += size * (np.fft.irfft(np.fft.rfft(drawn) * gains, n_times) if pink else drawn)
    return noisy


def _trivial(windows: Windows, *, hold_last: bool) -> np.ndarray:
    """Predict each channel's training mean or the input itself, whichever validates better."""
    split, n_channels = windows.split, len(windows.channels)
    n_times = windows.n_outputs // n_channels
    means = windows.wanted(split.train).reshape(-1, n_channels, n_times).mean(axis=(0, 2))

    def mean(rows: np.ndarray) -> np.ndarray:
        return np.tile(means.repeat(n_times), (len(rows), 1))

    def copy(rows: np.ndarray) -> np.ndarray:
        given = windows.take(rows)
        return (given[..., -1:].repeat(n_times, 2) if hold_last else given).reshape(len(rows), -1)

    return max((mean, copy), key=lambda way: _r2(windows, split.val, way(split.val)))(split.test)


def _r2(windows: Windows, rows: np.ndarray, predicted: np.ndarray) -> Score:
    shape = (len(rows), len(windows.channels), -1)
    true = windows.wanted(rows).reshape(shape).astype(float)
    errors = np.square(predicted.reshape(shape) - true).mean(axis=2)
    true -= true.mean(axis=(0, 2), keepdims=True)
    _, groups = np.unique(windows.recordings[rows], return_inverse=True)
    groups = groups if groups.max() >= 2 else np.arange(len(rows))
    weights = bootstrap_weights(groups.max() + 1)[:, groups]
    weights /= weights.sum(axis=1, keepdims=True)
    variances = weights @ np.square(true).mean(axis=2) - np.square(weights @ true.mean(axis=2))
    varies = true.min(axis=(0, 2)) < true.max(axis=(0, 2))
    if not varies.any():
        raise InputError("Every channel is flat in a part of the split. Check the recordings.")
    with np.errstate(divide="ignore", invalid="ignore"):
        return resampled((1 - (weights @ errors)[:, varies] / variances[:, varies]).mean(axis=1))
