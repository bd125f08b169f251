"""The YAML files of a task, and of a suite of tasks."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from cortally.base.phrases import unknown
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.labels import Objective
from cortally.catalog.model import Modality, ModelOverrides
from cortally.catalog.settings import Name, Names, Preprocessing, Recipe, Spec, Window
from cortally.catalog.split import SplitRule

HEADLINES = {
    "binary": "bal_acc",
    "multiclass": "bal_acc",
    "multilabel": "f1_score_macro",
    "regression": "pearsonr",
    "retrieval": "full_retrieval/top5_acc_subject-agg",
}
Pipeline = Literal[
    "cov_ts_lr", "xdawn_ts_lr", "cospectra_log_lr", "cov_ts_ridge", "hudgins_lda", "hudgins_ridge"
]


def usual_pipeline(objective: str, modality: object = "eeg") -> Pipeline | None:
    """Return the handcrafted pipeline of a task that names none."""
    if modality == "fmri":
        return None
    has_numbers = objective in ("regression", "retrieval")
    if modality == "emg":
        return "hudgins_ridge" if has_numbers else "hudgins_lda"
    return "cov_ts_ridge" if has_numbers else "cov_ts_lr"


class TaskSpec(Spec):
    """What is decoded, from which datasets, and how it is scored.

    ``handcrafted: null`` says that the task has no such baseline. ``grid`` lists values of
    ``training`` keys, which are tried on request. ``conventions: neuralbench`` takes recordings
    as NeuralBench does, faults and all, so that its published scores can be compared.
    ``network_preprocessing`` changes keys of ``preprocessing`` for networks and encoders alone.
    """

    name: Name
    version: Name = "1"
    description: str = ""
    category: str = ""
    modality: Modality = "eeg"
    conventions: Literal["mne", "neuralbench"] = "mne"
    objective: Objective = "multiclass"
    metric: Name
    window: Window
    split: SplitRule = SplitRule()
    preprocessing: Preprocessing = Preprocessing()
    network_preprocessing: Preprocessing | None = None
    training: Recipe = Recipe()
    grid: dict[Name, Annotated[tuple[JsonValue, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
    handcrafted: Pipeline | None
    models: dict[Name, ModelOverrides] = Field(default_factory=dict)
    datasets: Annotated[dict[Name, DatasetSpec], Field(min_length=1)]
    core: Name | None = None

    @property
    def mends(self) -> bool:
        """Whether recordings' faults are made good, and not kept as NeuralBench keeps them."""
        return self.conventions != "neuralbench"

    @model_validator(mode="before")
    @classmethod
    def _defaults_by_objective(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        objective = str(values.get("objective", "multiclass"))
        return {
            "metric": HEADLINES.get(objective, "bal_acc"),
            "handcrafted": usual_pipeline(objective, values.get("modality")),
        } | values

    @model_validator(mode="after")
    def _check_datasets(self) -> Self:
        if self.core is not None and self.core not in self.datasets:
            raise ValueError(unknown("core dataset", self.core, self.datasets))
        for name, dataset in self.datasets.items():
            misfit = dataset.labels.misfit(self.objective)
            if misfit:
                raise ValueError(f"under datasets.{name}.labels: {misfit}")
            others = self.datasets.keys() - {name}
            absent = sorted(set(dataset.train_on) - others)
            if absent:
                raise ValueError(unknown("dataset to train on", absent[0], others))
            if dataset.train_on and (dataset.split or self.split).n_splits > 1:
                raise ValueError(f"{name} has 'train_on', so give it a 'split' without folds")
        for key, values in self.grid.items():
            if key not in Recipe.model_fields:
                raise ValueError(f"under grid: {unknown('training key', key, Recipe.model_fields)}")
            for value in values:
                try:
                    Recipe.model_validate({key: value})
                except ValueError:
                    raise ValueError(f"under grid: {value!r} is no value of {key}") from None
        return self


class SuiteSpec(Spec):
    """Tasks that are run together: catalogue names, in which ``*`` is any text, or task files.

    Without ``datasets``, each task is run on its core dataset.
    """

    name: Name
    description: str = ""
    tasks: Annotated[Names, Field(min_length=1)]
    datasets: Names = ()
