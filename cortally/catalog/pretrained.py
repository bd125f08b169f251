"""Where a pretrained model's weights are, and the ways to adapt its encoder to a task."""

import glob
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from cortally.base.model_uris import parse_model_uri
from cortally.catalog.settings import Name, Recipe, Spec

HUB = "hf://"
ALL_LAYERS = "all"
LOGGED = ("runs:/", "models:/")


class Weights(Spec):
    """A model's own weights. ``source`` is written as the value of ``-c`` is.

    With a ``family``, a ``step`` or a glob, they are checkpoints, and are named as those of
    ``-c`` are.
    """

    source: Annotated[str, Field(min_length=1, max_length=4096)]
    family: Name | None = None
    step: Annotated[int, Field(ge=0, lt=10**15)] | None = None

    def relative_to(self, folder: Path) -> Self:
        """Return these weights, with a relative path counted from ``folder``."""
        if "://" in self.source or self.source.startswith((*LOGGED, "~")):
            return self
        root = folder.absolute()
        if not (root / self.source).exists() and is_glob(self.source):
            root = Path(glob.escape(str(root)))
        return self.model_copy(update={"source": str(root / self.source)})


@dataclass(frozen=True)
class Checkpoint:
    """One file of weights. ``fetch`` returns its path, downloading it if need be.

    Attributes
    ----------
    origin : str
        Its URI, or ``file``. It is logged, so it is never a path.
    family : str, optional
        The pretraining that it belongs to. A model's own weights have none.
    datasets : tuple of str, optional
        What this command declares that it was pretrained on, which may include 'none'.
    model_uri : str, optional
        ``models:/NAME/VERSION`` of its registered version, or ``models:/ID``. Never an alias.
    model_id, source_run : str, optional
        The IDs of its logged model in MLflow, and of the run that logged it.
    registered_at : int, optional
        When its version was registered. A deleted model's name and numbers can be used again.
    stated_run : str, optional
        The run that its ``MLmodel`` file names, as that of a downloaded copy still does.
    stated_datasets : tuple of str
        The pretraining datasets in that file's metadata.
    is_trusted : bool
        Whether this command may run its code. It is part of no key.
    """

    sha256: str
    fetch: Callable[[], Path] = field(compare=False)
    origin: str = ""
    revision: str | None = None
    family: str | None = None
    step: int | None = None
    datasets: tuple[str, ...] | None = None
    model_uri: str | None = None
    model_id: str | None = None
    source_run: str | None = None
    registered_at: int | None = None
    stated_run: str | None = None
    stated_datasets: tuple[str, ...] = ()
    is_trusted: bool = False

    @property
    def version(self) -> int | None:
        """Its number among the versions of a registered model."""
        return parse_model_uri(self.model_uri).version if self.model_uri else None


def is_glob(text: str) -> bool:
    """Whether a path has a wildcard."""
    return any(mark in text for mark in "*?[")


_POOLINGS = {
    "mean": "the mean of the tokens",
    "flatten": "all tokens side by side",
    "attentive": "the tokens pooled by attention",
}


_OF_RIDGE = {"class_weights", "sampler", "monitor", "batch_size"}


class Layer(Spec):
    """A layer of an encoder, and how its output is laid out for one dataset's windows.

    Attributes
    ----------
    depth : int
        How many of the encoder's modules end before it.
    tap, is_input : str, bool
        The module whose output it is, or else whose input.
    window_axis, is_interleaved : int, bool
        The axis of the batch. Where a window has several rows on it, they lie
        together, or else the windows take turns.
    feature_axes : tuple of int
        Counted in (windows, the rows of each, the other axes). The remaining axes are tokens.
    """

    name: str
    depth: int
    tap: str
    is_input: bool
    window_axis: int
    is_interleaved: bool
    feature_axes: tuple[int, ...]


class Adaptation(Spec):
    """What is trained besides the head, and how tokens are pooled for it.

    The head reads ``layer``, or else the encoder's output. ``together`` are all layers that the
    command probes, whose features come from the same forward pass.
    """

    name: Name = "finetune_mean"
    trains: Literal["all", "head", "lora"] = "all"
    pooling: Literal["mean", "flatten", "attentive"] = "mean"
    rank: Annotated[int, Field(ge=1)] | None = None
    probe_epochs: Annotated[int, Field(ge=0)] = 0
    solver: Literal["gradient", "ridge"] = "gradient"
    layer: Layer | None = None
    together: Annotated[tuple[Layer, ...], Field(exclude=True)] = ()

    def identity(self, *, exclude: set[str] | None = None) -> dict[str, Any]:
        """A layer counts by its name, since the rest follows from the model and the windows."""
        identity = super().identity(exclude=exclude)
        return identity | {"layer": self.layer.name} if self.layer else identity

    @property
    def read_together(self) -> tuple[Layer | None, ...]:
        """What one forward pass is to give. None stands for the encoder's output."""
        return self.together or (self.layer,)

    @property
    def recipe_keys(self) -> set[str]:
        """The settings of a recipe that have an effect on it."""
        return _OF_RIDGE if self.solver == "ridge" else set(Recipe.model_fields)

    @property
    def training(self) -> Recipe | None:
        """The settings of the optimiser that are laid over all others."""
        is_own = self.trains != "all" and self.solver == "gradient"
        return Recipe(lr=5e-4, weight_decay=0.0) if is_own else None

    @property
    def description(self) -> str:
        """What it does, in a sentence."""
        if self.solver == "ridge":
            return f"Solves a ridge regression in closed form, on {_POOLINGS[self.pooling]}."
        first = f"the head for {self.probe_epochs} epochs, then " if self.probe_epochs else ""
        trained = {
            "all": f"{first}everything",
            "head": "only the head",
            "lora": f"the head and LoRA of rank {self.rank}",
        }
        return f"Trains {trained[self.trains]}, on {_POOLINGS[self.pooling]}."


NEURALBENCH_PRESETS = {
    preset.name: preset
    for preset in (
        Adaptation(),
        Adaptation(name="finetune_flatten", pooling="flatten"),
        Adaptation(name="finetune_attentive", pooling="attentive"),
        Adaptation(name="linear_probe_mean", trains="head"),
        Adaptation(name="linear_probe_flatten", trains="head", pooling="flatten"),
        Adaptation(name="attentive_probe", trains="head", pooling="attentive"),
        Adaptation(name="lora_r4_flatten", trains="lora", rank=4, pooling="flatten"),
        Adaptation(name="lora_r4_attentive", trains="lora", rank=4, pooling="attentive"),
        Adaptation(name="lora_r32_flatten", trains="lora", rank=32, pooling="flatten"),
        Adaptation(name="lpft_mean", probe_epochs=3),
        Adaptation(name="lpft_flatten", probe_epochs=3, pooling="flatten"),
        Adaptation(name="lpft_attentive", probe_epochs=3, pooling="attentive"),
    )
}
"""NeuralBench's presets by name. The first is the default, and the one of its paper."""
RIDGE_PROBE = Adaptation(name="ridge_probe", trains="head", solver="ridge")
PRESETS = NEURALBENCH_PRESETS | {RIDGE_PROBE.name: RIDGE_PROBE}
