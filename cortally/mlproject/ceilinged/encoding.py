"""A benchmark of how well features of stimuli account for the responses to them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.base.notes import collect_notes, warn
from cortally.catalog import list_models
from cortally.catalog.benchmark import Scoring
from cortally.mlproject.ceilinged import ceilings
from cortally.mlproject.ceilinged.features import Features, Stimuli, as_features
from cortally.mlproject.ceilinged.interface import (
    FLOOR,
    NAMED_FLOOR,
    HashedBenchmark,
    NamedCandidate,
    is_floor,
)
from cortally.mlproject.ceilinged.predictivity import MAPS, compressed, held_out, make_splits
from cortally.mlproject.ceilinged.resampling import CHUNK, bootstrap_weights, numbers
from cortally.mlproject.ceilinged.score import (
    Score,
    ceil_score,
    check_ceiling,
    mean_score,
    resampled,
)
from cortally.mlproject.ceilinged.similarity import agreement, geometry
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.devices import named_device
from cortally.mlproject.jobs import Cost
from cortally.mlproject.memory import require_memory

# Copies in float64 of the design, of its matrix of inner products, and of the responses.
_COPIES = {"ridge": (1.2, 1, 2), "ridgecv": (3.0, 4, 7), "pls": (3.0, 3, 5)}
_CHUNKS = 3 * 8 * CHUNK


class EncodingBenchmark(HashedBenchmark):
    """Scores each subject against that subject's ceiling, and averages the subjects.

    Parameters
    ----------
    responses : array of shape (n_stimuli, n_repetitions, [n_times, ]n_units), or a dict of them
        One for each subject. NaN marks a repetition that did not take place.
    stimuli : array, list of Path or list of str, optional
        What a network is given: vectors or time courses, image files, or texts.
    names, categories : sequences, optional
        Of each stimulus. Shuffled splits are stratified by category.
    sfreq : float, optional
        With ``lags``, the rate of the responses and of the features.
    cyclic : bool
        Whether lags wrap around the ends of a time course.
    stretches : array of shape (n_rows, 2), optional
        Where the responses' rows are stretches of longer stimuli: each one's stimulus, and its
        first frame there.
    public_names : bool
        Log the subjects' names as they are, and not as pseudonyms.
    **settings
        Those of a benchmark file's ``scoring``, such as ``metric``, ``lags`` and ``ceiling``.
    """

    objective = "encoding"
    usual_candidate = "stimulus"

    def __init__(
        self,
        identifier: str,
        responses: Any,
        *,
        stimuli: Any = None,
        names: Sequence[Any] | None = None,
        categories: Sequence[Any] | None = None,
        sfreq: float | None = None,
        cyclic: bool = False,
        stretches: Any = None,
        version: int = 1,
        parent: str | Sequence[str] | None = "neural",
        bibtex: str | None = None,
        public_names: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(identifier, self._mean_ceiling, version, parent, bibtex)
        self.public_names = public_names
        self.scoring = scoring = Scoring.of(settings)
        if bool(scoring.lags) != bool(sfreq):
            raise InputError("'lags' are in seconds, so they and 'sfreq' go together.")
        self._responses = _by_subject(responses, keep_times=bool(scoring.lags))
        n_rows, _, self._n_times, _ = next(iter(self._responses.values())).shape
        whole = np.c_[np.arange(n_rows), np.zeros(n_rows, int)]
        self._rows = whole if stretches is None else np.asarray(stretches, int).reshape(n_rows, 2)
        self.stimuli = (
            stimuli
            if isinstance(stimuli, Stimuli)
            else Stimuli.of(stimuli, names, self._rows[:, 0].max() + 1)
        )
        self._lags = _lag_frames(scoring.lags, sfreq) if scoring.lags and sfreq else None
        self._cyclic, self._ceilings = cyclic, dict[str, Score]()
        items = [self.stimuli.names[row] for row in self._rows[:, 0]]
        self._splits = make_splits(items, scoring, categories) if scoring.metric in MAPS else []
        # A fixed test set is often repeated more than the rest, and so has its own reliability.
        self._tested = self._splits[0][1] if scoring.test else slice(None)
        self._weights = bootstrap_weights(n_rows)
        self.metric = "pearsonr" if scoring.metric in MAPS else scoring.metric
        self.not_applicable = tuple(name for name in list_models() if name != FLOOR)
        self._method = self._ceiling_method()
        self._data = hash_json(
            [
                [hash_array(array) for array in self._responses.values()],
                [hash_array(test) for _, test in self._splits],
                [scoring.identity(), self._method],
            ]
        )
        course = [hash_array(self._rows), sfreq, cyclic]
        self.protocol = hash_json([self._data, self.stimuli.content, course])

    def __call__(self, candidate: Any, *, seed: int = 33) -> Score:
        """Return the mean over subjects, with each one's score under ``subjects``."""
        tops = self.subject_ceilings()
        design = None if is_floor(candidate) else self._design(as_features(candidate))
        raw = {name: resampled(self._compare(design, name)) for name in self._responses}
        mean = mean_score(raw, metric=self.metric)
        if not tops:
            return Score(mean, mean.error, metric=self.metric, subjects=raw)
        each = {name: ceil_score(raw[name], tops[name], error="propagated") for name in raw}
        ceiled = mean_score(each)
        return Score(ceiled, ceiled.error, raw=mean, ceiling=self.ceiling, subjects=each)

    def named(self, candidate: Any, layer: str | None = None) -> NamedCandidate:
        if is_floor(candidate):
            return NAMED_FLOOR
        features = as_features(candidate, layer)
        if isinstance(features, Features):
            features = features.loaded(self.stimuli)
        return NamedCandidate(
            features,
            features.name,
            features.identity(self.stimuli),
            citation=features.citation,
            applies_to="eeg meg fmri encoding",
        )

    def estimate_memory(self, candidate: Any) -> float:
        """Return the bytes that scoring adds, from the features of one stimulus."""
        shape, making = (
            ((0,), 0) if is_floor(candidate) else as_features(candidate).probe(self.stimuli)
        )
        lags = self._lags
        width = math.prod(shape) if lags is None else math.prod(shape[1:]) * len(lags)
        n_rows = len(self._rows) * self._n_times
        n_units = max(array.shape[-1] for array in self._responses.values())
        spread = 0 if lags is None else 4 * n_rows * width
        return making + spread + _encoding_bytes(self.scoring.metric, n_rows, width, n_units)

    def preallocate_memory(self, candidate: Any) -> None:
        require_memory(
            self.estimate_memory(candidate),
            f"Scoring {getattr(candidate, 'name', 'this candidate')} on {self.identifier}",
            "Use a smaller layer, fewer features or fewer lags.",
        )

    def cost(self, candidate: Any) -> Cost:
        """Its time is not estimated, so only a user's request starts workers for it."""
        responses = sum(array.nbytes for array in self._responses.values())
        is_network = _runs_network(candidate) and not (named_device() or "").startswith("cpu")
        return Cost(0, responses + self.estimate_memory(candidate), is_network)

    def files(self, candidate: Any) -> Sequence[Path]:
        if _runs_network(candidate):
            return self.stimuli.files
        values = getattr(candidate, "values", None)
        return [values] if isinstance(values, Path) else []

    def relocate(self, candidate: Any, fetch: Callable[[Path], Path]) -> None:
        files = [fetch(file) for file in self.files(candidate)]
        if files and _runs_network(candidate):
            self.stimuli = replace(self.stimuli, inputs=files)
        elif files:
            candidate.values = files[0]

    def subject_ceilings(self) -> dict[str, Score]:
        """Return each subject's ceiling, which is cached. ``ceiling: none`` gives none."""
        if self._method != "none" and not self._ceilings:
            array, about = Entry.of("ceilings", self._data, self._write_ceilings).load()
            for note in about["notes"]:
                warn(note)
            by_subject = dict(zip(self._responses, array.load(), strict=True))
            for name, bounds in by_subject.items():
                check_ceiling(bounds[0, 0], f"The ceiling of {name} in {self.identifier}")
            self._ceilings = {
                name: resampled(bounds[0], bounds=self._bounds, lower=resampled(bounds[-1]))
                for name, bounds in by_subject.items()
            }
        return self._ceilings

    @property
    def _bounds(self) -> str:
        return "variance" if self._method == "split_half" else "correlation"

    def _mean_ceiling(self) -> Score:
        tops = self.subject_ceilings()
        if not tops:
            return Score(1.0, 0.0, bounds="score")
        lower = mean_score({name: top.lower for name, top in tops.items()})
        more = {"lower": lower} if self._method == "rsa_bounds" else {}
        return mean_score(tops, bounds=self._bounds, **more)

    def _ceiling_method(self) -> str:
        method, several = self.scoring.ceiling, len(self._responses) > 1
        if method == "auto":
            shown = (ceilings.presented(array[self._tested]) for array in self._responses.values())
            repeated = all(there.sum(axis=1).max() > 1 for there in shown)
            method = "split_half" if repeated else "across_subjects"
            method = "rsa_bounds" if several and self.scoring.metric == "rsa" else method
        if method not in ("none", "split_half"):
            ceilings.check_subjects(len(self._responses))
        return method

    def _write_ceilings(self, path: Path) -> dict[str, Any]:
        with collect_notes(quiet=True) as notes:
            if self._method == "split_half":
                weights = self._weights[:, self._tested]
                each = partial(ceilings.reliability, scoring=self.scoring, weights=weights)
                tested = (array[self._tested] for array in self._responses.values())
                bounds = np.array([[each(array).values] for array in tested])
            elif self._method == "rsa_bounds":
                bounds = ceilings.rdm_bounds([*map(self._mean, self._responses)], self._weights)
            else:
                means = [*map(self._mean, self._responses)]
                compare = ceilings.comparer(self.scoring, self._splits, self._weights)
                far = self._method == "extrapolated"
                one = ceilings.extrapolated if far else ceilings.held_out_subject
                bounds = np.array([[one(means, index, compare)] for index in range(len(means))])
        np.save(path, np.ascontiguousarray(bounds))
        return {"notes": notes}

    def _mean(self, subject: str) -> np.ndarray:
        array = self._responses[subject]
        return ceilings.mean_of(array, ceilings.presented(array))

    def _design(self, candidate: Any) -> np.ndarray:
        features, what = candidate.features(self.stimuli), f"The features of {candidate.name}"
        if self._lags is None:
            design = numbers(
                features.reshape(len(features), -1), what, "stimuli, [times, ]features"
            )
        else:
            courses = numbers(
                features.reshape(*features.shape[:2], -1), what, "stimuli, times, features"
            )
            shown = self.stimuli.inputs.shape[1] if self.stimuli.kind == "vectors" else None
            _check_frames(courses.shape[1], shown, self._rows[:, 1].max() + self._n_times, what)
            design = lagged(courses, self._rows, self._n_times, self._lags, cyclic=self._cyclic)
        metric = self.scoring.metric
        return compressed(design, metric) if metric in MAPS else geometry(design, metric)

    def _compare(self, design: np.ndarray | None, subject: str) -> np.ndarray:
        responses, weights = self._mean(subject), self._weights
        if self.scoring.metric not in MAPS:
            measured = geometry(responses, self.scoring.metric)
            return (
                np.zeros(len(weights)) if design is None else agreement(design, measured, weights)
            )
        values = held_out(design, responses, self._splits, self.scoring, weights).values
        if np.isnan(values[0]):
            raise InputError(
                f"The responses of {subject} are the same for all stimuli. Check them."
            )
        return values


