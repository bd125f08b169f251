"""Checks of settings, arguments' types and durations, with their faults in cortally's words."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import wraps
from inspect import signature
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.base.shortages import shortages_named

Model = TypeVar("Model", bound=BaseModel)
P = ParamSpec("P")
T = TypeVar("T")

# For each annotation, what may stand for it (as NumPy's numbers and arrays do), and its name.
_KINDS: dict[Any, tuple[type, str]] = {
    str: (str, "text"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    Path: (PathLike, "a path"),
    Mapping: (Mapping, "a dict"),
    Sequence: (Iterable, "a list"),
    Collection: (Iterable, "a list"),
    NoneType: (NoneType, "None"),
}

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def checked(kind: type[Model], values: Mapping[str, Any], what: str) -> Model:
    """Check keyword arguments, and name the first that is wrong. ``what`` is the word for one."""
    for name in values:
        if name not in kind.model_fields:
            raise InputError(unknown(what, str(name), kind.model_fields))
    try:
        return kind.model_validate(dict(values))
    except ValidationError as error:
        fault = error.errors()[0]
        where = fault["loc"][0] if fault["loc"] else f"In the {what}s"
        raise InputError(f"{where}: {fault_text(fault)}.") from None


def fault_text(fault: ErrorDetails) -> str:
    """Say what is wrong, without its place or a full stop. It quotes the value, so no secret."""
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    is_whole = isinstance(fault["input"], dict | list)
    return message if is_whole else f"{message} (got {fault['input']!r:.200})"


def type_checked(function: Callable[P, T]) -> Callable[P, T]:
    """Make a public function refuse an argument whose type its annotation does not allow.

    A full disk or a lack of memory within it is raised as what it is.
    """

    @wraps(function)
    def checking(*args: P.args, **kwargs: P.kwargs) -> T:
        by_position = dict(zip(signature(function).parameters, args, strict=False))
        check_types(function, by_position | kwargs)
        with shortages_named():
            return function(*args, **kwargs)

    return checking


def check_types(annotated: Any, values: Mapping[str, Any]) -> None:
    """Compare values with the annotations of a function or class. Their items are not looked at."""
    for name, hint in get_type_hints(annotated).items():
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        kinds = [get_origin(option) or option for option in options]
        if name not in values or not all(kind in _KINDS for kind in kinds):
            continue
        if not isinstance(values[name], tuple(_KINDS[kind][0] for kind in kinds)):
            words = dict.fromkeys(_KINDS[kind][1] for kind in kinds)
            raise InputError(
                f"{name} must be {' or '.join(words)}, and is of the type "
                f"{type(values[name]).__name__}."
                + (" Give one at a time." if isinstance(values[name], list | tuple | set) else "")
            )


def as_seconds(given: float | str, what: str) -> float:
    """Take a number of seconds, or text such as ``90s``, ``30min``, ``1.5h`` or ``2d``."""
    seconds = float(given) if isinstance(given, Real) else math.nan
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) ?(s|m|min|h|d)", str(given).strip().lower())
    if match:
        seconds = float(match[1]) * _SECONDS[match[2]]
    if not 0 < seconds < math.inf:
        raise InputError(f"The {what} is a time with its unit, such as 30min or 2h; got {given!r}.")
    return seconds
