"""A task as it is posed on one of its datasets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.phrases import unknown
from cortally.catalog.data_spec import DataSpec, StimulusKind
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.model import Modality, ModelOverrides, ModelSetup, ModelSpec
from cortally.catalog.settings import Preprocessing, Recipe, Window
from cortally.catalog.split import SplitRule
from cortally.catalog.task import TaskSpec

_OF_TASK = {"name", "version", "conventions", "objective", "metric"}
_OF_MODEL = {"name", "version", "kind", "factory", "code", "max_windows", "max_megabytes"}
_STIMULUS_KINDS: dict[str | None, StimulusKind] = {
    "image": "file",
    "video": "file",
    "audio": "sound",
}
_OF_CHECKPOINT = ("sha256", "origin", "revision", "family", "step")


@dataclass(frozen=True)
class Problem(DataSpec):
    """A task on one dataset: the thing on which models are compared.

    ``folder`` holds the task file, and is None for a task of the catalogue.
    """

    task: TaskSpec
    dataset_name: str
    folder: Path | None = None
    shuffle_labels: bool = False

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def modality(self) -> Modality:
        return self.task.modality

    @property
    def mends(self) -> bool:
        return self.task.mends

    @property
    def datasets(self) -> Mapping[str, DatasetSpec]:
        return self.task.datasets

    @property
    def window(self) -> Window:
        return self.dataset.window or self.task.window

    @property
    def split(self) -> SplitRule:
        return self.dataset.split or self.task.split

    @property
    def stimulus_kind(self) -> StimulusKind | None:
        embedding = self.dataset.labels.embedding
        return _STIMULUS_KINDS.get(embedding.encoder, "name") if embedding else None

    @property
    def split_kind(self) -> str:
        """What the test part holds that training does not."""
        return "cross_dataset" if self.dataset.train_on else self.split.kind

    @property
    def trained_on(self) -> list["Problem"]:
        """The task on each dataset that is named under ``train_on``."""
        return [replace(self, dataset_name=name) for name in sorted(set(self.dataset.train_on))]

    def identity(self) -> dict[str, Any]:
        """Return the part of the protocol that the task file decides; the data adds its content."""
        return {
            "version": self.task.version,
            "modality": self.task.modality,
            "objective": self.task.objective,
            "data": [[p.dataset.measured(), p.window.identity()] for p in (self, *self.trained_on)],
            "split": self.split.identity(),
            "shuffle_labels": self.shuffle_labels,
        }

    @property
    def definition(self) -> str:
        """A hash of :meth:`identity`, by which runs are found without their recordings."""
        return hash_json(self.identity())

    def preprocessing(self, model: ModelSpec | None = None) -> Preprocessing:
        """Layer the preprocessing as :meth:`setup` does, for a model or for none."""
        entry = self.task.models.get(model.name) if model else None
        is_network = model is not None and model.kind in ("network", "encoder")
        return self._layered(
            self.task.preprocessing,
            self.task.network_preprocessing if is_network else None,
            model.preprocessing if model else None,
            self.dataset.preprocessing,
            entry.preprocessing if entry else None,
            whose=f" of {model.name!r}" if model else "",
        )

    def setup(self, model: ModelSpec) -> ModelSetup:
        """Layer the settings: defaults, task, model, dataset, the task's entry for the model."""
        entry = self.task.models.get(model.name, ModelOverrides())
        from_task = {name: getattr(self.task, key) for name, key in model.task_arguments.items()}
        recipe = self.task.training.overlaid(model.training, self.dataset.training, entry.training)
        return ModelSetup(
            spec=model,
            arguments=from_task | model.arguments | entry.arguments,
            preprocessing=self.preprocessing(model),
            recipe=recipe if model.kind in ("network", "encoder") else None,
        )

    def config(self, setup: ModelSetup | None) -> dict[str, Any]:
        """Return every setting in force, without any path or private name."""
        config = {"task": self.task.model_dump(include=_OF_TASK)}
        config |= self.data_config(shuffle_labels=self.shuffle_labels)
        if setup is None:
            return config | {"preprocessing": self.preprocessing().model_dump(mode="json")}
        return config | {
            "preprocessing": setup.preprocessing.model_dump(mode="json"),
            "model": setup.spec.model_dump(include=_OF_MODEL) | {"arguments": setup.arguments},
            "checkpoint": setup.checkpoint
            and {key: getattr(setup.checkpoint, key) for key in _OF_CHECKPOINT},
            "adaptation": setup.adaptation and setup.adaptation.model_dump(mode="json"),
            "training": setup.training or None,
            "tuned": setup.tuning is not None,
        }

    def settings_by_origin(self, setup: ModelSetup) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the preprocessing and training that a model takes from the task, and its own.

        Its own are its arguments, and the values in which it departs from the task.
        """
        entry = self.task.models.get(setup.spec.name, ModelOverrides())
        of_task = flat_settings(
            self.preprocessing(), self.task.training.overlaid(self.dataset.training)
        )
        in_force = setup.training | flat_settings(setup.preprocessing, None)
        stated = stated_keys(setup.spec) - stated_keys(self.dataset) | stated_keys(entry)
        if setup.adaptation and setup.adaptation.training:
            stated |= setup.adaptation.training.model_fields_set
        departures = {key: value for key, value in in_force.items() if value != of_task[key]}
        taken = {k: v for k, v in in_force.items() if k not in stated and k not in departures}
        arguments = setup.spec.arguments | entry.arguments
        if setup.tuning:
            arguments = setup.arguments
        return taken, departures | arguments


def flat_settings(preprocessing: Preprocessing, recipe: Recipe | None) -> dict[str, Any]:
    """Return both groups as one mapping. They have no key in common."""
    training = recipe.model_dump(mode="json") if recipe else {}
    return training | preprocessing.model_dump(mode="json")


def stated_keys(layer: ModelOverrides | DatasetSpec) -> set[str]:
    """Return the keys of preprocessing and training that a model or a dataset sets."""
    groups = (layer.preprocessing, layer.training)
    return {key for group in groups if group for key in group.model_fields_set}


@dataclass(frozen=True)
class TaskFile:
    """A task with the folder of its file, which is None for a task of the catalogue."""

    spec: TaskSpec
    folder: Path | None = None

    def problems(
        self, datasets: Sequence[str] = (), *, shuffle_labels: bool = False
    ) -> list[Problem]:
        """Pose the task on the datasets named. The default is its core dataset, or else all."""
        if "all" in datasets or not (datasets or self.spec.core):
            every = self.spec.datasets.items()
            datasets = [
                name for name, dataset in every if name in datasets or not dataset.on_request
            ]
        names = dict.fromkeys(datasets or [str(self.spec.core)])
        for name in names:
            if name not in self.spec.datasets:
                raise InputError(unknown(f"{self.spec.name} dataset", name, self.spec.datasets))
        return [Problem(self.spec, name, self.folder, shuffle_labels) for name in names]