def _runs_network(candidate: Any) -> bool:
    return not (is_floor(candidate) or isinstance(candidate, Features))


def _by_subject(responses: Any, *, keep_times: bool) -> dict[str, np.ndarray]:
    """Without lags, each pair of a time and a unit is a unit of its own."""
    if not isinstance(responses, Mapping):
        responses = {"the subject": responses}
    arrays = {}
    for name, given in responses.items():
        what = f"The responses of {name}"
        array = numbers(given, what, ceilings.REPEATED, gaps=True)
        was_shown = ceilings.presented(array, what).any(axis=1)
        if not was_shown.all():
            raise InputError(
                f"{what} have no repetition of stimulus {was_shown.argmin()}. Keep only the "
                "stimuli that all subjects were given."
            )
        arrays[str(name)] = array if keep_times else array.reshape(*array.shape[:2], 1, -1)
    shapes = {(len(array), array.shape[2]) for array in arrays.values()}
    if len(shapes) != 1 or min(shapes)[0] < 4:
        raise InputError(
            "All subjects need responses to the same 4 stimuli or more, at the same times; got "
            f"the shapes {[array.shape for array in arrays.values()]}."
        )
    return arrays


def _encoding_bytes(metric: str, n_rows: int, n_features: int, n_units: int) -> float:
    """Return the peak beyond the features. ``benchmarks/memory_estimates.py`` checks it."""
    if metric not in _COPIES:
        return _CHUNKS + 8 * ((6 if metric == "rsa" else 3) * n_rows**2 + 2 * n_rows * n_units)
    of_design, of_products, of_responses = _COPIES[metric]
    width = min(n_features, n_rows)  # More features than rows are first rotated into as many.
    numbers = of_design * n_rows * width + of_products * width**2 + of_responses * n_rows * n_units
    return _CHUNKS + 8 * numbers


