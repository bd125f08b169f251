"""Lengths of time as people write them."""

import math
import re
from numbers import Real

from cortally.base.errors import InputError

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def as_seconds(given: float | str, what: str) -> float:
    """Take a number of seconds, or text such as ``90s``, ``30min``, ``1.5h`` or ``2d``."""
    seconds = float(given) if isinstance(given, Real) else math.nan
    if found := re.fullmatch(r"([0-9]*\.?[0-9]+) ?(s|m|min|h|d)", str(given).strip().lower()):
        seconds = float(found[1]) * _SECONDS[found[2]]
    if not 0 < seconds < math.inf:
        raise InputError(f"The {what} is a time with its unit, such as 30min or 2h; got {given!r}.")
    return seconds
