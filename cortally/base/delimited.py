"""Finds the table in a delimited text file, whatever its separator and whatever is above it."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from cortally.base.errors import InputError

SEPARATORS = (",", ";", "\t", "|")
MAX_TITLE_ROWS = 50

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class TextTable:
    """A header, and the rows below it that hold anything, each with its line number."""

    header: list[str]
    rows: Iterator[Row]
    separator: str


def find_table(text: str, where: str, fit: Callable[[list[str]], int]) -> TextTable | None:
    """Split ``text`` at the separator and header row that ``fit`` scores highest.

    Returns None if no row among the first scores above 0. ``where`` names the file in errors.
    """
    best: tuple[int, int, str] = (0, 0, ",")
    for separator in SEPARATORS:
        try:
            for index, (_, cells) in enumerate(islice(_rows(text, separator), MAX_TITLE_ROWS)):
                if (score := fit(cells)) > best[0]:
                    best = (score, index, separator)
        except csv.Error:
            continue
    score, index, separator = best
    if not score:
        return None
    rows = _checked(islice(_rows(text, separator), index, None), where)
    return TextTable(next(rows)[1], rows, separator)


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _checked(rows: Iterator[Row], where: str) -> Iterator[Row]:
    line, header = 0, None
    try:
        for line, cells in rows:
            if header is None:
                header = cells
            elif cells == header:  # Files joined end to end repeat it.
                continue
            elif any(cells[len(header) :]):
                raise InputError(
                    f"{where}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                    "Put quotes around any value that holds the separator."
                )
            yield line, (cells + [""] * len(header))[: len(header)]
    except csv.Error as error:
        raise InputError(
            f"{where}, after line {line}: {error}. Look for a quote that is never closed."
        ) from error
