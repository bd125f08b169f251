"""A ceilinged benchmark's YAML file, and what the data stages read of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cortally.base.validation import checked
from cortally.catalog.conditions import Column
from cortally.catalog.data_spec import DataSpec, StimulusKind
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.labels import Labels
from cortally.catalog.model import Modality, ModelSpec
from cortally.catalog.problem import Problem
from cortally.catalog.settings import Name, Names, Positive, Preprocessing, Recipe, Spec, Window
from cortally.catalog.split import SplitRule
from cortally.catalog.task import TaskSpec

BenchmarkKind = Literal["encoding", "forecasting", "denoising"]
_KEYS_OF: dict[str, set[str]] = {
    "encoding": {"stimuli", "scoring"},
    "forecasting": {"horizon", "split", "training"},
    "denoising": {"noise", "split", "training"},
}
_NEEDED = {"encoding": "stimuli", "forecasting": "horizon", "denoising": "noise"}
_UNFILTERED = Preprocessing(notch=None, highpass=None, lowpass=None, sfreq=None)


class Scoring(Spec):
    """How features are compared with responses, and what the result is divided by.

    Attributes
    ----------
    metric : str
        A linear map (``ridge`` with ``alpha``, ``ridgecv``, ``pls`` with ``n_components``), or
        ``rsa`` or ``cka``.
    folds, test
        In place of ten shuffled splits: so many blocks of consecutive stimuli, whose predictions
        are pooled, or the stimuli of one fixed test set.
    lags : (float, float)
        Features are time courses, and those from so many seconds earlier predict a sample.
    ceiling : str
        ``auto`` is ``rsa_bounds`` for RSA of several subjects, else ``split_half`` where stimuli
        are repeated, else ``across_subjects``.
    """

    metric: Literal["ridge", "ridgecv", "pls", "rsa", "cka"] = "ridgecv"
    alpha: Positive = 1.0
    n_components: Annotated[int, Field(ge=1)] = 25
    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    test: Names = ()
    lags: tuple[Annotated[float, Field(ge=-60)], Annotated[float, Field(le=60)]] | None = None
    ceiling: Literal[
        "auto", "split_half", "across_subjects", "extrapolated", "rsa_bounds", "none"
    ] = "auto"
    halves: Literal["random", "odd_even"] = "random"

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Check keyword arguments."""
        plain = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in settings.items()}
        return checked(cls, plain, "setting")

    @model_validator(mode="after")
    def _check_metric(self) -> Self:
        maps = ("ridge", "ridgecv", "pls")
        fits = {"alpha": ("ridge",), "n_components": ("pls",), "folds": maps, "test": maps}
        for key, metrics in (fits | {"lags": maps}).items():
            if key in self.model_fields_set and self.metric not in metrics:
                raise ValueError(f"{key!r} applies only to the metric {' or '.join(metrics)}")
        if self.folds and self.test:
            raise ValueError("give either 'folds' or 'test'")
        if self.lags and self.lags[0] > self.lags[1]:
            raise ValueError("lags are [shortest, longest], in seconds")
        if self.ceiling == "rsa_bounds" and self.metric != "rsa":
            raise ValueError("the ceiling rsa_bounds applies only to the metric rsa")
        return self


class StimuliSpec(Spec):
    """What was presented. The events' ``column`` names it, and ``kind`` says what a model sees.

    Attributes
    ----------
    kind : str
        ``names`` (nothing, so candidates are arrays of features), ``text`` (the name itself),
        ``image`` (the events' ``file``), ``vectors`` (from ``file``), or the ``cvep`` codes.
    category : str
        A column by which shuffled splits are stratified.
    sfreq : float
        With lags, the rate of the stimuli's time courses and of their features.
    cycle : float
        The seconds after which a stimulus starts again. An event's cycles are averaged.
    """

    column: Column = "code"
    kind: Literal["names", "text", "image", "vectors", "cvep"] = "names"
    file: str | None = None
    category: Column | None = None
    sfreq: Positive | None = None
    cycle: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _vectors_by_default(cls, values: Any) -> Any:
        has_file = isinstance(values, dict) and values.get("file")
        return {"kind": "vectors"} | values if has_file else values

    @model_validator(mode="after")
    def _check_file(self) -> Self:
        if bool(self.file) != (self.kind == "vectors"):
            raise ValueError("'file' and 'kind: vectors' go together")
        return self


class Noise(Spec):
    """Gaussian noise, at this ratio of each channel's power to the noise's, in decibels."""

    kind: Literal["white", "pink"] = "white"
    snr_db: Annotated[float, Field(ge=-40, le=60)] = 0.0


class Recordings(DatasetSpec):
    """A dataset as in a task file, without what concerns labels and models."""

    labels: Labels = Labels(column="recording")

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        of_tasks = {"labels", "window", "split", "train_on", "preprocessing", "training"}
        stated = self.model_fields_set & (of_tasks | {"on_request"})
        if stated:
            raise ValueError(f"a benchmark's dataset has no {min(stated)!r} of its own")
        return self


