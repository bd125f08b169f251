"""Where a pretrained model's weights are, and the ways to adapt its encoder to a task."""

import glob
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from cortally.base.model_uris import parse_model_uri
from cortally.catalog.settings import Name, Recipe, Spec

HUB = "hf://"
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
        What it was pretrained on, where that replaces what its model declares.
    trained_on : str, optional
        The dataset of the cortally run that made it.
    model_uri : str, optional
        ``models:/NAME/VERSION`` of its registered version, or ``models:/ID``. Never an alias.
    model_id, source_run : str, optional
        The IDs of its logged model in MLflow, and of the run that logged it.
    registered_at : int, optional
        When its version was registered. A deleted model's name and numbers can be used again.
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
    trained_on: str | None = None
    model_uri: str | None = None
    model_id: str | None = None
    source_run: str | None = None
    registered_at: int | None = None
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


class Adaptation(Spec):
    """What is trained besides the head, and how tokens are pooled for it."""

    name: Name = "finetune_mean"
    trains: Literal["all", "head", "lora"] = "all"
    pooling: Literal["mean", "flatten", "attentive"] = "mean"
    rank: Annotated[int, Field(ge=1)] | None = None
    probe_epochs: Annotated[int, Field(ge=0)] = 0

    @property
    def training(self) -> Recipe | None:
        """The settings of the optimiser that are laid over all others."""
        return None if self.trains == "all" else Recipe(lr=5e-4, weight_decay=0.0)

    @property
    def description(self) -> str:
        """What it does, in a sentence."""
        first = f"the head for {self.probe_epochs} epochs, then " if self.probe_epochs else ""
        trained = {
            "all": f"{first}everything",
            "head": "only the head",
            "lora": f"the head and LoRA of rank {self.rank}",
        }
        return f"Trains {trained[self.trains]}, on {_POOLINGS[self.pooling]}."


PRESETS = {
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
