"""The groups of settings that tasks, datasets and models layer over the protocol's defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Spec(BaseModel):
    """An immutable part of a YAML file. A key that it does not know is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    def overlaid(self, *layers: "Self | None") -> Self:
        """Return these settings with the keys that each layer sets, later layers winning."""
        values = self.model_dump(exclude_unset=True)
        for layer in layers:
            if layer is not None:
                values |= layer.model_dump(exclude_unset=True)
        return self.model_validate(values)

    def identity(self, *, exclude: set[str] | None = None) -> dict[str, Any]:
        """Return the values that differ from the defaults, for hashing.

        Leaving defaults out lets a release add a setting without changing stored hashes.
        A default therefore never changes.
        """
        return self.model_dump(mode="json", exclude_defaults=True, exclude=exclude)


class Preprocessing(Spec):
    """What is done to a recording, in this order. Frequencies are in Hz; None skips a step."""

    notch: Annotated[tuple[Positive, ...], BeforeValidator(_as_list)] | None = (50.0, 60.0)
    highpass: Positive | None = 0.1
    lowpass: Positive | None = 75.0
    sfreq: Annotated[float, Field(gt=0, le=100_000)] = 120.0
    scaler: Literal["robust", "standard"] | None = "robust"
    factor: Positive = 1.0
    clamp: Positive | None = 20.0

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.highpass and self.lowpass and self.highpass >= self.lowpass:
            raise ValueError("highpass must be below lowpass")
        return self


class Window(Spec):
    """Where windows lie, in seconds from their event. ``baseline`` counts from their start."""

    start: float = 0.0
    duration: Annotated[float, Field(gt=0, le=3600)]
    stride: Annotated[float, Field(ge=0.001)] | None = None
    keep_partial: bool = False
    baseline: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _check_baseline(self) -> Self:
        if self.baseline and not 0 <= self.baseline[0] < self.baseline[1] <= self.duration:
            raise ValueError(
                "baseline counts from the window's start, so it must lie between 0 and the "
                "duration: [0, 0.2] is the first 0.2 s"
            )
        return self


class SplitRule(Spec):
    """How examples are divided. ``test`` and ``val`` are shares of the whole, or lists of groups.

    ``cross_subject`` holds out subjects. ``within_subject`` holds out groups of ``by``
    from every subject.
    """

    kind: Literal["cross_subject", "within_subject"] = "cross_subject"
    by: Literal["recording", "session", "run"] = "recording"
    test: Share | tuple[Name, ...] = 0.2
    val: Share | tuple[Name, ...] = 0.2
    stratify: bool = False

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.kind == "cross_subject" and self.by != "recording":
            raise ValueError("'by' applies only to 'kind: within_subject'")
        if self.test == () or self.val == ():
            raise ValueError("test and val each need a share or at least one group")
        if isinstance(self.test, float) and isinstance(self.val, float):
            if self.test + self.val >= 1:
                raise ValueError("test and val leave nothing to train on; lower them")
        elif isinstance(self.test, float):
            raise ValueError("val lists groups, so test must list groups too")
        elif isinstance(self.val, tuple) and set(self.test) & set(self.val):
            raise ValueError("a group is listed in both test and val")
        return self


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
    monitor: Name = "bal_acc"
