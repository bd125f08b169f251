"""Reads columns of names, flags, times and numbers, with their gaps, percent signs and ``±``."""

import datetime
import math
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.numbers import plain_numbers
from cortally.scores.files.sheet import Unreadable

GAPS = {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "-", "--", "–", "—"}
_FLAGS = dict.fromkeys(("true", "yes", "1", "1.0", "1,0"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0", "0,0", *GAPS), False
)
SEVERAL = Unreadable("the cell holds several values. Give each its own row.")
Place = Callable[[int], str]
# Beside scores in percent, a bare sd up to this is a fraction; a larger one may be either.
MAX_FRACTION_SD = 0.2
_PLUS_MINUS = re.compile(r"±|\+/?-")
_INFINITE = re.compile(r"[-+]?inf(?:inity)?")
_ON_SCORE_SCALE = ("score", "val_score", "sd", "ceiling", "perfect")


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


@dataclass
class _Column:
    """Numbers, and by row the text of those still to be read."""

    values: np.ndarray
    percent: np.ndarray
    place: Place
    texts: dict[int, str] = field(default_factory=dict)

    @classmethod
    def empty(cls, n_rows: int, place: Place) -> "_Column":
        return cls(np.full(n_rows, np.nan), np.zeros(n_rows, dtype=bool), place)

    def put(self, row: int, text: str, *, percent: bool) -> None:
        folded = text.casefold().replace("\N{MINUS SIGN}", "-")
        if _INFINITE.fullmatch(folded):
            self.values[row] = float(folded)
        elif folded not in GAPS:
            self.texts[row], self.percent[row] = text, percent

    def bare_above(self, limit: float) -> np.ndarray:
        return ~self.percent & np.isfinite(self.values) & (np.abs(self.values) > limit)

    def refuse(self, rows: np.ndarray, problem: str) -> None:
        if rows.any():
            row = int(rows.argmax())
            shown = self.texts.get(row, text_of(self.values[row]))
            if self.percent[row]:
                shown += "%"
            raise InputError(f"{self.place(row)}: {shown!r} {problem}")


def read_quantities(
    cells: Mapping[str, pd.Series], places: Mapping[str, Place], separator: str
) -> dict[str, np.ndarray]:
    """Read the numeric columns of a long table. Scores such as ``0.81 ± 0.02`` add ``sd``."""
    n_rows = len(cells["score"])
    spread = _Column.empty(n_rows, places["score"])
    columns = {
        name: _split(values, places[name], spread if name == "score" else None)
        for name, values in cells.items()
    }
    _settle_decimal_mark([*columns.values(), spread], columns["score"], separator)

    perfect = columns.get("perfect", _Column.empty(n_rows, places["score"]))
    _fill(perfect, np.zeros(n_rows, dtype=bool))
    out_of_100 = perfect.values == 100
    for name, column in columns.items():
        if name not in (*_ON_SCORE_SCALE, "train_fraction"):
            column.refuse(column.percent, "cannot be a percentage. Remove the percent sign.")
        _fill(column, out_of_100 & (name in _ON_SCORE_SCALE))
    _fill(spread, out_of_100)
    _check_percent_signs(columns, ~out_of_100)

    result = {name: column.values for name, column in columns.items()}
    if spread.texts:
        given = ~np.isnan(spread.values)
        sd = result.get("sd", spread.values)
        spread.refuse(
            given & ~np.isnan(sd) & (sd != spread.values),
            "after the ± differs from the sd column. Keep one of the two.",
        )
        result["sd"] = np.where(given, spread.values, sd)
    return result


def _split(values: pd.Series, place: Place, spread: _Column | None) -> _Column:
    column = _Column.empty(len(values), place)
    if values.dtype.kind in "fiu":
        column.values = values.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
        return column
    for row, value in enumerate(values.tolist()):
        if not isinstance(value, str):
            check_readable(value, place, row)
            if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
                column.values[row] = _float(value)
                continue
        text = text_of(value)
        parts = [part.strip() for part in _PLUS_MINUS.split(text)]
        bare = [part.removesuffix("%").rstrip() for part in parts]
        if len(parts) == 1 and bare[0]:
            column.put(row, bare[0], percent=bare != parts)
        elif len(parts) == 2 and all(bare) and spread is not None:
            column.put(row, bare[0], percent=bare != parts)
            spread.put(row, bare[1], percent=bare != parts)
        else:
            column.put(row, text, percent=False)
    return column


def _float(value: numbers.Real | Decimal) -> float:
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def _settle_decimal_mark(columns: list[_Column], score: _Column, separator: str) -> None:
    """Respell the texts with points. One column tells what ``1,234`` means in another."""
    every = [text for column in columns for text in column.texts.values()]
    try:
        plain = plain_numbers(every, separator, str)
    except InputError:
        plain = [text for column in columns for text in _alone(column, separator)]
    texts = iter(plain)
    for column in columns:
        respelled = {row: next(texts) for row in column.texts}
        if column is score and respelled != score.texts:
            _check_scores_agree(score, respelled, separator)
        column.texts = respelled


def _check_scores_agree(score: _Column, respelled: dict[int, str], separator: str) -> None:
    """Other columns may settle a doubt about the scores, but not overrule their plain reading."""
    try:
        alone = _alone(score, separator)
    except InputError:
        return
    differs = np.zeros(len(score.values), dtype=bool)
    differs[list(respelled)] = [a != b for a, b in zip(alone, respelled.values(), strict=True)]
    score.refuse(
        differs,
        "may be a decimal or a number of thousands, as other columns have another decimal mark. "
        "Write all numbers with decimal points and no thousands separators.",
    )


def _alone(column: _Column, separator: str) -> list[str]:
    rows = list(column.texts)
    return plain_numbers(list(column.texts.values()), separator, lambda i: column.place(rows[i]))


def _fill(column: _Column, keep_percent: np.ndarray) -> None:
    """Dividing by 100 would round twice, so a percentage has its exponent lowered instead."""
    to_fraction = (column.percent & ~keep_percent).tolist()
    for row, text in column.texts.items():
        if to_fraction[row]:
            digits, _, exponent = text.lower().partition("e")
            text = f"{digits}e{int(exponent or 0) - 2}"
        column.values[row] = float(text)


def _check_percent_signs(columns: Mapping[str, _Column], as_fractions: np.ndarray) -> None:
    score = columns["score"]
    signed, large = score.percent & as_fractions, score.bare_above(1) & as_fractions
    remedy = "Write all of them with percent signs, or none."
    if signed.any():
        score.refuse(large, f"has no percent sign, but other scores have one. {remedy}")
    for name in ("sd", "ceiling", "perfect"):
        if name not in columns:
            continue
        column = columns[name]
        column.refuse(column.percent & large, f"has a percent sign, its score has none. {remedy}")
        if name != "perfect":
            unsigned = signed & column.bare_above(MAX_FRACTION_SD if name == "sd" else 1)
            column.refuse(unsigned, f"has no percent sign, but its score has one. {remedy}")
        unsigned = signed & column.bare_above(0)
        if name == "sd" and unsigned.any():
            warn(
                f"{column.place(int(unsigned.argmax()))}: the scores have percent signs and the "
                "sd has none, so it was read as a fraction. Add the signs if it is in percent."
            )
