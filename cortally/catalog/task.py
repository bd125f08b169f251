"""A task's YAML file, and the task as it is posed on one of its datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from cortally.base.errors import InputError, unknown
from cortally.base.hashing import hash_json
from cortally.catalog.model import ModelOverrides, ModelSetup, ModelSpec
from cortally.catalog.settings import Name, Names, Preprocessing, Recipe, Spec, SplitRule, Window
from cortally.catalog.sources import Channels, CsvLayout, FilesSource, Labels, Source


class DatasetSpec(Spec):
    """A dataset of a task. Its ``window`` and ``split`` replace the task's; its
    ``preprocessing`` and ``training`` change only the keys that they name."""

    source: Source
    labels: Labels
    channels: Channels = Channels()
    crop: tuple[Annotated[float, Field(ge=0)], float | None] | None = None
    window: Window | None = None
    split: SplitRule | None = None
    preprocessing: Preprocessing | None = None
    training: Recipe | None = None
    pretraining_overlap: Names = ()
    public_names: bool = False
    citation: str = ""
    licence: str = ""

    @model_validator(mode="after")
    def _check_crop(self) -> Self:
        if self.crop and self.crop[1] is not None and self.crop[1] <= self.crop[0]:
            raise ValueError("crop is [start, end] in seconds, and its end must follow its start")
        return self

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.labels.files and "{label}" not in getattr(self.source, "pattern", ""):
            raise ValueError("labels come from file names, so the pattern needs {label}")
        if self.csv and not self.channels.keep:
            raise ValueError("a CSV file needs 'channels: {keep: [...]}' to name its EEG columns")
        if self.csv and self.labels.events and not self.csv.marker:
            raise ValueError("labels come from events, so 'csv' needs the 'marker' column's name")
        return self

    @property
    def csv(self) -> CsvLayout | None:
        """The layout of the dataset's CSV files, if it has any."""
        return self.source.csv if isinstance(self.source, FilesSource) else None


class TaskSpec(Spec):
    """What is decoded, from which datasets, and how it is scored."""

    name: Name
    version: Name = "1"
    description: str = ""
    category: str = ""
    modality: Literal["eeg"] = "eeg"
    objective: Literal["multiclass"] = "multiclass"
    metric: Name = "bal_acc"
    window: Window
    split: SplitRule = SplitRule()
    preprocessing: Preprocessing = Preprocessing()
    training: Recipe = Recipe()
    handcrafted: Literal["cov_ts_lr", "xdawn_ts_lr", "cospectra_log_lr"] = "cov_ts_lr"
    models: dict[Name, ModelOverrides] = Field(default_factory=dict)
    datasets: Annotated[dict[Name, DatasetSpec], Field(min_length=1)]
    core: Name | None = None

    @model_validator(mode="after")
    def _check_core(self) -> Self:
        if self.core is not None and self.core not in self.datasets:
            raise ValueError(unknown("core dataset", self.core, self.datasets))
        return self


@dataclass(frozen=True)
class Problem:
    """A task on one dataset: the thing on which models are compared.

    ``folder`` holds the task file, and is None for a task of the catalogue.
    """

    task: TaskSpec
    dataset_name: str
    folder: Path | None = None
    shuffle_labels: bool = False

    @property
    def dataset(self) -> DatasetSpec:
        """The dataset's part of the task file."""
        return self.task.datasets[self.dataset_name]

    @property
    def window(self) -> Window:
        """The windows in force."""
        return self.dataset.window or self.task.window

    @property
    def split(self) -> SplitRule:
        """The splitting rule in force."""
        return self.dataset.split or self.task.split

    def identity(self) -> dict[str, Any]:
        """Return the part of the protocol that the task file decides; the data adds its content."""
        csv = self.dataset.csv
        return {
            "version": self.task.version,
            "modality": self.task.modality,
            "objective": self.task.objective,
            "labels": self.dataset.labels.identity(),
            "channels": self.dataset.channels.identity(),
            "crop": self.dataset.crop,
            "csv": csv.identity() if csv else None,
            "window": self.window.identity(),
            "split": self.split.identity(),
            "shuffle_labels": self.shuffle_labels,
        }

    @property
    def definition(self) -> str:
        """A hash of :meth:`identity`, by which runs are found without their recordings."""
        return hash_json(self.identity())

    def setup(self, model: ModelSpec) -> ModelSetup:
        """Layer the settings: defaults, task, model, dataset, the task's entry for the model."""
        own = self.task.models.get(model.name, ModelOverrides())
        from_task = {name: getattr(self.task, key) for name, key in model.task_arguments.items()}
        try:
            preprocessing = self.task.preprocessing.overlaid(
                model.preprocessing, self.dataset.preprocessing, own.preprocessing
            )
        except ValidationError as error:
            raise InputError(
                f"The preprocessing of {model.name!r} on {self.dataset_name!r} is contradictory: "
                f"{error.errors()[0]['msg']}. Change it in the task file."
            ) from error
        recipe = self.task.training.overlaid(model.training, self.dataset.training, own.training)
        return ModelSetup(
            spec=model,
            arguments=from_task | model.arguments | own.arguments,
            preprocessing=preprocessing,
            recipe=recipe if model.kind == "network" else None,
        )


@dataclass(frozen=True)
class Task:
    """A task with the folder of its file, which is None for a task of the catalogue."""

    spec: TaskSpec
    folder: Path | None = None

    def problems(
        self, datasets: Sequence[str] = (), *, shuffle_labels: bool = False
    ) -> list[Problem]:
        """Pose the task on the datasets named. The default is its core dataset, or else all."""
        if "all" in datasets or not (datasets or self.spec.core):
            datasets = list(self.spec.datasets)
        names = dict.fromkeys(datasets or [str(self.spec.core)])
        for name in names:
            if name not in self.spec.datasets:
                raise InputError(unknown(f"{self.spec.name} dataset", name, self.spec.datasets))
        return [Problem(self.spec, name, self.folder, shuffle_labels) for name in names]
