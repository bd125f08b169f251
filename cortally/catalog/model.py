"""A model's YAML file, and the model as one dataset runs it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, JsonValue

from cortally.base.hashing import hash_json
from cortally.catalog.labels import Objective
from cortally.catalog.recipe import Recipe
from cortally.catalog.settings import Name, Positive, Preprocessing, Spec, as_list

Modality = Literal["eeg", "meg", "fmri"]


class ModelOverrides(Spec):
    """The settings of a model that a task file may change."""

    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    preprocessing: Preprocessing | None = None
    training: Recipe | None = None


class ModelSpec(ModelOverrides):
    """A model: an importable class, and how it is fitted.

    A ``network`` is a ``torch.nn.Module`` trained by the recipe, ``untrained`` is such a module
    with its initial weights, and an ``estimator`` has scikit-learn's ``fit``. An estimator is
    fitted on at most ``max_windows`` windows and ``max_megabytes`` of them, or, if it is
    ``incremental``, on all through ``partial_fit``. It sees only targets if ``uses_samples`` is
    false. A model with ``needs_frames`` takes its targets for time courses across the window.
    """

    name: Name
    version: Name = "1"
    description: str = ""
    kind: Literal["network", "untrained", "estimator"]
    factory: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]
    family: Literal["baseline", "task_specific", "foundation"] = "task_specific"
    deterministic: bool = False
    max_windows: Annotated[int, Field(ge=100)] | None = None
    max_megabytes: Positive | None = 1024
    incremental: bool = False
    uses_samples: bool = True
    modalities: Annotated[tuple[Modality, ...], BeforeValidator(as_list)] = get_args(Modality)
    objectives: Annotated[tuple[Objective, ...], BeforeValidator(as_list)] = get_args(Objective)
    needs_frames: bool = False
    task_arguments: dict[str, Literal["handcrafted"]] = Field(default_factory=dict)


# Either applied by a setup, or without effect on predictions.
_NOT_IDENTITY = {
    *ModelOverrides.model_fields,
    "task_arguments",
    "description",
    "family",
    "deterministic",
    "modalities",
    "objectives",
    "needs_frames",
}


@dataclass(frozen=True)
class ModelSetup:
    """A model with every layer of settings applied. Only a ``network`` has a recipe."""

    spec: ModelSpec
    arguments: dict[str, Any]
    preprocessing: Preprocessing
    recipe: Recipe | None

    @property
    def name(self) -> str:
        """The model's name in runs and tables."""
        return self.spec.name

    @property
    def config(self) -> str:
        """A hash of :meth:`identity`, which all seeds of the model share."""
        return hash_json(self.identity())

    def identity(self) -> dict[str, Any]:
        """Return all that can change this model's predictions, apart from data and seed."""
        return {
            "model": self.spec.identity(exclude=_NOT_IDENTITY),
            "arguments": self.arguments,
            "preprocessing": self.preprocessing.identity(),
            "recipe": self.recipe.identity() if self.recipe else None,
        }