def _lag_frames(lags: tuple[float, float], sfreq: float) -> np.ndarray:
    """Return every lag from the shortest to the longest, in frames."""
    return np.arange(round(lags[0] * sfreq), round(lags[1] * sfreq) + 1)


def _check_frames(n_frames: int, of_stimuli: int | None, of_responses: int, what: str) -> None:
    """Features at another rate would be scored as if they had drifted away from the responses."""
    remedy = "Give them a frame for each sample of the responses, from the stimulus's onset."
    if of_stimuli not in (None, n_frames):
        raise InputError(
            f"{what} have {n_frames:,} frames, and the stimuli {of_stimuli:,}. {remedy}"
        )
    if of_stimuli is None and not 0.8 <= n_frames / max(of_responses, 1) <= 1.25:
        warn(
            f"{what} have {n_frames:,} frames, and the responses span {of_responses:,}, so their "
            f"rate may be wrong. {remedy}"
        )


def lagged(
    courses: np.ndarray, rows: np.ndarray, n_times: int, lags: np.ndarray, *, cyclic: bool
) -> np.ndarray:
    """Return (n_rows, n_times, n_lags × n_features), where each time has the features before it.

    ``courses`` is (n_stimuli, n_frames, n_features). ``rows`` holds each row's stimulus and first
    frame. Outside its frames a stimulus is zero, or if ``cyclic`` starts again.
    """
    n_frames = courses.shape[1]
    is_too_short = 2 * n_frames < n_times or n_frames <= rows[:, 1].max()
    fits = n_frames == n_times if cyclic else not is_too_short
    if not fits:
        raise InputError(
            f"The features have {n_frames:,} frames for responses of {n_times:,}. Make them "
            "(stimuli, times, features), at the rate of the responses."
        )
    design = np.zeros((len(rows), n_times, len(lags), courses.shape[2]), np.float32)
    for row, (stimulus, first) in zip(design, rows, strict=True):
        frames = first + np.arange(n_times)[:, None] - lags
        frames = frames % n_frames if cyclic else frames
        inside = (frames >= 0) & (frames < n_frames)
        row[inside] = courses[stimulus, frames[inside]]
    return design.reshape(len(rows), n_times, -1)
