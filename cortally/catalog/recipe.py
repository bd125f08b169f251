"""How a network is trained."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from cortally.catalog.settings import Name, Positive, Share, Spec

Precision = Literal["auto", "float32", "bfloat16"]


class Recipe(Spec):
    """How a network is trained. The defaults are NeuralBench's."""

    lr: Positive = 1e-4
    weight_decay: Annotated[float, Field(ge=0)] = 0.05
    batch_size: Annotated[int, Field(ge=2)] = 64
    max_epochs: Annotated[int, Field(ge=1, le=100_000)] = 40
    patience: Annotated[int, Field(ge=1)] = 5
    clip_norm: Positive = 1.0
    warmup: Share = 0.1
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0.0
    class_weights: bool = False
    sampler: Literal["class_balanced", "bin_balanced"] | None = None
    loss_scale: Positive = 1.0
    monitor: Name | None = None
    max_hours_per_epoch: Positive | None = None
    precision: Precision = "auto"

    @field_validator("monitor")
    @classmethod
    def _without_stage(cls, monitor: str | None) -> str | None:
        """NeuralBench's own files write ``val/bal_acc``."""
        return monitor and monitor.removeprefix("val/")
