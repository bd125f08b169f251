"""Conditions on the columns of recordings and events."""

import math
import re
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from cortally.catalog.settings import Name, Names, Spec


def column_name(text: str) -> str:
    """Return one spelling for ``Trial type``, ``trial-type`` and ``trial_type``."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def without_point(text: str) -> str:
    """Spell ``7.0`` as ``7``. pandas adds the point as soon as one cell of a column is empty."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)


def as_number(text: str) -> float:
    """Return the number that ``text`` spells, or NaN."""
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) and "_" not in text else math.nan


@lru_cache(maxsize=2**16)
def matches(pattern: str, value: str) -> bool:
    """Whether ``value`` is what a task file names. ``*`` is any text; 1, 01 and 1.0 are equal."""
    if pattern == value or as_number(pattern) == as_number(value):
        return True
    return "*" in pattern and bool(
        re.fullmatch(".*".join(map(re.escape, re.split(r"\*+", pattern))), value, re.DOTALL)
    )


class Condition(Spec):
    """The values that a column may have. ``min`` and ``max`` are included."""

    only: Names = ()
    without: Names = ()
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _check_given(self) -> Self:
        if not self.identity():
            raise ValueError("list values, or give 'only', 'without', 'min' or 'max'")
        return self

    def admits(self, value: str) -> bool:
        """Whether the value meets every part of the condition."""
        return (
            (not self.only or any(matches(name, value) for name in self.only))
            and not any(matches(name, value) for name in self.without)
            and (self.min is None or as_number(value) >= self.min)
            and (self.max is None or as_number(value) <= self.max)
        )


def as_condition(value: Any) -> Any:
    """Let a value, or a list of them, stand for ``{only: ...}``."""
    return value if isinstance(value, dict | Condition) else {"only": value}


Column = Annotated[Name, AfterValidator(column_name)]
Where = Annotated[Condition, BeforeValidator(as_condition)]
