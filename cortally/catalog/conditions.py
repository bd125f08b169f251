"""Conditions on the columns of recordings and events."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from cortally.catalog.settings import Name, Names, Spec

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"))
_PREFIX = re.compile(r"^(subject[-_ ]?|(sub|ses|run)([-_ ]|(?=[0-9])))(?=.)")
_SEPARATOR = re.compile(r"(?<=[^\W\d_])[-_ ](?=[^\W_])|(?<=\d)[-_ ](?=[^\W\d_])|(?<=\w)\.$")
_WHOLE = re.compile(r"(-?[0-9]+)\.0+")
_NUMBER = r"[0-9]+(?:\.[0-9]+|,[0-9]{1,2})?"
_RANGE = re.compile(
    rf"(?P<sign>[<>]=?|≤|≥)? ?(?P<first>{_NUMBER})"
    rf"(?: ?(?:-|\N{{EN DASH}}|to) ?(?P<last>{_NUMBER}))?"
    r" ?(?P<plus>\+)? ?(?:y|yo|yrs?|years?(?: old)?)?\.?"
)


def column_name(text: str) -> str:
    """Return one spelling for ``Trial type``, ``trial-type`` and ``trial_type``."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def without_point(text: str) -> str:
    """Spell ``7.0`` as ``7``. pandas adds the point as soon as one cell of a column is empty."""
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def as_number(text: str) -> float:
    """Return the number that ``text`` spells, or NaN."""
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) and "_" not in text else math.nan


@lru_cache(maxsize=2**16)
def number_range(text: str) -> tuple[float, float] | None:
    """Return the least and the most that ``71``, ``71 y``, ``89+`` or ``20-25`` can stand for."""
    text = unicodedata.normalize("NFKC", tidy(text)).replace("\N{MINUS SIGN}", "-")
    number = as_number(text)
    if not math.isnan(number):
        return number, number
    parts = _RANGE.fullmatch(text.casefold())
    if not parts or sum(bool(parts[key]) for key in ("sign", "last", "plus")) > 1:
        return None
    low, high = (
        float(n.replace(",", ".")) for n in (parts["first"], parts["last"] or parts["first"])
    )
    sign = parts["sign"] or parts["plus"]
    if sign in (">", ">=", "≥", "+"):
        return math.nextafter(low, math.inf) if sign == ">" else low, math.inf
    if sign:
        return -math.inf, math.nextafter(high, -math.inf) if sign == "<" else high
    return (low, high) if low <= high else None


def tidy(text: str) -> str:
    """Return one spelling for texts that look the same, however spaces and accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


@lru_cache(maxsize=2**16)
def loose(text: str) -> str:
    """Spell ``Drop-out`` and ``dropout`` alike, and also ``sub-01``, ``Subject01`` and ``1``."""
    bare = _PREFIX.sub("", unicodedata.normalize("NFKC", tidy(text)).casefold())
    return re.sub(r"(?<![0-9])(?<![0-9][.,])0+(?=[0-9])", "", _SEPARATOR.sub("", bare))


@lru_cache(maxsize=2**16)
def matches(pattern: str, value: str) -> bool:
    """Whether ``value`` is what a task file names. ``*`` is any text; 1, 01 and 1.0 are equal."""
    pattern, value = tidy(pattern), tidy(value)
    if pattern == value or as_number(pattern) == as_number(value):
        return True
    return "*" in pattern and bool(
        re.fullmatch(".*".join(map(re.escape, re.split(r"\*+", pattern))), value, re.DOTALL)
    )


def matches_loosely(pattern: str, value: str) -> bool:
    """Whether it :func:`matches` in any letter case, or is the same under :func:`loose`."""
    return matches(pattern.casefold(), value.casefold()) or loose(pattern) == loose(value)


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

    @property
    def names(self) -> tuple[str, ...]:
        """The values that it lists."""
        return (*self.only, *self.without)

    def admits(self, value: str) -> bool:
        """Whether the value meets every part of the condition."""
        return self.verdict(value) is True

    def verdict(self, value: str) -> bool | None:
        """Say whether the value meets the condition, or None if it cannot be known.

        That is so where it is no number, or a range that a limit cuts. An empty value is within
        no limits.
        """
        if self.only and not _is_listed(value, self.only, self.without):
            return False
        if _is_listed(value, self.without, self.only):
            return False
        if self.min is None and self.max is None:
            return True
        bounds = number_range(value)
        if not bounds:
            return None if value else False
        least = -math.inf if self.min is None else self.min
        most = math.inf if self.max is None else self.max
        if bounds[1] < least or bounds[0] > most:
            return False
        return True if least <= bounds[0] and bounds[1] <= most else None


@lru_cache(maxsize=2**16)
def _is_listed(value: str, names: tuple[str, ...], opposed: tuple[str, ...]) -> bool:
    """Names match loosely, unless the other list has the same name in another spelling."""
    told_apart = set(map(loose, opposed))
    return any(
        matches(name, value) if loose(name) in told_apart else matches_loosely(name, value)
        for name in names
    )


def as_condition(value: Any) -> Any:
    """Let a value, or a list of them, stand for ``{only: ...}``."""
    if isinstance(value, Condition):
        return value
    parts = value if isinstance(value, dict) else {"only": value}
    return {key: _spelt(part) for key, part in parts.items()}


def _spelt(value: Any) -> Any:
    """YAML reads ``true`` and ``false`` as truths, and a table has them as words."""
    if isinstance(value, list | tuple):
        return [_spelt(one) for one in value]
    return str(value).lower() if isinstance(value, bool) else value


Column = Annotated[Name, AfterValidator(column_name)]
Where = Annotated[Condition, BeforeValidator(as_condition)]
