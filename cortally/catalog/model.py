"""A model's YAML file, and the model as one dataset runs it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, JsonValue, PrivateAttr

from cortally.base.hashing import hash_json
from cortally.base.model_uris import unmarked
from cortally.base.options import as_list
from cortally.catalog.labels import Objective
from cortally.catalog.pretrained import Adaptation, Checkpoint, Weights
from cortally.catalog.search import SearchSpace, TunedBy
from cortally.catalog.settings import Name, Names, Positive, Preprocessing, Recipe, Reference, Spec

Modality = Literal["eeg", "meg", "fmri", "emg"]
ModelKind = Literal["network", "untrained", "encoder", "estimator"]


@dataclass(frozen=True)
class OwnCode:
    """A user's class, function or instance. A spec's ``code`` hash stands for it in comparisons.

    Attributes
    ----------
    folder, imported_from : Path, optional
        That of its model file, and that from which cortally imported it.
    holds_instance : bool
        Whether it is, or can hand out, a module or estimator that exists already.
    libraries : set of str
        The top-level modules of the libraries that it uses.
    """

    target: Any = field(compare=False)
    folder: Path | None = field(compare=False)
    imported_from: Path | None = field(compare=False)
    holds_instance: bool = field(compare=False)
    libraries: frozenset[str] = field(default=frozenset(), compare=False)


class ModelOverrides(Spec):
    """The settings of a model that a task file may change."""

    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    preprocessing: Preprocessing | None = None
    training: Recipe | None = None
    search: SearchSpace | None = None


class ModelSpec(ModelOverrides):
    """A model: an importable class, and how it is fitted.

    A ``network`` is a ``torch.nn.Module`` trained by the recipe, ``untrained`` is such a module
    with its initial weights, an ``encoder`` is one that gives tokens, to which pooling and a head
    are added, and an ``estimator`` has scikit-learn's ``fit``. An estimator is
    fitted on at most ``max_windows`` windows and ``max_megabytes`` of them, or, if it is
    ``incremental``, on all through ``partial_fit``. It sees only targets if ``uses_samples`` is
    false. A model with ``needs_frames`` takes its targets for time courses across the window.
    ``loads_weights`` says that the factory itself loads pretrained weights.
    ``code`` is set by cortally, to a hash of the code of a user's own model.
    """

    name: Name
    version: Name = "1"
    description: str = ""
    citation: str = ""
    kind: ModelKind
    factory: Reference
    code: str | None = None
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
    weights: Weights | None = None
    loads_weights: bool = False
    pretraining_datasets: Names = ()
    _own: OwnCode | None = PrivateAttr(default=None)

    @property
    def own(self) -> OwnCode | None:
        """The user's code, where that is in memory."""
        return self._own

    @property
    def fingerprint(self) -> str:
        """A hash of the model's code and of the settings that it states, the same on any task."""
        left_out = _NOT_IDENTITY - {"arguments", "preprocessing", "training"} | {"name"}
        if self.code:  # The same code may be imported under another name.
            left_out.add("factory")
        return hash_json(self.identity(exclude=left_out))[:12]

    def holding(self, own: OwnCode) -> Self:
        """Return this spec with the user's code."""
        spec = self.model_copy()
        spec._own = own
        return spec


class ModelFile(ModelSpec):
    """A user's file, which may leave the kind to be found from the factory."""

    kind: ModelKind | None = None  # type: ignore[assignment]


# Either applied by a setup, or without effect on predictions.
_NOT_IDENTITY = {
    *ModelOverrides.model_fields,
    "task_arguments",
    "description",
    "citation",
    "family",
    "deterministic",
    "modalities",
    "objectives",
    "needs_frames",
    "weights",
    "loads_weights",
    "pretraining_datasets",
}


@dataclass(frozen=True)
class InitialWeights:
    """The weights that a model starts from, random if None, and its name with them.

    ``arguments`` are those that the checkpoint states. The model's own come before them. A
    checkpoint's ``twin`` has the same architecture and random weights.
    """

    name: str
    checkpoint: Checkpoint | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    twin: "InitialWeights | None" = None
    is_twin: bool = False


@dataclass(frozen=True)
class ModelSetup:
    """A model with every layer of settings applied. A network or an encoder has a recipe.

    ``spec`` keeps the model's own name. ``label`` is that of a variant of it, such as a
    checkpoint, an adaptation or a tuned configuration. ``plugin_metrics`` holds, by name, the
    definition of each plugin's metric that its runs were planned with. ``twin`` is the setup that
    differs only in having random weights, and ``is_twin`` says that this one is planned as such.
    """

    spec: ModelSpec
    arguments: dict[str, Any]
    preprocessing: Preprocessing
    recipe: Recipe | None
    label: str | None = None
    checkpoint: Checkpoint | None = None
    adaptation: Adaptation | None = None
    tuning: TunedBy | None = None
    plugin_metrics: dict[str, str] = field(default_factory=dict)
    twin: "ModelSetup | None" = None
    is_twin: bool = False

    @property
    def name(self) -> str:
        """The model's name in runs and tables."""
        return self.label or self.spec.name

    @property
    def is_closed_form(self) -> bool:
        """Whether its head is solved, and nothing is trained in epochs."""
        return self.adaptation is not None and self.adaptation.solver == "ridge"

    @property
    def recipe_keys(self) -> set[str]:
        """The settings of a recipe that have an effect on it."""
        return (self.adaptation or Adaptation()).recipe_keys if self.recipe else set()

    @property
    def training(self) -> dict[str, Any]:
        """The values of those settings."""
        return self.recipe.model_dump(mode="json", include=self.recipe_keys) if self.recipe else {}

    def with_training(self, *layers: Recipe | None) -> "ModelSetup":
        """Return this setup with more settings of its recipe. Those without effect are dropped."""
        assert self.recipe
        stated = self.recipe.overlaid(*layers).model_dump(
            include=self.recipe_keys, exclude_unset=True
        )
        return replace(self, recipe=Recipe(**stated))

    def starting_from(self, start: InitialWeights) -> "ModelSetup":
        """Return this setup with those weights."""
        return replace(
            self,
            label=start.name,
            checkpoint=start.checkpoint,
            arguments=start.arguments | self.arguments,
            is_twin=start.is_twin,
        )

    @property
    def config(self) -> str:
        """A hash of :meth:`identity`, or of the method of tuning, which folds and seeds share."""
        return self.tuning.method if self.tuning else hash_json(self.identity())

    def identity(self) -> dict[str, Any]:
        """Return all that can change this model's predictions, apart from data and seed."""
        identity: dict[str, Any] = {
            "model": self.spec.identity(exclude=_NOT_IDENTITY) | {"name": unmarked(self.name)},
            "arguments": self.arguments,
            "preprocessing": self.preprocessing.identity(),
            "recipe": self.recipe.identity() if self.recipe else None,
        }
        if self.checkpoint:
            identity["weights"] = self.checkpoint.sha256
        if self.adaptation:
            identity["adaptation"] = self.adaptation.identity()
        if self.tuning:
            identity["tuning"] = self.tuning.method
        if self.recipe and self.recipe.monitor in self.plugin_metrics:
            identity["monitor"] = self.plugin_metrics[self.recipe.monitor]
        return identity
