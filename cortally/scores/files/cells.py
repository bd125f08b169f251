"""Reads columns of names, of yes-or-no flags and of times."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.scores.files.sheet import Unreadable

GAPS = {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "-", "--", "–", "—"}
_FLAGS = dict.fromkeys(("true", "yes", "1", "1.0", "1,0"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0", "0,0", *GAPS), False
)
SEVERAL = Unreadable("the cell holds several values. Give each its own row.")

Place = Callable[[int], str]


def text_of(value: Any) -> str:
    """Spell a cell as it was typed: the number 7.0 is ``7``, and a missing value is empty."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).strip()


def check_readable(value: Any, place: Place, row: int) -> None:
    """Refuse a cell that has lost its value or holds several."""
    if isinstance(value, Unreadable):
        raise InputError(f"{place(row)}: {value.reason}")
    if isinstance(value, list | tuple | dict | set | np.ndarray):
        raise InputError(f"{place(row)}: {SEVERAL.reason}")


def read_texts(values: pd.Series, place: Place) -> list[str | None]:
    """Return each cell as text, or None where it is empty."""
    cells = values.tolist()
    for row, value in enumerate(cells):
        if not isinstance(value, str):
            check_readable(value, place, row)
    return [text_of(value) or None for value in cells]


def read_flags(values: pd.Series, place: Place) -> np.ndarray:
    """Return each cell as a bool. An empty cell is False."""
    if values.dtype == np.bool_:
        return values.to_numpy(copy=True)
    texts = read_texts(values, place)
    flags = [_FLAGS.get((text or "").casefold()) for text in texts]
    if None in flags:
        row = flags.index(None)
        raise InputError(
            f"{place(row)}: {texts[row]!r} is neither true nor false. Write true, false, yes, no, "
            "1 or 0."
        )
    return np.array(flags, dtype=bool)


def milliseconds(times: pd.Series) -> pd.Series:
    """A start time is a number, as MLflow stores it, or a date, as it is shown."""
    texts = times.map(text_of).astype(str)
    if not texts.str.match(r"\d{4}-\d\d-\d\d").any():
        return times
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    numbers = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(milliseconds=1)
    return numbers.astype(object).where(dates.notna(), texts)
