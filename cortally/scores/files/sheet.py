"""A table as it was found, before its columns and cells are given a meaning."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.scores import table

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 2**30
FILE_ROW = "file row"
_RULE = re.compile(r"(?::?-{2,}:?|```\w*)?")


@dataclass(frozen=True)
class Sheet:
    """Cells under their headings. ``name`` and the index of ``cells`` place them in messages."""

    name: str
    cells: pd.DataFrame
    separator: str = ""

    @property
    def header(self) -> list[str]:
        return list(self.cells.columns)

    def column(self, position: int) -> pd.Series:
        return self.cells.iloc[:, position]

    def place(self, row: int, heading: str) -> str:
        """Name the cell at position ``row`` of a column."""
        index = self.cells.index
        return f"{self.name}, {index.name or 'row'} {index[row]}, column {heading!r}"


@dataclass(frozen=True)
class Unreadable:
    """A cell whose value is lost. It is an error only in a column that is read."""

    reason: str


def from_rows(
    name: str,
    header: list[str],
    rows: Iterable[tuple[int, Sequence[Any]]],
    *,
    word: str,
    separator: str = "",
) -> Sheet:
    """Gather numbered rows that are as long as the header. ``word`` is what a row is called."""
    kept = list(islice(rows, table.MAX_ROWS + 1))
    check_length(name, len(kept))
    index = pd.Index([number for number, _ in kept], name=word)
    cells = pd.DataFrame([row for _, row in kept], index, header, dtype=object)
    return Sheet(name, cells, separator)


def check_length(name: str, n_rows: int) -> None:
    """Refuse a table with no rows or too many."""
    if not n_rows:
        raise InputError(f"{name} has a header but no scores. Add rows below it.")
    if n_rows > table.MAX_ROWS:
        raise InputError(
            f"{name} has more than the limit of {table.MAX_ROWS:,} rows of scores. Average over "
            "folds or recordings first, or split it."
        )


def check_unpacked(name: str, n_bytes: int) -> None:
    """Refuse a small file that stands for a vast table, as by repeating one long text."""
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} has cells that unpack to more than the limit of "
            f"{MAX_UNPACKED_BYTES / 2**30:g} GiB. Save it without the columns that are not needed."
        )


def is_remark(place: str, cells: Sequence[Any]) -> bool:
    """Say whether a row is a comment or a ruled line. ``#1`` beside a score is a name."""
    first = cells[0]
    if not isinstance(first, str):
        return False
    if not first.startswith("#"):
        return all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in cells)
    if all(cell == "" for cell in cells[1:]):
        return True
    if not first.lstrip("#").startswith(" "):
        return False
    if any(re.match(r"-?[0-9]", str(cell)) for cell in cells[1:]):
        warn(f"{place} starts with '# ', so it was left out as a comment.")
    return True
