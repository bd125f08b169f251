"""Reads manifests and tables of events or participants, however they were saved."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cortally.base.delimited import find_table
from cortally.base.errors import InputError
from cortally.base.numbers import plain_numbers
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.catalog.conditions import column_name, number_range, without_point

# Sidecars, MNE's files of events and other small companions of recordings have this limit too.
MAX_BYTES = 2**26
MAX_LINES = 1_000_000
_MISSING = ("n/a", "#n/a")
# What R, pandas and MATLAB write for nothing. In another letter case it is a syllable or a name.
_LIKELY_MISSING = ("NA", "NaN", "nan", "NAN", "<NA>")
_GROUPED = re.compile(r"[0-9]{1,3}|[1-9][0-9]{0,2}([.,][0-9]{3})+")
SUBJECT_COLUMNS = ("subject", "participant_id", "participant", "subject_id")


class TableRow(NamedTuple):
    """A row's line, and its cells by :func:`column_name`. An absent value is empty."""

    line: int
    cells: dict[str, str]


def read_rows(
    path: Path,
    keys: Collection[str],
    *,
    texts: Collection[str] = (),
    used: Collection[str] | None = None,
) -> list[TableRow]:
    """Read a CSV or TSV table whose header has at least one of the columns ``keys``.

    ``texts`` are values that the task names, and which are therefore never missing. If the
    columns that are ``used`` are known, any other whose name is repeated is left out.
    """
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a workbook. Save its sheet as CSV.")

    def fit(cells: list[str]) -> int:
        words = (cell for cell in cells if cell[:1].isalpha())
        return sum(map(bool, cells)) if any(column_name(word) in keys for word in words) else 0

    text = read_text(path, max_bytes=MAX_BYTES)
    if text.count("\n") > MAX_LINES:
        raise InputError(
            f"{path} has more than the limit of {MAX_LINES:,} lines. Check that it is the right "
            "file, or split it."
        )
    table = find_table(text, str(path), fit, skip=lambda row: _is_comment(row[1]))
    if table is None:
        raise InputError(
            f"{path} has no column {listing(map(repr, keys), separator=' or ')}. Give it a header "
            "row with that name."
        )
    names = [column_name(name) for name in table.header]
    twice = sorted(name for name, count in Counter(names).items() if name and count > 1)
    unclear = [name for name in twice if used is None or name in (*keys, *used)]
    if unclear:
        raise InputError(
            f"{path} has two columns called {listing(map(repr, unclear))}. Rename one."
        )
    rows = list(table.rows)
    columns = {}
    for index, name in enumerate(names):
        if name and name not in twice:
            cells = [cells[index] for _, cells in rows]
            missing = _missing(name, set(cells), of_events="onset" in keys) - set(texts)
            cells = ["" if cell in missing else cell for cell in cells]
            if name == "sample" and _has_thousands(cells):
                cells = [re.sub("[.,]", "", cell) for cell in cells]
            columns[name] = _plain(cells, table.separator)
    return [
        TableRow(line, {name: cells[index] for name, cells in columns.items()})
        for index, (line, _) in enumerate(rows)
    ]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ")


def _missing(column: str, values: set[str], *, of_events: bool) -> set[str]:
    """Return the values that stand for nothing. ``NA`` does not among names or codes."""
    missing = {value for value in values if value.casefold() in _MISSING}
    doubtful = {value for value in values if value.casefold() in ("na", "nan", "<na>")}
    others = values - missing - doubtful - {""}
    is_numeric = doubtful and others and all(number_range(value.lstrip("-")) for value in others)
    if not doubtful or is_numeric or column == "duration":
        return missing | doubtful
    has_syllables = any(re.fullmatch("[A-Z]{2}", value) for value in others)
    is_code = of_events and (has_syllables or column in ("code", "trial_type"))
    if is_code or column in (*SUBJECT_COLUMNS, "name"):
        doubtful.discard("NA")
    return missing | doubtful.intersection(_LIKELY_MISSING)


def _has_thousands(counts: list[str]) -> bool:
    """Whether each mark in a column of counts groups thousands, as in ``240.025``."""
    is_padded = all(count.endswith("000") for count in counts if count)
    return not is_padded and all(_GROUPED.fullmatch(count) for count in counts if count)


def _plain(cells: list[str], separator: str) -> list[str]:
    """Give a column of numbers decimal points."""
    if re.search(r"\d[,\s'’]\d|\N{MINUS SIGN}", "|".join(cells)):
        with suppress(InputError):  # It is text, or is refused where a number is needed.
            numbers = plain_numbers(cells, separator, str)
            cells = [number if cell else "" for cell, number in zip(cells, numbers, strict=True)]
    return [without_point(cell) for cell in cells]
