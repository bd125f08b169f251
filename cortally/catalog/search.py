"""A model's search space, and the study that tuned a model."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from cortally.base.phrases import unknown
from cortally.catalog.settings import Name, Recipe, Spec


class Dimension(Spec):
    """The values that one setting may take: a list of ``choices``, or a range with both ends.

    A range is drawn from evenly, on a ``log`` scale, or in multiples of ``step`` from ``low``.
    """

    choices: Annotated[tuple[JsonValue, ...], Field(min_length=1, max_length=1000)] | None = None
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    step: int | float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        if isinstance(value, dict | cls):
            return value
        if not (isinstance(value, list | tuple) and value):
            raise ValueError("list choices, as [16, 32], or give a range, as {low: 0.1, high: 0.5}")
        return {"choices": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices:
            if self.log or (self.low, self.high, self.step) != (None, None, None):
                raise ValueError("give either choices or a range")
            if len({json.dumps(c, sort_keys=True) for c in self.choices}) < len(self.choices):
                raise ValueError("a choice is listed twice; keep one")
        elif self.low is None or self.high is None:
            raise ValueError("a range needs both 'low' and 'high'")
        elif self.low >= self.high:
            raise ValueError("low must be below high")
        elif self.log and (self.low <= 0 or self.step is not None):
            raise ValueError("with 'log: true', low must be above 0, and there is no 'step'")
        elif self.step is not None:
            n_steps = (self.high - self.low) / self.step if self.step > 0 else 0
            if not 0.5 < n_steps < 1e9 or abs(n_steps - round(n_steps)) > 1e-6:
                raise ValueError("step must be above 0, and lead from low exactly to high")
        return self

    @property
    def landmarks(self) -> tuple[Any, ...]:
        """Every choice, or the ends of the range and its first step."""
        stepped = [self.low + self.step] if self.low is not None and self.step else []
        return self.choices or (self.low, *stepped, self.high)


def _training_key(key: str) -> str:
    if key not in Recipe.model_fields:
        raise ValueError(unknown("training key", key, Recipe.model_fields))
    return key


class SearchSpace(Spec):
    """The keys of ``training`` and the ``arguments`` that ``cortally tune`` varies."""

    training: dict[Annotated[str, AfterValidator(_training_key)], Dimension] = Field(
        default_factory=dict
    )
    arguments: dict[Name, Dimension] = Field(default_factory=dict)

    @field_validator("training")
    @classmethod
    def _fits_recipe(cls, training: dict[str, Dimension]) -> dict[str, Dimension]:
        for key, dimension in training.items():
            for value in dimension.landmarks:
                Recipe.model_validate({key: value})
        return training


DEFAULT_SEARCH = SearchSpace(
    training={
        "lr": Dimension(low=1e-5, high=1e-2, log=True),
        "weight_decay": Dimension(low=1e-4, high=0.5, log=True),
    }
)
"""The space of a network that names none."""


@dataclass(frozen=True)
class TunedBy:
    """The run of the study that chose a model's settings, and its budget.

    ``method`` hashes the untuned model and how it was tuned. Each fold has a study and settings
    of its own, so this is what makes them one model.
    """

    study_run: str
    n_trials: int
    method: str = ""
