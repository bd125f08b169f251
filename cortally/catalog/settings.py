"""The groups of settings that tasks, datasets and models layer over the protocol's defaults."""

import json
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from cortally.base.options import as_list
from cortally.catalog.fixes import first_defaults

Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
REFERENCE = r"^([\w.]+|.+\.py):[\w.]+$"
Reference = Annotated[str, Field(pattern=REFERENCE)]
SignalUnit = Literal["V", "mV", "uV", "T", "fT"]
UNITS = {"V": 1.0, "mV": 1e-3, "uV": 1e-6, "T": 1.0, "fT": 1e-15}
_MAX_TEXT = 250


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
        """Return the values that differ from the defaults as they first were, for hashing.

        Leaving defaults out lets a release add a setting without changing stored hashes. A
        default that a fix has changed is hashed like any value that a user states.
        """
        dumped = self.model_dump(mode="json", exclude=exclude)
        return _without_defaults(self, dumped, first_defaults())


def _without_defaults(value: Any, dumped: Any, former: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        pairs = zip(dumped, value.values(), strict=True)
        return {key: _without_defaults(item, dumped[key], former) for key, item in pairs}
    if isinstance(value, list | tuple):
        return [_without_defaults(*pair, former) for pair in zip(value, dumped, strict=True)]
    if not isinstance(value, Spec):
        return dumped
    kept = {}
    for name in dumped:
        item = getattr(value, name)
        default = type(value).model_fields[name].get_default(call_default_factory=True)
        for owner in reversed(type(value).__mro__):
            default = former.get(f"{owner.__name__}.{name}", default)
        stated = _without_defaults(item, dumped[name], former)
        if isinstance(default, Spec) and type(item) is type(default):
            is_default = stated == default.model_dump(mode="json", exclude_defaults=True)
        else:
            is_default = item == default
        if not is_default:
            kept[name] = stated
    return kept


def settings_text(settings: Mapping[str, Any]) -> str:
    """Return short text such as ``lr=0.003, lowpass=15``. Of a path, only its end is shown."""
    text = ", ".join(f"{key}={_value_text(value)}" for key, value in settings.items())
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 3]}..."


def _value_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{settings_text(value)}}}"
    if isinstance(value, list | tuple):
        return f"[{' '.join(map(_value_text, value))}]"
    if isinstance(value, str):
        return PureWindowsPath(value).name
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)


class Preprocessing(Spec):
    """What is done to a recording, in this order. Frequencies are in Hz; None skips a step.

    ``baseline: false`` leaves out the correction that the task's window asks for.
    """

    notch: Annotated[tuple[Positive, ...], BeforeValidator(as_list)] | None = (50.0, 60.0)
    highpass: Positive | None = 0.1
    lowpass: Positive | None = 75.0
    sfreq: Annotated[float, Field(gt=0, le=100_000)] | None = 120.0
    detrend: bool = False
    scaler: Literal["robust", "standard"] | None = "robust"
    factor: Positive = 1.0
    baseline: bool = True
    clamp: Positive | None = 20.0
    long_filter: Literal["refuse", "skip"] = "refuse"

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.highpass and self.lowpass and self.highpass >= self.lowpass:
            raise ValueError("highpass must be below lowpass")
        return self

    def overlaid(self, *layers: "Self | None") -> Self:
        """Layer as any settings, except that a layer that turns a scaler on resets the factor.

        Without a scaler a factor changes the unit, and scaled samples have none.
        """
        values = self.model_dump(exclude_unset=True)
        for layer in filter(None, layers):
            keys = layer.model_dump(exclude_unset=True)
            if keys.get("scaler") and not values.get("scaler", self.scaler):
                values.pop("factor", None)
            values |= keys
        return self.model_validate(values)


# The protocol detrends and z-scores each voxel of a run, at the scanner's own rate.
FMRI_PREPROCESSING = Preprocessing(
    notch=None, highpass=None, lowpass=None, sfreq=None, detrend=True, scaler="standard", clamp=None
)
# Surface EMG reaches to several hundred Hz, and what lies below 20 Hz is mostly movement. Its
# amplitude is the signal, which a scaler would remove from a file that holds one gesture.
# Volts are too small for a network, so it comes in units of 100 microvolts.
EMG_PREPROCESSING = Preprocessing(
    highpass=20, lowpass=None, sfreq=None, scaler=None, factor=1e4, clamp=None
)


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