class BenchmarkSpec(Spec):
    """Recordings, and how a candidate is scored on them.

    ``parent`` may list all nodes above the benchmark, from the top down. ``average`` replaces
    each so many samples of a window by their mean. ``horizon`` is the seconds at a window's end
    that are to be forecast from the rest.
    """

    name: Name
    kind: BenchmarkKind
    version: Annotated[int, Field(ge=0)] = 1
    description: str = ""
    parent: Names = ()
    bibtex: str = ""
    modality: Modality = "eeg"
    window: Window
    preprocessing: Preprocessing = Preprocessing()
    average: Annotated[int, Field(ge=1)] = 1
    stimuli: StimuliSpec | None = None
    scoring: Scoring = Scoring()
    horizon: Positive | None = None
    noise: Noise | None = None
    split: SplitRule = SplitRule()
    training: Recipe = Recipe()
    datasets: Annotated[dict[Name, Recordings], Field(min_length=1)]

    @property
    def citations(self) -> str:
        """Its own ``bibtex``, or else the references of its datasets, one to a line."""
        cited = dict.fromkeys(dataset.citation for dataset in self.datasets.values())
        return self.bibtex or "\n".join(filter(None, cited))

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        foreign = set().union(*_KEYS_OF.values()) - _KEYS_OF[self.kind]
        stated = self.model_fields_set & foreign
        if stated:
            raise ValueError(f"{min(stated)!r} does not apply to {self.kind}")
        if getattr(self, _NEEDED[self.kind]) is None:
            raise ValueError(f"{self.kind} needs {_NEEDED[self.kind]!r}")
        if self.horizon and self.horizon >= self.window.duration:
            raise ValueError("the horizon is the end of the window, so it must be shorter")
        past = self.window.duration - (self.horizon or 0)
        if self.horizon and self.window.baseline and self.window.baseline[1] > past + 1e-9:
            raise ValueError("the baseline must end before the horizon, or it gives that away")
        if self.split.stratify or self.split.unit == "item":
            raise ValueError("there are no labels to split by, so split by subject, run or time")
        return self

    @model_validator(mode="after")
    def _check_time_courses(self) -> Self:
        stimuli, window = self.stimuli, self.window
        if stimuli is None:
            return self
        if bool(self.scoring.lags) != bool(stimuli.sfreq):
            raise ValueError("'lags' and the 'sfreq' of the stimuli's time courses go together")
        if self.scoring.lags and stimuli.kind in ("text", "image"):
            raise ValueError("lags need time courses, so the stimuli must be vectors or names")
        if self.scoring.lags and (window.stride or window.duration) < window.duration:
            raise ValueError("windows that overlap would be fitted on and tested; raise 'stride'")
        if stimuli.cycle and not self.scoring.lags:
            raise ValueError("'cycle' goes with 'lags'")
        cycles = (window.stride or 0) / (stimuli.cycle or 1)
        if stimuli.cycle and abs(cycles - round(cycles)) > 1e-6:
            raise ValueError("the window's stride must be a whole number of cycles")
        return self


@dataclass(frozen=True)
class BenchmarkData(DataSpec):
    """One dataset of a benchmark. A window's label is its stimulus, or else its recording."""

    benchmark: BenchmarkSpec
    dataset_name: str
    folder: Path | None = None

    @property
    def name(self) -> str:
        return self.benchmark.name

    @property
    def modality(self) -> Modality:
        return self.benchmark.modality

    @cached_property
    def datasets(self) -> Mapping[str, DatasetSpec]:
        stimuli, recordings = self.benchmark.stimuli, self.benchmark.datasets[self.dataset_name]
        labels = Labels(column=stimuli.column) if stimuli else recordings.labels
        dataset = DatasetSpec(**recordings.model_dump(exclude_unset=True), labels=labels)
        return {self.dataset_name: dataset}

    @property
    def window(self) -> Window:
        return self.benchmark.window

    @property
    def split(self) -> SplitRule:
        return self.benchmark.split

    @property
    def stimulus_kind(self) -> StimulusKind:
        stimuli = self.benchmark.stimuli
        return "file" if stimuli and stimuli.kind == "image" else "name"

    @property
    def group_columns(self) -> set[str]:
        stimuli = self.benchmark.stimuli
        return {stimuli.category} if stimuli and stimuli.category else super().group_columns

    def preprocessing(self) -> Preprocessing:
        """Filters carry the future into the past, so a forecast has only those that it names."""
        is_forecast = self.benchmark.kind == "forecasting"
        return self._layered(_UNFILTERED if is_forecast else None, self.benchmark.preprocessing)

    @cached_property
    def regression(self) -> Problem:
        """The regression by which a model learns to forecast or to denoise, for its settings."""
        task = TaskSpec.model_validate(
            {
                "name": self.name,
                "modality": self.modality,
                "objective": "regression",
                "window": self.window,
                "split": self.split,
                "preprocessing": self.preprocessing(),
                "training": self.benchmark.training,
                "datasets": self.datasets,
            }
        )
        return Problem(task, self.dataset_name, self.folder)

    def config(self, model: ModelSpec | None = None) -> dict[str, Any]:
        """Return every setting in force, for a model that cortally fits or for none."""
        if model:
            return self.regression.config(self.regression.setup(model))
        return self.data_config() | {"preprocessing": self.preprocessing().model_dump(mode="json")}
