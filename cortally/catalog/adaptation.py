"""The ways to adapt a pretrained encoder to a task."""

from typing import Annotated, Literal

from pydantic import Field

from cortally.catalog.recipe import Recipe
from cortally.catalog.settings import Name, Spec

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
