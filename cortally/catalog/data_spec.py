"""What the data stages read. A task provides it, and so does a ceilinged benchmark."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from cortally.base.errors import InputError
from cortally.base.validation import fault_text
from cortally.catalog.dataset import DatasetSpec, cohort_of
from cortally.catalog.model import Modality
from cortally.catalog.settings import EMG_PREPROCESSING, FMRI_PREPROCESSING, Preprocessing, Window
from cortally.catalog.split import SplitRule

StimulusKind = Literal["name", "file", "sound"]
"""A stimulus is known by its name alone, or also by a file, or by a stretch of a sound file."""

_PREPROCESSING = {"fmri": FMRI_PREPROCESSING, "emg": EMG_PREPROCESSING}


class DataSpec(ABC):
    """One dataset's recordings, and how windows are cut from them, labelled and divided.

    ``folder`` holds the file that says so, and is None for one of the catalogue.
    """

    dataset_name: str
    folder: Path | None

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the task or benchmark."""

    @property
    @abstractmethod
    def modality(self) -> Modality:
        """The kind of signal."""

    @property
    @abstractmethod
    def datasets(self) -> Mapping[str, DatasetSpec]:
        """The datasets that are looked for in one folder of data, among them this one."""

    @property
    @abstractmethod
    def window(self) -> Window:
        """The windows in force."""

    @property
    @abstractmethod
    def split(self) -> SplitRule:
        """The splitting rule in force."""

    @property
    @abstractmethod
    def stimulus_kind(self) -> StimulusKind | None:
        """What the labels' column names, or None if it holds classes or numbers."""

    @abstractmethod
    def preprocessing(self) -> Preprocessing:
        """Return the preprocessing in force."""

    @property
    def mends(self) -> bool:
        """Whether recordings' faults are made good, and not kept as NeuralBench keeps them."""
        return True

    @property
    def trained_on(self) -> Sequence["DataSpec"]:
        """The other datasets whose windows are gathered with these, to be trained on."""
        return ()

    @property
    def dataset(self) -> DatasetSpec:
        """The dataset's part of the file."""
        return self.datasets[self.dataset_name]

    @property
    def cohort(self) -> str | None:
        """The name that the dataset shares with others from the same people."""
        return self.dataset.cohort or cohort_of(self.dataset_name)

    @property
    def group_columns(self) -> set[str]:
        """The columns by which windows are grouped later, and which must therefore be kept."""
        rule = self.split
        return {rule.unit, rule.val_by or rule.unit, *rule.disjoint}

    def data_config(self, *, shuffle_labels: bool = False) -> dict[str, Any]:
        """Return the dataset's part of a run's settings, without any path or private name."""
        rule = self.split.model_dump(mode="json")
        return {
            "dataset": {
                "name": self.dataset_name,
                "source": self.dataset.source.kind,
                **self.dataset.model_dump(mode="json", include={"train_on", "citation", "licence"}),
                **self.dataset.measured(),
                "where": sorted(self.dataset.where),
                "shuffle_labels": shuffle_labels,
            },
            "window": self.window.model_dump(mode="json"),
            "split": {key: "listed" if isinstance(v, dict) else v for key, v in rule.items()},
        }

    def _layered(self, *layers: Preprocessing | None, whose: str = "") -> Preprocessing:
        """Lay settings over the modality's usual preprocessing."""
        try:
            return _PREPROCESSING.get(self.modality, Preprocessing()).overlaid(*layers)
        except ValidationError as error:
            raise InputError(
                f"The preprocessing{whose} on {self.dataset_name!r} is contradictory: "
                f"{fault_text(error.errors()[0])}. Change it in the task file."
            ) from error
