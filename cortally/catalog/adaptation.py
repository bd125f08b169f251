"""The ways to adapt a pretrained encoder to a task."""

from typing import Annotated, Literal

from pydantic import Field

from cortally.catalog.settings import Name, Spec


class Adaptation(Spec):
    """What is trained besides the head, and how tokens are pooled for it."""

    name: Name = "finetune_mean"
    trains: Literal["all", "head", "lora"] = "all"
    pooling: Literal["mean", "flatten", "attentive"] = "mean"
    rank: Annotated[int, Field(ge=1)] | None = None
    probe_epochs: Annotated[int, Field(ge=0)] = 0
